"""Straight scratches from edge to edge, which grit leaves on film that is pulled past it.

From close up one looks like a wire or a ledge, so the network leaves it. It is known by its whole length.
"""

from collections.abc import Iterator

import cv2
import numpy as np

_LARGEST, _SMALLEST = 1600, 450  # long sides at which lines are looked for
_SHORTEST = 128  # pixels
_STEEPEST, _PIECES = 0.055, 48  # A line's slope; and it is followed in so many pieces.
_GAP = 3  # from a line's middle to the picture on either side
_FAINTEST = 0.012
_WHITE, _BLACK = 0.8, 0.12  # No light line shows above the first, and no dark one below the second.
_SHOWING, _VISIBLE = 0.62, 0.4  # It shows on this share of where it could, and could on this share.
_MOST = 12  # More are the picture's own: blinds, bricks or planks.
_RIM = 0.025  # of the frame, where a line is the edge of the print
# The least deviation of the picture along it, and the least correlation of its two sides.
_CROSSED, _ALIKE = 0.025, 0.35
_LOPSIDED = 1.6  # One side has at most this many times the fine detail of the other.
# From one stretch to the next, it strays by so many pixels at most, and keeps this share of its usual depth.
_STRETCHES, _BEND, _EVEN = 16, 0.27, 0.4
_OFFSETS = np.arange(-_GAP - 1, _GAP + 1.1, 0.25, dtype=np.float32)


def tramlines(plane: np.ndarray) -> np.ndarray:
    """From the H x W lightness in 0..1, a mask that is 255 on them."""
    mask, side = np.zeros(plane.shape, np.uint8), min(_LARGEST, max(plane.shape))
    while True:
        size = [max(1, round(length * side / max(plane.shape))) for length in plane.shape[::-1]]
        seen = cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
        for turned, canvas in ((seen, mask), (np.ascontiguousarray(seen.T), mask.T)):
            if min(turned.shape) >= _SHORTEST:
                _mark(turned, canvas)
        if (side := side // 2) < _SMALLEST:
            return mask


def _mark(plane: np.ndarray, mask: np.ndarray) -> None:
    """The lines that run from left to right. The mask may be larger than the plane."""
    columns, factor = np.arange(mask.shape[1]), len(mask) / len(plane)
    for light, blind in ((plane, _WHITE), (1 - plane, 1 - _BLACK)):
        for row, slope in _candidates(light, blind):
            if bounds := _bounds(light, row, slope):
                middle = (row + 0.5) * factor - 0.5 + slope * (columns - columns.mean())
                top, bottom = (np.round(middle + factor * bound).astype(int) for bound in bounds)
                if mask[middle.round().astype(int).clip(0, len(mask) - 1), columns].mean() > 128:
                    continue  # A finer search has marked it more exactly.
                for offset in range(int((bottom - top).max()) + 1):
                    mask[np.minimum(top + offset, bottom).clip(0, len(mask) - 1), columns] = 255


def _candidates(plane: np.ndarray, blind: float) -> Iterator[tuple[int, float]]:
    """The middle row and the slope of each line that is lighter than both its sides nearly all along."""
    height, width = plane.shape
    smooth = cv2.blur(plane, (5, 1))
    sides = np.maximum(np.roll(smooth, _GAP, 0), np.roll(smooth, -_GAP, 0))
    could = sides < blind
    votes: np.ndarray = np.dstack([could & (smooth > sides + _FAINTEST), could]).astype(np.float32)
    votes = cv2.resize(votes, (_PIECES, height), interpolation=cv2.INTER_AREA)
    slopes = np.linspace(-_STEEPEST, _STEEPEST, 2 * round(_STEEPEST * width / 1.5) + 1)
    shares = np.empty((len(slopes), height), np.float32)
    for share, rise in zip(shares, slopes * width / _PIECES, strict=True):
        shear = np.array([[1, 0, 0], [rise, 1, -rise * (_PIECES - 1) / 2]])
        sheared = cv2.warpAffine(
            votes, shear, (_PIECES, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        shows, visible = cv2.reduce(sheared, 1, cv2.REDUCE_AVG)[:, 0].T
        share[:] = shows / np.maximum(visible, _VISIBLE)
    best = shares.max(0)
    peaks = best + 1e-6 * np.linspace(0, 1, height)  # Of equal neighbours, one counts.
    is_peak = peaks == cv2.dilate(peaks[:, None], np.ones((2 * _GAP + 1, 1), np.uint8))[:, 0]
    if (is_peak & (best > 0.85 * _SHOWING)).sum() > _MOST:
        return
    for row in np.flatnonzero(is_peak & (best > _SHOWING)).tolist():
        if _RIM * height < row < (1 - _RIM) * height:
            yield row, float(slopes[shares[:, row] > best[row] - 0.02].mean())


def _bounds(plane: np.ndarray, row: int, slope: float) -> tuple[float, float] | None:
    """How far it reaches up and down. None for a line of the picture, which does not run across things."""
    x = np.arange(plane.shape[1], dtype=np.float32)
    y = row + slope * (x - x.mean()) + _OFFSETS[:, None]
    strip = cv2.remap(plane, x + 0 * y, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    above, below = (cv2.blur(strip[[end]], (21, 1))[0] for end in (0, -1))
    if min(above.std(), below.std()) < _CROSSED or np.corrcoef(above, below)[0, 1] < _ALIKE:
        return None
    calmer, busier = sorted(np.abs(strip[[0, -1]] - [above, below]).mean(1))
    if busier > _LOPSIDED * calmer + 0.002:  # It is the outline of a thing.
        return None
    ground = np.linspace(strip[0], strip[-1], len(strip))
    profile = np.median(strip - ground, axis=1)
    # A ledge has a shadow beside it, or another tone on each side.
    if max(abs(np.median(strip[0] - strip[-1])), -1.5 * profile.min()) >= 0.3 * profile.max():
        return None
    within = _OFFSETS[profile > 0.2 * profile.max()]
    return (float(within[0]), float(within[-1])) if _is_ruled(strip, ground) else None


def _is_ruled(strip: np.ndarray, ground: np.ndarray) -> bool:
    """Whether it is straight to a fraction of a pixel, and nowhere hidden. Few wires and joints are."""
    covers, tones = (
        np.stack([np.median(part, axis=1) for part in np.array_split(whole, _STRETCHES, axis=1)])
        for whole in ((strip - ground) / (1.1 - ground), ground)
    )
    places = np.flatnonzero(tones[:, len(strip) // 2] < _WHITE)
    if len(places) < _VISIBLE * _STRETCHES - 1:
        return False
    peak = int(np.median(covers[places], axis=0).argmax())
    depths = covers[places, max(0, peak - 3) : peak + 4].max(1)
    weights = (covers[places] - 0.4 * depths[:, None]).clip(0) + 1e-9
    middles = weights @ _OFFSETS / weights.sum(1)
    bend = np.std(middles - np.polyval(np.polyfit(places, middles, 1), places))
    return bool(bend < _BEND and np.sort(depths)[1] > _EVEN * np.median(depths) > 0)
