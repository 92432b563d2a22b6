"""Trials on the whole of a reduced picture, for damage so large that its cure shows from afar."""

from dataclasses import replace

from sear.execution import runner
from sear.execution.trials import Trials
from sear.imaging.proxy import Proxy
from sear.plugins.tool import Trajectory

MOST_MEGAPIXELS = 1.5  # Beyond this a trial is slow, and the overview too small to show the damage.


class WholeTrials(Trials):
    """With the fits of the trials on its crops, which also say what is viable."""

    def __init__(self, on_crops: Trials) -> None:
        super().__init__(on_crops.source)
        self._on_crops = on_crops

    def viable(self, trajectory: Trajectory) -> bool:
        return self._on_crops.viable(trajectory)

    def _run(self, trajectory: Trajectory) -> Proxy:
        source, fitted = self.source, self._on_crops.fitted
        assert source.picture is not None
        steps = [(s, fitted(trajectory[:i], s.tool)._replace(reduction=1)) for i, s in enumerate(trajectory)]
        try:
            done = source.like(runner.run_trajectory(steps, source.picture, source.crops.device))
        except runner.ToolError:  # It fails at full size too, and gets its note there.
            return self._on_crops.proxy(trajectory)
        done = done.to(source.crops.device)
        return replace(source, crops=done.crops, overview=done.overview)
