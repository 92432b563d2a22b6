"""One photo's way from its agenda to a ranking of trajectories."""

from sear.execution.evaluator import Evaluator
from sear.planning.agenda import Agenda, Move
from sear.planning.decisions import Decisions
from sear.planning.problem import Node
from sear.planning.search import finalists, judged, plan, unjudged
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.tool import Trajectory
from sear.settings import Settings


class Selector:
    """This one knows nothing, so it only searches. `sear.memory` has the one that remembers.

    obeyed: the degradations that the user's rules ask to have treated, so they are no matter of doubt.
    withheld: what a rule keeps SEAR from doing, or only proposes. It is offered as a suggestion.
    """

    def __init__(
        self, evaluator: Evaluator, diagnosis: Diagnosis, agenda: Agenda, settings: Settings
    ) -> None:
        self.evaluator, self.diagnosis, self.agenda, self.settings = evaluator, diagnosis, agenda, settings
        self.obeyed: set[str] = set()
        self.withheld: Trajectory = ()

    def replay(self) -> list[Trajectory]:
        """The contestants, led by a remembered trajectory that holds on this photo; or nothing."""
        return []

    def search(self, decisions: Decisions) -> list[Trajectory]:
        """The finalists of a search, as their tournament ranks them."""
        if self.settings.planner == "fixed":
            return list(dict.fromkeys([unjudged(self.evaluator, self.agenda), self.agenda.least]))
        agenda = decisions.agenda(self.agenda, self.diagnosis, self.recalled())
        return judged(self.evaluator, finalists(self.evaluator, agenda, self._plan(agenda)), decisions)

    def learn(self, ranking: list[Trajectory], winner: Trajectory) -> str | None:
        """Record the episode, and return its name. `winner` is the first of `ranking` that ran whole."""
        return None

    def recalled(self) -> list[str]:
        """What memory knows of such damage, in sentences."""
        return []

    def _plan(self, agenda: Agenda) -> Node[Move]:
        return plan(self.evaluator, agenda, self.settings)
