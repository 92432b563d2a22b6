"""Motion blur that varies over the frame, from a turning camera or a moving subject.

Each point of a grid has its own guesses, "no blur" among them, and their results are blended.
"""

import functools
import math
from dataclasses import replace
from itertools import product
from statistics import median

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Proxy
from sear.imaging import line_kernel
from sear_tools.blur import shake, spectrum
from sear_tools.blur.deconvolution import Blur, deconvolve
from sear_tools.blur.kernels import CURVED, estimate_motion, estimate_shake, read, whole_picture, with_gamma
from sear_tools.blur.pieces import busyness, pieces_on_a_grid

Grid = list[list[Blur]]  # by rows, spread evenly from one edge of the frame to the other

# The side of a piece in pixels, the least distance between two, and the most that a side of the frame has.
_FOR_A_GLANCE, _FOR_LINES, _FOR_TRACES = (128, 64, 5), (128, 64, 13), (192, 144, 4)
# In nats. Half of the unevenly blurred training photos reach it, and none of 30 that were blurred evenly.
_VARIES = 1.25
_OF_TRAILS = 0.4
_GUESSES, _VOTERS = 12, 7
_NEIGHBOURS = 0.5  # their share in a point's guesses
_NEXT, _FAR = 0.15, 0.005  # the say in a trace of the next piece, and of any
_LINE_A_SIGMA = 2.1  # A line of this length spreads light as far as a trail does.
_LINE_ERROR = 0.004
_CONTEXT = 32  # pixels


def estimate_as_needed(proxy: Proxy) -> Grid:
    """One blur for the frame, unless its regions clearly disagree."""
    picture = _roomy_picture(proxy)
    return estimate_uneven(proxy) if picture is not None and _varies(picture) else [[estimate_motion(proxy)]]


def estimate_uneven(proxy: Proxy) -> Grid:
    """Straight lines, and a traced path where the blur is clearly curved."""
    picture, whole = _roomy_picture(proxy), estimate_motion(proxy)
    if picture is None:
        return [[whole]]
    curved, straight = _chances(pieces := pieces_on_a_grid(picture, *_FOR_LINES))
    rows, columns = curved.shape
    lines = [_lines(chances, whole.noise + _LINE_ERROR) for chances in straight.flatten(1).T]
    # The frame's one kernel fits too badly to tell the gamma, so the surest points vote on it.
    surest = straight[1:].amax(0).flatten().topk(_VOTERS).indices.tolist()
    gamma = median(with_gamma(pieces.flatten(0, 1)[i, None], lines[i]).gamma for i in surest)
    grid = [[replace(blur, gamma=gamma) for blur in lines[i * columns :][:columns]] for i in range(rows)]
    if bent := (curved > CURVED).nonzero().tolist():
        traced = _traced(proxy, picture, rows, columns)
        for row, column in bent:
            grid[row][column] = traced[row][column]
    return grid


def deconvolve_unevenly(pixels: Tensor, windows: Tensor, grid: Grid, strength: float) -> Tensor:
    """`windows` say where in the frame each picture lies."""
    (height, width), sharp = pixels.shape[-2:], torch.zeros_like(pixels)
    for picture, output, (left, top, right, bottom) in zip(pixels, sharp, windows.tolist(), strict=True):
        down, across = _spans(top, bottom, height, len(grid)), _spans(left, right, width, len(grid[0]))
        for (row, rows, tall), (column, columns, wide) in product(down, across):
            part = deconvolve(picture[None, :, rows, columns], grid[row][column], strength)[0]
            output[:, rows, columns] += part * (tall[:, None] * wide).to(part.device)
    return sharp


def _spans(start: float, end: float, length: int, points: int) -> list[tuple[int, slice, Tensor]]:
    """Each point that has a share in these pixels, with those that it needs and its share in each."""
    spans, places = [], start + (end - start) * (torch.arange(length) + 0.5) / length
    for point, shares in enumerate(_shares(places, points).T):
        if len(own := shares.nonzero()):
            needed = slice(max(0, int(own[0]) - _CONTEXT), int(own[-1]) + 1 + _CONTEXT)
            spans.append((point, needed, shares[needed]))
    return spans


def _shares(places: Tensor, points: int) -> Tensor:
    """Of evenly spread points in each of some places from 0 to 1, for linear interpolation."""
    return (1 - (places.clamp(0, 1)[:, None] * (points - 1) - torch.arange(points)).abs()).clamp(min=0)


def _roomy_picture(proxy: Proxy) -> Tensor | None:
    picture = whole_picture(proxy)
    return picture if picture is not None and min(picture.shape[-2:]) >= _FOR_TRACES[0] else None


def _varies(picture: Tensor) -> bool:
    """Whether the place says much about the kernel. Trails do not count: a grid has no such guesses."""
    pieces = list(pieces_on_a_grid(picture, *_FOR_A_GLANCE).flatten(0, 1).split(1))
    chances = read(pieces, small=False).motion.softmax(1) + 1e-9
    weights = F.normalize(torch.tensor([busyness(piece) for piece in pieces]), 1, 0)
    usual = weights @ chances + 1e-9
    trails = usual[2 : 2 + len(spectrum.TRAILS) * spectrum.ANGLES].sum()
    return bool(weights @ (chances * (chances / usual).log()).sum(1) > _VARIES and trails < _OF_TRAILS)


def _chances(pieces: Tensor) -> tuple[Tensor, Tensor]:
    """Of a curved path, as rows x columns; and failing that, of no blur and of each line, before those.

    A trail counts as a centred line, or it would move its region against the others.
    """
    logits = read(list(pieces.flatten(0, 1).split(1)), small=False).motion
    still, ways = logits[:, :1], logits[:, 2:]
    chances = torch.cat([still, ways], 1).softmax(1)
    trails, lines = chances[:, 1:].unflatten(1, (-1, spectrum.ANGLES)).tensor_split([len(spectrum.TRAILS)], 1)
    ratios = _LINE_A_SIGMA * torch.tensor(spectrum.TRAILS)[:, None] / torch.tensor(spectrum.LINES)
    lines = lines.index_add(1, ratios.log().abs().argmin(1), trails)
    own = torch.cat([logits.softmax(1)[:, 1:2], chances[:, :1], lines.flatten(1)], 1)
    own = own.T.unflatten(1, pieces.shape[:2])
    pooled = own.lerp(F.avg_pool2d(own, 3, 1, 1, count_include_pad=False), _NEIGHBOURS)
    return pooled[0], pooled[1:]


def _lines(chances: Tensor, noise: float) -> Blur:
    weights, indices = chances.topk(_GUESSES)
    return Blur(tuple(map(_line, indices.tolist())), tuple((weights / weights.sum()).tolist()), noise)


@functools.cache
def _line(index: int) -> np.ndarray:
    if index == 0:
        return np.ones((1, 1), np.float32)
    size, turn = divmod(index - 1, spectrum.ANGLES)
    return line_kernel(spectrum.LINES[size], turn * math.pi / spectrum.ANGLES)


def _traced(proxy: Proxy, picture: Tensor, rows: int, columns: int) -> Grid:
    """Paths need larger pieces than lines, so each point gets those of the nearest few as its guesses."""
    whole, pieces = estimate_shake(proxy), pieces_on_a_grid(picture, *_FOR_TRACES)
    tall, wide = pieces.shape[:2]
    places = torch.cartesian_prod(torch.arange(tall), torch.arange(wide)).float()
    nearness = _NEXT ** torch.cdist(places, places).square() + _FAR
    paths = shake.trace_each(pieces.flatten(0, 1), whole.gamma, whole.kernels[0], nearness)

    def between(down: Tensor, across: Tensor) -> Blur:
        shares = (down[:, None] * across).flatten().tolist()
        kernels, weights = zip(*(each for each in zip(paths, shares, strict=True) if each[1]), strict=True)
        return replace(whole, kernels=kernels, weights=weights)

    downs, acrosses = _shares(torch.linspace(0, 1, rows), tall), _shares(torch.linspace(0, 1, columns), wide)
    return [[between(down, across) for across in acrosses] for down in downs]
