"""Motion blur that varies over the frame."""

import numpy as np
import pytest
import torch
from skimage import data

from sear import Proxy, restore
from sear.bench.metrics import psnr
from sear.imaging import convolve, from_bytes, line_kernel, to_bytes
from sear.imaging.kernels import path_kernel
from sear.imaging.pixels import to_tensor
from sear_tools.blur.deconvolution import Blur
from sear_tools.blur.kernels import estimate_shake
from sear_tools.blur.uneven import deconvolve_unevenly, estimate_as_needed

SHARP = data.astronaut()[:384, 64:448]
LEFT, RIGHT = np.s_[:, :128], np.s_[:, 256:]


def moved(length, angle):
    return to_bytes(convolve(from_bytes(SHARP), line_kernel(length, angle)))


def halves(left, right):
    return np.hstack([left[:, :192], right[:, 192:]])


def test_each_region_is_cured_of_its_own_movement():
    blurred = halves(moved(12, 0.2), moved(14.5, 1.7))
    result = restore(blurred, steps="unshake").image
    for side in (LEFT, RIGHT):
        assert psnr(result[side], SHARP[side]) > psnr(blurred[side], SHARP[side]) + 2


def test_what_stood_still_stays_sharp():
    blurred = halves(SHARP, moved(12, 0.2))
    result = restore(blurred, steps="unshake-uneven").image
    assert psnr(result[LEFT], SHARP[LEFT]) > 32
    assert psnr(result[RIGHT], SHARP[RIGHT]) > psnr(blurred[RIGHT], SHARP[RIGHT]) + 2


def test_an_even_movement_gets_one_kernel():
    assert [len(row) for row in estimate_as_needed(Proxy.of(to_tensor(moved(12, 0.2))))] == [1]


def test_a_tile_comes_out_as_it_does_in_the_whole():
    pixels = to_tensor(moved(6, 0))
    grid = [[Blur((line_kernel(4 + i, j),), (1.0,), 0.02) for j in range(3)] for i in range(4)]
    whole = deconvolve_unevenly(pixels, torch.tensor([[0.0, 0, 1, 1]]), grid, 1)
    tile = deconvolve_unevenly(pixels[..., 96:, 192:], torch.tensor([[0.5, 0.25, 1, 1]]), grid, 1)
    assert torch.allclose(tile[..., 48:-48, 48:-48], whole[..., 144:-48, 240:-48], atol=0.02)


@pytest.mark.parametrize("gamma", [1, 2.2])
def test_a_shake_is_traced_in_the_light_that_was_blurred_and_moves_nothing(gamma):
    path = 6 * np.exp(1j * np.linspace(0, 2.5, 40))
    kernel = path_kernel((path - path.mean()).real, (path - path.mean()).imag, np.ones(40))
    shaken = to_bytes(convolve(from_bytes(SHARP) ** gamma, kernel).clip(0) ** (1 / gamma))
    blur = estimate_shake(Proxy.of(to_tensor(shaken)))
    assert (blur.gamma > 1) == (gamma > 1)
    offsets = np.arange(len(traced := blur.kernels[0])) - len(traced) // 2
    assert max(abs(traced.sum(axis) @ offsets) for axis in (0, 1)) < 0.15
