"""From a question to the finding that it asks for, with whatever it claims put to the test."""

from collections.abc import Mapping
from dataclasses import replace

from sear.memory.questions import findings, lexicon
from sear.memory.questions.evidence import Evidence
from sear.memory.questions.findings import Answer, nothing
from sear.memory.questions.question import ANY_SEVERITY, Question, read
from sear.memory.store.memory import Memory
from sear.memory.store.records import SKIP, Overruling
from sear.plugins.diagnosis import label_of
from sear.plugins.registry import degradations

_HELP = (
    "The question names no fault, and no tool that memory knows. Ask what works for a kind of damage, what a "
    "tool changes, which of two tools is better, in which order to treat two faults, or what goes wrong."
)


def ask(memory: Memory, text: str) -> Answer:
    records = [*memory.query(limit=200), *(x for x in memory.lessons() if not isinstance(x, Overruling))]
    tools = {name: task for record in records for name, (task, _) in record.tools.items()}
    first, second = (read(text[:1000], tools, blur) for blur in lexicon.BLURS)
    answers = [_asked(memory, each, tools) for each in ([first] if first == second else [first, second])]
    if sum(answer.status == "answered" and answer.agrees is None for answer in answers) == 2:
        return findings.joined(answers, "blur")
    return max(answers, key=lambda answer: len(answer.episodes))


def _asked(memory: Memory, question: Question, tools: Mapping[str, str]) -> Answer:
    if question.strangers:
        return nothing(f"{question.strangers[0]!r}, which is no fault that SEAR treats and no tool it tried")
    faults = question.faults
    damage = " and ".join(_described(*fault) for fault in faults.items()) or "any damage"
    evidence, own = Evidence(memory.query(faults), damage), memory.query(faults, starter=False)
    if question.says(lexicon.COUNT) and not (question.tools or question.says("db|decibels")):
        return findings.count(Evidence(own, damage))
    answer, total = _answer(question, evidence, tools), len(evidence.episodes)
    note = f" ({total - len(own)} of the {total} such episodes came with SEAR, and are not yours.)"
    return replace(answer, text=answer.text + note) if answer.episodes and len(own) < total else answer


def _answer(question: Question, evidence: Evidence, tools: Mapping[str, str]) -> Answer:
    faults, claimed = list(question.faults), question.claimed_order()
    in_turn = claimed or len(question.tools) != 1 or question.says("order|sequence|first")
    if in_turn and len(question.tasks) > 1 and question.says(lexicon.ORDER):
        if claimed is None or (question.says("or|which") and not question.presumes):
            return findings.orders(evidence, question.tasks)
        answer = findings.comparison(evidence, *claimed, order=True)
        return _judged(question, answer, (answer.finding == claimed) != question.is_negative)
    if len(question.tools) > 1:
        return _about_two_tools(question, evidence, tools)
    if question.tools:
        return _about_a_tool(question, evidence, question.tools[0], tools[question.tools[0]])
    if question.says("order|sequence"):
        return findings.orders(evidence, list(degradations()))
    if not faults and not question.says(lexicon.BAD):
        return Answer("not understood", _HELP)
    if not evidence.episodes:
        return nothing(evidence.damage)
    if question.says(r"nothing|no tool|never \w+") and question.presumes:
        return _judged(question, findings.what_works(evidence, faults), False)
    if question.is_negative:
        return findings.what_goes_wrong(evidence, tools, faults)
    return findings.what_works(evidence, faults)


def _about_two_tools(question: Question, evidence: Evidence, tools: Mapping[str, str]) -> Answer:
    tool, other = question.tools[:2]
    if tools[tool] != tools[other]:
        text = f"The premise does not hold: {tool} treats {tools[tool]} and {other} treats {tools[other]}."
        return Answer("false premise", text, agrees=False)
    answer = findings.comparison(evidence, tool, other)
    open_ended = question.says(r"or|which|compar\w+|vs|versus|between|differ\w*") and not question.presumes
    if open_ended or not question.says(lexicon.COMPARATIVE):
        return answer
    # As in "how much better than A is B".
    turned = question.says(r"behind|trails?|out\w+ by|than <\d+> (?:is|does|was) <\d+>")
    return _judged(question, answer, (answer.finding[:1] == (tool,)) == (question.is_negative == turned))


def _about_a_tool(question: Question, evidence: Evidence, tool: str, task: str) -> Answer:
    # "Does dehaze help with noise?" makes a claim; "does it help on noisy photos?" only sets the scene.
    claims = question.says(rf"{lexicon.CURE}|{lexicon.BEST}|(?:with|for) <\d+>(?! (?:pho|pic|ima|sho))")
    if evidence.episodes and task not in (question.faults or [task]) and (claims or question.presumes):
        text = f"{tool} treats {label_of(task)}, and is no tool for {evidence.damage}."
        cited = tuple(episode.name for episode in evidence.episodes[:2])
        return _judged(question, Answer("answered", text, (tool, task), None, cited), False)
    answer = findings.effect(evidence, tool, task)
    open_ended = question.says("how (?:often|many|well|good|bad)|(?:when|where|what) (?:does|is|should)")
    ranks = question.says(f"{lexicon.BEST}|{lexicon.HARM}|always|keeps?") and not open_ended
    if answer.status != "answered" or not (question.presumes or question.is_yes_or_no or ranks):
        return answer
    won, lead = evidence.winners(task).get(tool, {}), evidence.leads.get((False, tool, SKIP))
    helps, best = sum(lead.values()) > 0 if lead else bool(won), findings.best_tool(evidence, task)
    truths = {  # The first of these claims that the question makes is the one to test.
        r"(?:n?ever|sometimes) w[io]ns?": bool(won),
        lexicon.HARM: not helps,
        lexicon.BAD: 2 * len(won) < len(evidence.trials(tool)),
        rf"{lexicon.BEST}|should|pick\w*|cho[os]+en?": best.finding == (tool,),
        f"{lexicon.GOOD}|{lexicon.CURE}": helps,
        "tried|used|tested|run": True,
    }
    answer = replace(answer, text=f"{answer.text} {best.text}")
    claim = next((words for words in truths if question.says(words)), None)
    return _judged(question, answer, truths[claim] != question.says(lexicon.NEGATION)) if claim else answer


def _judged(question: Question, answer: Answer, holds: bool) -> Answer:
    """The finding, led by the verdict on the claim. A tie settles none."""
    if not answer.finding:
        return answer
    if question.is_yes_or_no:
        return replace(answer, agrees=holds, text=f"{'Yes' if holds else 'No'}. {answer.text}")
    refuted = replace(answer, status="false premise", text=f"The premise does not hold. {answer.text}")
    return replace(answer if holds else refuted, agrees=holds)


def _described(fault: str, severities: tuple[int, ...]) -> str:
    name = label_of(fault)
    return name if severities == ANY_SEVERITY else f"{name} at severity {' or '.join(map(str, severities))}"
