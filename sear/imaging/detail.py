"""The size at which a picture really has detail, and the way there and back.

A large blur, an enlargement or too fine a scan leaves edges that are many pixels wide. Reduced by a whole
factor, such a picture loses little but its grain.
"""

import math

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
_STRONGEST = 0.002  # the share of the frame that counts, so that a small sharp subject is enough
_RESOLVED = 0.55  # of the strongest bend at any size. Sharp training photos reach it at half their size.
_BAND = 128  # reduced rows at a time, which spares a float copy of the whole photo


def reduction_for(samples: Tensor) -> int:
    """The factor by which one picture can be reduced with its strongest edges still a little soft."""
    most = int(math.sqrt(samples[0, 0].numel() / _LEAST))
    if most < 2 or min(samples.shape[-2:]) < 256:
        return 1
    return min(most, max(1, round(edge_width(samples) / _WIDTH_LEFT)))


def edge_width(samples: Tensor) -> float:
    """Of the strongest edges, in pixels and at least 2, in the direction in which they are widest.

    A sharp edge bends the brightness as much at any size, and a blurred one only once it has been reduced.
    """
    plane, rows = np.ascontiguousarray(samples[0, 1].cpu().numpy()), list[np.ndarray]()
    while len(rows) < _HALVINGS and min(plane.shape) >= 24:
        plane = floats(torch.from_numpy(cv2.pyrDown(plane))).numpy()
        rows.append(_bends(plane) + 1e-4)
    shares = np.maximum.accumulate(rows / np.max(rows, 0)).min(1)
    return float(2 ** (1 + np.interp(_RESOLVED, shares, np.arange(len(shares)))))


def _bends(plane: np.ndarray) -> np.ndarray:
    """For each direction, the mean of the largest second derivatives along it."""
    (height, width), stride = plane.shape, int(math.sqrt(plane.size / _SAMPLES)) + 1
    top, middle, bottom = (
        [plane[y : height - 2 + y : stride, x : width - 2 + x : stride] for x in range(3)] for y in range(3)
    )
    across, down = middle[0] + middle[2] - 2 * middle[1], top[1] + bottom[1] - 2 * middle[1]
    twist = top[0] + bottom[2] - top[2] - bottom[0]
    cos, sin = np.cos(_TURNS, dtype=np.float32), np.sin(_TURNS, dtype=np.float32)
    along = np.stack([cos * cos, sin * sin, cos * sin / 2], 1) @ np.reshape([across, down, twist], (3, -1))
    count = max(4, int(_STRONGEST * along.shape[1]))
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
