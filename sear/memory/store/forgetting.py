"""Taking things out of a store."""

from collections.abc import Callable, Collection
from dataclasses import replace

from sear.errors import UsageError
from sear.memory.store import journal
from sear.memory.store.records import Lesson, Overruling, Workflow
from sear.memory.store.tables import Tables
from sear.memory.store.writeback import teach
from sear.plugins.spelling import tool_of


def forget_named(tables: Tables, names: Collection[str]) -> None:
    """Episodes, workflows and pitfalls. If one is unknown, none is forgotten."""
    episodes = {name: episode for name in names if (episode := tables.episode(name))}
    known = {*episodes, *(lesson.name for lesson in tables.lessons())}
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f"memory holds nothing named {unknown[0]!r}; `sear memory show` lists the names")
    teach(tables, episodes.values(), -1)
    for workflow in tables.all(Workflow):
        others = tuple(name for name in workflow.episodes if name not in episodes)
        if gone := len(workflow.episodes) - len(others):
            fewer = replace(workflow, episodes=others, successes=max(0, workflow.successes - gone))
            (tables.put if others else tables.delete)(fewer)
    tables.drop_episodes(set(episodes))
    _drop(tables, lambda lesson: lesson.name in names)


def forget_tool(tables: Tables, tool: str) -> None:
    """All that was earned with the tool. Episodes in which it merely lost stay, without those attempts."""
    episodes = [episode for episode in tables.episodes() if tool in episode.tools]
    if not episodes and not any(_uses(lesson, tool) for lesson in tables.lessons()):
        raise UsageError(f"memory holds nothing about a tool named {tool!r}")
    tables.drop_episodes({e.name for e in episodes if tool in map(tool_of, e.steps)})
    for episode in episodes:
        if tool not in map(tool_of, episode.steps):
            tried = tuple(attempt for attempt in episode.tried if tool not in map(tool_of, attempt[0]))
            tools = {name: stamp for name, stamp in episode.tools.items() if name != tool}
            trials = tuple(name for name in episode.trials if name != tool)
            tables.revise_episode(replace(episode, tried=tried, tools=tools, trials=trials))
    _drop(tables, lambda lesson: _uses(lesson, tool))


def forget_all(tables: Tables) -> None:
    """The clock runs on, so that no episode's name is given twice. The same starter is not taken in again."""
    for key in list(tables.keys("")):
        if key not in ("format", "checksum", "clock", "starter"):
            tables.erase(key)


def _drop(tables: Tables, unwanted: Callable[[Lesson], bool]) -> None:
    for lesson in filter(unwanted, tables.lessons()):
        tables.delete(lesson)
    journal.purge(tables, unwanted)


def _uses(lesson: Lesson, tool: str) -> bool:
    return tool in (map(tool_of, lesson.chosen) if isinstance(lesson, Overruling) else lesson.tools)
