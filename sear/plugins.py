"""Finding tools, scorers and diagnosers through entry points."""

import difflib
import logging
from collections.abc import Iterable, Iterator
from importlib.metadata import entry_points
from typing import Generic, TypeVar

from sear.assessors import Diagnoser, Scorer
from sear.errors import UsageError
from sear.tool import Tool

Plugin = TypeVar("Plugin", Tool, Scorer, Diagnoser)
log = logging.getLogger("sear")


class Registry(Generic[Plugin]):
    """The plugins of one kind, by name."""

    def __init__(self, kind: type[Plugin], extra: Iterable[Plugin] = ()) -> None:
        """Load the entry points of the group `sear.KINDs`, each of which names a plugin or a list of them."""
        self._noun = kind.__name__.lower()
        self._found: dict[str, Plugin] = {plugin.name: plugin for plugin in extra}
        # SEAR's own come first, so that a stranger's plugin cannot take a name from them.
        points = entry_points(group=f"sear.{self._noun}s")
        for point in sorted(points, key=lambda p: (getattr(p.dist, "name", "") != "sear", p.name)):
            try:
                loaded = point.load()
                plugins = list(loaded) if isinstance(loaded, list | tuple) else [loaded]
                if not all(isinstance(plugin, kind) for plugin in plugins):
                    raise TypeError(f"{point.value} is not a sear.{kind.__name__} or a list of them")
            except (Exception, SystemExit) as error:
                log.warning(
                    "The %s plugin %r did not load: %s: %s",
                    self._noun,
                    point.name,
                    type(error).__name__,
                    error,
                )
                continue
            for plugin in plugins:
                if self._found.setdefault(plugin.name, plugin) is not plugin:
                    log.warning(
                        "The plugin %r offers a second %s named %r, which is left out",
                        point.name,
                        self._noun,
                        plugin.name,
                    )

    def __iter__(self) -> Iterator[Plugin]:
        return iter(self._found.values())

    def __getitem__(self, name: str) -> Plugin:
        if name not in self._found:
            near = difflib.get_close_matches(name, self._found, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"installed: {', '.join(self._found) or 'none'}"
            raise UsageError(f"no {self._noun} is named {name!r}; {hint}")
        return self._found[name]
