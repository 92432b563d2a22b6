"""Steps as text, NAME[:STRENGTH][@BLEND]: how users type them, and how memory and run records keep them."""

from collections.abc import Iterable

NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?"
STEP = rf"^({NAME})(?::({_NUMBER}))?(?:@({_NUMBER}))?$"


def tool_of(step: str) -> str:
    return unblended(step).partition(":")[0]


def unblended(step: str) -> str:
    return step.partition("@")[0]


def blend_of(step: str) -> float:
    return float(step.partition("@")[2] or 1)


def plain(steps: Iterable[str]) -> tuple[str, ...]:
    """Without the blends, which suit one photo only."""
    return tuple(map(unblended, steps))


def listed(steps: Iterable[str]) -> str:
    return ", ".join(steps) or "leaving it alone"
