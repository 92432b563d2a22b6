"""What is known of one photo once it is diagnosed, and the means of trying things on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sear.errors import PhotoError
from sear.execution.trials import Trials
from sear.planning.advisor import Advisor
from sear.planning.agenda import Agenda
from sear.plugins.assessors import Diagnoser
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.tool import Trajectory
from sear.result import Route
from sear.reward.assessor import Assessor
from sear.settings import Settings

Judge = Callable[[Trajectory, Trajectory], int]


@dataclass(frozen=True)
class Context:
    """Whatever proposes candidates gets this. `diagnoser` takes the second looks."""

    settings: Settings
    diagnosis: Diagnosis
    agenda: Agenda
    assessor: Assessor
    advisor: Advisor
    diagnoser: Diagnoser

    @property
    def trials(self) -> Trials:
        return self.assessor.trials

    @property
    def notes(self) -> list[str]:
        return self.trials.notes

    @property
    def baseline(self) -> Trajectory:
        """What stands for the input: no step, or the plainest enlargement that works if one is due."""
        options: list[Trajectory] = [(step,) for step in self.agenda.enlargements] or [()]
        if (plainest := next(filter(self.trials.viable, options), None)) is None:
            raise PhotoError("; ".join(["no tool could enlarge it", *self.notes]))
        return plainest

    def judge(self, route: Route) -> Judge:
        """The advisor is asked only after a search, so that what memory knows costs no request."""
        if route == "search" and self.settings.planner != "fixed":
            return partial(self.advisor.judge, self.assessor)
        return self.assessor.judge
