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
# Probabilities of a pixel. A mark begins at the first, is whole from the second, and must reach that.
_POSSIBLE, _LIKELY = 0.5, 0.75
SURE, _SURELY_TORN = 0.9, 0.98
# Clean photos have a few specks that look like damage: up to these shares of the frame, and of all marks.
STRAY, _STRAY_OF_POSSIBLE = 3e-4, 0.12
_TEAR = 1.5e-3  # the least share of the frame
# A toned or black-and-white print that is worn has more wear than is plain. In places that are calmer than
# the first of these, its marks are likelier, by up to the second.
_BUSY, _MOST_ODDS = 0.06, 18
_ODDS_OF_GOING_ON = 8
_CRACK = 16  # the least length, in pixels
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


def _marks(probability: np.ndarray, pixels: Tensor, *, old: bool) -> np.ndarray:
    """How much of each pixel to replace, in 255ths. Nothing, if no more is marked than in a clean photo."""
    marks, seeds = np.zeros(probability.shape, np.uint8), probability
    sure, possible = (float((probability > least).mean()) for least in (SURE, _POSSIBLE))
    if sure < max(STRAY, _STRAY_OF_POSSIBLE * possible):
        return marks
    plain = probability > _LIKELY
    # A mark goes on from its seed more readily in an old print, and where it shows the same bare paper.
    going_on = np.where(old | _like_paper(pixels, probability > SURE), _ODDS_OF_GOING_ON, 1).astype(np.half)
    if old:
        calm = _odds_by_calm(pixels, probability)
        seeds, going_on = _likelier(probability, calm), np.maximum(going_on, calm)
    probability = _likelier(probability, going_on)
    marked = _joined_to(seeds > _LIKELY, probability > _POSSIBLE)
    if old:  # Only cracks get that benefit of the doubt. A short mark could be a button.
        marked = _joined_to(plain | _long(marked), marked)
    marks[marked] = 255 * ((probability[marked] - _POSSIBLE) / (_LIKELY - _POSSIBLE)).clip(0, 1)
    return marks


def _long(marked: np.ndarray) -> np.ndarray:
    _, labels, parts, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    return (parts[:, cv2.CC_STAT_WIDTH : cv2.CC_STAT_HEIGHT + 1].max(1) > _CRACK)[np.asarray(labels)]


def _likelier(probability: np.ndarray, odds: np.ndarray) -> np.ndarray:
    return probability * odds / (1 + probability * (odds - 1))


def _like_paper(pixels: Tensor, sure: np.ndarray) -> np.ndarray:
    """Where the picture has the colour of its plain, light marks."""
    image = pixels[0].permute(1, 2, 0).contiguous().numpy()
    light = image[sure][image[sure].min(1) > 0.6]
    if not len(light):
        return np.zeros_like(sure)
    paper = np.median(light, 0).astype(float)
    return cv2.inRange(image, paper - 0.03, paper + 0.03) > 0


def _odds_by_calm(pixels: Tensor, probability: np.ndarray) -> np.ndarray:
    """In a calm place, little else looks like a faint crack."""
    plane, whole = pixels[0, 1].contiguous().numpy(), (probability < 0.2).astype(np.float32)
    detail = np.abs(plane - cv2.blur(plane, (7, 7)))
    busyness = cv2.blur(detail * whole, (21, 21)) / (cv2.blur(whole, (21, 21)) + 1e-3)
    return ((_BUSY / (busyness + 1e-4)) ** 2.5).clip(1, _MOST_ODDS)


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
        marks = np.maximum(marks, cv2.resize(_marks(fillable, seen, old=old), (width, height)))
    tears = cv2.resize(_tears(torn), (width, height))
    return Region(
        torch.from_numpy(marks * (1 - tears)).half().div_(255)[None, None], _TORN * bool(tears.any())
    )
