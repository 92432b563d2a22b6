"""What is usable on this machine, and the command that fixes whatever is not."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from typing import TYPE_CHECKING, Any, Literal

from sear.errors import SearError
from sear.execution import machine
from sear.installer import pip_command
from sear.settings import Settings, home

if TYPE_CHECKING:
    from sear.plugins.assessors import Scorer
    from sear.plugins.registry import Registry

Status = Literal["ok", "absent", "broken"]


@dataclass(frozen=True)
class Check:
    """status: `absent` is for what is optional, and has been neither installed nor asked for."""

    part: Literal["device", "library", "plugin", "scorer", "model", "memory", "mllm"]
    name: str
    status: Status
    detail: str
    fix: str | None = None


def examine(settings: Settings) -> Iterator[Check]:
    """Changes nothing, and opens no connection unless the settings name an MLLM."""
    yield (opencv := _opencv())
    if opencv.status == "broken":  # The rest imports it.
        return
    from sear.plugins.assessors import Diagnoser, Scorer
    from sear.plugins.degradation import Degradation
    from sear.plugins.registry import Registry
    from sear.plugins.tool import Tool

    yield _device(settings)
    scorers, diagnosers = Registry(Scorer), Registry(Diagnoser)
    for registry in (Registry(Degradation), Registry(Tool), diagnosers, scorers):
        yield from _plugins(registry)
    try:
        diagnosers[settings.diagnoser]
    except SearError as error:
        yield Check("plugin", settings.diagnoser, "broken", str(error), _setting(diagnoser="builtin"))
    yield from _scorers(scorers, settings)
    yield from _models()
    yield _memory(settings)
    yield _mllm(settings)


def _opencv() -> Check:
    try:
        import cv2
    except ImportError as error:
        builds = sorted({found.name for found in distributions() if str(found.name).startswith("opencv")})
        removal = pip_command("opencv-python", "opencv-python-headless", uninstall=True)
        fix = f"{removal} && {pip_command('--no-deps', 'opencv-python-headless')}"
        return Check("library", "OpenCV", "broken", f"{error}; installed: {', '.join(builds)}", fix)
    return Check("library", "OpenCV", "ok", cv2.__version__)


def _device(settings: Settings) -> Check:
    import torch

    from sear.execution.devices import choose_device, fallback_note

    try:
        device = choose_device(settings.device)
    except SearError as error:
        return Check("device", settings.device, "broken", str(error), _setting(device="cpu"))
    if note := fallback_note(settings.device):
        return Check(
            "device", settings.device, "broken", f"{note} (torch {torch.__version__})", _setting(device="cpu")
        )
    if (
        device.type == "cpu"
        and settings.device == "auto"
        and not torch.version.cuda
        and shutil.which("nvidia-smi")
    ):
        detail = (
            f"there is an NVIDIA driver, but torch {torch.__version__} has no CUDA; pytorch.org gives the URL"
        )
        fix = pip_command("--force-reinstall", "torch", "torchvision", "--index-url", "URL")
        return Check("device", "cuda", "absent", detail, fix)
    what = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{machine.cores()} cores"
    return Check("device", str(device), "ok", f"{what}, torch {torch.__version__}")


def _plugins(registry: "Registry[Any]") -> Iterator[Check]:
    for point, names in registry.offered.items():
        name, package = f"{point.group}:{point.name}", getattr(point.dist, "name", point.module)
        faults = [fault for culprit, fault in registry.faults if culprit is point]
        if names or not faults:
            yield Check("plugin", name, "ok", f"{', '.join(names) or 'offers nothing yet'} (from {package})")
        # SEAR is installed from a checkout, and its name on the package index is not ours.
        last_resort = pip_command(".") if package == "sear" else pip_command(package, uninstall=True)
        for fault in faults:
            yield _failed("plugin", name, "broken", fault, last_resort)


def _scorers(known: "Registry[Scorer]", settings: Settings) -> Iterator[Check]:
    from sear.models import installed

    asked = [name for name, weight in settings.scorers.items() if weight]
    for name in dict.fromkeys([*asked, *(scorer.name for scorer in known)]):
        try:
            if prepare := known[name].prepare:
                prepare()
        except Exception as error:
            status: Status = "broken" if name in asked or name in installed.names() else "absent"
            yield _failed("scorer", name, status, str(error), _setting(scorers=",".join(Settings().scorers)))
        else:
            joins = (is_installed := known[name].installed) and is_installed()
            idle = "rates the finalists beside the default scorers" if joins else "ready for --scorers"
            yield Check("scorer", name, "ok", "in use" if name in asked else idle)


def _models() -> Iterator[Check]:
    from sear.models import install, installed
    from sear.models.catalogue import FACE_DETECTOR, SCORER, catalogue, named

    for name in installed.names():
        try:
            model = install.verified(name)
        except SearError as error:
            yield _failed("model", name, "broken", str(error), installed.remedy(name))
            continue
        if model.missing_package:
            yield Check("model", name, "broken", f"{model.package} is missing", model.missing_package)
        elif installed.lacks_detector(model):
            yield Check(
                "model", name, "broken", "it needs the face detector", installed.remedy(FACE_DETECTOR)
            )
        else:
            yield Check("model", name, "ok", f"{model.architecture}, for {model.task}; checksum verified")
    absent = [m.name for m in catalogue().values() if m.task != SCORER and m.name not in installed.names()]
    if absent:
        detail = f"{len(absent)} pretrained tools are not installed; `sear models list` shows them"
        wanted = "recommended" if any(m.name in absent for m in named(["recommended"])) else absent[0]
        yield Check("model", "catalogue", "absent", detail, f"sear models pull {wanted}")


def _memory(settings: Settings) -> Check:
    from sear.memory import open_memory

    if settings.no_memory:
        return Check("memory", "none", "ok", "switched off")
    path, elsewhere = settings.memory or home() / "memory", _setting(memory="ANOTHER_FOLDER")
    if not os.path.exists(path / "data.mdb"):  # noqa: PTH110 (Path.exists raises in a closed folder)
        nearest = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
        if not nearest.is_dir():
            return Check("memory", str(path), "broken", f"{nearest} is not a folder", elsewhere)
        if not os.access(nearest, os.W_OK):
            fix = f"chmod u+w {shlex.quote(str(nearest))}"
            return Check("memory", str(path), "broken", f"{nearest} is read-only", fix)
        return Check("memory", str(path), "ok", "will be made by the first restoration")
    try:
        if (memory := open_memory(settings)) is not None:
            memory.close()
    except SearError as error:
        return _failed("memory", str(path), "broken", str(error), elsewhere)
    return Check("memory", str(path), "ok", "opens")


def _mllm(settings: Settings) -> Check:
    from sear.llm import check

    usable, detail = check(settings)
    status: Status = "ok" if usable else "broken" if settings.llm_model else "absent"
    fix = None if usable else _setting(llm_url="URL", llm_model="NAME")
    return Check("mllm", settings.llm_model or "model", status, detail, fix)


def _failed(part: Any, name: str, status: Status, message: str, last_resort: str) -> Check:
    """SEAR's messages give their own remedies, as "; run `COMMAND`"."""
    remedy = re.compile(r"; run `([^`]+)`")
    commands = " && ".join(dict.fromkeys(remedy.findall(message)))
    return Check(part, name, status, remedy.sub("", message), commands or last_resort)


def _setting(**values: str) -> str:
    """The command that sets them for the rest of a session in this system's shell."""
    if sys.platform == "win32":
        return "; ".join(f'$env:SEAR_{key.upper()} = "{value}"' for key, value in values.items())
    return "export " + " ".join(f"SEAR_{key.upper()}={value}" for key, value in values.items())
