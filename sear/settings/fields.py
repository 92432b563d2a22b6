"""The settings of one run. Each is declared here alone: its type, its default and its flag."""

import functools
import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, cast, get_args

import platformdirs
from pydantic import Field, TypeAdapter, ValidationError

from sear.errors import UsageError
from sear.plugins.degradation import DEGRADATIONS
from sear.plugins.registry import degradations, enlarges
from sear.settings import values
from sear.settings.values import Count, Positive, Switch, as_path, must_be, one_of

SMALL_PHOTO = 300  # `upscale="auto"` enlarges photos whose long side is under this many pixels.

Expect = Literal["mixed", "damaged", "prints"]
Prefer = Literal["look", "fidelity"]
InSeries = Literal["auto", "always", "never"]
Upscale = Literal["auto", 1, 2, 4]
Effort = Literal["fast", "balanced", "thorough"]
Planner = Literal["mcts", "greedy", "fixed"]
Format = Literal["png", "jpeg", "webp", "tiff", "jxl"]


class Flag(NamedTuple):
    """shape: how the help shows its value; nothing for a switch. words: what the shell completes."""

    shape: str
    help: str
    words: tuple[Any, ...] = ()

    @property
    def is_list(self) -> bool:
        """Then it may be given several times, and the values add up."""
        return self.shape.endswith(",...")


def _flag(default: Any, shape: Any, help: str, words: tuple[str, ...] = ()) -> Any:
    """A setting that has a flag. `shape` is text, or the `Literal` of its choices."""
    if choices := get_args(shape):
        shape, words = "|".join(map(str, choices)), choices
    return field(default=default, metadata={"flag": Flag(shape, help, words)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of one run, checked on construction. `docs/settings.md` describes each.

    Any value may also be given as the text of its flag: `upscale="4"`, `skip="rain,haze"`.
    """

    expect: Annotated[Expect, one_of(Expect)] = _flag(
        "mixed", Expect, "What the folder holds. mixed, the default, only suggests doubtful changes."
    )
    prefer: Annotated[Prefer, one_of(Prefer)] = _flag(
        "look", Prefer, "What looks best (the default), or what has the least squared error."
    )
    accept_suggestions: Switch = _flag(False, "", "Make the changes that would only be suggested.")
    series: Annotated[InSeries, one_of(InSeries)] = _flag(
        "auto",
        InSeries,
        "Whether photos are frames of a series, whose tone is only suggested. Default: auto.",
    )
    dry_run: Switch = _flag(False, "", "Decide everything, and write no photo.")
    memory: values.Folder | None = _flag(None, "DIR", "Learn in this store. A new one starts empty.")
    no_memory: Switch = _flag(False, "", "Neither read nor write anything learned.")
    memory_crops: Switch = True
    memory_pitfalls: Switch = False
    memory_episodes: Count = 100_000
    upscale: Annotated[Upscale, one_of(Upscale)] = _flag(
        "auto", Upscale, f"auto, the default, is x4 when the long side is under {SMALL_PHOTO} px."
    )
    effort: Annotated[Effort, one_of(Effort)] = _flag(
        "balanced", Effort, "How much to search. Default: balanced."
    )
    planner: Annotated[Planner, one_of(Planner)] = _flag("mcts", Planner, "How to search. Default: mcts.")
    steps: values.Steps = _flag(
        (), "TOOL,...", "Run just these, from `sear tools list`. They decide the enlargement too."
    )
    only: values.Degradations = _flag(
        (),
        "TASK,...",
        "Treat only these, where found, such as noise,haze. `sear tools list` names every task.",
        DEGRADATIONS,
    )
    skip: values.Degradations = _flag(
        (), "TASK,...", "Leave these alone. The names are those of --only.", DEGRADATIONS
    )
    assume: values.Degradations = _flag(
        (), "TASK,...", "Take these as present, whatever the diagnosis says.", DEGRADATIONS
    )
    format: Annotated[Format, one_of(Format, jpg="jpeg", tif="tiff")] | None = _flag(
        None, Format, "Default: the input's."
    )
    quality: Annotated[int, Field(ge=1, le=100), must_be("a whole number from 1 to 100")] | None = _flag(
        None, "1-100", "Of lossy outputs. By default it follows the input's."
    )
    device: Annotated[
        str, Field(pattern=r"^(auto|cpu|mps|cuda(:[0-9]+)?)$"), must_be("one of auto, cpu, mps, cuda, cuda:N")
    ] = _flag("auto", "NAME", "auto (the default), cpu, mps, cuda or cuda:N.", ("auto", "cpu", "mps", "cuda"))
    workers: Annotated[Literal["auto"] | Count, must_be("auto, or a whole number from 1 up")] = _flag(
        "auto", "auto|N", "Photos at a time. auto, the default, goes by cores, memory and the batch."
    )
    ray: values.Name | None = _flag(None, "ADDRESS", "Run on this Ray cluster; `local` starts one.")
    seed: Annotated[
        int, Field(ge=0, lt=10**18), must_be("a whole number from 0 up, of at most 18 digits")
    ] = _flag(0, "N", "The same input, memory and seed give the same result. Default: 0.")
    overwrite: Switch = _flag(False, "", "Redo finished photos, and replace others' files. Never an input.")
    strip_metadata: Switch = _flag(False, "", "Drop location, dates, camera and the like.")
    max_megapixels: Positive = _flag(250, "N", "Refuse a photo whose result would be larger. Default: 250.")
    diagnoser: values.Name = "builtin"
    scorers: values.Weights = field(
        default_factory=lambda: {"critic": 1.0, "opinion": 1.0},
        hash=False,
        metadata={
            "flag": Flag("NAME=WEIGHT,...", "The reward, or the preset `paper`. Default: critic,opinion.")
        },
    )
    tool_timeout: Positive = 120
    llm_url: values.Url | None = _flag(None, "URL", "An OpenAI-compatible server. Default: OpenAI's own.")
    llm_model: values.Name | None = _flag(
        None, "NAME", "A vision-language model to consult. It is sent your pixels."
    )
    llm_jobs: values.Jobs = _flag(
        values.LLM_JOBS, "JOB,...", "What it does: diagnosis, agenda, judge. Default: all three."
    )
    llm_max_calls: Count = 24
    llm_max_tokens: Count = 60_000
    llm_timeout: Positive = 60

    def __post_init__(self) -> None:
        for key in FIELDS:
            object.__setattr__(self, key, parse(key, getattr(self, key), key))
        if self.memory is not None and self.no_memory:
            raise UsageError("memory and no_memory contradict each other: give one of them")
        if self.llm_url and not self.llm_model:
            raise UsageError("llm_url names a server, but llm_model does not name a model on it")
        if self.upscale in (2, 4) and not self._may_enlarge:
            enlargement = next(filter(enlarges, degradations()), "the enlargement")
            raise UsageError(f"upscale is {self.upscale}, but --only or --skip leaves out {enlargement}")

    @property
    def _may_enlarge(self) -> bool:
        return (not self.only or any(map(enlarges, self.only))) and not any(map(enlarges, self.skip))

    def scale_for(self, width: int, height: int) -> int:
        """The enlargement for a photo of this size. With `steps` it is 1: the tools named decide."""
        if self.steps or not self._may_enlarge:
            return 1
        if self.upscale == "auto":
            return 4 if max(width, height) < SMALL_PHOTO else 1
        return self.upscale


FIELDS = {declared.name: declared for declared in fields(Settings)}


def parse(key: str, value: Any, name: str) -> Any:
    """One setting's value. An error calls it `name`."""
    try:
        return _adapter(key).validate_python(value)
    except ValidationError as error:
        shown = "not usable" if key == "llm_url" else repr(value)  # An address can hold a password.
        raise UsageError(f"{name} is {shown}, but must be {error.errors()[0]['ctx']['error']}") from None


@functools.cache
def _adapter(key: str) -> TypeAdapter[Any]:
    return TypeAdapter(cast(Any, FIELDS[key].type))


def home() -> Path:
    """The folder for everything that SEAR stores. It may not exist yet."""
    return as_path(os.environ.get("SEAR_HOME", "").strip() or platformdirs.user_data_dir("sear", False))


def store_for(settings: Settings) -> Path | None:
    """The folder of the memory that a run learns in, if it learns."""
    return None if settings.no_memory or settings.steps else settings.memory or home() / "memory"
