"""The honeycomb of silk paper and the weave of linen paper: a few waves that cover the whole scan."""

import math
from itertools import combinations

import cv2
import numpy as np
import torch
from torch import Tensor

from sear import Call, Finding, Proxy
from sear.imaging import luma
from sear_tools.declare import classical
from sear_tools.networks.store import once_each

_SMALLEST = 64  # pixels a side
_FEWEST_CYCLES = 4.5  # across a crop
# How many times the power of its neighbours a wave has in nearly every crop: to count, and to name a texture.
_WAVE, _PLAIN = 5.0, 12.0
_MOST_WAVES = 18
_FAINTEST, _STRONGEST = 0.002, 0.09  # as a root mean square. A stronger pattern is the picture, or its ink.
_UNSEEN = 0.004  # To remove what is fainter than this gains little.
_SPREAD, _REACH = 16, 48  # the deviation of the window in which a wave is measured, and its radius
_DETAIL, _BUSY = 6, 4  # deviations: of the blur that detail lies on, and of the window in which it is busy


def _pieces(crops: Tensor) -> np.ndarray:
    """Of a photo that is its own crop, the four corners."""
    planes = luma(crops)[:, 0].cpu().numpy()
    if len(planes) > 1:
        return planes
    height, width = (max(_SMALLEST, side * 3 // 5) for side in planes.shape[1:])
    rows, columns = (slice(height), slice(-height, None)), (slice(width), slice(-width, None))
    return np.stack([planes[0, down, across] for down in rows for across in columns])


def _levelled(piece: np.ndarray) -> np.ndarray:
    """Its detail, turned down where the picture is busy: edges would drown a coarse texture."""
    detail = piece - cv2.GaussianBlur(piece, (0, 0), _DETAIL)
    busy = cv2.GaussianBlur(np.square(detail), (0, 0), _BUSY)
    return detail / (busy + np.quantile(busy, 0.2) + 1e-6)


def _spectra(pieces: np.ndarray) -> np.ndarray:
    """The power of each wave in each piece, with the longest waves in the middle."""
    window = np.outer(*map(np.hanning, pieces.shape[1:])).astype(np.float32)
    spectra = np.fft.fft2((pieces - pieces.mean((1, 2), keepdims=True)) * window) / (window.sum() + 1e-9)
    return np.fft.fftshift(np.abs(spectra) ** 2, (1, 2)).astype(np.float32)


@once_each
def _waves(crops: Tensor) -> np.ndarray:
    """Rows of a wave's cycles a pixel down and across, its prominence, and its power; the plainest first."""
    if min(crops.shape[-2:]) < _SMALLEST:
        return np.empty((0, 4))
    pieces = _pieces(crops)
    power, levelled = _spectra(pieces), _spectra(np.stack([_levelled(piece) for piece in pieces]))
    size = np.array(power.shape[1:])
    logs = np.log(np.stack([cv2.GaussianBlur(each, (3, 3), 0.7) for each in levelled]) + 1e-10)
    # The edges of things are ridges through the spectrum, so a wave must stand out along every direction.
    padded = np.pad(logs, ((0, 0), (5, 5), (5, 5)), "wrap")
    down, across = np.meshgrid(*((np.arange(side) - side // 2) / side for side in size), indexing="ij")
    radius, (rows, columns) = np.hypot(down, across) + 1e-9, np.indices(power.shape[1:]) + 5
    radial = np.mean(
        [
            padded[
                :,
                rows + np.rint(step * down / radius).astype(int),
                columns + np.rint(step * across / radius).astype(int),
            ]
            for step in (-4, -3, 3, 4)
        ],
        axis=0,
    )
    around = np.stack([cv2.blur(each, (11, 11)) for each in logs])
    prominence = np.quantile(logs - np.maximum(radial, around), 0.3, axis=0).astype(np.float32)
    is_peak = (prominence == cv2.dilate(prominence, np.ones((5, 5), np.uint8))) & (
        prominence > math.log(_WAVE)
    )
    is_peak &= (radius * size.min() > _FEWEST_CYCLES) & ((down > 0) | ((down == 0) & (across > 0)))
    waves = []
    for row, column in np.argwhere(is_peak[1:-1, 1:-1]) + 1:
        near = np.s_[row - 1 : row + 2, column - 1 : column + 2]
        weights = np.median(power[(slice(None), *near)], axis=0) + 1e-12
        cycles = [np.average(axis[near], weights=weights) for axis in (down, across)]
        waves.append([*cycles, math.exp(prominence[row, column]), weights.sum()])
    found = np.array(waves).reshape(-1, 4)
    return found[np.argsort(-found[:, 2])[:_MOST_WAVES]]


def _is_of_blocks(cycles: np.ndarray) -> bool:
    """JPEG's blocks, and enlarging, leave waves that go a whole number of times into 16 pixels each way."""
    return bool(np.abs(16 * cycles - np.rint(16 * cycles)).max() < 0.04)


def detect(proxy: Proxy, scale: int) -> Finding:
    """It takes two waves of about one length in different directions. One alone is a blind or a fence."""
    waves = [wave for wave in _waves(proxy.crops) if wave[3] > _FAINTEST**2 / 3]
    prominence = 0.0
    for first, second in combinations(waves, 2):
        lengths = np.hypot(*first[:2]), np.hypot(*second[:2])
        crosses = abs(first[:2] @ second[:2]) < 0.85 * math.prod(lengths) and max(lengths) < 1.6 * min(
            lengths
        )
        if crosses and not (_is_of_blocks(first[:2]) and _is_of_blocks(second[:2]) and second[3] < 1e-5):
            prominence = max(prominence, second[2])
    depth = math.sqrt(sum(wave[3] for wave in waves))
    if not prominence or depth > _STRONGEST:
        return Finding()
    odds = float(prominence / (_WAVE if "paper_texture" in proxy.expected else _PLAIN)) ** 4
    return Finding(0.999 * odds / (1 + odds), min(4.0, max(1.0, math.log2(depth / _FAINTEST))))


def judge(before: Proxy, after: Proxy) -> float:
    """The gain in decibels, if the error is what is left of the waves that were there."""
    waves, (had, has) = _waves(before.crops), (_spectra(_pieces(each.crops)) for each in (before, after))
    size = np.array(had.shape[1:])
    places = np.rint(waves[:, :2] * size).astype(int) + size // 2
    near = np.zeros(size, np.uint8)
    near[tuple((places % size).T)] = 1
    near = cv2.dilate(near, np.ones((3, 3), np.uint8)) > 0
    had, has = (np.median(power[:, near].sum(1)) + _UNSEEN**2 for power in (had, has))
    return 10 * math.log10(had / has)


def _texture(image: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """Each wave as it is measured around each pixel, mostly where the picture is calm."""
    image = cv2.copyMakeBorder(image, _REACH, _REACH, _REACH, _REACH, cv2.BORDER_REPLICATE)
    inside = np.pad(np.ones(np.subtract(image.shape[:2], 2 * _REACH), np.float32), _REACH)[..., None]
    size = [cv2.getOptimalDFTSize(side) for side in image.shape[:2]]
    down, across = np.fft.fftfreq(size[0])[:, None], np.fft.rfftfreq(size[1])
    bands = sum(
        np.outer(
            *(
                np.exp(-2 * (math.pi * _SPREAD * ((f - c + 0.5) % 1 - 0.5)) ** 2)
                for f, c in zip((down, across), cycles, strict=True)
            )
        )
        for cycles in (*waves[:, :2], *-waves[:, :2])
    )
    pitch = 1 / np.hypot(*waves[:, :2].T).min()
    smooth = cv2.GaussianBlur(image, (0, 0), min(0.55 * pitch, _REACH / 6))
    # The relief shades the print and glints on it, so it is stronger where the print is light.
    gain = smooth + 0.3
    texture = np.zeros_like(image)
    for _ in range(2):
        rest = image - texture
        rest -= cv2.GaussianBlur(rest, (0, 0), min(0.55 * pitch, _REACH / 6))
        busy = cv2.GaussianBlur(np.square(rest).mean(2), (0, 0), 2.5)[..., None]
        weight = inside * gain / (busy + np.float32(waves[:, 3].sum() / 2 + 1e-5))
        spectrum = np.fft.rfft2(rest * weight, size, (0, 1)) * np.asarray(bands, np.float32)[..., None]
        measured = np.fft.irfft2(spectrum, size, (0, 1))[: len(image), : image.shape[1]]
        texture += gain * measured / (cv2.GaussianBlur(weight * gain, (0, 0), _SPREAD) + 1e-3)
    return texture[_REACH:-_REACH, _REACH:-_REACH]


def _flatten(pixels: Tensor, call: Call) -> Tensor:
    if not len(call.fitted):
        return pixels
    images = pixels.permute(0, 2, 3, 1).contiguous().cpu().numpy()
    textures = torch.from_numpy(np.stack([_texture(image, call.fitted) for image in images]))
    return pixels - call.strength * textures.permute(0, 3, 1, 2).to(pixels)


TOOLS = [
    classical(
        name="detexture",
        task="paper_texture",
        summary="measures the waves of the paper's pattern, and subtracts them",
        fit=lambda proxy: _waves(proxy.crops),
        apply=_flatten,
        rank=0,
        version="2",
        cost=0.5,
        reach=2 * _REACH,
    )
]
