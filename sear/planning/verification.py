"""The run at full size. What held on the proxy can still fail there, or do harm where no crop looked."""

from collections.abc import Sequence

from torch import Tensor

from sear.errors import PhotoError
from sear.execution.full_size import FullSize
from sear.execution.runner import ToolError
from sear.plugins.spelling import listed
from sear.plugins.tool import Trajectory, spelled
from sear.reward import artefacts


def verify(
    ranking: Sequence[Trajectory], full_size: FullSize, notes: list[str]
) -> tuple[Trajectory, Tensor | None]:
    """The first that holds, and its photo; no steps give no pixels. The last one is not inspected."""
    for i, trajectory in enumerate(ranking, 1):
        if not trajectory:
            return (), None
        try:
            picture, expected = full_size.run(trajectory), artefacts.expected_of(trajectory)
            harms = i < len(ranking) and artefacts.local_harms(
                *full_size.survey(trajectory, picture), expected
            )
        except ToolError as error:
            notes.append(str(error))
            continue
        if not harms:
            return trajectory, full_size.frame.around(picture)
        notes.append(
            f"{listed(spelled(trajectory))} was set aside: the whole frame showed {' and '.join(harms)}"
        )
    raise PhotoError("; ".join(dict.fromkeys(notes)))
