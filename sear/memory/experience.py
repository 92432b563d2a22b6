"""A store as seen with the installed tools and the chosen reward."""

from collections.abc import Iterable, Sequence

from sear.execution.evaluator import Evaluator
from sear.memory import Memory
from sear.memory.inspector import Inspector
from sear.memory.mechanisms import Mechanisms
from sear.memory.selector import MemorySelector
from sear.memory.toolbox import Toolbox
from sear.planning.selector import Selector
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.tool import Tool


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
        self._diagnoser, self._mechanisms = diagnoser, mechanisms

    def selector_for(self, selector: Selector) -> MemorySelector:
        using = self._mechanisms or Mechanisms(pitfalls=selector.settings.memory_pitfalls)
        return MemorySelector(
            selector, self._memory, self._toolbox, self._inspector(selector.evaluator), using
        )

    def _inspector(self, evaluator: Evaluator) -> Inspector:
        return Inspector(evaluator, self._diagnoser)
