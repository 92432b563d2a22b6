"""What a store holds. Steps are spelled as `--steps` takes them, and rewards are roughly decibels."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from sear.memory.store.fingerprint import Fault, Fingerprint, Level, Share
from sear.plugins.degradation import DEGRADATIONS
from sear.plugins.spelling import STEP, blend_of, tool_of

FORMAT = 2
CITED = 5  # episodes, by each lesson
SKIP = ""  # the option of leaving a fault untreated
ORDER = "order"  # the subject of a choice between two tasks, of which goes first

Spelling = Annotated[str, Field(pattern=STEP)]
Steps = tuple[Spelling, ...]
Name = Annotated[str, Field(pattern="^[0-9a-f]{12}$")]
Count = Annotated[int, Field(ge=0, le=10**12)]
Amount = Annotated[float, Field(ge=-1e12, le=1e12)]
Axes = Annotated[tuple[Fault, ...], Field(max_length=256)]
Vote = Literal["for", "against", "abstains"]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:12]


@dataclass(frozen=True, kw_only=True)
class Earned:
    """reward: the scorers, with their versions and weights, and the diagnoser.
    tools: the task and version of each. versions: of those tasks' degradations, unless that is "1".
    """

    reward: str
    tools: dict[str, tuple[Fault, str]]
    versions: dict[Fault, str] = field(default_factory=dict)

    def task_of(self, step: str) -> str:
        return self.tools[tool_of(step)][0]

    def stamps(self, steps: Iterable[str]) -> dict[str, Any]:
        """These three fields, for a record about some of its steps."""
        tools = {tool_of(step): self.tools[tool_of(step)] for step in steps if step}
        versions = {task: self.versions[task] for task, _ in tools.values() if task in self.versions}
        return {"reward": self.reward, "tools": tools, "versions": versions}

    def _digest(self, *parts: object) -> str:
        return digest(self.reward, self.tools, *parts, *filter(None, [self.versions]))

    def _require(self, steps: Iterable[str]) -> None:
        if unknown := {tool_of(step) for step in steps if step} - self.tools.keys():
            raise ValueError(f"the tool {min(unknown)} has no entry under `tools`")


@dataclass(frozen=True)
class Replay:
    """How a workflow fared on one photo."""

    workflow: Name
    held: bool
    checks: dict[Spelling, bool] = field(default_factory=dict)  # written up to 0.2.0


@dataclass(frozen=True, kw_only=True)
class Episode(Earned):
    """One restoration.

    covered: whether memory had a workflow for the damage.
    tried: every trajectory that was scored. steps: the winner, and rewards: what each of its steps added.
    verdict: rejected if the first choice failed at full size. trials: the new tools that were tried on it.
    left, votes, pruned: written up to 0.2.0.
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
    trials: tuple[str, ...] = ()
    tool_calls: Count = 0

    def __post_init__(self) -> None:
        self._require([*self.steps, *self.trials, *(step for steps, _ in self.tried for step in steps)])
        if len(self.rewards) != len(self.steps):
            raise ValueError("there must be one reward a step")

    @property
    def gain(self) -> float:
        return sum(self.rewards)


@dataclass(frozen=True)
class Link:
    """A workflow's step, and its mean reward. `checked` and `passed` were written up to 0.2.0."""

    step: Spelling
    reward: Amount = 0.0
    checked: Count = 0
    passed: Count = 0


@dataclass(frozen=True, kw_only=True)
class Workflow(Earned):
    """A trajectory for a pattern of faults.

    low, high: the corners of the fingerprints on which it succeeded, for each degradation in `axes`.
    trust: its success rate, with recent uses weighing most.
    rivals: the tools, as NAME=VERSION, that have had their chance against it.
    episodes: the one that it came from, then its latest successes.
    """

    kind: Literal["workflow"] = "workflow"
    faults: Axes
    links: tuple[Link, ...]
    axes: Axes = DEGRADATIONS
    low: tuple[Level, ...]
    high: tuple[Level, ...]
    successes: Count = 0
    failures: Count = 0
    trust: Share = 0.7
    origin: Literal["use", "widening", "deepening", "new tool"] = "use"
    rivals: tuple[str, ...] = ()
    episodes: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        self._require(self.steps)
        if not len(self.axes) == len(self.low) == len(self.high):
            raise ValueError("`low` and `high` need one value for each of the axes")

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
        return self._digest(self.faults, self.steps)

    @property
    def key(self) -> str:
        return f"{self.pattern}/{self.name}"


@dataclass(frozen=True, kw_only=True)
class Comparison(Earned):
    """A piece of the prior: the sums for regressing the margin between two options on the damage.

    subject: the task that the options treat; or ORDER, and then they are tasks.
    axes: the degradations whose levels are features, after a constant and the doubt.
    xx: the upper triangle of the features' products. xy, yy: those with the margin.
    """

    kind: Literal["duel"] = "duel"
    subject: Fault | Literal["order"]
    options: tuple[str, str]
    axes: Axes = DEGRADATIONS
    xx: tuple[Amount, ...] = (0.0,) * 55
    xy: tuple[Amount, ...] = (0.0,) * 10
    yy: Amount = 0.0

    def __post_init__(self) -> None:
        features = 2 + len(self.axes)
        if (len(self.xx), len(self.xy)) != (features * (features + 1) // 2, features):
            raise ValueError(f"`xx` and `xy` do not suit {len(self.axes)} axes")

    @property
    def count(self) -> int:
        return round(self.xx[0])

    @property
    def name(self) -> str:
        return self._digest(self.options)

    @property
    def key(self) -> str:
        return f"{self.subject}/{self.name}"


@dataclass(frozen=True, kw_only=True)
class Pitfall(Earned):
    """How an option fared, as written up to 0.2.0. It is kept whole, but the comparisons say the same."""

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
        return self._digest(self.fault, self.severity, self.option, self.early)

    @property
    def key(self) -> str:
        return f"{self.fault}/{self.name}"


@dataclass(frozen=True, kw_only=True)
class Trial(Earned):
    """How a newly installed tool, the only one in `tools`, has fared on the photos that it was given."""

    kind: Literal["trial"] = "trial"
    photos: Count = 0
    wins: Count = 0

    def __post_init__(self) -> None:
        if len(self.tools) != 1:
            raise ValueError("a trial is of one tool")

    @property
    def tool(self) -> str:
        return next(iter(self.tools))

    @property
    def name(self) -> str:
        return self._digest(self.kind)

    @property
    def key(self) -> str:
        return f"{self.task_of(self.tool)}/{self.name}"


@dataclass(frozen=True, kw_only=True)
class Overruling:
    """A user's choice over what SEAR did. It outlives the episode, and any change of reward.

    episode: or a name for the photo, if it had none. rejected: what SEAR did.
    proposed: what it would have done but for its doubts and the user's rules, if that is known.
    tasks: of the tools in all those steps. look: the photo's tones, where the diagnoser missed the fault.
    withdrawn: the degradations for which it no longer counts, since their rule was retracted.
    """

    kind: Literal["overruling"] = "overruling"
    episode: Name
    number: Count = 0
    damage: Fingerprint
    rejected: Steps
    chosen: Steps
    proposed: Steps | None = None
    tasks: dict[str, Fault] = field(default_factory=dict)
    look: tuple[Amount, ...] = ()
    withdrawn: tuple[Fault, ...] = ()

    def __post_init__(self) -> None:
        for step in (*self.chosen, *self.rejected, *(self.proposed or ())):
            if not re.fullmatch(STEP, step) or not 0 < blend_of(step) <= 1:
                raise ValueError(f"the step {step!r} is not NAME[:STRENGTH][@BLEND], with a blend in (0, 1]")

    @property
    def name(self) -> str:
        return self.episode

    @property
    def key(self) -> str:
        return f"{self.damage.pattern}/{self.name}"


Lesson = Workflow | Comparison | Pitfall | Trial | Overruling
Record = Episode | Lesson
RECORD: TypeAdapter[Record] = TypeAdapter(
    Annotated[Record, Field(discriminator="kind")], config=ConfigDict(extra="forbid", allow_inf_nan=False)
)
