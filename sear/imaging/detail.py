"""The size at which a picture really has detail, and the way there and back.

A large blur, an enlargement or too fine a scan leaves edges that are many pixels wide. Reduced by a whole
factor, such a picture loses little but its grain.
"""

import math
from collections.abc import Iterator
from itertools import islice, product

import cv2
import numpy as np
import torch
from torch import Tensor

from sear.imaging.samples import floats

RIM = 4  # reduced pixels that the way back looks at, on each side
_LEAST = 350_000  # pixels that a reduction leaves
_WIDTH_LEFT = 3.6  # of the edges, in the reduced picture
_HALVINGS, _SAMPLES = 6, 100_000
_TURNS = np.arange(12) * np.pi / 12
_STRONGEST = 0.002  # the share of the frame that counts
_RESOLVED = 0.55  # of the strongest bend at any size. Sharp training photos reach it at half their size.
# A sharp subject is looked for in a grid. The share of a cell that counts is more than a lamp's trail covers,
# and the least bend is more than grain makes. They were set on blurred training photos.
_CELLS, _OF_A_CELL, _LEAST_BEND, _IN_FOCUS = 8, 0.03, 0.05, 0.6
_BAND = 128  # reduced rows at a time, which spares a float copy of the whole photo


def reduction_for(samples: Tensor) -> int:
    """The factor by which one picture can be reduced with its strongest edges still a little soft."""
    most = int(math.sqrt(samples[0, 0].numel() / _LEAST))
    if most < 2 or min(samples.shape[-2:]) < 256:
        return 1
    halves = list(islice(_halves(samples), _HALVINGS))
    factor = min(most, round(_edge_width(halves) / _WIDTH_LEFT))
    return factor if factor > 1 and not _has_a_sharp_subject(halves[:3]) else 1


def _halves(samples: Tensor) -> Iterator[np.ndarray]:
    """The green of one picture at half its size, at a quarter, and so on."""
    plane = np.ascontiguousarray(samples[0, 1].cpu().numpy())
    while min(plane.shape) >= 24:
        yield (plane := floats(torch.from_numpy(cv2.pyrDown(plane))).numpy())


def _edge_width(halves: list[np.ndarray]) -> float:
    """Of the strongest edges, in pixels and at least 2, in the direction in which they are widest.

    A sharp edge bends the brightness as much at any size, and a blurred one only once it has been reduced.
    """
    rows = np.array([_bends(plane, _STRONGEST) for plane in halves]) + 1e-4
    shares = np.maximum.accumulate(rows / np.max(rows, 0)).min(1)
    return float(2 ** (1 + np.interp(_RESOLVED, shares, np.arange(len(shares)))))


def _has_a_sharp_subject(halves: list[np.ndarray]) -> bool:
    """Whether some place is sharp in every direction, though its background may have stronger edges."""
    for row, column in product(range(_CELLS), repeat=2):
        cells = [np.array_split(np.array_split(plane, _CELLS)[row], _CELLS, 1)[column] for plane in halves]
        if cells[0].max() > 0.99:  # A clipped lamp has sharp edges however blurred it is.
            continue
        finest = _bends(cells[0], _OF_A_CELL)
        if finest.min() > _LEAST_BEND and all(
            (finest > _IN_FOCUS * _bends(cell, _OF_A_CELL)).all() for cell in cells[1:]
        ):
            return True
    return False


def _bends(plane: np.ndarray, share: float) -> np.ndarray:
    """For each direction, the mean of the largest `share` of the second derivatives along it."""
    (height, width), stride = plane.shape, int(math.sqrt(plane.size / _SAMPLES)) + 1
    top, middle, bottom = (
        [plane[y : height - 2 + y : stride, x : width - 2 + x : stride] for x in range(3)] for y in range(3)
    )
    across, down = middle[0] + middle[2] - 2 * middle[1], top[1] + bottom[1] - 2 * middle[1]
    twist = top[0] + bottom[2] - top[2] - bottom[0]
    cos, sin = np.cos(_TURNS, dtype=np.float32), np.sin(_TURNS, dtype=np.float32)
    along = np.stack([cos * cos, sin * sin, cos * sin / 2], 1) @ np.reshape([across, down, twist], (3, -1))
    count = max(4, int(share * along.shape[1]))
    return np.partition(np.abs(along), -count, axis=1)[:, -count:].mean(1)


def reduced(samples: Tensor, factor: int) -> Tensor:
    """One picture as pixels on the CPU, each the mean of a square. The last row and column are filled up."""
    bands = []
    for band in samples.split(_BAND * factor, -2):
        large = floats(band[0].permute(1, 2, 0).cpu()).contiguous().numpy()
        below, beside = (-side % factor for side in large.shape[:2])
        if below or beside:
            large = cv2.copyMakeBorder(large, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        size = large.shape[1] // factor, len(large) // factor
        bands.append(torch.from_numpy(cv2.resize(large, size, interpolation=cv2.INTER_AREA)))
    return torch.cat(bands).permute(2, 0, 1)[None]


def enlarged(change: Tensor, factor: int) -> Tensor:
    """A change to one reduced picture, at full size. Bicubic would leave steps in slanted edges."""
    small = change[0].permute(1, 2, 0).cpu().contiguous().numpy()
    large = cv2.resize(small, None, fx=factor, fy=factor, interpolation=cv2.INTER_LANCZOS4)
    return torch.from_numpy(large).permute(2, 0, 1)[None]


def add_enlarged(samples: Tensor, change: Tensor, factor: int, output: Tensor) -> None:
    """Write `samples` plus a change to their reduced picture into `output`. The grain stays as it was."""
    for top in range(0, change.shape[-2], _BAND):
        start, rows = max(0, top - RIM), slice(top * factor, (top + _BAND) * factor)
        band = floats(samples[..., rows, :]).cpu()
        large = enlarged(change[..., start : top + _BAND + RIM, :], factor)[..., (top - start) * factor :, :]
        output[..., rows, :] = large[..., : band.shape[-2], : band.shape[-1]].add_(band).clamp_(0, 1)
