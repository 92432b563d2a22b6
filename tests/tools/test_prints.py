"""The shipped networks and tools on old prints."""

import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from skimage import data

import sear
from benchmarks.scans import moved
from sear.bench.damage import degrade
from sear.bench.metrics import psnr
from sear.imaging import from_bytes, to_bytes
from sear.imaging.pixels import to_tensor
from sear_tools.prints import colour
from sear_tools.prints.inpainting import filled, inpainted


def as_print(image, **settings):
    return sear.restore(image, expect="prints", upscale=1, no_memory=True, **settings)


def creased(image, width=2):
    image, (height, across) = image.copy(), image.shape[:2]
    rng = np.random.default_rng(0)
    path = np.linspace((0, 0.7 * height), (across, 0.85 * height), 14) + rng.normal(0, height / 90, (14, 2))
    return cv2.polylines(image, [path.astype(np.int32)], False, (245, 243, 235), width, cv2.LINE_AA)


def test_plain_fading_is_treated_unasked(photo, damaged):
    faded = damaged("fading")
    usual, cured = sear.restore(faded, no_memory=True), as_print(faded)
    assert usual.trajectory == cured.trajectory == ("unfade",)
    stretched = np.asarray(ImageOps.autocontrast(Image.fromarray(faded), cutoff=0.5))
    assert psnr(cured.image, photo) > psnr(stretched, photo)


def test_a_clean_print_is_left_alone(photo):
    assert as_print(photo).trajectory == ()


@pytest.mark.parametrize("tone", [(1, 1, 1), (1, 0.88, 0.7)])
def test_a_toned_print_gets_its_contrast_back_and_keeps_its_hue(photo, tone):
    grey = 0.3 + 0.5 * from_bytes(photo).mean(2, keepdims=True)
    faded = to_bytes(grey * np.array(tone))
    cured = as_print(faded, only="fading").image
    assert cured[..., 1].std() > 1.5 * faded[..., 1].std()
    had, has = (np.diff(image.mean((0, 1))) for image in (faded, cured))
    assert has == pytest.approx(had, rel=0.4, abs=0.01)


def test_unfading_leaves_no_bands_in_a_sky(damaged):
    faded = np.vstack([damaged("fading"), np.zeros((60, 320, 3), np.uint8)])
    faded[320:] = np.linspace(150, 190, 320).round()[:, None]
    steps = np.diff(sear.restore(faded, steps="unfade").image[360].astype(int), axis=0)
    assert steps.sum(0).min() > 50 and steps.min() >= 0 and steps.max() <= 1


def test_the_curves_rise_for_any_parameters():
    generator, ramp = torch.Generator().manual_seed(0), torch.linspace(0, 1, 200).expand(50, 3, 1, -1)
    low, black, bend, shoulder = torch.rand(4, 50, 3, 1, 1, generator=generator) - 0.5
    dyes = colour.Dyes(low, low + 0.4, black, black + 0.5, 4 * bend, 4 * shoulder, torch.eye(3))
    assert colour.unfade(ramp, dyes).diff(dim=3).min() > 0


def test_a_cast_is_undone(photo, damaged):
    cast = damaged("cast")
    assert psnr(sear.restore(cast, steps="white-balance").image, photo) > psnr(cast, photo) + 3


def test_scratches_are_filled_and_replay_from_their_string():
    photo = data.chelsea()
    worn = degrade(photo, "scratches", np.random.default_rng(0))
    result = as_print(worn)
    assert result.trajectory == ("inpaint",) and psnr(result.image, photo) > psnr(worn, photo) + 6
    assert (result.image != worn).any(2).mean() < (worn != photo).any(2).mean()
    assert np.array_equal(sear.restore(worn, steps=result.trajectory).image, result.image)


def test_lines_are_filled_unasked_only_in_what_looks_like_a_print():
    fresh = data.coffee()
    old = fresh.mean(2, keepdims=True).repeat(3, 2).astype(np.uint8)
    fresh, old = (sear.restore(creased(image, 4), no_memory=True) for image in (fresh, old))
    assert "scratches" in old.treated and "scratches" not in fresh.treated


def test_a_wide_crease_on_a_large_scan_is_filled_with_grain():
    smooth = cv2.resize(data.chelsea()[:, :400], (2000, 1500), interpolation=cv2.INTER_CUBIC)
    scan = to_bytes(from_bytes(smooth) + np.random.default_rng(0).normal(0, 0.02, (1500, 2000, 1)))
    worn = creased(scan, 14)
    mended, crease = sear.restore(worn, steps="inpaint").image, (worn == (245, 243, 235)).all(2)
    assert psnr(mended, scan) > psnr(worn, scan) + 5
    grain = [
        np.abs(np.diff(image[..., 1].astype(int), append=0))[crease & (mended != worn).any(2)].mean()
        for image in (scan, mended)
    ]
    assert grain[1] == pytest.approx(grain[0], rel=0.4)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_worn_portrait_keeps_its_eyes(photo, seed):
    grey = cv2.resize(photo[40:200, 80:240], None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC).mean(2)
    truth = to_bytes((0.08 + 0.85 * grey[..., None] / 255) * (1, 0.9, 0.74))
    worn = degrade(truth, "scratches", np.random.default_rng(seed))
    result = sear.restore(worn, steps="inpaint").image
    assert (moved(result, truth) & (worn == truth).all(2))[125:185, 110:300].sum() <= 15
    assert psnr(result, truth) > psnr(worn, truth) + 6


def test_the_network_mends_the_classical_fill_of_a_face(photo):
    face, hole = from_bytes(photo[40:201, 80:237]), np.zeros((161, 157), np.uint8)
    for left in range(-40, 160, 25):
        cv2.line(hole, (left, 0), (left + 50, 160), 1, 4)
    whited = torch.from_numpy(np.maximum(face, hole[..., None])).permute(2, 0, 1)[None]
    mended = to_bytes(inpainted(whited, torch.from_numpy(hole)[None, None])[0].permute(1, 2, 0).numpy())
    truth = to_bytes(face)
    assert psnr(mended, truth) > psnr(to_bytes(filled(face, hole > 0)), truth) + 1
    assert np.array_equal(mended[hole == 0], truth[hole == 0])


def test_a_tear_is_left_with_a_note():
    worn, rng = creased(data.chelsea()), np.random.default_rng(1)
    turns = np.linspace(0, 2 * np.pi, 40)
    edge = (370, 70) + (38 + rng.normal(0, 3, (40, 1))) * np.stack([np.cos(turns), np.sin(turns)], 1)
    cv2.fillPoly(worn, [edge.astype(np.int32)], (246, 243, 236))
    result = as_print(worn, only="scratches")
    assert result.trajectory == ("inpaint",) and "tear" in result.notes[0]
    assert np.array_equal(result.image[45:95, 345:395], worn[45:95, 345:395])


@pytest.mark.parametrize("name", ["hubble_deep_field", "page", "chelsea", "rocket"])
def test_stars_letters_whiskers_and_wires_stay(name):
    assert as_print(getattr(data, name)()[:420, :520], only="scratches").trajectory == ()


def test_a_print_with_all_its_faults(photo):
    worn = degrade(photo, "fading+scratches", np.random.default_rng(1))
    result = as_print(worn)
    assert result.treated == ("fading", "scratches") and psnr(result.image, photo) > psnr(worn, photo) + 5


def test_the_whole_frame_of_a_clean_photo_is_not_searched_unasked(photo):
    proxy = sear.Proxy.of(to_tensor(photo))
    assert not sear.plugins.registry.degradations()["scratches"].detect(proxy, 1).probability
    assert not proxy._regions
