"""A store as seen with the installed tools and the chosen reward."""

from collections.abc import Iterable, Sequence

from sear.assessors import Diagnoser, Scorer
from sear.diagnosis import Diagnosis
from sear.learning.inspector import Inspector
from sear.learning.mechanisms import Mechanisms
from sear.learning.toolbox import Toolbox
from sear.learning.visit import Remembering, Visit
from sear.memory import Memory
from sear.planning.agenda import Agenda
from sear.settings import Settings
from sear.tool import Tool
from sear.workbench import Workbench


class Experience:
    """`diagnoser` gives the second opinions."""

    def __init__(
        self,
        memory: Memory,
        tools: Iterable[Tool],
        scorers: Sequence[tuple[Scorer, float]],
        diagnoser: Diagnoser,
        mechanisms: Mechanisms | None = None,
    ) -> None:
        self._memory, self._toolbox = memory, Toolbox(tools, scorers)
        self._diagnoser, self._mechanisms = diagnoser, mechanisms or Mechanisms()

    def visit(self, bench: Workbench, diagnosis: Diagnosis, agenda: Agenda, settings: Settings) -> Visit:
        inspector = self._inspector(bench, self._diagnoser)
        visit = Visit(bench, diagnosis, agenda, settings)
        return Remembering(visit, self._memory, self._toolbox, inspector, self._mechanisms)

    def _inspector(self, bench: Workbench, diagnoser: Diagnoser) -> Inspector:
        return Inspector(bench, self._toolbox.scorers, diagnoser)
