"""One photo's trials: trajectories are run on the proxy, each prefix once, and counted."""

import weakref
from collections.abc import Iterable
from dataclasses import replace

from sear.execution import runner
from sear.execution.prefixes import PrefixCache
from sear.imaging.proxy import Proxy, resize
from sear.plugins.detection import blamed_on, located
from sear.plugins.registry import degradations
from sear.plugins.tool import Step, Tool, Trajectory

UNCHANGED = 0.3 / 255  # as a root mean square
_CACHED_PREFIXES = 48


class Trials:
    """`tasks` are the degradations that may be treated. Those that lie in a region get crops of their own.

    notes: a list that is told what went other than planned, such as a tool that failed.
    """

    def __init__(self, source: Proxy, tasks: Iterable[str] = (), notes: list[str] | None = None) -> None:
        self.notes = [] if notes is None else notes
        self._usual_crops = len(source.crops)
        for kind in (degradations()[task] for task in tasks):
            if region := located(kind, source):
                source = source.including(region)
                if region.note or not region.mask.any():
                    self.notes.append(region.note or f"no place with {kind.label} was found")
        self.source, self.tool_calls = source, 0
        trials = weakref.proxy(self)  # A cycle would keep the photo until the next full collection.
        self._results = PrefixCache[Step, Proxy](source, lambda steps: trials._run(steps), _CACHED_PREFIXES)
        self._fits: dict[tuple[Trajectory, str], runner.Fit] = {}
        self._viable: dict[Trajectory, bool] = {(): True}

    def proxy(self, trajectory: Trajectory) -> Proxy:
        return self._results[trajectory]

    def viable(self, trajectory: Trajectory) -> bool:
        """Whether every step runs, and does something about its degradation."""
        if trajectory not in self._viable:
            try:
                self._viable[trajectory] = self.viable(trajectory[:-1]) and self._works(trajectory)
            except runner.ToolError as error:
                self.notes.append(str(error))
                self._viable[trajectory] = False
        return self._viable[trajectory]

    def change(self, first: Trajectory, second: Trajectory) -> float:
        """The root mean square of the difference, in the crops or the overview, whichever is larger."""
        a, b = self.proxy(first), self.proxy(second)
        changes = (resize(a.crops, *b.crops.shape[-2:]) - b.crops, a.overview - b.overview)
        return max(float(change.square().mean().sqrt()) for change in changes)

    def differ(self, first: Trajectory, second: Trajectory) -> bool:
        return self.change(first, second) > UNCHANGED

    def fitted(self, prefix: Trajectory, tool: Tool) -> runner.Fit:
        """Shared by all the strengths of a tool. Added crops have no say, or `--steps` would fit another."""
        if (prefix, tool.name) not in self._fits:
            proxy = self.proxy(prefix if tool.fit else ())
            self._fits[prefix, tool.name] = runner.fit(tool, proxy.first(self._usual_crops))
        return self._fits[prefix, tool.name]

    def _works(self, trajectory: Trajectory) -> bool:
        tool, kind = trajectory[-1].tool, degradations()[trajectory[-1].tool.task]
        if not self.differ(trajectory[:-1], trajectory):
            return tool.scale > 1
        with blamed_on(f"the degradation {kind.name}"):
            return not (kind.rejects and kind.rejects(self.proxy(trajectory[:-1]), self.proxy(trajectory)))

    def _run(self, trajectory: Trajectory) -> Proxy:
        prefix, step = trajectory[:-1], trajectory[-1]
        if step.blend < 1:
            return self.proxy(prefix).towards(self.proxy((*prefix, replace(step, blend=1.0))), step.blend)
        self.tool_calls += 1
        fitted = self.fitted(prefix, step.tool)
        return runner.run_on_proxy(step, fitted, self.proxy(prefix), unscored=not is_scored(step))


def is_scored(step: Step) -> bool:
    """Whether the scorers know its degradation."""
    return degradations()[step.tool.task].scored
