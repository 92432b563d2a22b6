"""Finding the faces in a photo."""

from torch import Tensor


def faces_in(samples: Tensor) -> list[tuple[int, int, int, int]]:
    """Without a detector, none are found."""
    return []
