"""A store as seen with the installed tools and the chosen reward."""

from collections.abc import Iterable, Sequence

from sear.memory import Memory
from sear.memory.inspector import Inspector
from sear.memory.obedience import ObedientSelector
from sear.memory.selector import MemorySelector
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.toolbox import Toolbox
from sear.planning.selector import Selector
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.tool import Tool
from sear.reward.thresholds import WORTH_A_TRY


class Experience:
    """`diagnoser` gives the second opinions."""

    def __init__(
        self,
        memory: Memory,
        tools: Iterable[Tool],
        scorers: Sequence[tuple[Scorer, float]],
        diagnoser: Diagnoser,
    ) -> None:
        self._memory, self._toolbox, self._diagnoser = memory, Toolbox(tools, scorers, diagnoser), diagnoser

    def selector_for(self, plain: Selector) -> Selector:
        """A photo with nothing to treat has nothing to teach, but the user's rules hold for it too."""
        if plain.agenda.stages:
            return MemorySelector(
                plain, self._memory, self._toolbox, Inspector(plain.evaluator, self._diagnoser)
            )
        suspected = (
            task for task, found in plain.diagnosis.findings.items() if found.probability >= WORTH_A_TRY
        )
        damage = Fingerprint.of(plain.diagnosis, suspected)
        return ObedientSelector(plain, self._toolbox, damage, self._memory.rules())
