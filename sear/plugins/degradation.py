"""The interface of a kind of damage."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import ndarray
    from numpy.random import Generator

    from sear.imaging.proxy import Proxy
    from sear.imaging.region import Locator
    from sear.plugins.diagnosis import Finding

DEGRADATIONS = ("noise", "jpeg", "motion_blur", "defocus_blur", "rain", "haze", "dark", "low_resolution")
DEGRADATION_NAME = r"[a-z][a-z0-9_]{0,39}"
# What the judge holds against a result, unless it is expected of the cure.
CHANGES = ("clipping", "halos", "colour shift", "lost texture", "lifted blacks", "banding")


@dataclass(frozen=True, kw_only=True)
class Degradation:
    """Everything that SEAR knows about one kind of damage. A tool names it as its `task`.

    detect: from the proxy and the factor of the coming enlargement, how likely and how bad it is.
    simulate: adds it to an H x W x 3 float32 array in 0..1, for `sear bench` and `sear tools check`.
    label: its name in a sentence, as in "strong JPEG artefacts". Default: the name, with spaces.
    looks: what it looks like, in a few words, for the MLLM and the review page.
    aliases: other names that flags and mixes accept.
    words: regular expressions for what people call it, in lower case, for `sear memory ask`.
    order: lower ones are treated first. Damage is undone in reverse: compression (10), the camera (20
        to 40), the scene (50 to 70), and the size last (100).
    changes: those of `CHANGES` that its cure is expected to make, and that the judge then lets pass.
    reveals: degradations that its cure can bring out, and its own name if the cure may be repeated.
        They are looked for again after it.
    sure: for what may be a matter of taste, the probability from which it is fixed in a mixed folder.
        Below that its cure is only suggested.
    unwanted_if_poor: in a photo that people would rate as poor it is no matter of taste, whatever `sure` is.
    scored: whether the scorers were trained on it. If not they never see its cure, which is rewarded
        by `judge` or, without one, by how much less of it `detect` finds.
    judge: the gain in decibels from one proxy to the next, between which a tool treated it.
    rejects: whether the step from one proxy to the next did something else than treat it. It is then
        not tried further, however it scores.
    enlarges: its tools enlarge the picture. It is treated last, whenever `upscale` says so, and its level is
        the factor. Only one degradation can be such.
    adds_texture: it looks like fine texture. Where two such are named, a cure may smooth blotches too.
    resembles: degradations that it is taken for. Of it and one of them, only the likelier stays.
    on_prints: whether scans of old prints often have it. Under `--expect prints` it is in `Proxy.expected`.
    locate: for damage that covers a part of the frame. From the whole picture, as 1 x 3 x H x W on the CPU,
        and the device to work on, it returns a `Region`. Its tools get the mask, and change nothing else.
    version: change it with the behaviour of `detect` or `judge`.
    """

    name: str
    detect: "Callable[[Proxy, int], Finding]"
    simulate: "Callable[[ndarray, Generator], ndarray] | None" = None
    label: str = ""
    looks: str = ""
    aliases: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    order: float = 45
    changes: tuple[str, ...] = ()
    reveals: tuple[str, ...] = ()
    sure: float = 0.5
    scored: bool = False
    judge: "Callable[[Proxy, Proxy], float] | None" = None
    rejects: "Callable[[Proxy, Proxy], bool] | None" = None
    enlarges: bool = False
    adds_texture: bool = False
    resembles: tuple[str, ...] = ()
    on_prints: bool = False
    locate: "Locator | None" = None
    version: str = "1"
    unwanted_if_poor: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(DEGRADATION_NAME, self.name):
            raise ValueError(
                f"the degradation {self.name!r} needs a name such as colour_cast: a-z, 0-9 and _"
            )
        if unknown := [change for change in self.changes if change not in CHANGES]:
            raise ValueError(f"{self.name}: the change {unknown[0]!r} is not one of {', '.join(CHANGES)}")
        if (self.order >= 100) != self.enlarges:
            raise ValueError(
                f"{self.name}: the order must be under 100, but for an enlargement, which is last"
            )
        if not 0.5 <= self.sure <= 1:
            raise ValueError(f"{self.name}: sure is a probability from 0.5 to 1")
        for pattern in self.words:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{self.name}: the words {pattern!r} are no regular expression") from error
        object.__setattr__(self, "label", self.label or self.name.replace("_", " "))
