"""The installed tools and the chosen reward, against which records are read."""

from collections.abc import Iterable, Sequence

from sear.memory.store.records import Earned
from sear.planning.agenda import Agenda
from sear.plugins.assessors import Scorer
from sear.plugins.spelling import tool_of
from sear.plugins.tool import Step, Tool, Trajectory


class Toolbox:
    def __init__(self, tools: Iterable[Tool], scorers: Sequence[tuple[Scorer, float]]) -> None:
        self.tools, self.scorers = {tool.name: tool for tool in tools}, scorers
        self.reward = " ".join(sorted(f"{s.name}={s.version}*{weight:g}" for s, weight in scorers))

    def outdated(self, record: Earned) -> list[str]:
        """Those of its tools that have since been removed or changed."""
        installed = stamps(self.tools[name] for name in record.tools if name in self.tools)
        return [name for name, stamp in record.tools.items() if installed.get(name) != stamp]

    def fitted(self, steps: Sequence[str], agenda: Agenda) -> Trajectory | None:
        """The steps for faults that are on the agenda, or None if it does not allow them."""
        if any(tool_of(step) not in self.tools for step in steps):
            return None
        try:
            parsed = [Step.parse(step, self.tools.__getitem__) for step in steps]
        except ValueError:
            return None
        tasks = {stage.task for stage in agenda.stages}
        trajectory = tuple(step for step in parsed if step.tool.task in tasks)
        return trajectory if agenda.allows(trajectory) else None


def stamps(tools: Iterable[Tool]) -> dict[str, tuple[str, str]]:
    return {tool.name: (tool.task, tool.version) for tool in tools}


def offered_by(agenda: Agenda) -> list[str]:
    return sorted({f"{step.tool.name}={step.tool.version}" for s in agenda.stages for step in s.steps})
