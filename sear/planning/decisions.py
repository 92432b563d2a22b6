"""The three decisions on which an MLLM may advise, as SEAR takes them by itself."""

from collections.abc import Sequence
from dataclasses import replace

from sear.execution.evaluator import Evaluator
from sear.planning.agenda import Agenda
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.tool import Trajectory
from sear.result import Result
from sear.reward import artefacts


class Decisions:
    """For one photo. `sear.llm` overrides each decision, and falls back on these."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator

    def diagnosis(self, own: Diagnosis) -> Diagnosis:
        return own

    def agenda(self, own: Agenda, diagnosis: Diagnosis, recalled: Sequence[str]) -> Agenda:
        """`recalled` is what memory knows of such damage, in sentences."""
        return own

    def judge(self, first: Trajectory, second: Trajectory) -> int:
        """1 for the first, -1 for the second, and 0 for neither."""
        return artefacts.verdict(self.evaluator.flaws(first), self.evaluator.flaws(second))

    def signed(self, result: Result) -> Result:
        """The result, saying who took each decision."""
        return replace(result, agenda_by=None if result.route == "none" else "builtin")
