"""How far the model's answers count in each of its jobs, and who is named for it."""

from collections.abc import Sequence
from dataclasses import replace

from sear.imaging.proxy import Proxy
from sear.llm import pictures, questions
from sear.llm.consultation import Consultation
from sear.llm.faults import Fault
from sear.llm.questions import Answer, Question
from sear.planning.advisor import Advisor
from sear.planning.agenda import Agenda
from sear.plugins.diagnosis import Diagnosis, Finding
from sear.plugins.registry import enlarges
from sear.plugins.tool import Trajectory
from sear.result import Result
from sear.reward.assessor import Assessor

# What a rating of 0 to 4 does to the odds of a fault. These are chosen, not fitted: a denial never takes
# a fault that SEAR found off the agenda, and "moderate" is enough to name one that it missed.
_ODDS = (0.25, 2.0, 12.0, 30.0, 60.0)
# The diagnoser is calibrated on synthetic damage, and is too sure about real faults that it has never seen.
_LEAST_PRIOR = 0.1
_DOUBTFUL = 0.49
_SMALLEST = 32
_HARMFUL = 1.0  # dB below the input
_CONTRADICTIONS = 2


class LlmAdvisor(Advisor):
    def __init__(self, source: Proxy, notes: list[str], consultation: Consultation) -> None:
        super().__init__(source, notes)
        self._consultation, self._jobs = consultation, consultation.settings.llm_jobs
        self._heeded: set[str] = set()
        self._sheets: dict[Trajectory, str] = {}
        self._verdicts: dict[tuple[Trajectory, Trajectory], int] = {}
        self._judged_alone = False
        self._credit = 0  # pairs with a verdict that held both ways round, less those without

    def diagnosis(self, own: Diagnosis) -> Diagnosis:
        crops = self.source.crops
        blank = min(crops.shape[-2:]) < _SMALLEST or bool((crops == crops[:1, :, :1, :1]).all())
        if "diagnosis" not in self._jobs or blank:
            return own
        if not (answers := self._ask(questions.diagnosis(self._sheet((), self.source)))):
            return own
        self._heeded.add("diagnosis")
        revised = {name: merged(own[name], rating) for name, rating in answers[0].items()}
        return replace(own, findings={**own.findings, **revised})

    def agenda(self, own: Agenda, diagnosis: Diagnosis, recalled: Sequence[str]) -> Agenda:
        stages = [stage for stage in own.stages if stage.task in questions.faults()]
        nothing_to_decide = len(stages) < 2 and all(diagnosis[stage.task].severity for stage in stages)
        if "agenda" not in self._jobs or nothing_to_decide:
            return own
        tasks = [stage.task for stage in stages]
        if not (
            answers := self._ask(questions.agenda(self._sheet((), self.source), tasks, diagnosis, recalled))
        ):
            return own
        self._heeded.add("agenda")
        return reordered(own, answers[0])

    def judge(self, assessor: Assessor, first: Trajectory, second: Trajectory) -> int:
        """Both orders are asked at once, so that no pair is judged half by the model and half without it."""
        if (first, second) not in self._verdicts:
            verdict = self._verdict(assessor, first, second) if "judge" in self._jobs else None
            if verdict is None:
                self._judged_alone, verdict = True, super().judge(assessor, first, second)
            else:
                self._heeded.add("judge")
            self._verdicts[first, second], self._verdicts[second, first] = verdict, -verdict
        return self._verdicts[first, second]

    def signed(self, result: Result) -> Result:
        result, name = super().signed(result), f"mllm:{self._consultation.settings.llm_model}"
        if "diagnosis" in self._heeded:
            result = replace(result, diagnoser=f"{result.diagnoser}+{name}")
        if "agenda" in self._heeded:
            result = replace(result, agenda_by=name)
        if "judge" in self._heeded:
            result = replace(result, judge=f"{result.judge}+{name}" if self._judged_alone else name)
        return replace(result, llm_calls=self._consultation.calls, llm_tokens=self._consultation.tokens)

    def _verdict(self, assessor: Assessor, first: Trajectory, second: Trajectory) -> int | None:
        """None leaves the pair to the built-in judge. A tie would switch off its guard against artefacts."""
        harmful = min(assessor.gain(first), assessor.gain(second)) < -_HARMFUL
        if harmful or self._credit <= -_CONTRADICTIONS or not assessor.trials.differ(first, second):
            return None
        a, b = (self._sheet(steps, assessor.trials.proxy(steps)) for steps in (first, second))
        if not (answers := self._ask(questions.comparison(a, b), questions.comparison(b, a))):
            return None
        forth, back = answers
        if forth and back:
            self._credit += 1 if forth == -back else -1
        if self._credit <= -_CONTRADICTIONS:
            self.notes.append(
                "the MLLM did not judge all pairs: its verdicts followed the order of the pictures"
            )
        return forth if forth and forth == -back else None

    def _ask(self, *asked: Question[Answer]) -> list[Answer]:
        """Nothing, and a note, when there is no usable answer."""
        try:
            return self._consultation.ask(*asked)
        except Fault as fault:
            task = "judge all pairs" if asked[0].job == "judge" else f"help with the {asked[0].job}"
            self.notes.append(f"the MLLM did not {task}: {fault}")
            return []

    def _sheet(self, trajectory: Trajectory, result: Proxy) -> str:
        if trajectory not in self._sheets:
            self._sheets[trajectory] = pictures.sheet(result)
        return self._sheets[trajectory]


def merged(own: Finding, rating: int) -> Finding:
    """Bayes' rule for the probability. SEAR's own level counts as much as it was sure of the fault."""
    prior = max(own.probability, _LEAST_PRIOR) if rating else own.probability
    weighted = prior * _ODDS[rating]
    level = (own.probability * own.level + rating) / (own.probability + 1) if rating else own.level
    return Finding(weighted / (weighted + (1 - prior)), level)


def reordered(own: Agenda, order: Sequence[str]) -> Agenda:
    """A stage that is left out goes if it was doubtful, and otherwise follows as a doubtful one."""
    stages = {stage.task: stage for stage in own.stages}
    chosen = [stages.pop(task) for task in order]
    last = [stages.pop(task) for task in list(stages) if enlarges(task)]
    kept = [replace(stage, probability=_DOUBTFUL) for stage in stages.values() if stage.probability >= 0.5]
    return replace(own, stages=(*chosen, *kept, *last))
