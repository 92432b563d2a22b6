"""What is known of a model without opening its weights, and the models that can be pulled by name."""

import functools
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from importlib.util import find_spec

from sear.errors import SearError, UsageError
from sear.installer import pip_command
from sear.settings.values import PRESETS, did_you_mean

SCORER, DETECTOR = "scorer", "detector"  # the tasks of models that are no tools
FACES, FACE_DETECTOR = "soft_faces", "yunet"  # the task of face models, and the model that they need
_SETS = {**PRESETS, "recommended": ("realesr-general-x4v3", "drunet-color", "fbcnn-color", FACE_DETECTOR)}
_INSTALL = {
    "spandrel_extra_arches": ["spandrel-extra-arches"],
    "open_clip": ["open-clip-torch"],
    # With its dependencies, pyiqa would put the desktop OpenCV over the headless one.
    "pyiqa": ["--no-deps", "pyiqa==0.1.16", "openai-clip"],
}


class ModelError(SearError):
    """A model cannot be fetched, installed or loaded."""


@dataclass(frozen=True, kw_only=True)
class Model:
    """task: a degradation, `SCORER` or `DETECTOR`.
    package: the module that holds its architecture.
    cost: the network's time for an input pixel, in the units of `Tool.cost`. A face model's is
        that of one face in each megapixel.
    url: empty for a user's own checkpoint.
    size, sha256: None where they are not known before the download.
    """

    name: str
    task: str
    architecture: str
    package: str = "spandrel"
    scale: int = 1
    cost: float = 1.0
    summary: str = ""
    licence: str = "unknown"
    non_commercial: bool = False
    url: str = ""
    size: int | None = None
    sha256: str | None = None

    @property
    def job(self) -> tuple[str, int]:
        return self.task, self.scale

    @property
    def is_restorer(self) -> bool:
        return self.task not in (SCORER, DETECTOR)

    @property
    def is_first_choice(self) -> bool:
        """A user's own, or the first that the catalogue has for its job."""
        return self.name not in [model.name for model in catalogue().values() if model.job == self.job][1:]

    @property
    def missing_package(self) -> str | None:
        """The command that installs the model's code, if that is absent."""
        return None if find_spec(self.package) else install_command(self.package)


def install_command(module: str) -> str:
    return pip_command(*_INSTALL.get(module, [module]))


@functools.cache
def catalogue() -> Mapping[str, Model]:
    entries = tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text("utf-8"))
    return {name: Model(name=name, **fields) for name, fields in entries.items()}


def named(names: Iterable[str]) -> list[Model]:
    """The catalogue's entries. `recommended` stands for that set, and a preset for its scorers."""
    wanted = dict.fromkeys(part for name in names for part in _SETS.get(name, [name]))
    for name in wanted:
        if name not in catalogue():
            hint = did_you_mean(name, [*catalogue(), *_SETS]) or "; `sear models list` shows those that are"
            raise UsageError(f"{name!r} is not in the catalogue{hint}")
    return [catalogue()[name] for name in wanted]
