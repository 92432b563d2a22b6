"""Finding tools, scorers, diagnosers and degradations through entry points."""

import difflib
import functools
import logging
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

from sear.errors import SearError, UsageError
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.degradation import DEGRADATIONS, Degradation
from sear.plugins.tool import Tool

Plugin = TypeVar("Plugin", Tool, Scorer, Diagnoser, Degradation)
log = logging.getLogger("sear")


class Registry(Generic[Plugin]):
    """The plugins of one kind, by name.

    offered: the names that each entry point gave.
    faults: what went wrong with an entry point.
    """

    def __init__(self, kind: type[Plugin], extra: Iterable[Plugin] = ()) -> None:
        """Load the entry points of the group `sear.KINDs`.

        Each names a plugin, a list of them, or a function that returns or yields them. What a function
        yields before it raises is kept.
        """
        self._noun = kind.__name__.lower()
        self._found: dict[str, Plugin] = {plugin.name: plugin for plugin in extra}
        for given in self._found.values():
            if misfit := _misfit(given):
                raise UsageError(f"the tool {given.name} is {misfit}")
        self.offered: dict[EntryPoint, list[str]] = {}
        self.faults: list[tuple[EntryPoint, str]] = []
        # SEAR's own come first, so that a stranger's plugin cannot take a name from them.
        points = entry_points(group=f"sear.{self._noun}s")
        for point in sorted(points, key=lambda p: (getattr(p.dist, "name", "") != "sear", p.name)):
            self.offered[point] = []
            try:
                loaded = point.load()
                loaded = loaded() if callable(loaded) else loaded
                for plugin in loaded if isinstance(loaded, Iterable) else [loaded]:
                    if not isinstance(plugin, kind):
                        raise TypeError(f"{point.value} is not a sear.{kind.__name__} or a list of them")
                    self._admit(point, plugin)
            except SearError as error:
                self._blame(point, f"did not load in full: {error}")
            except (Exception, SystemExit) as error:
                self._blame(point, f"did not load: {type(error).__name__}: {error}")

    def __iter__(self) -> Iterator[Plugin]:
        return iter(self._found.values())

    def __getitem__(self, name: str) -> Plugin:
        """In any case of letters, unless two plugins differ by that alone."""
        if name not in self._found:
            alike = [plugin for known, plugin in self._found.items() if known.lower() == name.lower()]
            if len(alike) == 1:
                return alike[0]
            near = difflib.get_close_matches(name, self._found, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"installed: {', '.join(self._found) or 'none'}"
            raise UsageError(f"no {self._noun} is named {name!r}; {hint}")
        return self._found[name]

    def _admit(self, point: EntryPoint, plugin: Plugin) -> None:
        if misfit := _misfit(plugin):
            self._blame(point, f"offers {plugin.name!r} {misfit}")
        elif _is_enlargement(plugin) and any(map(_is_enlargement, self._found.values())):
            self._blame(point, f"offers {plugin.name!r} as a second enlargement, which is left out")
        elif self._found.setdefault(plugin.name, plugin) is plugin:
            self.offered[point].append(plugin.name)
        else:
            self._blame(point, f"offers a second {self._noun} named {plugin.name!r}, which is left out")

    def _blame(self, point: EntryPoint, fault: str) -> None:
        self.faults.append((point, fault))
        log.warning("The %s plugin %r %s", self._noun, point.name, fault)


def _misfit(plugin: object) -> str | None:
    """What is wrong with a tool's task."""
    if not isinstance(plugin, Tool):
        return None
    if plugin.task not in degradations():
        return f"for {plugin.task!r}, which no plugin declares"
    if enlarges(plugin.task) != (plugin.scale > 1):
        return f"for {plugin.task!r}, which needs a scale of {'2 or 4' if enlarges(plugin.task) else 1}"
    return None


def _is_enlargement(plugin: object) -> bool:
    return isinstance(plugin, Degradation) and plugin.enlarges


@functools.cache
def degradations() -> Mapping[str, Degradation]:
    """The installed kinds of damage, by name: the original eight, and then the others."""
    found = {kind.name: kind for kind in Registry(Degradation)}
    return {name: found[name] for name in (*DEGRADATIONS, *found) if name in found}


def enlarges(name: str) -> bool:
    """Whether that degradation is treated by enlarging. Stored names may be of none that is installed."""
    return _is_enlargement(degradations().get(name))


def degradation_called(text: str) -> Degradation | None:
    """By its name or an alias, as a user would type either."""
    known = {alias: kind for kind in degradations().values() for alias in kind.aliases} | {**degradations()}
    return known.get(text.strip().lower().replace("-", "_").replace(" ", "_"))


def task_called(text: str) -> Degradation:
    """The value of `--task`."""
    if kind := degradation_called(text):
        return kind
    raise UsageError(f"the task {text!r} is not one of {', '.join(degradations())}")


def in_order() -> list[str]:
    """Their names, in the order of treatment."""
    return sorted(degradations(), key=lambda name: (degradations()[name].order, name))


def ready_scorers(
    weights: Mapping[str, float], known: Registry[Scorer] | None = None
) -> list[tuple[Scorer, float]]:
    """Those with a weight, each loaded."""
    known = known or Registry(Scorer)
    chosen = [(known[name], weight) for name, weight in weights.items() if weight]
    for scorer, _ in chosen:
        if scorer.prepare:
            scorer.prepare()
    return chosen
