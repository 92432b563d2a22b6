"""A store as seen with the installed tools and the chosen reward."""

from collections.abc import Iterable, Sequence

from sear.assessors import Diagnoser, Scorer
from sear.learning.inspector import Inspector
from sear.learning.mechanisms import Mechanisms
from sear.learning.remembering import Remembering
from sear.learning.toolbox import Toolbox
from sear.memory import Memory
from sear.tool import Tool
from sear.visit import Visit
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

    def remembering(self, visit: Visit) -> Remembering:
        return Remembering(visit, self._memory, self._toolbox, self._inspector(visit.bench), self._mechanisms)

    def _inspector(self, bench: Workbench) -> Inspector:
        return Inspector(bench, self._diagnoser)
