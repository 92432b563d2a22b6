"""A store's contents as `sear memory stats` and `show` give them: an object for JSON, with a line of text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import Any

from sear.errors import UsageError
from sear.memory.store import prior, workflows
from sear.memory.store.memory import Memory
from sear.memory.store.records import ORDER, RECORD, SKIP, Comparison, Episode, Overruling, Trial, Workflow
from sear.plugins.spelling import listed

View = dict[str, Any]
Shown = Workflow | Trial | Overruling | Episode
_RECENT = 200


def stats(memory: Memory) -> View:
    counts, lessons, recent = memory.counts(), memory.lessons(), memory.query(None, _RECENT, starter=False)
    calls = {route: [e.tool_calls for e in recent if e.route == route] for route in ("memory", "search")}
    return {
        "episodes": counts["episode"],
        "starter_episodes": counts["starter episode"],
        "workflows": counts["workflow"],
        "demoted_workflows": sum(isinstance(x, Workflow) and not workflows.is_trusted(x) for x in lessons),
        "pitfalls": len(pitfalls(lessons)),
        "duels": counts["duel"],
        "overrulings": counts["overruling"],
        "rules": len(memory.rules()),
        "stored_crops": counts["case"],
        "evolutions": counts["evolution"],
        "recent_episodes": len(recent),
        "recent_from_memory": len(calls["memory"]),
        "recent_rejected": sum(episode.verdict == "rejected" for episode in recent),
        **{f"calls_by_{route}": round(fmean(each), 1) if each else None for route, each in calls.items()},
    }


def overview(memory: Memory, episodes: int) -> list[View]:
    """The workflows, the trials, the overrulings, the pitfalls and the latest episodes."""
    lessons = memory.lessons()
    shown = [_view(lesson) for lesson in lessons if isinstance(lesson, Shown)]
    return [*shown, *pitfalls(lessons), *map(_view, memory.query(limit=episodes))]


def named(memory: Memory, name: str) -> list[View]:
    """An episode, with its overruling if it has one; or a workflow, a trial or a pitfall."""
    views = [*map(_view, filter(None, [memory.episode(name)])), *overview(memory, 0)]
    if not (found := [view for view in views if view["name"] == name]):
        raise UsageError(f"memory holds nothing named {name!r}; `sear memory show` lists the names")
    return found


def pitfalls(lessons: Iterable[object]) -> list[View]:
    """The comparisons in which one step, or one order, keeps losing; the costliest first."""
    found: list[View] = []
    for comparison in (lesson for lesson in lessons if isinstance(lesson, Comparison)):
        lead, early = prior.overall(comparison), comparison.subject == ORDER
        (winner, loser), cost = comparison.options[:: 1 if lead.mean > 0 else -1], round(abs(lead.mean), 3)
        if loser != SKIP and replace(lead, mean=cost).is_decisive:
            fault = winner if early else comparison.subject
            what = f"treating {loser} first" if early else loser
            rival = "the other order" if early else winner or "leaving it alone"
            summary = f"on {fault}, {what} loses to {rival}: by {cost:.1f} dB, over {lead.count} photos"
            facts = {"fault": fault, "option": loser, "early": early, "cost": cost}
            found.append({"kind": "pitfall", "name": comparison.name, "summary": summary} | facts)
    return sorted(found, key=lambda view: -view["cost"])


def details(view: View) -> Iterator[str]:
    for link in view.get("links", ()):
        yield f"{link['step']}: {link['reward']:+.2f} dB"
    if view["kind"] == "episode":
        yield from (f"step {s}: {r:+.2f} dB" for s, r in zip(view["steps"], view["rewards"], strict=True))
        if replay := view["replay"]:
            yield f"the workflow {replay['workflow']} {'held' if replay['held'] else 'failed'}"
        yield from (f"tried {listed(steps)}: {gain:+.2f} dB" for steps, gain in view["tried"])
    if view.get("episodes"):
        yield f"episodes: {', '.join(view['episodes'])}"


def _view(record: Shown) -> View:
    if isinstance(record, Workflow):
        text = workflows.sentence(record) + ("" if workflows.is_trusted(record) else " (demoted)")
    elif isinstance(record, Trial):
        text = f"{record.tool} was new, and won {record.wins} of the {record.photos} photos of its trial"
    elif isinstance(record, Overruling):
        text = f"{record.damage}: you chose {listed(record.chosen)} over {listed(record.rejected)}"
    else:
        outcome = f"{record.route}, {record.gain:+.1f} dB, {record.verdict}"
        text = f"{record.damage} -> {listed(record.steps)} ({outcome})"
    fields = RECORD.dump_python(record, mode="json")
    return {"kind": record.kind, "name": record.name, "summary": text} | fields
