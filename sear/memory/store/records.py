"""What a store holds. Steps are spelled as `--steps` takes them, and rewards are roughly decibels."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from sear.memory.store.fingerprint import Fault, Fingerprint, Level, Share
from sear.plugins.spelling import STEP, blend_of, tool_of

FORMAT = 1
FEATURES = 10
CITED = 5  # episodes, by each lesson
SKIP = ""  # the option of leaving a fault untreated
ORDER = "order"  # the subject of a choice between two tasks, of which goes first

Spelling = Annotated[str, Field(pattern=STEP)]
Steps = tuple[Spelling, ...]
Name = Annotated[str, Field(pattern="^[0-9a-f]{12}$")]
Count = Annotated[int, Field(ge=0, le=10**12)]
Amount = Annotated[float, Field(ge=-1e12, le=1e12)]
Point = Annotated[tuple[Level, ...], Field(min_length=8, max_length=8)]
Vote = Literal["for", "against", "abstains"]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:12]


@dataclass(frozen=True, kw_only=True)
class Earned:
    """reward: the scorers, with their versions and weights. tools: the task and version of each."""

    reward: str
    tools: dict[str, tuple[Fault, str]]

    def task_of(self, step: str) -> str:
        return self.tools[tool_of(step)][0]

    def stamps(self, steps: Iterable[str]) -> dict[str, tuple[str, str]]:
        return {tool_of(step): self.tools[tool_of(step)] for step in steps if step}

    def _require(self, steps: Iterable[str]) -> None:
        if unknown := {tool_of(step) for step in steps if step} - self.tools.keys():
            raise ValueError(f"the tool {min(unknown)} has no entry under `tools`")


@dataclass(frozen=True)
class Replay:
    """How a workflow fared on one photo. checks: whether each step that was reached passed."""

    workflow: Name
    held: bool
    checks: dict[Spelling, bool]


@dataclass(frozen=True, kw_only=True)
class Episode(Earned):
    """One restoration.

    covered: whether memory had a workflow for the damage.
    tried: every trajectory that was scored. steps: the winner, and rewards: what each of its steps added.
    left: the damage that the winner left. votes, verdict: the review panel's.
    pruned: the pitfalls that were kept out of its search.
    """

    kind: Literal["episode"] = "episode"
    name: Name = "0" * 12
    damage: Fingerprint
    route: Literal["memory", "search"]
    covered: bool = False
    replay: Replay | None = None
    tried: tuple[tuple[Steps, Amount], ...] = ()
    steps: Steps
    rewards: tuple[Amount, ...]
    left: Fingerprint | None = None
    votes: dict[str, Vote] = field(default_factory=dict)
    verdict: Literal["accepted", "rejected", "user's choice"] = "accepted"
    pruned: tuple[Name, ...] = ()
    tool_calls: Count = 0

    def __post_init__(self) -> None:
        self._require([*self.steps, *(step for steps, _ in self.tried for step in steps)])
        if len(self.rewards) != len(self.steps):
            raise ValueError("there must be one reward a step")

    @property
    def gain(self) -> float:
        return sum(self.rewards)


@dataclass(frozen=True)
class Link:
    """A workflow's step: its mean reward, and how often it was checked in a replay, and passed."""

    step: Spelling
    reward: Amount = 0.0
    checked: Count = 0
    passed: Count = 0


@dataclass(frozen=True, kw_only=True)
class Workflow(Earned):
    """A trajectory for a pattern of faults.

    low, high: the corners of the fingerprints on which it succeeded.
    trust: its success rate, with recent uses weighing most.
    rivals: the tools, as NAME=VERSION, that have had their chance against it.
    episodes: the one that it came from, then its latest successes.
    """

    kind: Literal["workflow"] = "workflow"
    faults: Annotated[tuple[Fault, ...], Field(max_length=8)]
    links: tuple[Link, ...]
    low: Point
    high: Point
    successes: Count = 0
    failures: Count = 0
    trust: Share = 0.7
    origin: Literal["use", "widening", "deepening", "new tool"] = "use"
    rivals: tuple[str, ...] = ()
    episodes: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        self._require(self.steps)
        if len({self.task_of(step) for step in self.steps}) < len(self.steps):
            raise ValueError("a workflow treats each fault once")

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(link.step for link in self.links)

    @property
    def gain(self) -> float:
        return sum(link.reward for link in self.links)

    @property
    def pattern(self) -> str:
        return "+".join(self.faults)

    @property
    def name(self) -> str:
        return digest(self.reward, self.tools, self.faults, self.steps)

    @property
    def key(self) -> str:
        return f"{self.pattern}/{self.name}"


@dataclass(frozen=True, kw_only=True)
class Duel(Earned):
    """A piece of the prior: the sums for regressing the margin between two options on the damage.

    subject: the task that the options treat; or ORDER, and then they are tasks.
    xx: the upper triangle of the features' products. xy, yy: those with the margin.
    """

    kind: Literal["duel"] = "duel"
    subject: Fault | Literal["order"]
    options: tuple[str, str]
    xx: Annotated[tuple[Amount, ...], Field(min_length=55, max_length=55)] = (0.0,) * 55
    xy: Annotated[tuple[Amount, ...], Field(min_length=FEATURES, max_length=FEATURES)] = (0.0,) * FEATURES
    yy: Amount = 0.0

    @property
    def count(self) -> int:
        return round(self.xx[0])

    @property
    def key(self) -> str:
        return f"{self.subject}/{digest(self.reward, self.tools, self.options)}"


@dataclass(frozen=True, kw_only=True)
class Pitfall(Earned):
    """How an option fares at one severity of a fault. Repeated losses make it a rule.

    option: a step for `fault`; or, if `early`, another task, done before it.
    company: the other faults that were there at every loss.
    streak: losses since its last win. cost: the mean loss. untested: searches that it was kept out of.
    """

    kind: Literal["pitfall"] = "pitfall"
    fault: Fault
    severity: Annotated[int, Field(ge=0, le=4)]
    option: Spelling
    early: bool = False
    company: tuple[Fault, ...] = ()
    wins: Count = 0
    losses: Count = 0
    streak: Count = 0
    cost: Amount = 0.0
    untested: Count = 0
    episodes: tuple[Name, ...] = ()

    @property
    def name(self) -> str:
        return digest(self.reward, self.tools, self.fault, self.severity, self.option, self.early)

    @property
    def key(self) -> str:
        return f"{self.fault}/{self.name}"


@dataclass(frozen=True, kw_only=True)
class Overruling:
    """A user's choice over an episode's winner. It outlives the episode, and any change of reward."""

    kind: Literal["overruling"] = "overruling"
    episode: Name
    number: Count = 0
    damage: Fingerprint
    rejected: Steps
    chosen: Steps

    def __post_init__(self) -> None:
        for step in self.chosen:
            if not re.fullmatch(STEP, step) or not 0 < blend_of(step) <= 1:
                raise ValueError(f"the step {step!r} is not NAME[:STRENGTH][@BLEND], with a blend in (0, 1]")

    @property
    def key(self) -> str:
        return f"{self.damage.pattern}/{self.episode}"


Lesson = Workflow | Duel | Pitfall | Overruling
Record = Episode | Lesson
RECORD: TypeAdapter[Record] = TypeAdapter(
    Annotated[Record, Field(discriminator="kind")], config=ConfigDict(extra="forbid", allow_inf_nan=False)
)
