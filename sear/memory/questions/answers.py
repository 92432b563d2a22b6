"""From a question to the finding that it asks for, with whatever it claims put to the test."""

import re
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

LATEST = 2000  # episodes with the damage that is asked about
_HELP = (
    "Ask what works for a kind of damage, what a tool changes, which of two tools is better, "
    "in which order to treat two faults, or what goes wrong."
)
_PREMISE = re.compile(
    r"\s*(?:since|given|because|as|seeing|considering|knowing|now that|if)\b([^,;]+)[,;](.+)", re.I
)


def ask(memory: Memory, question: str) -> Answer:
    records = [*memory.query(limit=200), *(x for x in memory.lessons() if not isinstance(x, Overruling))]
    tools = {name: task for record in records for name, (task, _) in record.tools.items()}
    question = " ".join(question.split())[:1000]
    if (clauses := _PREMISE.match(question)) and (premise := read(f"why {clauses[1]}", tools)).mentions:
        checked = _answer(memory, premise, tools)
        if checked.status in ("false premise", "no evidence"):
            return checked
        if checked.agrees:
            rest = read(clauses[2], tools)
            return _answer(memory, rest, tools) if rest.mentions or rest.strangers else checked
    return _answer(memory, read(question, tools), tools)


def _answer(memory: Memory, question: Question, tools: Mapping[str, str]) -> Answer:
    if question.strangers:
        return nothing(
            f"{question.strangers[0]!r}, which is no fault that SEAR treats and no tool that it tried"
        )
    if lexicon.BLUR in question.tasks:
        return _for_either_blur(memory, question, tools)
    faults = question.faults
    if any(not set(severities) <= set(ANY_SEVERITY) for severities in faults.values()):
        return Answer("false premise", "The premise does not hold: severities run from 1 to 4.")
    damage = " and ".join(_described(*fault) for fault in faults.items()) or "any damage"
    evidence = Evidence(memory.query(faults, LATEST))
    own = memory.query(faults, LATEST, starter=False)
    about_order = question.says(lexicon.ORDER) and not question.says("first choice")
    if question.tools and not (about_order and len(question.tasks) > 1 and _is_about_order(question)):
        answer = _about_tools(memory, question, evidence, tools, damage)
    elif about_order and len(question.tasks) > 1:
        answer = _about_order(question, evidence)
    elif not question.mentions and not question.says(f"{lexicon.BAD}|{lexicon.COUNT}|order|sequence"):
        return Answer(
            "not understood", f"The question names no fault, and no tool that memory knows. {_HELP}"
        )
    elif not evidence.episodes:
        graded = any(severities != ANY_SEVERITY for severities in faults.values())
        elsewhere = graded and memory.query(dict.fromkeys(faults, ANY_SEVERITY), 1)
        return nothing(f"{damage}, only on other severities" if elsewhere else damage)
    elif question.says("order|sequence"):
        answer = findings.orders(evidence, list(degradations()))
    elif question.says(lexicon.COUNT) and not question.says("db|decibels"):
        answer = findings.count(evidence := Evidence(own), damage)
    elif question.says("nothing|no tool|always fail\\w*|never \\w+|impossible") and question.presumes:
        works = findings.what_works(evidence, list(faults), damage)
        answer = _judged(question, works, not works.finding)
    elif _is_negative(question):
        answer = findings.what_goes_wrong(evidence, list(faults), damage)
    else:
        answer = findings.what_works(evidence, list(faults), damage)
    if len(evidence.episodes) == LATEST and answer.episodes:
        return replace(answer, text=f"{answer.text} (From the latest {LATEST} such episodes.)")
    if (others := len(evidence.episodes) - len(own)) and answer.episodes:
        share = f"{others} of the {len(evidence.episodes)} such episodes came with SEAR, and are not yours."
        return replace(answer, text=f"{answer.text} ({share})")
    return answer


def _about_tools(
    memory: Memory, question: Question, evidence: Evidence, tools: Mapping[str, str], damage: str
) -> Answer:
    tool, *others = question.tools
    task = tools[tool]
    if others and tools[others[0]] == task:
        answer = findings.comparison(evidence, tool, others[0], damage)
        open_ended = (
            question.says(r"or|which|compar\w+|vs|versus|between|differ\w*") and not question.presumes
        )
        if open_ended or not answer.finding or not question.says(lexicon.COMPARATIVE):
            return answer
        # As in "how much better than A is B".
        turned = question.says(r"behind|trails?|out\w+ by|than <\d+> (?:is|does|was) <\d+>")
        return _judged(
            question, answer, (answer.finding[:1] == (tool,)) == (_is_negative(question) == turned)
        )
    if others and question.says("better|worse|beats?|than|outperform\\w*|or|vs|versus"):
        text = f"The premise does not hold: {tool} treats {task} and {others[0]} treats {tools[others[0]]}."
        return Answer("false premise", text, agrees=False, episodes=tuple(evidence.trials(tool)[:2]))
    if question.faults and task not in question.faults:
        # "Does dehaze help with noise?" makes a claim; "does it help on noisy photos?" only sets the scene.
        helps_with = question.says(lexicon.GOOD) and question.says(
            r"(?:with|for) <\d+>(?! (?:pho|pic|ima|sho))"
        )
        claims = question.says(f"{lexicon.CURE}|{lexicon.BEST}") or question.presumes or helps_with
        if claims or not evidence.trials(tool):
            own = findings.effect(Evidence(memory.query(limit=LATEST)), tool, task, "any damage")
            wrong = replace(own, text=f"{tool} is no tool for {damage}. {own.text}")
            return _judged(question, wrong, False) if claims else nothing(f"{tool} with {damage}")
    answer = findings.effect(evidence, tool, task, damage)
    if answer.status != "answered":
        return answer
    won, lead = evidence.winners(task).get(tool), evidence.lead(tool, SKIP)
    helps = lead.mean > 0 if lead else bool(won)
    if figure := re.search(r"(\d+(?:\.\d+)?) ?(?:db|decibels)", question.text):
        gain = abs(won.mean if won else lead.mean if lead else 0)
        return _judged(question, answer, abs(float(figure[1]) - gain) <= 0.5 + 0.25 * gain)
    open_ended = question.says(
        "how (?:often|many|well|good|bad)|(?:when|where) (?:does|is|should)|what (?:is|does)"
    )
    ranks = question.says(f"{lexicon.BEST}|{lexicon.HARM}|always|keeps?") and not open_ended
    if not (question.presumes or question.is_yes_or_no or ranks):
        return answer
    best = findings.best_tool(evidence, task, damage)
    answer = replace(answer, text=f"{answer.text} {best.text}") if best.finding != (tool,) else answer
    negated = question.says(lexicon.NEGATION)
    if question.says(r"(?:n?ever|sometimes) (?:w[io]n|been (?:picked|chosen)|get (?:picked|chosen))s?"):
        return _judged(question, answer, bool(won) != negated)
    if question.says(lexicon.HARM):
        return _judged(question, answer, helps == negated)
    if question.says(lexicon.BAD):
        return _judged(question, answer, (2 * len(won or ()) < len(evidence.trials(tool))) != negated)
    if question.says(f"{lexicon.BEST}|should|pick\\w*|cho[os]+en?"):
        return _judged(question, answer, (best.finding == (tool,)) != negated)
    if question.says(f"{lexicon.GOOD}|{lexicon.CURE}"):
        return _judged(question, answer, helps != negated)
    if question.says("tried|used|tested|run"):
        return _judged(question, answer, not negated)
    return answer


def _is_about_order(question: Question) -> bool:
    """Not in "what does denoise do to dark photos at first"."""
    return len(question.tools) > 1 or bool(question.claimed_order()) or question.says("order|sequence|first")


def _about_order(question: Question, evidence: Evidence) -> Answer:
    claimed = question.claimed_order()
    if claimed is None or (question.says("or|which") and not question.presumes):
        return findings.orders(evidence, question.tasks)
    answer = findings.order(evidence, *claimed)
    if not answer.finding:  # a tie
        return answer
    return _judged(question, answer, (answer.finding == claimed) != _is_negative(question))


def _for_either_blur(memory: Memory, question: Question, tools: Mapping[str, str]) -> Answer:
    answers = []
    for kind in ("defocus_blur", "motion_blur"):
        mentions = {
            k: replace(m, task=kind) if m.task == lexicon.BLUR else m for k, m in question.mentions.items()
        }
        answers.append(_answer(memory, replace(question, mentions=mentions), tools))
    first, second = sorted(answers, key=lambda answer: (answer.status != "answered", not answer.episodes))
    if second.status != "answered":
        return first
    finding, episodes = first.finding + second.finding, first.episodes[:3] + second.episodes[:3]
    return replace(first, text=f"{first.text} {second.text}", finding=finding, episodes=episodes)


def _is_negative(question: Question) -> bool:
    return question.says(lexicon.BAD) != question.says(lexicon.NEGATION)


def _judged(question: Question, answer: Answer, holds: bool) -> Answer:
    """The finding, led by the verdict on the claim."""
    if answer.status != "answered":
        return answer
    if question.is_yes_or_no:
        return replace(answer, agrees=holds, text=f"{'Yes' if holds else 'No'}. {answer.text}")
    if holds:
        return replace(answer, agrees=True)
    return replace(
        answer, status="false premise", agrees=False, text=f"The premise does not hold. {answer.text}"
    )


def _described(fault: str, severities: tuple[int, ...]) -> str:
    name = label_of(fault)
    return name if severities == ANY_SEVERITY else f"{name} at severity {' or '.join(map(str, severities))}"
