"""One photo's trials: trajectories are run on the proxy, each prefix once, and counted."""

import weakref
from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor

from sear.execution import runner
from sear.execution.prefixes import PrefixCache
from sear.imaging import detail
from sear.imaging.proxy import Proxy, bicubic, resize
from sear.imaging.region import boxes_of, cut
from sear.plugins.detection import blamed_on, located
from sear.plugins.registry import degradations
from sear.plugins.tool import Step, Tool, Trajectory, parted, scale_of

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
        self.source, self._calls = source, 0
        self._reduced: Trials | None = None
        trials = weakref.proxy(self)  # A cycle would keep the photo until the next full collection.
        self._results = PrefixCache[Step, Proxy](source, lambda steps: trials._run(steps), _CACHED_PREFIXES)
        self._fits: dict[tuple[Trajectory, str], runner.Fit] = {}
        self._viable: dict[Trajectory, bool] = {(): True}

    @property
    def reduced(self) -> "Trials | None":
        """Where the reducible steps are tried, if the photo's detail is coarser than its pixels."""
        if self._reduced is None and (source := self.source.reduced()):
            self._reduced = Trials(source, notes=self.notes)
        return self._reduced

    @property
    def tool_calls(self) -> int:
        return self._calls + (self._reduced.tool_calls if self._reduced else 0)

    def proxy(self, trajectory: Trajectory) -> Proxy:
        return self._results[trajectory]

    def viable(self, trajectory: Trajectory) -> bool:
        """Whether every step runs, and does something about its degradation."""
        native, reducible = parted(trajectory)
        if reducible and self.reduced:
            return self.viable(native) and self.reduced.viable(reducible)
        if trajectory not in self._viable:
            try:
                self._viable[trajectory] = self.viable(trajectory[:-1]) and self._works(trajectory)
            except runner.ToolError as error:
                self.notes.append(str(error))
                self._viable[trajectory] = False
        return self._viable[trajectory]

    def change(self, first: Trajectory, second: Trajectory) -> float:
        """The root mean square of the difference, in the crops or the overview, whichever is larger."""
        natives, reducibles = zip(parted(first), parted(second), strict=True)
        if any(reducibles) and self.reduced:
            return max(self.change(*natives), self.reduced.change(*reducibles))
        a, b = self.proxy(first), self.proxy(second)
        changes = (resize(a.crops, *b.crops.shape[-2:]) - b.crops, a.overview - b.overview)
        return max(float(change.square().mean().sqrt()) for change in changes)

    def differ(self, first: Trajectory, second: Trajectory) -> bool:
        return self.change(first, second) > UNCHANGED

    def fitted(self, prefix: Trajectory, tool: Tool) -> runner.Fit:
        """Shared by all the strengths of a tool. Added crops have no say, or `--steps` would fit another."""
        native, reducible = parted(prefix)
        if (tool.reducible or reducible) and self.reduced:
            if not tool.reducible:
                return self.fitted(native, tool)
            fit = self.reduced.fitted(reducible, tool)
            return fit._replace(reduction=fit.reduction * scale_of(native))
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
        if step.tool.reducible and self.reduced:
            before, changes = self.proxy(prefix), self._from_reduced(self.reduced, parted(trajectory)[1])
            return replace(
                before, crops=(before.crops + bicubic(changes, *before.crops.shape[-2:])).clamp_(0, 1)
            )
        self._calls += 1
        fitted = self.fitted(prefix, step.tool)
        return runner.run_on_proxy(step, fitted, self.proxy(prefix), unscored=not is_scored(step))

    def _from_reduced(self, reduced: "Trials", steps: Trajectory) -> Tensor:
        """What the last of these reducible steps changes in the crops. It is shown, and not scored."""
        small, photo, factor = reduced.source.picture, self.source.picture, reduced.source.reduction
        assert small is not None and photo is not None
        fits = [(s, reduced.fitted(steps[:i], s.tool)._replace(reduction=1)) for i, s in enumerate(steps)]
        (height, width), changes = small.shape[-2:], []
        for left, top, right, bottom in boxes_of(self.source.windows, photo):
            inner = left // factor, top // factor, -(-right // factor), -(-bottom // factor)
            x, y, far, low = runner.with_context(inner, fits, small)
            before = after = cut(small, (x, y, far, low))
            window = x / width, y / height, far / width, low / height
            for step, fitted in fits:
                before, after = (
                    after,
                    runner.run_in_tiles(step, fitted, after, self.source.crops.device, window=window).cpu(),
                )
            x, y = x * factor, y * factor
            changes.append(
                cut(detail.enlarged(after - before, factor), (left - x, top - y, right - x, bottom - y))
            )
        return torch.cat(changes).to(self.source.crops)


def is_scored(step: Step) -> bool:
    """Whether the scorers know its degradation."""
    return degradations()[step.tool.task].scored
