"""Halftone screens in scans of printed pictures: the degradation `halftone`, and the tool `descreen`.

A press prints each ink as a square lattice of dots. In the spectrum that is a sharp peak with a twin at a
right angle, at the same frequency all over the picture. Railings have no twin, a mesh has
strong overtones, and cloth bends and recedes.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from sear import Call, Degradation, Finding, Proxy, Tool
from sear.imaging import convolve, shrink

_LEAST_SIDE, _LARGEST_SIDE = 48, 160
_LEAST_BINS = 6.5  # Nearer to the spectrum's centre, a peak cannot be told from the picture.
_BLANK = 0.02  # A piece with less deviation is bare paper or solid ink, and has no dots to show.
# Amplitudes, where white is 1. A scanner blurs a fine screen, but a coarse and faint one is cloth or paper.
_LEAST_PEAK, _LEAST_FINE, _LEAST_COARSE = 0.001, 0.006, 0.04
_PEAK, _SCREEN = 2.0, 2.5  # times its surroundings: worth a notch, and as likely a screen as not
_WIRE = 0.45  # the wiriness that is as likely a mesh as not
_RING = (abs(np.hypot(*np.mgrid[-4:5, -4:5]) - 4) < 0.5).astype(np.uint8)
_CUTOFF, _NOTCH = 0.7, 0.12  # shares of the screen's frequency, and of a peak's own
_REACH = 48
_LOST = 0.03**2  # the squared error that is left in a well descreened scan


@dataclass(frozen=True)
class Screen:
    """frequency, amplitude, prominence: those of the strongest peak. Frequencies are in cycles a pixel.
    wiriness: how far the overtones along that peak's line exceed those between the lines, as in a mesh.
    peaks: N x (down, across), with the other inks' and the moire between them.
    """

    frequency: float
    amplitude: float
    prominence: float
    wiriness: float
    peaks: np.ndarray


def find_screen(proxy: Proxy) -> Screen | None:
    pieces = _pieces(proxy.crops)
    if len(pieces) < 2:
        return None
    spectra = _spectra(pieces)
    side = spectra.shape[-1]
    planes = spectra.reshape(-1, side, side)
    around = np.stack([cv2.dilate(np.pad(plane, 4, "wrap"), _RING)[4:-4, 4:-4] for plane in planes])
    amplitudes, prominences = _twinned(spectra), _twinned(spectra / (around.reshape(spectra.shape) + 1e-4))
    bins = np.stack(np.meshgrid(*[np.fft.fftfreq(side, 1 / side)] * 2, indexing="ij"), -1)
    # The screen must show in two pieces of two or three, or in three of four.
    amplitude, prominence = (np.sort(each, 0)[int(len(pieces) > 2)] for each in (amplitudes, prominences))
    if not (is_peak := _peaks(amplitude, prominence, bins)).any():
        return None
    top = np.unravel_index((amplitude * is_peak).argmax(), is_peak.shape)
    (y, x), height = bins[top], float(amplitude[top])
    along, aside = (abs(bins @ axis) / (y * y + x * x) for axis in ((y, x), (x, -y)))
    overtones = amplitude[is_peak & (aside < 0.1) & (abs(along - 1) > 0.15)].max(initial=0)
    between = amplitude[(abs(aside - 1) < 0.15) & (abs(along - 1) < 0.15)].max(initial=0)
    # Two inks beat only where both are printed, which may be in one piece alone.
    anywhere = is_peak | _peaks(amplitudes.max(0), prominences.max(0), bins)
    wiriness = max(0.0, float(overtones - between) / height)
    return Screen(math.hypot(y, x) / side, height, float(prominence[top]), wiriness, bins[anywhere] / side)


def _pieces(crops: Tensor) -> Tensor:
    """Squares from different places, less the blank ones. A small photo's one crop gives two."""
    shorter, longer = sorted(crops.shape[-2:])
    side = min(shorter, longer * 3 // 4 if len(crops) == 1 else longer, _LARGEST_SIDE)
    if side < _LEAST_SIDE:
        return crops[:0]
    pieces = crops[..., :side, :side]
    if len(crops) == 1:
        pieces = torch.cat([pieces, crops[..., -side:, -side:]])
    return pieces[pieces.std((2, 3)).amax(1) > _BLANK].cpu()


def _spectra(pieces: Tensor) -> np.ndarray:
    """The amplitude of each wave, in each piece and colour."""
    window = torch.hann_window(pieces.shape[-1])
    window = window[:, None] * window
    waves = torch.fft.fft2((pieces - pieces.mean((2, 3), keepdim=True)) * window)
    return (2 * waves.abs() / window.sum()).contiguous().numpy()


def _twinned(spectra: np.ndarray) -> np.ndarray:
    """For each piece, what holds at a right angle too, in any colour."""
    return np.minimum(spectra, np.roll(np.rot90(spectra, axes=(2, 3)), 1, 2)).max(1)


def _peaks(amplitude: np.ndarray, prominence: np.ndarray, bins: np.ndarray) -> np.ndarray:
    is_top = amplitude >= cv2.dilate(amplitude, np.ones((3, 3), np.uint8))
    is_clear = (prominence >= _PEAK) & (amplitude >= _LEAST_PEAK)
    return is_top & is_clear & (np.hypot(bins[..., 0], bins[..., 1]) >= _LEAST_BINS)


def detect(proxy: Proxy, scale: int) -> Finding:
    if not (screen := find_screen(proxy)):
        return Finding()
    faintest = max(_LEAST_FINE, _LEAST_COARSE * math.exp(-30 * screen.frequency**2))
    odds = (
        min(screen.prominence / _SCREEN, screen.amplitude / faintest, _WIRE / (screen.wiriness + 0.01)) ** 8
    )
    return Finding(odds / (1 + odds), float(np.clip(1 + math.log(screen.amplitude / 0.02, 2), 1, 4)))


def judge(before: Proxy, after: Proxy) -> float:
    """The gain in decibels, if the spectrum is error from the screen up, and picture well below it."""
    if not (screen := find_screen(before)):
        return 0.0
    was, now = (torch.fft.fft2(before.inner(p.crops).cpu(), norm="forward") for p in (before, after))
    down, across = (torch.fft.fftfreq(side) for side in was.shape[-2:])
    radius = torch.hypot(down[:, None], across) / screen.frequency

    def power(waves: Tensor, band: Tensor) -> float:
        return float((waves.abs().square() * band).sum((2, 3)).mean())

    harm = power(now - was, radius < 0.4)
    return 10 * math.log10((power(was, radius > 0.8) + _LOST) / (power(now, radius > 0.8) + harm + _LOST))


def simulate(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Prints at twice the size, with four inks at their customary angles, and scans that."""
    pitch, tilt = 2 * rng.uniform(3, 8), rng.uniform(-3, 3)
    large = cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)
    y, x = (np.arange(side, dtype=np.float32) * (2 * math.pi / pitch) for side in large.shape[:2])

    def paper_showing(brightness: np.ndarray, degrees: float) -> np.ndarray:
        cos, sin = math.cos(math.radians(degrees + tilt)), math.sin(math.radians(degrees + tilt))
        spot = np.cos(x * cos + y[:, None] * sin) + np.cos(y[:, None] * cos - x * sin)
        return brightness >= 0.5 + 0.5 * np.sin(spot * math.pi / 4)

    key = large.max(2)
    inks = [paper_showing(large[..., i] / key.clip(1e-3), angle) for i, angle in enumerate((15, 75, 0))]
    printed = np.stack(inks, -1) & paper_showing(key, 45)[..., None]
    return shrink(cv2.GaussianBlur(printed.astype(np.float32), (0, 0), 1.0), 2).clip(0, 1)


def apply(pixels: Tensor, call: Call) -> Tensor:
    if call.fitted is None:
        return pixels
    kernel = _kernel(call.fitted, call.strength)
    smooth = [convolve(picture, kernel) for picture in pixels.permute(0, 2, 3, 1).contiguous().cpu().numpy()]
    return torch.from_numpy(np.stack(smooth)).permute(0, 3, 1, 2).to(pixels)


def _kernel(screen: Screen, strength: float) -> np.ndarray:
    """A low-pass filter under the screen's frequency, with a notch at each peak that it would let through."""
    across = np.fft.fftfreq(2 * _REACH + 1)
    down, cutoff = across[:, None], _CUTOFF * screen.frequency / strength
    response = np.exp(-((np.hypot(down, across) / cutoff) ** 4))
    for y, x in screen.peaks[np.hypot(*screen.peaks.T) < 1.7 * cutoff]:
        width = max(_NOTCH * math.hypot(y, x), 0.5 / _REACH)
        response *= 1 - np.exp(-((down - y) ** 2 + (across - x) ** 2) / (2 * width**2))
    kernel = np.fft.fftshift(np.fft.ifft2(response).real)
    return (kernel / kernel.sum()).astype(np.float32)


DEGRADATION = Degradation(
    name="halftone",
    label="halftone dots",
    looks="a regular screen of printed dots",
    words=(r"half-?ton\w+(?: dots| screens?)?|de-?screen\w*|moir[eé]|newsprint|print(?:ed|ing) dots",),
    detect=detect,
    simulate=simulate,
    judge=judge,
    order=5,  # First: other tools would take the dots for noise or for detail.
    changes=("lost texture",),
)
TOOL = Tool(
    name="descreen",
    task="halftone",
    summary="filters out the halftone screen that it measures",
    fit=find_screen,
    apply=apply,
    covers=("noise", "jpeg", "rain", "motion_blur", "defocus_blur"),  # The dots pass for these.
    reach=_REACH,
    cost=0.3,
    licence="Apache-2.0",
)
