import cv2
import numpy as np
import pytest
import torch

from sear import Proxy, Tool, restore
from sear.bench.evaluation import compare
from sear.execution import runner
from sear.imaging import convolve, disk_kernel, from_bytes, to_bytes
from sear.imaging.kernels import path_kernel
from sear.imaging.pixels import to_tensor
from sear.plugins.registry import Registry
from sear.plugins.tool import Step
from sear_tools.networks import unet
from sear_tools.noise import cleaning

TOOLS = {tool.name: tool for tool in Registry(Tool) if tool.licence != "unknown"}
MIXES = {"motion_blur": "motion", "defocus_blur": "defocus", "low_resolution": "lowres"}
# The least RGB gain in dB on the seeded damage below: a little under what each tool earns.
GAINS = {
    "unshake": 11.1,
    "refocus": 6.8,
    "brighten": 13.8,
    "gamma": 3.3,
    "relight": 7.1,
    "enlarge-x4": 1.2,
    "enlarge-soft-x4": 0.8,
    "lanczos-x4": 0.1,
    "dehaze": 9.3,
    "dark-channel": 5.7,
    "dejpeg": 0.7,
    "rejpeg": 0.1,
    "denoise": 11.7,
    "degrain": 9.1,  # This noise is fine, and no camera's grain.
    "wavelet": 4.3,
    "derain": 9.6,
    "streaks": 4.1,
}


@pytest.mark.parametrize("name", GAINS)
def test_each_tool_earns_its_expected_gain(photo, damaged, name):
    image = damaged(MIXES.get(TOOLS[name].task, TOOLS[name].task))
    assert compare(image, restore(image, steps=name).image, photo)["gain_rgb"] > GAINS[name]


@pytest.mark.parametrize("name", ["unshake", "unshake-path"])
def test_a_curved_shake_is_traced_and_undone(photo, name):
    turn = np.linspace(0, 2.5, 40)
    path = 6 * (np.exp(1j * turn) - np.exp(1j * turn).mean())
    shaken = to_bytes(convolve(from_bytes(photo), path_kernel(path.real, path.imag, np.ones(40))))
    assert compare(shaken, restore(shaken, steps=name).image, photo)["gain_rgb"] > 2


@pytest.mark.parametrize("gamma", [1, 2.2])
def test_a_blur_is_undone_as_light_only_if_light_was_blurred(photo, gamma):
    blurred = convolve(from_bytes(photo) ** gamma, disk_kernel(4)).clip(0) ** (1 / gamma)
    assert (TOOLS["refocus"].fit(Proxy.of(to_tensor(to_bytes(blurred)))).gamma > 1) == (gamma > 1)


@pytest.mark.parametrize(("kind", "least"), [("soft", 2), ("enlarged", 0.5)])
def test_a_soft_picture_is_sharpened(photo, kind, least):
    small = cv2.resize(photo, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    enlarged = cv2.resize(small, photo.shape[:2], interpolation=cv2.INTER_CUBIC)
    soft = cv2.GaussianBlur(photo, (0, 0), 1.4) if kind == "soft" else enlarged
    assert compare(soft, restore(soft, steps="sharpen").image, photo)["gain_rgb"] > least


def test_sharpening_leaves_a_sharp_picture_nearly_alone(photo):
    assert np.abs(restore(photo, steps="sharpen").image.astype(int) - photo).mean() < 2.5


def test_doubling_beats_plain_resampling(photo):
    small = photo.reshape(160, 2, 160, 2, 3).mean((1, 3)).round().astype(photo.dtype)
    assert compare(small, restore(small, steps="enlarge-x2").image, photo)["gain_rgb"] > 0.5


def run(tool, pixels, tile=runner.TILE):
    fitted = runner.fit(tool, Proxy.of(pixels))
    return runner.run_in_tiles(Step(tool, tool.strengths[0]), fitted, pixels, torch.device("cpu"), tile)


@pytest.mark.parametrize("name", TOOLS)
def test_tiny_odd_and_flat_pictures(name):
    tool, generator = TOOLS[name], torch.Generator().manual_seed(0)
    for size in ((1, 1), (3, 70), (37, 29)):
        for pixels in (
            torch.rand(1, 3, *size, generator=generator),
            torch.zeros(1, 3, *size),
            torch.ones(1, 3, *size),
        ):
            assert run(tool, pixels).shape[2:] == (size[0] * tool.scale, size[1] * tool.scale)


@pytest.mark.parametrize("name", TOOLS)
def test_tiles_match_the_whole(damaged, name):
    tool = TOOLS[name]
    pixels = to_tensor(damaged(MIXES.get(tool.task, tool.task)))
    assert (run(tool, pixels, pixels.shape[-1] // 2) - run(tool, pixels)).square().mean() < 1e-5


def test_a_cleaner_leaves_out_what_is_blank(damaged, monkeypatch):
    seen, run = [], unet.run
    monkeypatch.setattr(unet, "run", lambda *given: seen.append(given[2].shape[-2:]) or run(*given))
    pixels, remove = to_tensor(damaged("jpeg")), cleaning.light("jpeg")
    pixels[..., :200, :] = 1
    whole = pixels - run(unet.light_cleaner, unet.CLEANER_MODES.index("jpeg"), pixels)
    assert torch.allclose(remove(pixels)[..., 200:, :], whole[..., 200:, :], atol=1 / 255)
    assert not remove(pixels[..., :192, :]).any()
    assert seen == [(176, 320)]
