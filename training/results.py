"""What the tools made of real, rated photos, each result with its model-labelled verdict."""

from typing import NamedTuple

from sear import Proxy, Tool
from sear.execution.trials import Trials
from sear.imaging.pixels import to_tensor
from sear.plugins.registry import Registry
from sear.plugins.tool import Step, Trajectory
from training.rated import rated_photos
from training.run import Run


class Labelled(NamedTuple):
    """photo: its place among the rated ones."""

    photo: int
    source: Proxy
    steps: Trajectory
    verdict: int

    @property
    def made(self) -> Proxy:
        return Trials(self.source).proxy(self.steps)


def labelled_results(run: Run) -> list[Labelled]:
    tools = Registry(Tool)
    return [
        Labelled(i, source, tuple(Step.parse(step, tools.__getitem__) for step in steps.split(",")), verdict)
        for i, photo in enumerate(rated_photos(run))
        if photo.verdicts and (source := Proxy.of(to_tensor(photo.pixels())))
        for steps, verdict in photo.verdicts.items()
    ]
