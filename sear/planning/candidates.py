"""What is put forward for a photo. Proposing a trajectory settles nothing: `decision` does."""

from dataclasses import dataclass
from typing import Literal

from sear.plugins.tool import Trajectory
from sear.result import Route

Action = Literal["fix", "suggest", "leave"]
Origin = Literal[
    "input",
    "memory",
    "search",
    "without doubtful steps",
    "follow-up",
    "quicker tools",
    "best attempt",
    "rule",
]


@dataclass(frozen=True)
class Candidate:
    """origin: who proposed it. The one from "input" is the photo as it is, or plainly enlarged.
    asked: the user asked for it, by a rule or `--planner fixed`, so the judge has no say in it.
    wanted: degradations that the user's rules ask to have treated, so they are no matter of doubt.
    limit: the most that the user's rules allow to be done with it.
    """

    trajectory: Trajectory
    origin: Origin
    asked: bool = False
    wanted: frozenset[str] = frozenset()
    limit: Action = "fix"


@dataclass(frozen=True)
class Finalists:
    """What memory or a search has come up with, the winner of their tournament first."""

    route: Route
    ranking: tuple[Trajectory, ...]


@dataclass(frozen=True)
class Proposal:
    """candidates: each with a trajectory of its own, and the input first.
    favourites: the winner of the finalists and its variants, to which the user's rules are applied.
    """

    route: Route
    candidates: tuple[Candidate, ...]
    favourites: tuple[Trajectory, ...]

    @property
    def trajectories(self) -> list[Trajectory]:
        return [candidate.trajectory for candidate in self.candidates]
