"""Telling memory what a user kept of a finished run. PyTorch loads only where a photo has to be looked at."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sear.errors import SearError, UsageError
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.memory import Memory
from sear.memory.store.records import Overruling, digest
from sear.memory.store.rules import Rule, preferences
from sear.plugins.registry import Registry
from sear.plugins.spelling import tool_of
from sear.plugins.tool import Tool
from sear.reward.thresholds import NAMED, WORTH_A_TRY


def teach(memory: Memory, item: Mapping[str, Any], source: Path, key: str) -> list[Rule]:
    """Make memory agree with a photo's JSON, and return the rules that this brought into force.

    Without `chosen`, an earlier correction is taken back. `key` stands for a photo that has no episode.
    """
    name, done = item.get("episode") or digest(key), tuple(item.get("trajectory") or ())
    if (chosen := tuple(item.get("chosen", done))) == done:
        memory.retract(name)
        return []
    episode = memory.episode(name)
    if episode:
        proposed = episode.steps
    else:  # It has been forgotten; or there was none, since SEAR had nothing of its own to do.
        proposed = tuple(item.get("suggested") or done) if item.get("episode") else ()
    tools = {tool_of(step) for step in (*done, *chosen, *proposed)}
    tasks = {tool: task for tool, (task, _) in episode.tools.items() if tool in tools} if episode else {}
    if tools - tasks.keys():
        tasks |= {tool.name: tool.task for tool in Registry(Tool) if tool.name in tools}
    damage = episode.damage if episode else _damage_in(item)
    try:
        overruling = Overruling(
            episode=name, damage=damage, rejected=done, chosen=chosen, proposed=proposed, tasks=tasks
        )
    except ValueError as error:
        raise UsageError(str(error)) from error
    if any(damage.probability(task) < NAMED for task in preferences(overruling)):
        overruling = replace(overruling, look=_look_at(source))
    return memory.correct(overruling)


def _damage_in(item: Mapping[str, Any]) -> Fingerprint:
    """The JSON gives a severity, and the confidence in that verdict."""
    faults = {}
    for task, severity in (item.get("diagnosis") or {}).items():
        confidence = (item.get("confidence") or {}).get(task, 1.0)
        if (probability := confidence if severity else 1 - confidence) >= WORTH_A_TRY:
            faults[task] = round(probability, 3), float(severity or 1)
    return Fingerprint(faults)


def _look_at(source: Path) -> tuple[float, ...]:
    from sear.execution.frame import Frame
    from sear.files.reading import read_photo
    from sear.imaging.pixels import to_samples
    from sear.imaging.proxy import Proxy
    from sear.memory.pixels import look_of

    try:
        return look_of(Proxy.of(Frame(to_samples(read_photo(source).pixels)).picture))
    except (SearError, OSError):  # The choice still counts, by its diagnosis.
        return ()
