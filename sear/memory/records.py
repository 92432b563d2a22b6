"""A remembered trajectory, its statistics, and the gate that decides whether to trust it."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from sear.diagnosis import Fingerprint

_RELIABLE = 0.55
_RIVALS_KEPT = 8


@dataclass(frozen=True)
class Record:
    """key, values: the fingerprint, with `values` the mean over the photos on which it succeeded.
    versions: those of the tools and the reward that earned the statistics.
    uses: searches that it won, and replays. failures: replays that did not hold.
    gain: the mean reward of its successes.
    """

    key: str
    steps: tuple[str, ...]
    versions: str
    values: tuple[float, ...]
    uses: int = 0
    failures: int = 0
    gain: float = 0.0

    @property
    def reliability(self) -> float:
        """The chance that the next replay holds, by Laplace's rule of succession."""
        return (self.uses - self.failures + 1) / (self.uses + 2)

    def after(self, fingerprint: Fingerprint, gain: float | None) -> "Record":
        """With one more use; no `gain` means a failure."""
        if gain is None:
            return replace(self, uses=self.uses + 1, failures=self.failures + 1)
        weight = 1 / (self.uses - self.failures + 1)
        values = tuple(
            round(old + weight * (new - old), 3)
            for old, new in zip(self.values, fingerprint.values, strict=True)
        )
        return replace(
            self, uses=self.uses + 1, values=values, gain=round(self.gain + weight * (gain - self.gain), 3)
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Record":
        """Raises ValueError, KeyError or TypeError on anything but a record."""
        fields: dict[str, Any] = json.loads(text)
        steps, values = tuple(map(str, fields["steps"])), tuple(map(float, fields["values"]))
        counts = int(fields["uses"]), int(fields["failures"])
        return cls(str(fields["key"]), steps, str(fields["versions"]), values, *counts, float(fields["gain"]))


def reliable(records: Iterable[Record], fingerprint: Fingerprint) -> list[Record]:
    """The gate: those worth replaying, first the ones earned on the most similar damage."""
    passed = [record for record in records if record.reliability >= _RELIABLE]
    return sorted(
        passed, key=lambda record: (math.dist(record.values, fingerprint.values) + 0.05) / record.reliability
    )


def updated(
    records: list[Record], used: Record, fingerprint: Fingerprint, gain: float | None
) -> list[Record]:
    """One fingerprint's records after a use. The weakest rivals give way, and so does an older version."""
    same = [record for record in records if (record.steps, record.versions) == (used.steps, used.versions)]
    rivals = sorted(
        (record for record in records if record.steps != used.steps), key=lambda record: -record.reliability
    )
    return [(same[0] if same else used).after(fingerprint, gain), *rivals[: _RIVALS_KEPT - 1]]
