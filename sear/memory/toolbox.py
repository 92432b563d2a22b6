"""What is installed and chosen now, against which records are read."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from sear.memory.store.records import Earned
from sear.planning.agenda import Agenda
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.registry import degradations, in_order
from sear.plugins.spelling import tool_of
from sear.plugins.tool import Step, Tool, Trajectory

_UNSTATED = "builtin=1"  # the diagnoser of records that name none
Kind = TypeVar("Kind", bound=Earned)


class Toolbox:
    def __init__(
        self, tools: Iterable[Tool], scorers: Sequence[tuple[Scorer, float]], diagnoser: Diagnoser
    ) -> None:
        self.tools, self.scorers = {tool.name: tool for tool in tools}, scorers
        self.reward = " ".join(sorted(f"{s.name}={s.version}*{weight:g}" for s, weight in scorers))
        if (diagnosed_by := f"{diagnoser.name}={diagnoser.version}") != _UNSTATED:
            self.reward += f" by {diagnosed_by}"

    def earned(self, tools: Iterable[Tool]) -> Earned:
        """The stamp for what is learned now with these tools."""
        stamps = {tool.name: (tool.task, tool.version) for tool in tools}
        return Earned(reward=self.reward, tools=stamps, versions=_versions(stamps.values()))

    def changed(self, record: Earned) -> list[str]:
        """Those of its tools that are installed, but are no longer what they were."""
        installed = self.earned(self.tools[name] for name in record.tools if name in self.tools).tools
        return [name for name, stamp in installed.items() if record.tools[name] != stamp]

    def split(self, lessons: Iterable[object], kind: type[Kind]) -> tuple[list[Kind], list[Kind]]:
        """Of those whose tools are as they were: the ones earned by today's measures, and the others."""
        wanted = (lesson for lesson in lessons if isinstance(lesson, kind))
        usable = [x for x in wanted if x.tools.keys() <= self.tools.keys() and not self.changed(x)]
        return [x for x in usable if self.is_current(x)], [x for x in usable if not self.is_current(x)]

    def is_current(self, record: Earned) -> bool:
        """Whether it was earned by today's measures. If not it is still good advice, to be checked."""
        return record.reward == self.reward and record.versions == _versions(record.tools.values())

    def step(self, text: str) -> Step | None:
        try:
            return Step.parse(text, self.tools.__getitem__) if tool_of(text) in self.tools else None
        except ValueError:
            return None

    def fitted(self, steps: Sequence[str], agenda: Agenda) -> Trajectory | None:
        """The first step for each task on the agenda; None if the agenda does not allow them."""
        tasks, firsts = {stage.task for stage in agenda.stages}, dict[str, Step]()
        for step in map(self.step, steps):
            if step and step.tool.task in tasks:
                firsts.setdefault(step.tool.task, step)
        return trajectory if agenda.allows(trajectory := tuple(firsts.values())) else None


def with_step(trajectory: Trajectory, step: Step) -> Trajectory:
    """In place of the first step for its task, or else at the task's usual place. What it covers goes."""
    steps = [other for other in trajectory if other.tool.task not in step.tool.covers]
    tasks, task = [other.tool.task for other in steps], step.tool.task
    later = (i for i, other in enumerate(tasks) if other in in_order()[in_order().index(task) :])
    place = tasks.index(task) if task in tasks else next(later, len(tasks))
    return (*steps[:place], step, *steps[place + (task in tasks) :])


def offered_by(agenda: Agenda) -> list[str]:
    return sorted({f"{step.tool.name}={step.tool.version}" for s in agenda.stages for step in s.steps})


def _versions(stamps: Iterable[tuple[str, str]]) -> dict[str, str]:
    kinds = (degradations()[task] for task, _ in stamps if task in degradations())
    return {kind.name: kind.version for kind in kinds if kind.version != "1"}
