import cv2
import numpy as np
import pytest
import torch
from numpy.random import default_rng

from sear import imaging
from sear.imaging import kernels
from training import (
    cleaner,
    denoiser,
    derainer,
    deringer,
    enlarger,
    faults,
    light_cleaner,
    sharpener,
    upscaler,
)
from training.batched import compression, noise, optics, weather
from training.batched.patches import Patches
from training.restorers import mesh

CPU = torch.device("cpu")


def batch(*images):
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2).contiguous()


def error(first, second):
    return float((first - second).square().mean().sqrt())


@pytest.fixture
def piece(photo):
    return imaging.from_bytes(photo[60:156, 90:186])


def test_compression_is_libjpegs(piece):
    qualities = np.array([8, 30, 60, 90])
    ours = compression.compress(batch(*[piece] * 4), qualities)
    for one, quality in zip(ours, qualities.tolist(), strict=True):
        theirs = batch(imaging.compress(piece, quality))
        assert error(one, theirs) < 0.4 * error(batch(piece), theirs)


def test_each_picture_gets_its_own_kernel(piece):
    blurs = [kernels.trail_kernel(4, 1), kernels.disk_kernel(2)]
    ours, theirs = (
        optics.convolve(batch(piece, piece), blurs),
        batch(*(imaging.convolve(piece, k) for k in blurs)),
    )
    assert (ours - theirs)[..., 14:-14, 14:-14].abs().max() < 1e-4


@pytest.mark.parametrize(
    ("batched", "single"),
    [
        (noise.white_noise, faults.white_noise),
        (noise.camera_noise, faults.camera_noise),
        (compression.jpeg, faults.jpeg),
        (weather.dark, faults.dark),
        (weather.haze, faults.haze),
        (weather.rain, faults.rain),
    ],
)
def test_batches_are_about_as_degraded_as_single_pictures(piece, batched, single):
    torch.manual_seed(0)
    rng, clean = default_rng(0), batch(*[piece] * 100)
    ours = batched(clean, rng).clamp(0, 1)
    theirs = batch(*(faults.render(piece, [single(rng)]) for _ in clean))
    assert error(ours, clean) == pytest.approx(error(theirs, clean), rel=0.25)
    assert torch.equal(clean[0], batch(piece)[0]) and not torch.equal(ours[0], ours[1])


def test_a_patch_holds_one_photo_at_its_zoom():
    flat = [np.full((40 + n, 70 - n, 3), 10 * n, np.uint8) for n in (1, 9, 20)]
    zooms = np.tile([1, 2.5, 0.7, 0.1], 20)
    squares = Patches(flat, CPU).draw(80, 32, default_rng(0), zooms) * 255
    assert (squares.amax((1, 2, 3)) - squares.amin((1, 2, 3))).max() < 0.01
    assert set(squares[:, 0, 0, 0].round().tolist()) == {10, 90, 200}
    ramp = cv2.cvtColor(np.tile(np.arange(200, dtype=np.uint8), (200, 1)), cv2.COLOR_GRAY2RGB)
    squares = Patches([ramp], CPU).draw(3, 32, default_rng(0), [1, 2, 0.5]) * 255
    assert (squares.amax((1, 2, 3)) - squares.amin((1, 2, 3))).tolist() == pytest.approx([31, 15, 62], abs=1)


def test_examples_are_made_on_the_device_without_reading_from_it(photo, monkeypatch):
    """PyTorch's meta device holds no values, so whatever would make a GPU wait raises an error there."""
    monkeypatch.setattr(deringer, "load", lambda build, device: build().to(device))
    patches, rng, some = Patches([photo], torch.device("meta")), default_rng(0), np.arange(40) % 2 == 0
    made = [light_cleaner.examples(patches, some, rng), upscaler.examples(patches, patches, some, rng)]
    for recipe in (cleaner, denoiser, derainer, deringer, enlarger, sharpener):
        made += [recipe.examples(patches, mode, 40, rng) for mode in recipe._BATCH]
    assert all(part.is_meta and part.shape[:2] == (40, 3) for parts in made for part in parts)


def test_a_mesh_costs_more_than_noise_of_its_size_and_whatever_its_sign():
    torch.manual_seed(0)
    dark, pattern = torch.full((2, 3, 96, 96), 0.05), torch.randn(1, 3, 8, 8).tile(12, 12) / 255
    meshed = mesh(dark + torch.cat([pattern, -pattern]), dark)
    assert meshed > 50 * mesh(dark + torch.randn_like(dark) / 255, dark) > 0
