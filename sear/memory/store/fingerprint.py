"""Damage without content: the faults that were on a photo's agenda."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from sear.plugins.degradation import DEGRADATIONS
from sear.plugins.diagnosis import Diagnosis, Finding, describe

Fault = Annotated[str, Field(pattern=f"^({'|'.join(DEGRADATIONS)})$")]
Share = Annotated[float, Field(ge=0, le=1)]
Level = Annotated[float, Field(ge=0, le=4)]


@dataclass(frozen=True)
class Fingerprint:
    """faults: the probability and the level of each."""

    faults: dict[Fault, tuple[Share, Level]]

    @classmethod
    def of(cls, diagnosis: Diagnosis, tasks: Iterable[str]) -> "Fingerprint":
        """Damage that is not to be treated is no part of what is remembered."""
        wanted = set(tasks)
        found = {task: diagnosis[task] for task in DEGRADATIONS if task in wanted}
        return cls(
            {t: (round(f.probability, 3), round(min(4, max(0, f.level)), 2)) for t, f in found.items()}
        )

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis({task: Finding(*finding) for task, finding in self.faults.items()})

    @property
    def severities(self) -> dict[str, int]:
        """Of the faults that are more likely there than not."""
        return {task: severity for task, severity in self.diagnosis.severities.items() if severity}

    @property
    def pattern(self) -> str:
        """Those faults without their severities, as in "noise+dark"."""
        return "+".join(self.severities)

    @property
    def key(self) -> str:
        """All eight severities, as in "30000020". Episodes are filed under it."""
        return "".join(map(str, self.diagnosis.severities.values()))

    @property
    def values(self) -> tuple[float, ...]:
        """What lies behind the severities, by which neighbours are found."""
        return tuple(round(self.value(task), 3) for task in DEGRADATIONS)

    def probability(self, task: str) -> float:
        return self.faults.get(task, (0.0, 0.0))[0]

    def value(self, task: str) -> float:
        return math.prod(self.faults.get(task, (0.0, 0.0)))

    def resembles(self, other: "Fingerprint") -> bool:
        """The same faults, but for doubtful ones, at much the same levels."""
        return all(
            abs(self.value(task) - other.value(task)) <= 1.5
            and abs(self.probability(task) - other.probability(task)) <= 0.6
            for task in DEGRADATIONS
        )

    def __str__(self) -> str:
        return describe(self.severities) if self.severities else "doubtful faults only"


def faults_in(pattern: str) -> set[str]:
    return set(pattern.split("+")) - {""}
