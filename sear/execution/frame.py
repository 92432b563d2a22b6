"""A photo at full size, as the picture within its borders."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sear.flatbed import Rectangle, askew
from sear.flatbed.finding import find_prints
from sear.imaging.borders import Interior
from sear.imaging.proxy import resize
from sear.imaging.region import Box
from sear.imaging.samples import floats

_CORNER = 4  # pixels a side


class Frame:
    """picture: the samples that are all that diagnosis and tools see of the photo.
    Their windows are shares of it. Around a print that lies askew they see its mirror image, not the lid.
    """

    def __init__(self, photo: Tensor) -> None:
        self._photo = photo
        self._print = _askew_print(photo, self.prints) if _may_show_a_lid(photo) else None
        if self._print is None:
            self.interior = Interior.of(photo)
            self.picture = self.interior.cut(photo)
            return
        corners = self._print.corners.clip(0, photo.shape[:-3:-1])
        (left, top), (right, bottom) = (
            corners.min(0).astype(int).tolist(),
            np.ceil(corners.max(0)).astype(int).tolist(),
        )
        self.interior = Interior(slice(top, bottom), slice(left, right))
        self._print = self._print.moved(-left, -top)
        self.picture = _tensor(askew.mirrored_outwards(_array(self.interior.cut(photo)), self._print))

    @cached_property
    def prints(self) -> list[Rectangle]:
        """Those that lie on a scanner's lid. The search is slow, so it waits until they are wanted."""
        return find_prints(_levels(self._photo))

    def around(self, restored: Tensor) -> Tensor:
        if self._print is not None:
            plain = resize(floats(self.interior.cut(self._photo)), *restored.shape[-2:])
            restored = self.with_lid(restored, plain, (0, 0, self.picture.shape[-1], self.picture.shape[-2]))
        return self.interior.framed(restored, self._photo)

    def with_lid(self, restored: Tensor, plain: Tensor, box: Box) -> Tensor:
        """`restored` where the print lies, and `plain` beside it. Both show that box, at any size."""
        if self._print is None:
            return restored
        height, width = restored.shape[-2:]
        cover = askew.cover(self._print.moved(-box[0], -box[1]), height, width, width / (box[2] - box[0]))
        return plain.to(restored).lerp(restored, floats(torch.from_numpy(cover)).to(restored))


def _may_show_a_lid(photo: Tensor) -> bool:
    ends = slice(_CORNER), slice(-_CORNER, None)
    corners = [floats(photo[0, :, rows, columns]).mean((1, 2)) for rows in ends for columns in ends]
    return askew.may_show_a_lid(torch.stack(corners).cpu().numpy())


def _levels(photo: Tensor) -> np.ndarray:
    """H x W x 3, in 8 bits."""
    return np.ascontiguousarray(
        _array(photo if photo.dtype == torch.uint8 else floats(photo).mul(255).round_().byte())
    )


def _askew_print(photo: Tensor, prints: list[Rectangle]) -> Rectangle | None:
    """Without its paper margin, which a straight print loses too."""
    if (place := askew.askew_print(prints, *photo.shape[-2:])) is None:
        return None
    inner = Interior.of(_tensor(upright := place.straightened(_levels(photo))))
    margins = (
        inner.columns.start,
        inner.rows.start,
        inner.columns.stop - upright.shape[1],
        inner.rows.stop - len(upright),
    )
    return Rectangle(place.angle, *(place.sides + margins))


def _array(samples: Tensor) -> np.ndarray:
    return samples[0].permute(1, 2, 0).cpu().numpy()


def _tensor(samples: np.ndarray) -> Tensor:
    return torch.from_numpy(samples).permute(2, 0, 1)[None]
