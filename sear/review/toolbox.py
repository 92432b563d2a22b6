"""The installed tools and degradations, as the review offers them. PyTorch loads with the tools."""

import functools
import threading
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

from sear.errors import PhotoError, UsageError
from sear.plugins.registry import Registry, degradations, in_order
from sear.plugins.spelling import tool_of
from sear.plugins.tool import Step, Tool, Trajectory

_LOADING = threading.Lock()


@functools.cache
def _registry() -> Registry[Tool]:
    for engine in ("sear.restorer", "sear.review.engine"):
        import_module(engine)
    return Registry(Tool)


def tools() -> Registry[Tool]:
    """Call it before importing the engine: of two threads that import a package, one may get half of it."""
    with _LOADING:
        return _registry()


def parsed(label: str, steps: Iterable[str]) -> Trajectory:
    try:
        return tuple(Step.parse(text, lambda name: tools()[name]) for text in steps)
    except (UsageError, ValueError) as error:
        raise PhotoError(f"{label}: cannot run {', '.join(steps)}: {error}") from error


def tasks_of(steps: Iterable[str]) -> list[str]:
    """What they treat, as far as their tools are still installed."""
    return [tool.task for name in map(tool_of, steps) for tool in tools() if tool.name == name]


def tools_for(degradation: str) -> list[Tool]:
    """In the order in which a search tries them."""
    own = (tool for tool in tools() if tool.task == degradation)
    return sorted(own, key=lambda tool: (tool.rank, tool.cost, tool.name))


def with_cure(steps: Sequence[str], cure: Sequence[str]) -> tuple[str, ...]:
    """The cure takes the place of what treats the same, and each of its steps goes where a search puts it."""
    order, cured = list(in_order()), {*tasks_of(cure)}
    result = [step for step in steps if not cured & {*tasks_of([step])}]

    def place(step: str) -> int:
        return max(map(order.index, tasks_of([step])), default=-1)

    for step in cure:
        later = (index for index, other in enumerate(result) if place(other) > place(step))
        result.insert(next(later, len(result)), step)
    return tuple(result)


def listing() -> list[dict[str, Any]]:
    """The degradations that can be treated, in the order of treatment, each with its tools."""
    return [
        {
            "name": name,
            "label": degradations()[name].label,
            "looks": degradations()[name].looks,
            "region": bool(degradations()[name].locate),
            "tools": [
                {"name": t.name, "summary": t.summary, "global": t.is_global, "scale": t.scale} for t in own
            ],
        }
        for name in in_order()
        if (own := tools_for(name))
    ]
