"""Random parameters for each picture of a batch, and degradations for some pictures only."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike
from torch import Tensor

Degrade = Callable[[Tensor, Generator], Tensor]


def upload(values: ArrayLike, like: Tensor) -> Tensor:
    array = np.asarray(values)
    array = array.astype(np.float32 if array.dtype.kind == "f" else array.dtype)
    return torch.from_numpy(array).to(like.device, non_blocking=True)


def each(values: ArrayLike, images: Tensor) -> Tensor:
    """N or N x 3 values, shaped to broadcast over `images`."""
    return upload(values, images).view(len(images), -1, 1, 1)


def uniform(images: Tensor, rng: Generator, low: ArrayLike, high: ArrayLike) -> Tensor:
    return each(rng.uniform(np.asarray(low, float), np.asarray(high, float), len(images)), images)


def log_uniform(images: Tensor, rng: Generator, low: ArrayLike, high: ArrayLike) -> Tensor:
    return uniform(images, rng, np.log(low), np.log(high)).exp()


def where(chosen: np.ndarray, degrade: Degrade, images: Tensor, rng: Generator) -> Tensor:
    """`images`, with those that are `chosen` degraded and clipped."""
    if not chosen.any():
        return images
    if chosen.all():
        return degrade(images, rng).clamp(0, 1)
    rows = upload(np.flatnonzero(chosen), images)
    return images.index_copy(0, rows, degrade(images.index_select(0, rows), rng).clamp(0, 1))


def sometimes(images: Tensor, rng: Generator, *chances: tuple[float, Degrade]) -> Tensor:
    """Each degradation in turn, with its own chance for each picture."""
    for chance, degrade in chances:
        images = where(rng.random(len(images)) < chance, degrade, images, rng)
    return images


def one_of(images: Tensor, rng: Generator, *chances: tuple[float, Degrade]) -> Tensor:
    """At most one of the degradations for each picture."""
    kinds = np.searchsorted(np.cumsum([chance for chance, _ in chances]), rng.random(len(images)), "right")
    for kind, (_, degrade) in enumerate(chances):
        images = where(kinds == kind, degrade, images, rng)
    return images


def quantise(images: Tensor) -> Tensor:
    return (images.clamp(0, 1) * 255).round_().div_(255)
