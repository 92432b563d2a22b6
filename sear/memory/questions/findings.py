"""The kinds of answer, each put into words from the evidence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from sear.memory.questions.evidence import Evidence, Sample
from sear.memory.store.pitfalls import LOSS
from sear.memory.store.records import CITED, SKIP
from sear.plugins.diagnosis import label_of
from sear.plugins.spelling import listed, tool_of

_TIE = 0.1  # dB
Status = Literal["answered", "false premise", "no evidence", "not understood"]


@dataclass(frozen=True)
class Answer:
    """finding: the gist of `text`: tools, or tasks in their order. agrees: the yes or no, if one is due.
    episodes: the latest few of those that it rests on.
    """

    status: Status
    text: str
    finding: tuple[str, ...] = ()
    agrees: bool | None = None
    episodes: tuple[str, ...] = ()


def nothing(about: str) -> Answer:
    return Answer("no evidence", f"Memory holds no evidence on {about}.")


def what_works(evidence: Evidence, tasks: Sequence[str], damage: str) -> Answer:
    if whole := evidence.trajectories(set(tasks)):
        (steps, best), *others = whole.items()
        text = (
            f"For {damage} and no other fault, {listed(steps)} won {len(best)} of "
            f"{_episodes(sum(map(len, whole.values())))}, for {best.mean:+.1f} dB on average."
        )
        text += "".join(f" Then {listed(steps)}: {len(sample)}." for steps, sample in others[:2])
        if 2 * sum(map(len, whole.values())) < len(evidence.episodes):
            parts = [best_tool(evidence, task, damage) for task in tasks]
            text = " ".join([text, "Counting photos with other faults too:", *(part.text for part in parts)])
        return _answer(text, map(tool_of, steps), best.values)
    parts = [best_tool(evidence, task, damage) for task in tasks]
    if all(part.status != "answered" for part in parts):
        return nothing(f"what works for {damage}")
    text = " ".join([f"No episode had only {damage}; these had other faults too.", *(p.text for p in parts)])
    return _answer(text, (t for p in parts for t in p.finding), (e for p in parts for e in p.episodes))


def best_tool(evidence: Evidence, task: str, damage: str) -> Answer:
    if not (winners := evidence.winners(task)):
        return nothing(f"what works for {damage}")
    (tool, best), *others = winners.items()
    text = (
        f"For {label_of(task)}, {tool or 'leaving it alone'} won {len(best)} of "
        f"{_episodes(sum(map(len, winners.values())))}, adding {best.mean:+.1f} dB."
    )
    text += "".join(f" Then {other or 'leaving it alone'}: {len(sample)}." for other, sample in others[:2])
    return _answer(text, [tool] if tool else [], best.values)


def effect(evidence: Evidence, tool: str, task: str, damage: str) -> Answer:
    if not (trials := evidence.trials(tool)):
        return nothing(f"{tool} with {damage}")
    won, lead = evidence.winners(task).get(tool), evidence.lead(tool, SKIP)
    text = (
        f"{tool} treats {label_of(task)}. It was tried in {_episodes(len(trials))} and won {len(won or ())}"
    )
    text += f", where it added {won.mean:+.1f} dB." if won else "."
    if lead:
        text += f" Against leaving the fault alone it made {lead.mean:+.1f} dB, in {_episodes(len(lead))}."
    before, after = evidence.levels(tool, task)
    if before:
        text += f" Where it won, the fault's level went from {before.mean:.1f} to {after.mean:.1f} (of 4)."
    return _answer(text, [tool, task], [*(won.values if won else ()), *trials])


def comparison(evidence: Evidence, first: str, second: str, damage: str) -> Answer:
    if not (lead := evidence.lead(first, second)):
        return nothing(f"{first} against {second} with {damage}: they never met")
    if abs(lead.mean) < _TIE:
        return _tie(f"{first} and {second}", lead)
    if lead.mean < 0:
        first, second, lead = second, first, evidence.lead(second, first)
    text = (
        f"{first} beat {second} in {len(lead.above(0))} of {_episodes(len(lead))}, "
        f"and led by {lead.mean:.2f} dB on average."
    )
    return _answer(text, [first, second], lead.above(0) or lead.values)


def order(evidence: Evidence, first: str, second: str) -> Answer:
    lead, counts = evidence.earlier(first, second), [evidence.went_first(first, second)]
    counts.append(evidence.went_first(second, first))
    if not (lead or any(counts)):
        return nothing(f"the order of {label_of(first)} and {label_of(second)}")
    if lead and abs(lead.mean) < _TIE:
        return _tie(f"the two orders of {label_of(first)} and {label_of(second)}", lead)
    if lead.mean < 0 if lead else len(counts[0]) < len(counts[1]):
        first, second, lead, counts = second, first, evidence.earlier(second, first), counts[::-1]
    text = f"Treat {label_of(first)} before {label_of(second)}: "
    if lead:
        text += (
            f"that won {len(lead.above(0))} of {len(lead)} paired trials, by {lead.mean:.2f} dB on average."
        )
    else:
        text += f"{len(counts[0])} of {sum(map(len, counts))} winners did, though the two orders never met."
    return _answer(text, [first, second], lead.above(0) or counts[0] or lead.values)


def orders(evidence: Evidence, tasks: Sequence[str]) -> Answer:
    """The tasks by how many of the others each precedes."""
    parts = [p for pair in combinations(tasks, 2) if (p := order(evidence, *pair)).status == "answered"]
    if not parts:
        return nothing(f"the order of {' and '.join(map(label_of, tasks))}")
    placed = [task for task in tasks if any(task in part.finding for part in parts)]
    placed.sort(key=lambda task: sum((p.finding[1:] == (task,)) - (p.finding[:1] == (task,)) for p in parts))
    return _answer(" ".join(p.text for p in parts[:6]), placed, (e for p in parts for e in p.episodes[:2]))


def what_goes_wrong(evidence: Evidence, tasks: Sequence[str], damage: str) -> Answer:
    losers = dict(list(evidence.losers(tasks).items())[:3])
    sentences = [
        f"{tool} lost {len(gaps.above(LOSS))} of {_episodes(len(gaps))}, {gaps.mean:.1f} dB behind the best."
        for tool, gaps in losers.items()
    ]
    cited = [name for gaps in losers.values() for name in gaps.above(LOSS)[:2]]
    present = sorted({task for episode in evidence.episodes for task in episode.damage.severities})
    for pair in combinations(present, 2):
        for first, second in (pair, pair[::-1]):
            lead = evidence.earlier(second, first)
            if len(lead) > 1 and lead.mean > LOSS and (not tasks or {first, second} & set(tasks)):
                sentences.append(
                    f"Treating {label_of(first)} before {label_of(second)} cost {lead.mean:.1f} dB."
                )
                cited += lead.above(0)[:2]
    for what, names in (
        ("A replay failed", evidence.failed_replays()),
        ("The review rejected the result", evidence.rejected()),
    ):
        sentences += [f"{what} in {len(names)} of {_episodes(len(evidence.episodes))}."] if names else []
        cited += names[:2]
    if not sentences:
        text = f"Nothing went wrong in {_episodes(len(evidence.episodes))} with {damage}."
        return _answer(text, [], (episode.name for episode in evidence.episodes))
    return _answer(" ".join([f"With {damage}:", *sentences]), losers, cited)


def count(evidence: Evidence, damage: str) -> Answer:
    names, hits = [e.name for e in evidence.episodes], sum(e.route == "memory" for e in evidence.episodes)
    failed, rejected = len(evidence.failed_replays()), len(evidence.rejected())
    text = (
        f"{len(names)} of your photos had {damage}. {hits} needed no search, "
        f"a replay failed on {failed}, and the first choice was rejected on {rejected}."
    )
    return _answer(text, [str(len(names))], names)


def _tie(between: str, lead: Sample) -> Answer:
    text = f"No clear difference between {between}: {abs(lead.mean):.2f} dB, over {_episodes(len(lead))}."
    return _answer(text, [], lead.values)


def _answer(text: str, finding: Iterable[str], episodes: Iterable[str]) -> Answer:
    return Answer("answered", text, tuple(finding), None, tuple(dict.fromkeys(episodes))[:CITED])


def _episodes(number: int) -> str:
    return f"{number} episode{'s' * (number != 1)}"
