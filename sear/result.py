"""The account of one restoration."""

import io
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from sear.files import outputs
from sear.files.inputs import Input
from sear.plugins.diagnosis import Diagnosis

Route = Literal["memory", "search", "none"]


@dataclass(frozen=True)
class Considered:
    """One candidate: the degradations that it treats, who proposed it, its assessment and its objections."""

    trajectory: tuple[str, ...]
    treats: tuple[str, ...]
    origin: str
    gain: float
    harm: float
    cost: float
    objections: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        numbers = {name: round(getattr(self, name), 3) for name in ("gain", "harm", "cost")}
        return {
            "trajectory": list(self.trajectory),
            "treats": list(self.treats),
            "origin": self.origin,
            **numbers,
            "objections": list(self.objections),
        }


@dataclass(frozen=True, kw_only=True)
class Result:
    """The restored picture, and how it came about.

    image: upright pixels, in the layout and type of the array or PIL image that went in. From a file, they
        have no alpha; `save` and `encode` put it back.
    trajectory: the steps that made it; empty when the photo was left alone.
    suggested: steps that the user may want instead, for a change that may be a matter of taste.
    reason: why it was fixed, given a suggestion or left alone, in plain words.
    candidates: all among which that was decided, the best first and the input last.
    ranking: the trajectories that may be carried out, the best first. The first that holds is.
    change: how far the pixels moved, as a root mean square where white is 1; None when nothing was judged.
    treated: the degradations that the steps are for.
    untreated: the degradations that were found and are left. Each is in the suggestion, or has a note.
    gain: the reward that the trajectory earned, in roughly decibels; None when nothing was judged.
    finalists: the tournament's contestants, each with its reward.
    tried: every trajectory that was scored, in order, with its reward. Their prefixes are the search tree.
    diagnoser, agenda_by, judge: who took each decision. `mllm:MODEL` appears only where its answer was used.
    llm_calls, llm_tokens: the requests sent to the MLLM, failed ones included, and the tokens that they took.
    notes: whatever went other than planned, such as a tool that failed.
    episode: the name under which memory holds this restoration, if it does.
    source: what `save` and `encode` need of the input. Its contents are not public.
    """

    image: np.ndarray = field(repr=False)
    diagnosis: Diagnosis
    route: Route
    trajectory: tuple[str, ...] = ()
    tool_calls: int = 0
    gain: float | None = None
    finalists: tuple[tuple[tuple[str, ...], float], ...] = ()
    tried: tuple[tuple[tuple[str, ...], float], ...] = ()
    diagnoser: str = ""
    scorers: tuple[str, ...] = ()
    judge: str | None = None
    notes: tuple[str, ...] = ()
    episode: str | None = None
    agenda_by: str | None = None
    llm_calls: int = 0
    llm_tokens: int = 0
    suggested: tuple[str, ...] = ()
    ranking: tuple[tuple[str, ...], ...] = ()
    change: float | None = None
    treated: tuple[str, ...] = ()
    untreated: tuple[str, ...] = ()
    reason: str = ""
    candidates: tuple[Considered, ...] = ()
    source: Input | None = field(default=None, repr=False)

    @property
    def status(self) -> Literal["restored", "unchanged"]:
        return "restored" if self.trajectory else "unchanged"

    def save(
        self,
        target: outputs.Target,
        *,
        format: str | None = None,
        quality: int | None = None,
        strip_metadata: bool | None = None,
    ) -> tuple[str, ...]:
        """Write the picture with its input's metadata, profile and alpha, to a path or an open file.

        Returns notes on what could not be kept. The format is by default that of the path's suffix.
        """
        given = self.source or Input(self.image)
        return outputs.save(given, self.image, target, format, quality, strip_metadata)

    def encode(
        self, format: str | None = None, *, quality: int | None = None, strip_metadata: bool | None = None
    ) -> bytes:
        """The bytes that `save` writes: by default in the input's format, and PNG for an array."""
        self.save(file := io.BytesIO(), format=format, quality=quality, strip_metadata=strip_metadata)
        return file.getvalue()

    def to_json(self) -> dict[str, Any]:
        """Everything but the pixels."""
        return {
            "status": self.status,
            "reason": self.reason,
            "route": self.route,
            **self.diagnosis.to_json(),
            "trajectory": list(self.trajectory),
            "suggested": list(self.suggested),
            "ranking": [list(steps) for steps in self.ranking],
            "change": None if self.change is None else round(self.change, 4),
            "treated": list(self.treated),
            "untreated": list(self.untreated),
            "candidates": [candidate.to_json() for candidate in self.candidates],
            "tool_calls": self.tool_calls,
            "gain": None if self.gain is None else round(self.gain, 3),
            "finalists": [
                {"trajectory": list(steps), "gain": round(gain, 3)} for steps, gain in self.finalists
            ],
            "tried": {",".join(steps): round(gain, 2) for steps, gain in self.tried},
            "diagnoser": self.diagnoser,
            "agenda_by": self.agenda_by,
            "scorers": list(self.scorers),
            "judge": self.judge,
            "llm_calls": self.llm_calls,
            "llm_tokens": self.llm_tokens,
            "notes": list(self.notes),
            "episode": self.episode,
        }
