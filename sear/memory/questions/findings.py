"""The kinds of answer, each put into words from the evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Literal

from sear.memory.questions.evidence import Evidence, Sample
from sear.memory.store.prior import LOSS
from sear.memory.store.records import CITED, SKIP
from sear.plugins.diagnosis import label_of
from sear.plugins.spelling import listed, tool_of

_TIE = 0.1  # dB


@dataclass(frozen=True)
class Answer:
    """finding: the gist of `text`: tools, or tasks in their order. agrees: the yes or no, if one is due.
    episodes: a few of those that it rests on.
    """

    status: Literal["answered", "false premise", "no evidence", "not understood"]
    text: str
    finding: tuple[str, ...] = ()
    agrees: bool | None = None
    episodes: tuple[str, ...] = ()


def nothing(about: str) -> Answer:
    return Answer("no evidence", f"Memory holds no evidence on {about}.")


def what_works(evidence: Evidence, tasks: Sequence[str]) -> Answer:
    parts = [best_tool(evidence, task) for task in tasks]
    if not (whole := evidence.trajectories(set(tasks))):
        return joined(parts, f"what works for {evidence.damage}")
    steps, best = next(iter(whole.items()))
    text = f"For {evidence.damage} and no other fault, {listed(steps)} won {_share(best, whole.values())}."
    return _answer(" ".join([text, *(part.text for part in parts)]), map(tool_of, steps), best)


def best_tool(evidence: Evidence, task: str) -> Answer:
    if not (winners := evidence.winners(task)):
        return nothing(f"what works for {evidence.damage}")
    (tool, best), *others = winners.items()
    share = _share(best, winners.values())
    text = f"Wherever there was {label_of(task)}, {tool or 'leaving it alone'} won {share}."
    text += "".join(f" Then {other or 'leaving it alone'}: {len(sample)}." for other, sample in others[:2])
    return _answer(text, [tool] if tool else [], best)


def effect(evidence: Evidence, tool: str, task: str) -> Answer:
    if not (trials := evidence.trials(tool)):
        return nothing(f"{tool} with {evidence.damage}")
    won = evidence.winners(task).get(tool, {})
    text = f"{tool} treats {label_of(task)}. It was tried in {_episodes(len(trials))} and won {len(won)}"
    text += f", where it added {fmean(won.values()):+.1f} dB." if won else "."
    if lead := evidence.leads.get((False, tool, SKIP)):
        text += f" Against no treatment it made {fmean(lead.values()):+.1f} dB, in {_episodes(len(lead))}."
    return _answer(text, [tool, task], [*won, *trials])


def comparison(evidence: Evidence, first: str, second: str, *, order: bool = False) -> Answer:
    """Of two tools, or of the two orders of two tasks."""
    pair = f"the two orders of {label_of(first)} and {label_of(second)}" if order else f"{first} and {second}"
    if not (lead := evidence.leads.get((order, first, second))):
        return nothing(f"{pair} with {evidence.damage}: they were never compared")
    if abs(mean := fmean(lead.values())) < _TIE:
        return _answer(f"No clear difference between {pair}, over {_episodes(len(lead))}.", [], lead)
    winner, loser = (first, second) if mean > 0 else (second, first)
    wins = [name for name, margin in lead.items() if margin * mean > 0]
    what = f"Treating {label_of(winner)} before {label_of(loser)} won" if order else f"{winner} beat {loser}"
    text = f"{what} in {len(wins)} of {_episodes(len(lead))}, and led by {abs(mean):.2f} dB on average."
    return _answer(text, [winner, loser], wins)


def orders(evidence: Evidence, tasks: Sequence[str]) -> Answer:
    parts = [comparison(evidence, *pair, order=True) for pair in combinations(tasks, 2)]
    return joined(parts, f"the order of {' and '.join(map(label_of, tasks))}")


def what_goes_wrong(evidence: Evidence, tools: Mapping[str, str], tasks: Sequence[str]) -> Answer:
    """The three tools that lose by most, of those that mostly lose."""
    losers = []
    for tool in (tool for tool, task in tools.items() if task in tasks or not tasks):
        gaps = evidence.shortfalls(tool)
        if 2 * len(lost := [name for name in gaps if gaps[name] > LOSS]) > len(gaps):
            mean = fmean(gaps.values())
            text = f"{tool} lost {len(lost)} of {_episodes(len(gaps))}, {mean:.1f} dB behind the best."
            losers.append((-mean, tool, _answer(text, [tool], lost[:2])))
    fine = _answer(f"No tool keeps losing on {evidence.damage}.", [], (e.name for e in evidence.episodes))
    return joined([answer for *_, answer in sorted(losers)[:3]] or [fine], "")


def count(own: Evidence) -> Answer:
    names, hits = [e.name for e in own.episodes], sum(e.route == "memory" for e in own.episodes)
    failed = sum(bool(e.replay and not e.replay.held) for e in own.episodes)
    text = f"{len(names)} of your photos had {own.damage}. {hits} needed no search; {failed} replays failed."
    return _answer(text, [str(len(names))], names)


def joined(parts: Sequence[Answer], about: str) -> Answer:
    if not (parts := [part for part in parts if part.status == "answered"][:6]):
        return nothing(about)
    finding, episodes = (t for p in parts for t in p.finding), (e for p in parts for e in p.episodes[:3])
    return _answer(" ".join(part.text for part in parts), dict.fromkeys(finding), episodes)


def _answer(text: str, finding: Iterable[str], episodes: Iterable[str]) -> Answer:
    return Answer("answered", text, tuple(finding), None, tuple(dict.fromkeys(episodes))[:CITED])


def _share(best: Sample, every: Iterable[Sample]) -> str:
    return f"{len(best)} of {_episodes(sum(map(len, every)))}, for {fmean(best.values()):+.1f} dB on average"


def _episodes(number: int) -> str:
    return f"{number} episode{'s' * (number != 1)}"
