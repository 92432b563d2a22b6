"""The tasks that a diagnosis calls for, and the orders worth trying."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest

from sear.errors import UsageError
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.registry import enlarges, in_order
from sear.plugins.tool import Step, Tool, Trajectory
from sear.reward.thresholds import LIKELIEST, POOR, WORTH_A_TRY


@dataclass(frozen=True)
class Skip:
    task: str


Move = Step | Skip


@dataclass(frozen=True)
class Stage:
    task: str
    probability: float
    steps: tuple[Step, ...]

    @property
    def moves(self) -> list[Move]:
        """The likeliest first. Any stage but an enlargement can be skipped; a doubtful one is, at first."""
        moves: list[Move] = list(self.steps)
        if not enlarges(self.task):
            moves.insert(0 if self.probability < 0.5 else 1, Skip(self.task))
        return moves

    @property
    def first_steps(self) -> list[Step]:
        """Each of its tools at its likeliest strength."""
        return [step for step in self.steps if step.strength == step.tool.strengths[0]]


@dataclass(frozen=True)
class Agenda:
    """spare: a stage for every degradation that may be treated, for what a second look finds."""

    stages: tuple[Stage, ...]
    spare: tuple[Stage, ...] = ()

    @classmethod
    def of(cls, diagnosis: Diagnosis, tools: Iterable[Tool], scale: int) -> "Agenda":
        ranked = sorted(tools, key=lambda tool: (tool.rank, tool.cost, tool.name))
        stages = []
        for task in in_order():
            usable = [tool for tool in ranked if tool.task == task and tool.scale in (1, scale)]
            if enlarges(task) and scale > 1 and not usable:
                raise UsageError(f"no installed tool enlarges {scale} times")
            if usable:
                steps = _interleaved([Step(tool, strength) for strength in tool.strengths] for tool in usable)
                stages.append(Stage(task, diagnosis[task].probability, tuple(steps)))
        possible = sorted((s for s in stages if s.probability > 0), key=lambda stage: -stage.probability)
        likeliest = possible[:LIKELIEST] if is_poor(diagnosis) else []
        return cls(tuple(s for s in stages if s.probability >= WORTH_A_TRY or s in likeliest), tuple(stages))

    def moves(self, prefix: tuple[Move, ...]) -> list[Move]:
        """The next stage's moves, and the steps of the one after it: neighbours may change places."""
        treated = treated_by(steps_in(prefix))
        left = [
            stage for stage in self.stages if stage.task not in treated and Skip(stage.task) not in prefix
        ]
        moves = left[0].moves if left else []
        if len(left) > 1 and not enlarges(left[1].task):
            moves = [*moves[:3], left[1].steps[0], *moves[3:], *left[1].steps[1:]]
        return [move for move in moves if isinstance(move, Skip) or treated.isdisjoint(move.tool.covers)]

    @property
    def enlargements(self) -> list[Step]:
        """The steps that enlarge, the cheapest first, if an enlargement is due."""
        due = (step for stage in self.stages if enlarges(stage.task) for step in stage.steps)
        return sorted(due, key=lambda step: step.tool.cost)

    @property
    def least(self) -> Trajectory:
        """As near as can be to doing nothing: no step, or the plainest enlargement if one is due."""
        return tuple(self.enlargements[:1])

    def allows(self, trajectory: Trajectory) -> bool:
        tools = {step.tool.name for stage in self.stages for step in stage.steps}
        enlarged = any(step.tool.scale > 1 for step in trajectory)
        return all(step.tool.name in tools for step in trajectory) and enlarged == bool(self.least)


def is_poor(diagnosis: Diagnosis) -> bool:
    """Whether people would rate the photo low, though no degradation is named in it."""
    unexplained = not any(diagnosis.severities.values())
    return unexplained and diagnosis.quality is not None and diagnosis.quality < POOR


def steps_in(prefix: tuple[Move, ...]) -> Trajectory:
    return tuple(move for move in prefix if isinstance(move, Step))


def treated_by(trajectory: Trajectory) -> set[str]:
    return {task for step in trajectory for task in (step.tool.task, *step.tool.covers)}


def _interleaved(groups: Iterable[list[Step]]) -> list[Step]:
    return [step for step in chain.from_iterable(zip_longest(*groups)) if step is not None]
