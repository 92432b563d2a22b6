"""Where things go when a picture is turned upright and enlarged."""

from dataclasses import dataclass

import numpy as np

_FLIPS_ACROSS, _FLIPS_DOWN = (2, 3, 6, 7), (3, 4, 7, 8)


def upright(samples: np.ndarray, turn: int) -> np.ndarray:
    """A view of the samples after the EXIF turn, 1 to 8."""
    samples = samples.swapaxes(0, 1) if turn > 4 else samples
    return samples[:: -1 if turn in _FLIPS_DOWN else 1, :: -1 if turn in _FLIPS_ACROSS else 1]


def inverse(turn: int) -> int:
    return {6: 8, 8: 6}.get(turn, turn)


def composed(first: int, second: int) -> int:
    """The one turn that does as much as both."""
    probe = np.arange(6).reshape(2, 3)
    result = upright(upright(probe, first), second)
    return next(turn for turn in range(1, 9) if np.array_equal(upright(probe, turn), result))


@dataclass(frozen=True)
class Move:
    """The EXIF turn of the stored picture, and its upright width and height before and after restoring."""

    turn: int
    before: tuple[int, int]
    after: tuple[int, int]

    @property
    def moves(self) -> bool:
        return self.turn > 1 or self.before != self.after

    @property
    def mirrors(self) -> bool:
        return self.turn in (2, 4, 5, 7)

    @property
    def scale(self) -> float:
        return self.after[0] / self.before[0]

    @property
    def stored(self) -> tuple[int, int]:
        return (self.before[1], self.before[0]) if self.turn > 4 else self.before

    def box(self, left: float, top: float, width: float, height: float) -> tuple[float, float, float, float]:
        """A rectangle of the stored picture in the upright one, all as fractions of their sides."""
        if self.turn > 4:
            left, top, width, height = top, left, height, width
        return (
            1 - left - width if self.turn in _FLIPS_ACROSS else left,
            1 - top - height if self.turn in _FLIPS_DOWN else top,
            width,
            height,
        )
