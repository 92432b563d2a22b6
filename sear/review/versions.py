"""The versions of a photo: any steps, at any strength, with any strokes of the brush."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from sear.batch.job import Item
from sear.errors import UsageError
from sear.files.strokes import STROKES, Strokes
from sear.plugins.spelling import STEP, blend_of, unblended

_MOST_STEPS = 16


@dataclass(frozen=True)
class Version:
    """`picked` is a trajectory, of which `strength` per cent is wanted. No steps stand for the original."""

    picked: tuple[str, ...]
    strength: int = 100
    strokes: Strokes = ()

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Version":
        """From a request or a stored choice. Whether its tools are installed shows when they are needed."""
        picked, strength = fields.get("picked"), fields.get("strength", 100)
        if type(strength) is not int or not 1 <= strength <= 100:
            raise UsageError("the strength must be a whole number from 1 to 100")
        if not isinstance(picked, list | tuple) or len(picked) > _MOST_STEPS:
            raise UsageError(f"the steps must be a list of at most {_MOST_STEPS}")
        for step in picked:
            if not isinstance(step, str) or not re.fullmatch(STEP, step):
                raise UsageError(f"the step {step!r} is not of the form NAME[:STRENGTH][@BLEND]")
        try:
            strokes = STROKES.validate_python(fields.get("strokes", ()))
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"{'.'.join(map(str, ('strokes', *first['loc'])))}: {first['msg']}") from None
        return cls(tuple(picked), strength, strokes) if picked else cls(())

    def to_json(self) -> dict[str, Any]:
        strokes = {"strokes": STROKES.dump_python(self.strokes, mode="json")} if self.strokes else {}
        return {"picked": list(self.picked), "strength": self.strength, **strokes}

    @property
    def steps(self) -> tuple[str, ...]:
        """As `--steps` takes them: each keeps that share of its change."""
        if self.strength == 100:
            return self.picked
        return tuple(f"{unblended(step)}@{blend_of(step) * self.strength / 100:.3g}" for step in self.picked)

    def looks_like(self, other: "Version") -> bool:
        return (self.steps, self.strokes) == (other.steps, other.strokes)


def scored(item: Item) -> dict[tuple[str, ...], float | None]:
    """Every trajectory of the run, with its reward if it got one."""
    return {
        **{tuple(steps.split(",")): gain for steps, gain in item.get("tried", {}).items()},
        **{tuple(finalist["trajectory"]): finalist["gain"] for finalist in item.get("finalists", ())},
        tuple(item["trajectory"]): item.get("gain"),
    }
