"""A store's contents as `sear memory stats` and `show` give them: an object for JSON, with a line of text."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from sear.errors import UsageError
from sear.memory.store import pitfalls, workflows
from sear.memory.store.memory import Memory
from sear.memory.store.records import RECORD, Episode, Overruling, Pitfall, Trial, Workflow
from sear.plugins.spelling import listed

View = dict[str, Any]
Shown = Workflow | Pitfall | Trial | Overruling | Episode
_RECENT = 200


def stats(memory: Memory) -> View:
    counts, lessons, recent = memory.counts(), memory.lessons(), memory.query(None, _RECENT, starter=False)
    calls = {route: [e.tool_calls for e in recent if e.route == route] for route in ("memory", "search")}
    return {
        "episodes": counts["episode"],
        "starter_episodes": counts["starter episode"],
        "workflows": counts["workflow"],
        "demoted_workflows": sum(isinstance(x, Workflow) and not workflows.is_trusted(x) for x in lessons),
        "pitfalls": sum(isinstance(x, Pitfall) and pitfalls.is_rule(x) for x in lessons),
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


def overview(memory: Memory, episodes: int) -> Iterator[View]:
    """The workflows, the pitfalls that keep losing, the trials, the overrulings and the latest episodes."""
    for record in [*memory.lessons(), *memory.query(limit=episodes)]:
        if isinstance(record, Workflow | Trial | Overruling | Episode) or (
            isinstance(record, Pitfall) and pitfalls.is_rule(record)
        ):
            yield _view(record)


def named(memory: Memory, name: str) -> list[View]:
    """An episode, with its overruling if it has one; or a workflow, or a pitfall."""
    records = [memory.episode(name), *memory.lessons()]
    kinds = (record for record in records if isinstance(record, Shown))
    if not (found := [_view(record) for record in kinds if _name(record) == name]):
        raise UsageError(f"memory holds nothing named {name!r}; `sear memory show` lists the names")
    return found


def details(view: View) -> Iterator[str]:
    for link in view.get("links", ()):
        yield f"{link['step']}: {link['reward']:+.2f} dB, passed {link['passed']} of {link['checked']} checks"
    if view["kind"] == "episode":
        yield from (f"step {s}: {r:+.2f} dB" for s, r in zip(view["steps"], view["rewards"], strict=True))
        yield from (f"reviewer of {reviewer}: {vote}" for reviewer, vote in view["votes"].items())
        if replay := view["replay"]:
            yield f"the workflow {replay['workflow']} {'held' if replay['held'] else 'failed'}"
        yield from (f"tried {listed(steps)}: {gain:+.2f} dB" for steps, gain in view["tried"])
    if view.get("episodes"):
        yield f"episodes: {', '.join(view['episodes'])}"


def _view(record: Shown) -> View:
    if isinstance(record, Workflow):
        text = workflows.sentence(record) + ("" if workflows.is_trusted(record) else " (demoted)")
    elif isinstance(record, Pitfall):
        text = pitfalls.sentence(record)
    elif isinstance(record, Trial):
        text = f"{record.tool} was new, and won {record.wins} of the {record.photos} photos of its trial"
    elif isinstance(record, Overruling):
        text = f"{record.damage}: you chose {listed(record.chosen)} over {listed(record.rejected)}"
    else:
        outcome = f"{record.route}, {record.gain:+.1f} dB, {record.verdict}"
        text = f"{record.damage} -> {listed(record.steps)} ({outcome})"
    return {"kind": record.kind, "name": _name(record), "summary": text} | RECORD.dump_python(
        record, mode="json"
    )


def _name(record: Shown) -> str:
    return record.episode if isinstance(record, Overruling) else record.name
