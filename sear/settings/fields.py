"""The settings of one run."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import platformdirs

from sear.errors import UsageError
from sear.plugins.diagnosis import DEGRADATIONS
from sear.settings.parsers import LLM_JOBS, PARSERS, as_path, parse

SMALL_PHOTO = 300  # `upscale="auto"` enlarges photos whose long side is under this many pixels.


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of one run, checked on construction. `docs/settings.md` describes each.

    Any value may also be given as the text of its flag: `upscale="4"`, `skip="rain,haze"`.
    """

    memory: Path | None = None
    no_memory: bool = False
    memory_crops: bool = True
    memory_pitfalls: bool = False
    memory_episodes: int = 100_000
    upscale: Literal["auto", 1, 2, 4] = "auto"
    effort: Literal["fast", "balanced", "thorough"] = "balanced"
    planner: Literal["mcts", "greedy"] = "mcts"
    steps: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    format: Literal["png", "jpeg", "webp", "tiff"] | None = None
    device: str = "auto"
    workers: Literal["auto"] | int = "auto"
    ray: str | None = None
    seed: int = 0
    overwrite: bool = False
    strip_metadata: bool = False
    max_megapixels: float = 250
    diagnoser: str = "builtin"
    scorers: Mapping[str, float] = field(
        default_factory=lambda: {"critic": 1.0, "naturalness": 1.0}, hash=False
    )
    llm_url: str | None = None
    llm_model: str | None = None
    llm_jobs: tuple[str, ...] = LLM_JOBS
    llm_max_calls: int = 24
    llm_max_tokens: int = 60_000
    llm_timeout: float = 60

    def __post_init__(self) -> None:
        for key in PARSERS:
            object.__setattr__(self, key, parse(key, getattr(self, key), key))
        if self.memory is not None and self.no_memory:
            raise UsageError("memory and no_memory contradict each other: give one of them")
        if self.llm_url and not self.llm_model:
            raise UsageError("llm_url names a server, but llm_model does not name a model on it")
        if self.upscale in (2, 4) and not self._may_enlarge:
            raise UsageError(f"upscale is {self.upscale}, but only or skip excludes low_resolution")

    @property
    def _may_enlarge(self) -> bool:
        return "low_resolution" in (self.only or DEGRADATIONS) and "low_resolution" not in self.skip

    def scale_for(self, width: int, height: int) -> int:
        """The enlargement for a photo of this size. With `steps` it is 1: the tools named decide."""
        if self.steps or not self._may_enlarge:
            return 1
        if self.upscale == "auto":
            return 4 if max(width, height) < SMALL_PHOTO else 1
        return self.upscale


def home() -> Path:
    """The folder for everything that SEAR stores. It may not exist yet."""
    return as_path(os.environ.get("SEAR_HOME", "").strip() or platformdirs.user_data_dir("sear", False))


def store_for(settings: Settings) -> Path | None:
    """The folder of the memory that a run learns in, if it learns."""
    return None if settings.no_memory or settings.steps else settings.memory or home() / "memory"
