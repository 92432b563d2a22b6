"""One photo's way from its agenda to a ranking of trajectories."""

from sear.counsel import Counsel
from sear.diagnosis import Diagnosis
from sear.planning.agenda import Agenda, Move
from sear.planning.problem import Node
from sear.search import finalists, judged, plan
from sear.settings import Settings
from sear.tool import Trajectory
from sear.workbench import Workbench


class Visit:
    """This one knows nothing, so it only searches. `sear.learning` has the one that remembers."""

    def __init__(self, bench: Workbench, diagnosis: Diagnosis, agenda: Agenda, settings: Settings) -> None:
        self.bench, self.diagnosis, self.agenda, self.settings = bench, diagnosis, agenda, settings

    def replay(self) -> list[Trajectory]:
        """The contestants, led by a remembered trajectory that holds on this photo; or nothing."""
        return []

    def search(self, counsel: Counsel) -> list[Trajectory]:
        """The finalists of a search, as their tournament ranks them."""
        agenda = counsel.agenda(self.agenda, self.diagnosis, self.recalled())
        return judged(self.bench, finalists(self.bench, agenda, self._plan(agenda)), counsel)

    def learn(self, ranking: list[Trajectory], winner: Trajectory) -> str | None:
        """Record the episode, and return its name. `winner` is the first of `ranking` that ran whole."""
        return None

    def recalled(self) -> list[str]:
        """What memory knows of such damage, in sentences."""
        return []

    def _plan(self, agenda: Agenda) -> Node[Move]:
        return plan(self.bench, agenda, self.settings)
