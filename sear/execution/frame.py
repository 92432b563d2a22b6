"""A photo at full size: the picture within its borders, and the last look at what became of it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from torch import Tensor

from sear.execution import runner
from sear.imaging.borders import Interior
from sear.imaging.proxy import Proxy
from sear.plugins.tool import Step
from sear.reward import artefacts


class Frame:
    """picture: the samples that are all that diagnosis and tools see of the photo.
    Their windows are shares of it.
    """

    def __init__(self, photo: Tensor) -> None:
        self._photo, self.interior = photo, Interior.of(photo)
        self.picture = self.interior.cut(photo)

    def around(self, restored: Tensor) -> Tensor:
        return self.interior.framed(restored, self._photo)

    def harms(
        self,
        source: Proxy,
        steps: Sequence[tuple[Step, runner.Fit]],
        restored: Tensor,
        expected: Collection[str],
    ) -> list[str]:
        """What the steps, each with its fit, have spoiled anywhere in the picture."""
        before = toned = source.surveying(self.picture)
        for step, fitted in steps:
            if step.tool.is_global and step.tool.scale == 1:
                toned = runner.run_on_proxy(step, fitted, toned)
        after = replace(toned, crops=before.crops_of(restored).to(before.crops.device))
        return artefacts.local_harms(before, after, expected)
