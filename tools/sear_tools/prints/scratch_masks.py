"""The mask of the dust, scratches and creases in a whole scan, at every width."""

import math
from itertools import product

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Region
from sear.imaging import luma, resize
from sear_tools.networks.store import load
from sear_tools.prints import colour, scratch_finder
from sear_tools.prints.inpainting import filled
from sear_tools.prints.tramlines import tramlines

SMALLEST = 32  # pixels a side
_TILE, _CONTEXT, _MULTIPLE = 704, 32, 8
# The network marks lines of up to 10 pixels, so a large scan is searched at smaller sizes too, down to this.
_COARSEST, _LARGEST_STEP = 640, 3
_POSSIBLE, SURE, _SURELY_TORN = 0.5, 0.9, 0.98  # probabilities of a pixel
_USUAL = 0.65  # This quantile of all that is possible tells how plain the wear is.
# In log odds, for faint wear and for plain: that quantile, what a mark must reach, and where it ends.
_FAINT_AND_PLAIN, _SEEDS, _ENDS = (2.5, 4.0), (1.1, 2.4), (-1.6, 1.0)
_EDGE = 0.7  # So far above its end, a mark is whole.
# Clean photos have a few specks that look like damage: up to these shares of the frame, and of all marks
# in a colour photo and in an old print.
STRAY, _STRAY_OF_POSSIBLE = 3e-4, (0.22, 0.12)
_TEAR = 1.5e-3  # the least share of the frame
_TORN = "a tear is too large to fill, and was left as it is"


def probabilities(pixels: Tensor, device: torch.device) -> Tensor:
    """N x 2 x H x W, of what can be filled and of tears."""
    network, (height, width) = load(scratch_finder.scratch_finder, device), pixels.shape[-2:]
    found = torch.empty(len(pixels), 2, height, width, dtype=torch.half)
    for top, left in product(range(0, height, _TILE), range(0, width, _TILE)):
        y, x = max(0, top - _CONTEXT), max(0, left - _CONTEXT)
        tile = pixels[..., y : top + _TILE + _CONTEXT, x : left + _TILE + _CONTEXT].to(device)
        tile = F.pad(tile, (0, -tile.shape[-1] % _MULTIPLE, 0, -tile.shape[-2] % _MULTIPLE), "replicate")
        place = found[..., top : top + _TILE, left : left + _TILE]
        marks = scratch_finder.logits(network, tile)[..., top - y :, left - x :]
        place.copy_(marks[..., : place.shape[-2], : place.shape[-1]].sigmoid())
    return found


def _joined_to(seeds: np.ndarray, within: np.ndarray) -> np.ndarray:
    """The connected parts of `within` that hold a seed."""
    count, labels = cv2.connectedComponents(within.view(np.uint8))
    seeded = np.zeros(count, bool)
    seeded[np.asarray(labels)[seeds & within]] = True
    return seeded[np.asarray(labels)]


def _marks(probability: np.ndarray, *, old: bool) -> np.ndarray:
    """How much of each pixel to replace, in 255ths. Nothing, if no more is marked than in a clean photo.

    The wear of one print is alike. Where it is plain, a doubtful mark is rather a catchlight or a rim.
    In a toned or black-and-white print whose wear is all faint, such a mark is one more crack.
    """
    marks, possible = np.zeros(probability.shape, np.uint8), probability > _POSSIBLE
    if (probability > SURE).mean() < max(STRAY, _STRAY_OF_POSSIBLE[old] * possible.mean()):
        return marks
    usual = np.quantile(_log_odds(probability[possible]), _USUAL) if old else _FAINT_AND_PLAIN[1]
    seed, end = (float(np.interp(usual, _FAINT_AND_PLAIN, bounds)) for bounds in (_SEEDS, _ENDS))
    marked = _joined_to(*(probability > 1 / (1 + math.exp(-least)) for least in (seed, end)))
    marks[marked] = 255 * ((_log_odds(probability[marked]) - end) / _EDGE).clip(0, 1)
    return marks


def _log_odds(probability: np.ndarray) -> np.ndarray:
    held = probability.astype(np.float32).clip(max=0.999)
    return np.log(held / (1 - held))


def _tears(probability: np.ndarray) -> np.ndarray:
    _, labels, parts, _ = cv2.connectedComponentsWithStats((probability > SURE).view(np.uint8))
    large = parts[np.asarray(labels), cv2.CC_STAT_AREA] > _TEAR * probability.size
    torn = _joined_to(large & (probability > _SURELY_TORN), probability > 0.3)
    return cv2.dilate(torn.view(np.uint8), np.ones((5, 5), np.uint8))


def locate(picture: Tensor, device: torch.device) -> Region:
    height, width = picture.shape[-2:]
    if min(height, width) < SMALLEST:
        return Region(torch.zeros(1, 1, height, width, dtype=torch.half))
    old = colour.is_toned(colour.read(resize(picture, min(height, 256), min(width, 256)).to(device)))
    marks = tramlines(luma(picture)[0, 0].numpy())
    reduction = max(height, width) / _COARSEST
    steps = math.ceil(math.log(reduction, _LARGEST_STEP)) if reduction > 1.5 else 0
    for step in range(steps + 1):
        size = [max(1, round(side / reduction ** (step / max(1, steps)))) for side in (height, width)]
        seen = resize(picture, *size)
        if step:  # What a finer search has marked would be marked again here, and far too widely.
            known = cv2.resize(marks, size[::-1], interpolation=cv2.INTER_AREA) > 16
            mended = filled(seen[0].permute(1, 2, 0).contiguous().numpy(), known)
            seen = torch.from_numpy(mended).permute(2, 0, 1)[None]
        fillable, torn = probabilities(seen, device)[0].numpy()
        marks = np.maximum(marks, cv2.resize(_marks(fillable, old=old), (width, height)))
    tears = cv2.resize(_tears(torn), (width, height))
    return Region(
        torch.from_numpy(marks * (1 - tears)).half().div_(255)[None, None], _TORN * bool(tears.any())
    )
