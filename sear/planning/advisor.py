"""The three questions on which an MLLM may advise, as SEAR answers them by itself."""

from collections.abc import Sequence
from dataclasses import replace

from sear.imaging.proxy import Proxy
from sear.planning.agenda import Agenda
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.tool import Trajectory
from sear.result import Result
from sear.reward.assessor import Assessor


class Advisor:
    """For one photo. `sear.llm` overrides each answer, and falls back on these with a note."""

    def __init__(self, source: Proxy, notes: list[str]) -> None:
        self.source, self.notes = source, notes

    def diagnosis(self, own: Diagnosis) -> Diagnosis:
        return own

    def agenda(self, own: Agenda, diagnosis: Diagnosis, recalled: Sequence[str]) -> Agenda:
        """`recalled` is what memory knows of such damage, in sentences."""
        return own

    def judge(self, assessor: Assessor, first: Trajectory, second: Trajectory) -> int:
        """1 for the first, -1 for the second, and 0 for neither."""
        return assessor.judge(first, second)

    def signed(self, result: Result) -> Result:
        """The result, saying who answered each question."""
        return replace(result, agenda_by=None if result.route == "none" else "builtin")
