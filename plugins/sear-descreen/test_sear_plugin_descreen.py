import cv2
import numpy as np
import pytest
import torch
from sear_plugin_descreen import DEGRADATION, TOOL
from skimage import data

import sear
from sear.imaging import compress, from_bytes, to_bytes

PHOTO = from_bytes(data.astronaut()[:352, 80:432])
Y, X = np.indices(PHOTO.shape[:2])


def waves(pitch, degrees):
    turned = (X + 1j * Y) * np.exp(1j * np.radians(degrees)) / pitch
    return turned.real[..., None], turned.imag[..., None]


def printed(pitch, angles):
    """Diamond dots, with one ink for each angle."""
    picture = PHOTO if len(angles) == 3 else PHOTO.mean(2, keepdims=True).repeat(3, 2)
    spots = [sum(abs(w % 1 - 0.5) for w in waves(pitch, angle)) for angle in angles]
    return cv2.GaussianBlur(np.float32(picture > np.concatenate(spots, 2)), (0, 0), 0.6)


def found(image):
    pixels = torch.from_numpy(np.float32(np.atleast_3d(image))).permute(2, 0, 1).expand(1, 3, -1, -1)
    return DEGRADATION.detect(sear.Proxy.of(pixels), 1)


def test_the_plugin_keeps_the_contract():
    assert sear.check_tool(TOOL, DEGRADATION) == []


@pytest.mark.parametrize("pitch", [3.1, 32**0.5, 8, 12])
@pytest.mark.parametrize("angles", [(45,), (0,), (15, 75, 0)])
def test_a_screen_is_found_and_its_peak_falls_to_a_fifth(pitch, angles):
    scan = to_bytes(compress(printed(pitch, angles), 85))
    assert found(from_bytes(scan)).severity
    result = sear.restore(scan, steps=("descreen",)).image
    before, after = (abs(np.fft.fft2(image[..., 1])) for image in (scan, result))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(len(scan))] * 2))
    ring = abs(frequency * pitch - 1) < 0.1
    assert after[ring].max() < before[ring].max() / 5
    assert cv2.PSNR(*(cv2.blur(image, (25, 25)) for image in (scan, result))) > 35


def test_a_small_clipping_and_a_picture_with_wide_margins_are_found_too():
    scan = printed(5, (45,))
    assert found(scan[:120, :150]).severity
    assert found(np.pad(scan, ((200, 200), (200, 200), (0, 0)), constant_values=0.9)).severity


def behind_wires(pitch, degrees, both=True):
    across, down = (w % 1 < 2 / pitch for w in waves(pitch, degrees))
    return np.where(across | (down & both), 0.1, PHOTO)


def cloth():
    folds = 6 * np.sin(Y / 70)[..., None] + (X[..., None] / 90) ** 2
    return PHOTO * (0.8 + 0.1 * sum(np.cos(2 * np.pi * (w + folds)) for w in waves(6, 10)))


@pytest.mark.parametrize(
    "picture",
    [
        pytest.param(lambda: compress(PHOTO, 5), id="JPEG blocks"),
        pytest.param(lambda: from_bytes(data.brick()), id="bricks"),
        pytest.param(lambda: behind_wires(8, 0, both=False), id="railings"),
        pytest.param(lambda: behind_wires(14, 45), id="a fine mesh"),
        pytest.param(lambda: behind_wires(40, 45), id="a fence"),
        pytest.param(cloth, id="cloth"),
    ],
)
def test_other_patterns_are_not_suspected(picture):
    assert found(picture()).probability < 0.2
