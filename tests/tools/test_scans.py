"""Scans as people make them: askew on the lid, on textured paper, or of film."""

import numpy as np
import pytest
from skimage import data

import sear
from benchmarks.scans import on_a_lid, share_left
from sear.bench.metrics import psnr
from sear.imaging import from_bytes, to_bytes
from sear.imaging.pixels import to_tensor
from sear.plugins.registry import degradations
from sear_tools.prints import scan_simulation
from sear_tools.prints.tramlines import tramlines


def as_print(image, **settings):
    return sear.restore(image, expect="prints", upscale=1, no_memory=True, **settings)


@pytest.mark.parametrize(("degrees", "lid"), [(2, 0.96), (-2, 0.05)])
def test_a_print_that_lies_askew_gains_nearly_as_much_and_the_lid_stays(photo, damaged, degrees, lid):
    faded = damaged("fading")
    (scan, within), (truth, _) = (on_a_lid(image, degrees, lid) for image in (faded, photo))
    result, straight = (as_print(image, only="fading").image for image in (scan, faded))
    gain = psnr(result[within], truth[within]) - psnr(scan[within], truth[within])
    assert gain > 0.8 * (psnr(straight, photo) - psnr(faded, photo)) > 2
    assert np.array_equal(result[:40, :15], scan[:40, :15])


def test_a_print_that_lies_askew_is_enlarged_with_its_lid(photo):
    scan, within = on_a_lid(photo[::2, ::2], 4, 0.96)
    large = sear.restore(scan, steps="lanczos-x2").image
    reduced = large.reshape(len(scan), 2, -1, 2, 3).mean((1, 3))
    assert psnr(reduced[within], scan[within]) > 33 and psnr(reduced[~within], scan[~within]) > 33


@pytest.mark.parametrize("seed", [0, 2])
def test_tramlines_lose_three_quarters_of_their_contrast(photo, seed):
    scored = to_bytes(scan_simulation.tramlines(from_bytes(photo), np.random.default_rng(seed)))
    assert share_left(as_print(scored, only="scratches").image, scored, photo) < 0.25


@pytest.mark.parametrize("name", ["rocket", "brick", "page", "camera", "motorcycle"])
def test_masts_joints_and_lines_of_text_are_no_tramlines(name):
    image = from_bytes(data.stereo_motorcycle()[0] if name == "motorcycle" else getattr(data, name)())
    assert not tramlines(np.atleast_3d(image).mean(2)).any()


def test_a_colour_negative_becomes_a_positive_without_its_mask(photo):
    scan = to_bytes(scan_simulation.negative(from_bytes(photo), np.random.default_rng(0)))
    result = as_print(scan)
    assert result.trajectory[0] == "positive" and psnr(result.image, photo) > 20


@pytest.mark.parametrize("mix", ["fading", "cast"])
def test_a_faded_or_orange_positive_is_no_negative(damaged, mix):
    assert not sear.diagnose(damaged(mix), expect="prints")["negative"].severity


def test_a_papers_honeycomb_is_removed_and_the_detail_stays():
    photo = data.astronaut()
    y, x = np.indices(photo.shape[:2])
    comb = sum(np.cos((x * np.cos(turn) + y * np.sin(turn)) * 2 * np.pi / 7.3) for turn in (0.2, 1.25, 2.3))
    scan = to_bytes(from_bytes(photo) * (1 + 0.04 * comb[..., None]))
    result = as_print(scan)
    assert "paper_texture" in result.treated
    assert share_left(result.image, scan, photo) < 0.3 and psnr(result.image, photo) > psnr(scan, photo) + 5


def test_a_coarse_honeycomb_is_found_in_a_busy_picture():
    photo = from_bytes(data.astronaut())
    y, x = np.indices(photo.shape[:2])
    comb = sum(np.cos((x * np.cos(turn) + y * np.sin(turn)) * 2 * np.pi / 13) for turn in (0.2, 1.25, 2.3))
    scan = to_bytes(photo + 0.02 * comb[..., None])
    assert sear.diagnose(scan, expect="prints")["paper_texture"].probability > 0.9


@pytest.mark.parametrize("name", ["astronaut", "brick", "coffee", "grass", "page"])
def test_a_pictures_own_pattern_is_no_paper_texture(name):
    image = np.atleast_3d(getattr(data, name)())
    proxy = sear.Proxy.of(to_tensor(np.broadcast_to(image, (*image.shape[:2], 3)).copy()))
    assert degradations()["paper_texture"].detect(proxy, 1).probability < 0.1
