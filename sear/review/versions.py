"""The versions of a photo: any steps, at any strength."""

import re
from dataclasses import dataclass

from sear.batch.job import Item
from sear.errors import UsageError
from sear.plugins.spelling import STEP, blend_of, unblended

_MOST_STEPS = 16


@dataclass(frozen=True)
class Version:
    """`picked` is a trajectory, of which `strength` per cent is wanted. No steps stand for the original."""

    picked: tuple[str, ...]
    strength: int = 100

    @classmethod
    def of(cls, picked: object, strength: object) -> "Version":
        """From a request. Whether its tools are installed shows when they are needed."""
        if type(strength) is not int or not 1 <= strength <= 100:
            raise UsageError("the strength must be a whole number from 1 to 100")
        if not isinstance(picked, list) or len(picked) > _MOST_STEPS:
            raise UsageError(f"the steps must be a list of at most {_MOST_STEPS}")
        for step in picked:
            if not isinstance(step, str) or not re.fullmatch(STEP, step):
                raise UsageError(f"the step {step!r} is not of the form NAME[:STRENGTH][@BLEND]")
        return cls(tuple(picked), strength if picked else 100)

    @property
    def steps(self) -> tuple[str, ...]:
        """As `--steps` takes them: each keeps that share of its change."""
        if self.strength == 100:
            return self.picked
        return tuple(f"{unblended(step)}@{blend_of(step) * self.strength / 100:.3g}" for step in self.picked)


def scored(item: Item) -> dict[tuple[str, ...], float | None]:
    """Every trajectory of the run, with its reward if it got one."""
    return {
        **{tuple(steps.split(",")): gain for steps, gain in item.get("tried", {}).items()},
        **{tuple(finalist["trajectory"]): finalist["gain"] for finalist in item.get("finalists", ())},
        tuple(item["trajectory"]): item.get("gain"),
    }
