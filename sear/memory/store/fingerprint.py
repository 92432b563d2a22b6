"""Damage without content: the degradations that were on a photo's agenda.

Nothing here depends on what is installed, so a record means the same with and without its plugin.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from sear.plugins.degradation import DEGRADATION_NAME, DEGRADATIONS
from sear.plugins.diagnosis import Diagnosis, Finding, describe

Fault = Annotated[str, Field(pattern=f"^{DEGRADATION_NAME}$")]
Share = Annotated[float, Field(ge=0, le=1)]
Level = Annotated[float, Field(ge=0, le=4)]


@dataclass(frozen=True)
class Fingerprint:
    """faults: the probability and the level of each."""

    faults: dict[Fault, tuple[Share, Level]]

    @classmethod
    def of(cls, diagnosis: Diagnosis, tasks: Iterable[str]) -> "Fingerprint":
        """Damage that is not to be treated is no part of what is remembered."""
        found = {task: diagnosis[task] for task in _ordered(tasks)}
        return cls(
            {t: (round(f.probability, 3), round(min(4, max(0, f.level)), 2)) for t, f in found.items()}
        )

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis({task: Finding(*finding) for task, finding in self.faults.items()})

    @property
    def severities(self) -> dict[str, int]:
        """Of the faults that are more likely there than not."""
        return {t: severity for t in _ordered(self.faults) if (severity := Finding(*self.faults[t]).severity)}

    @property
    def pattern(self) -> str:
        """Those faults without their severities, as in "noise+dark"."""
        return "+".join(self.severities)

    @property
    def key(self) -> str:
        """With them, as in "noise=3+dark=2". Episodes are filed under it."""
        return "+".join(f"{task}={severity}" for task, severity in self.severities.items())

    def along(self, axes: Sequence[str]) -> tuple[float, ...]:
        """What lies behind the severities of these degradations. Neighbours are found by it."""
        return tuple(round(self.value(task), 3) for task in axes)

    def beyond(self, axes: Sequence[str]) -> tuple[str, ...]:
        return tuple(task for task in _ordered(self.faults) if task not in axes)

    def probability(self, task: str) -> float:
        return self.faults.get(task, (0.0, 0.0))[0]

    def value(self, task: str) -> float:
        return math.prod(self.faults.get(task, (0.0, 0.0)))

    def resembles(self, other: "Fingerprint") -> bool:
        """The same faults, but for doubtful ones, at much the same levels."""
        return all(
            abs(self.value(task) - other.value(task)) <= 1.5
            and abs(self.probability(task) - other.probability(task)) <= 0.6
            for task in self.faults | other.faults
        )

    def __str__(self) -> str:
        return describe(self.severities) if self.severities or not self.faults else "doubtful faults only"


def _ordered(tasks: Iterable[str]) -> list[str]:
    """The original eight in their order, then the others by name."""
    wanted = set(tasks)
    return [*(task for task in DEGRADATIONS if task in wanted), *sorted(wanted - {*DEGRADATIONS})]
