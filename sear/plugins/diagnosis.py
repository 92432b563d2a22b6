"""What is wrong with a photo."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sear.plugins.registry import degradations, enlarges

_ADJECTIVES = ("no", "slight", "moderate", "strong", "severe")


@dataclass(frozen=True)
class Finding:
    """One degradation: the probability that it is present, and how bad it is if so (0 to 4, continuous)."""

    probability: float = 0.0
    level: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.probability <= 1 and math.isfinite(self.level)):
            raise ValueError(f"a finding needs a probability in 0..1 and a finite level, not {self}")

    @property
    def severity(self) -> int:
        """0 (absent) to 4."""
        return min(4, max(1, round(self.level))) if self.probability >= 0.5 else 0

    @property
    def confidence(self) -> float:
        """The probability that the verdict, present or absent, is right."""
        return max(self.probability, 1 - self.probability)


@dataclass(frozen=True)
class Diagnosis:
    """quality: how people would rate the photo, from 0 to 100, if the diagnoser can tell."""

    findings: Mapping[str, Finding]
    quality: float | None = None

    def __getitem__(self, degradation: str) -> Finding:
        if degradation not in self._names:
            raise KeyError(degradation)
        return self.findings.get(degradation, Finding())

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys([*degradations(), *self.findings]))

    @property
    def severities(self) -> dict[str, int]:
        return {name: self[name].severity for name in self._names}

    def to_json(self) -> dict[str, Any]:
        confidence = {name: round(self[name].confidence, 3) for name in self._names}
        quality = None if self.quality is None else round(self.quality, 1)
        return {"diagnosis": self.severities, "confidence": confidence, "quality": quality}

    def __str__(self) -> str:
        return describe(self.severities)


def describe(severities: Mapping[str, int]) -> str:
    """In plain words."""
    found = [
        label_of(name) if enlarges(name) else f"{_ADJECTIVES[severity]} {label_of(name)}"
        for name, severity in severities.items()
        if severity
    ]
    return ", ".join(found) or "no fault found"


def label_of(name: str) -> str:
    """Stored results may name a degradation whose plugin has been removed."""
    return degradations()[name].label if name in degradations() else name.replace("_", " ")
