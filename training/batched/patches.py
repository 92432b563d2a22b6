"""Photos that are held on the device, and batches of random views of them."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike
from torch import Tensor

from training.batched.draws import upload


class Patches:
    """A photo is drawn in proportion to its area, so that small ones are a small share of any batch."""

    def __init__(self, images: Sequence[np.ndarray], device: torch.device) -> None:
        self._shapes = np.array([image.shape[:2] for image in images])
        areas = self._shapes.prod(1)
        self._starts, self._odds = areas.cumsum() - areas, areas / areas.sum()
        # The spare bytes let the last photo's last row be read as far as the widest window reaches.
        spare = np.zeros(3 * self._shapes.max(), np.uint8)
        self._bytes = torch.from_numpy(np.concatenate([*(one.ravel() for one in images), spare])).to(device)

    def draw(self, count: int, side: int, rng: Generator, zoom: ArrayLike = 1.0) -> Tensor:
        """As `Photos.patch`, with a `zoom` for all or for each."""
        photos = rng.choice(len(self._odds), count, p=self._odds)
        extents = np.minimum((side / np.asarray(zoom)).round().astype(int), self._shapes[photos].min(1))
        squares = torch.empty(count, 3, side, side, device=self._bytes.device)
        for group in (extents == side, extents != side):
            if group.any():
                windows = self._windows(photos[group], extents[group], rng)
                if extents[group][0] != side:
                    windows = _resized(windows, upload(extents[group], windows), side)
                squares.index_copy_(0, upload(np.flatnonzero(group), squares), windows)
        return _varied(squares, rng)

    def _windows(self, photos: np.ndarray, extents: np.ndarray, rng: Generator) -> Tensor:
        """All of the largest extent. Each holds its own square at the top left, perhaps upside down."""
        (heights, widths), size = self._shapes[photos].T, int(extents.max())
        tops, lefts = rng.integers(heights - extents + 1), rng.integers(widths - extents + 1)
        rows = np.minimum(np.arange(size), extents[:, None] - 1)
        rows = np.where(rng.random((len(photos), 1)) < 0.5, extents[:, None] - 1 - rows, rows)
        starts = (self._starts[photos] + tops * widths + lefts)[:, None] + rows * widths[:, None]
        lines = self._bytes.unfold(0, 3 * size, 3)[upload(starts, self._bytes)]
        planes = lines.view(len(photos), size, size, 3).permute(0, 3, 1, 2)
        return planes.to(torch.float32, memory_format=torch.contiguous_format)


def _resized(windows: Tensor, extents: Tensor, side: int) -> Tensor:
    """Anti-aliased bicubic, as a matrix for each picture."""
    extents = extents.view(-1, 1, 1, 1)
    old, new = (torch.arange(size, device=windows.device) + 0.5 for size in (windows.shape[-1], side))
    far = ((new[:, None] * extents / side - old) / (extents / side).clamp(min=1)).abs().clamp(max=2)
    taps = torch.where(far < 1, (1.5 * far - 2.5) * far * far + 1, -0.5 * (far - 1) * (far - 2).square())
    taps = taps * (old < extents)
    taps = taps / taps.sum(-1, keepdim=True)
    return taps @ windows @ taps.mT


def _varied(squares: Tensor, rng: Generator) -> Tensor:
    """Mirrored, turned and recoloured, and from 0..255 to 0..1."""
    count = len(squares)
    for turn in (lambda part: part.flip(-1), lambda part: part.mT):
        rows = upload(np.flatnonzero(rng.random(count) < 0.5), squares)
        squares.index_copy_(0, rows, turn(squares.index_select(0, rows)))
    channels = np.tile(np.arange(3), (count, 1))
    channels = np.where(rng.random((count, 1)) < 0.25, rng.permuted(channels, axis=1), channels)
    saturation = np.where(rng.random(count) < 0.4, rng.uniform(0.6, 1.15, count), 1)
    saturation = (saturation * (rng.random(count) > 0.04))[:, None, None]
    colours = upload((saturation * np.eye(3)[channels] + (1 - saturation) / 3) / 255, squares)
    return (colours @ squares.flatten(2)).view_as(squares).clamp_(0, 1)
