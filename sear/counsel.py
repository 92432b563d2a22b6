"""The three decisions on which an MLLM may advise, as SEAR takes them by itself."""

from collections.abc import Sequence
from dataclasses import replace

from sear.diagnosis import Diagnosis
from sear.planning.agenda import Agenda
from sear.result import Result
from sear.reward import artefacts
from sear.tool import Trajectory
from sear.workbench import Workbench


class Counsel:
    """For one photo. `sear.llm` overrides each decision, and falls back on these."""

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench

    def diagnosis(self, own: Diagnosis) -> Diagnosis:
        return own

    def agenda(self, own: Agenda, diagnosis: Diagnosis, recalled: Sequence[str]) -> Agenda:
        """`recalled` is what memory knows of such damage, in sentences."""
        return own

    def judge(self, first: Trajectory, second: Trajectory) -> int:
        """1 for the first, -1 for the second, and 0 for neither."""
        return artefacts.verdict(self.bench.flaws(first), self.bench.flaws(second))

    def signed(self, result: Result) -> Result:
        """The result, saying who took each decision."""
        return replace(result, agenda_by=None if result.route == "none" else "builtin")
