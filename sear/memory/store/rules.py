"""Rules: the same correction, made on three similar photos. They are derived from the overrulings alone.

Each degradation is looked at by itself, so that "do not brighten" holds whichever denoiser went with it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any, Literal

from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import Overruling, digest
from sear.plugins.diagnosis import label_of
from sear.plugins.registry import enlarges
from sear.plugins.spelling import blend_of, plain, tool_of, unblended
from sear.reward.thresholds import NAMED, WORTH_A_TRY

_ENOUGH = 3
_VOTERS = 2 * _ENOUGH - 1  # Tastes change: three new choices outvote any number of old.
_SAME_DOUBT = 0.15
_SAME_LOOK = 0.07  # the root mean square of the differences, where white is 1
Action = Literal["leave", "use", "treat", "scale"]


@dataclass(frozen=True)
class Rule:
    """What to do about one degradation, on photos like its `examples`.

    action: `leave` it alone; `use` the one step in `steps`; `treat` it although SEAR would not, with its
        own step or else the best of `steps`; or only `scale` SEAR's own step.
    share: of the strength of SEAR's own step. photos: the corrections that agree.
    episodes: of all the overrulings that were weighed, agreeing or not.
    """

    name: str
    degradation: str
    action: Action
    steps: tuple[str, ...]
    share: float
    photos: int
    examples: tuple[Overruling, ...]
    episodes: tuple[str, ...]

    def fits(self, damage: Fingerprint, look: Sequence[float]) -> bool:
        return _fits(self.examples, self.degradation, damage, look)

    @property
    def text(self) -> str:
        label, strength = label_of(self.degradation), f" at {self.share:.0%} strength" * (self.share != 1)
        if self.action == "leave":
            what = "enlarge plainly" if enlarges(self.degradation) else f"leave {label} alone"
        else:
            what = f"treat {label}" + (f" with {self.steps[0]}" if self.action == "use" else strength)
        return f"{what} on photos like the {self.photos} that you corrected ({self.examples[-1].damage})"

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "text": self.text, "degradation": self.degradation, "photos": self.photos}


@dataclass(frozen=True)
class Preference:
    """What one overruling says about one degradation.

    step: the one chosen, or "" for none. share: its strength over that of SEAR's own, if it is that step.
    added: SEAR had not treated the degradation. foreign: nor was a step for it in SEAR's own winner.
    """

    overruling: Overruling
    step: str
    share: float | None
    added: bool
    foreign: bool


def preferences(overruling: Overruling) -> dict[str, Preference]:
    def of(task: str, steps: Iterable[str]) -> list[str]:
        return [step for step in steps if overruling.tasks.get(tool_of(step)) == task]

    # Whoever takes the original turns down a cure for every fault, also for one that SEAR passed over.
    refused = {} if overruling.chosen else overruling.damage.severities
    found = {}
    for task in sorted({*overruling.tasks.values(), *refused} - {*overruling.withdrawn}):
        chosen, done = of(task, overruling.chosen), of(task, overruling.rejected)
        own = of(task, overruling.rejected if overruling.proposed is None else overruling.proposed)
        foreign = not own
        if plain(done[: len(own)]) == plain(own):
            own += plain(done[len(own) :])  # what a second look, or a rule, put in
        if chosen != done or task in refused:
            shares = (blend_of(a) / blend_of(b) for a, b in zip(chosen, own, strict=True))
            share = round(min(shares), 3) if chosen and plain(chosen) == plain(own) else None
            found[task] = Preference(overruling, chosen[0] if chosen else "", share, not done, foreign)
    return found


def derived(overrulings: Iterable[Overruling]) -> list[Rule]:
    """The rules in force, the latest first. A correction joins the first group that its photo fits."""
    groups: dict[str, list[list[Preference]]] = defaultdict(list)
    for overruling in sorted(overrulings, key=lambda overruling: overruling.number):
        for task, each in preferences(overruling).items():
            fitting = (g for g in groups[task] if _fits(_latest(g), task, overruling.damage, overruling.look))
            if group := next(fitting, None):
                group.append(each)
            else:
                groups[task].append([each])
    rules = [rule for task in groups for group in groups[task] if (rule := _agreed(task, group))]
    return sorted(rules, key=lambda rule: -rule.examples[-1].number)


def favour(overrulings: Sequence[Overruling], steps: Sequence[str]) -> int:
    """How often users chose these steps, less how often they turned them down."""
    standing = (overruling for overruling in overrulings if not overruling.withdrawn)
    return sum((plain(o.chosen) == plain(steps)) - (plain(o.rejected) == plain(steps)) for o in standing)


def _agreed(task: str, group: Sequence[Preference]) -> Rule | None:
    for action, agreeing in _agreements(group):
        voters = [each for each in agreeing if any(each is other for other in group[-_VOTERS:])]
        if len(voters) >= _ENOUGH:
            share = median_low(each.share or blend_of(each.step) for each in voters)
            blend = f"@{share:g}" * (share < 1)
            steps = tuple(dict.fromkeys(unblended(each.step) + blend for each in voters if each.step))
            if action == "scale" and share == 1:
                return None
            name, episodes = digest(task, group[0].overruling.episode), (w.overruling.episode for w in group)
            return Rule(name, task, action, steps, share, len(agreeing), _latest(group), tuple(episodes))
    return None


def _agreements(group: Sequence[Preference]) -> Iterator[tuple[Action, list[Preference]]]:
    """The ways in which corrections can agree, the most particular first."""
    yield "leave", [each for each in group if not each.step]
    others = [each for each in group if each.step and each.share is None]
    for step in dict.fromkeys(unblended(each.step) for each in others):
        yield "use", [each for each in others if unblended(each.step) == step]
    if sum(each.added for each in group if each.step) >= _ENOUGH:  # Weakening its step keeps such a rule.
        yield "treat", [each for each in group if each.step and (each.added or each.foreign)]
    yield "scale", [each for each in group if each.share is not None]


def _latest(group: Sequence[Preference]) -> tuple[Overruling, ...]:
    return tuple(each.overruling for each in group[-_VOTERS:])


def _fits(examples: Sequence[Overruling], task: str, damage: Fingerprint, look: Sequence[float]) -> bool:
    return 2 * sum(_is_like(example, task, damage, look) for example in examples) >= len(examples)


def _is_like(example: Overruling, task: str, damage: Fingerprint, look: Sequence[float]) -> bool:
    """To the diagnoser, a photo whose fault it missed is like every good one. There the look decides."""
    less, more = sorted(each.probability(task) for each in (example.damage, damage))
    if less >= NAMED or (less >= WORTH_A_TRY and more - less <= _SAME_DOUBT):
        return example.damage.resembles(damage)
    return (
        len(example.look) == len(look) > 0
        and math.dist(example.look, look) <= _SAME_LOOK * math.sqrt(len(look))
        and example.damage.resembles(damage)
    )
