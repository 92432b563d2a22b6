"""A trajectory's run over the whole picture, with what its tools fitted on the proxy."""

from dataclasses import replace

from torch import Tensor

from sear.execution import runner
from sear.execution.frame import Frame
from sear.execution.trials import Trials
from sear.imaging import detail
from sear.imaging.proxy import Proxy
from sear.plugins.tool import Step, Trajectory


class FullSize:
    """`trials` are those of the frame's picture."""

    def __init__(self, frame: Frame, trials: Trials) -> None:
        self.frame, self._trials = frame, trials
        self.tool_calls = 0

    def run(self, trajectory: Trajectory) -> Tensor:
        """The picture within the borders. Raises ToolError."""
        source = self._trials.source
        if source.is_whole:  # A small photo is its own proxy.
            return self._trials.proxy(trajectory).crops
        self.tool_calls += len(trajectory)
        return runner.run_trajectory(self._with_fits(trajectory), self.frame.picture, source.crops.device)

    def survey(self, trajectory: Trajectory, restored: Tensor) -> tuple[Proxy, Proxy]:
        """The picture before and after its run, as many small crops from all over the frame."""
        picture, steps = self.frame.picture, self._with_fits(trajectory)
        # Close up, the cure of a large blur would look like ringing.
        if (factor := max(fitted.reduction for _, fitted in steps)) > 1:
            picture, restored = detail.reduced(picture, factor), detail.reduced(restored, factor)
        before = toned = self._trials.source.surveying(picture)
        for step, fitted in steps:
            if step.tool.is_global and step.tool.scale == 1:
                toned = runner.run_on_proxy(step, fitted, toned)
        return before, replace(toned, crops=before.crops_of(restored).to(before.crops.device))

    def _with_fits(self, trajectory: Trajectory) -> list[tuple[Step, runner.Fit]]:
        return [(step, self._trials.fitted(trajectory[:i], step.tool)) for i, step in enumerate(trajectory)]
