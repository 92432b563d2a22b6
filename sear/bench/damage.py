"""Mixes of simulated damage. The sixteen are those of AgenticIR's MiO100 (arXiv 2410.17809)."""

import re

import numpy as np
from numpy.random import Generator

from sear.errors import UsageError
from sear.imaging import from_bytes, to_bytes
from sear.plugins.degradation import Degradation
from sear.plugins.registry import degradations

GROUPS = {
    "A": (
        "rain+haze",
        "motion+lowres",
        "dark+noise",
        "defocus+jpeg",
        "noise+jpeg",
        "rain+lowres",
        "motion+dark",
        "defocus+haze",
    ),
    "B": ("motion+jpeg", "haze+noise", "defocus+lowres", "rain+dark"),
    "C": ("haze+motion+lowres", "rain+noise+lowres", "dark+defocus+jpeg", "motion+defocus+noise"),
}
MIXES = {mix: group for group, mixes in GROUPS.items() for mix in mixes}


def standard_name(text: str) -> str | None:
    """Which of the sixteen a folder's name spells, such as "motion blur+low resolution" or "rain_haze"."""
    return next((mix for mix in MIXES if _letters(mix) == _letters(text)), None)


def _letters(text: str) -> str:
    bare = re.sub(r"[\W_]", "", text.lower())
    return re.sub("blur|compression|art[ei]facts?|(?<=lowres)olution|(?<=dark)ness", "", bare)


def check_mix(mix: str) -> None:
    """Refuse a mix that cannot be simulated."""
    for part in _parts(mix):
        if part.simulate is None:
            raise UsageError(f"the plugin for {part.name} does not say how to simulate it")


def degrade(clean: np.ndarray, mix: str, rng: Generator) -> np.ndarray:
    """Apply a mix such as "dark+noise" to 8-bit pixels, rounding to 8 bits after each part."""
    check_mix(mix)
    for part in _parts(mix):
        assert part.simulate
        clean = to_bytes(part.simulate(from_bytes(clean), rng))
    return clean


def degradations_in(mix: str) -> frozenset[str]:
    """Under the names that a diagnosis uses."""
    return frozenset(part.name for part in _parts(mix))


def _parts(mix: str) -> list[Degradation]:
    known = {name: kind for kind in degradations().values() for name in (kind.name, *kind.aliases)}
    if unknown := [part for part in mix.split("+") if part not in known]:
        raise UsageError(f"no degradation is named {unknown[0]!r}; installed: {', '.join(degradations())}")
    return [known[part] for part in mix.split("+")]
