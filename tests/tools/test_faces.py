import cv2
import numpy as np
import pytest
import torch

import sear
from benchmarks.stand_ins import ASTRONAUT, detector
from sear import Proxy, Tool
from sear.bench.metrics import psnr
from sear.execution import runner
from sear.imaging.pixels import to_tensor
from sear.plugins.registry import Registry
from sear.plugins.tool import Step
from sear_tools.faces import finding, softness
from sear_tools.faces.alignment import Face
from sear_tools.faces.restoring import face_tool

FEATURES = np.s_[90:150, 130:190]


@pytest.fixture
def found():
    with detector(ASTRONAUT):
        yield


@pytest.fixture(scope="module")
def soft(photo):
    return cv2.GaussianBlur(photo, (0, 0), 1.5)


def returning(image, landmarks=ASTRONAUT):
    square = to_tensor(Face(landmarks * len(image)).aligned(image, 512))
    return lambda face: square


def restored(image, model, **settings):
    settings = sear.Settings(no_memory=True, **settings or {"steps": "model"})
    with sear.Restorer(settings, tools=[face_tool(model, name="model")]) as restorer:
        return restorer.restore(image)


@pytest.mark.parametrize("earlier", [(), ("wavelet", "gamma"), ("lanczos-x2",)])
def test_a_model_that_returns_its_input_changes_nothing(found, damaged, earlier):
    image = damaged("noise")
    expected = sear.restore(image, steps=earlier).image if earlier else image
    assert np.array_equal(restored(image, torch.clone, steps=(*earlier, "model")).image, expected)


@pytest.mark.parametrize("degrees", [0, 35])
def test_one_that_returns_the_truth_restores_the_face_and_nothing_else(photo, degrees):
    truth = cv2.warpAffine(photo, cv2.getRotationMatrix2D((159.5, 159.5), degrees, 1), (320, 320))
    landmarks = (ASTRONAUT - 0.5 - 0.5j) * np.exp(-1j * np.radians(degrees)) + 0.5 + 0.5j
    soft, face = cv2.GaussianBlur(truth, (0, 0), 1.5), Face(320 * landmarks).oval((0, 0, 320, 320))
    with detector(landmarks):
        result = restored(soft, returning(truth, landmarks)).image
    assert psnr(result[face == 1], truth[face == 1]) > psnr(soft[face == 1], truth[face == 1]) + 8
    assert np.array_equal(result[face == 0], soft[face == 0])


def test_after_an_enlargement_the_face_gets_the_models_detail(found, photo):
    small = cv2.resize(photo, (160, 160), interpolation=cv2.INTER_AREA)
    plain, both = (
        psnr(restored(small, returning(photo), steps=steps).image[FEATURES], photo[FEATURES])
        for steps in ("lanczos-x2", "lanczos-x2,model")
    )
    assert both > plain + 5


def test_what_an_earlier_step_has_cured_is_not_cured_twice(found, photo, damaged):
    alone, both = (
        psnr(restored(damaged("noise"), returning(photo), steps=steps).image[FEATURES], photo[FEATURES])
        for steps in ("wavelet", "wavelet,model")
    )
    assert both > alone + 2


def test_the_face_keeps_the_photos_colour_and_some_of_its_grain(found, photo):
    grainy = (photo + np.random.default_rng(0).normal(0, 6, (320, 320, 1))).clip(0, 255).astype(np.uint8)
    tinted = returning((photo * np.array([0.85, 1, 0.9])).astype(np.uint8))
    left = restored(grainy, tinted).image[FEATURES].astype(float) - photo[FEATURES]
    assert np.abs(left.mean((0, 1))).max() < 3
    assert 0.25 < (left * (grainy.astype(float) - photo)[FEATURES]).mean() / 36 < 0.8


def test_another_face_is_dropped(found, photo, soft, caplog):
    assert np.array_equal(restored(soft, returning(np.roll(photo, 9, 0))).image, soft)
    assert "another face" in caplog.text


def test_tiles_match_the_whole_and_the_model_runs_once(found, photo, soft):
    calls, pixels = [], to_tensor(soft)
    tool = face_tool(lambda face: calls.append(face) or returning(photo)(face), name="model")
    whole, tiled = (
        runner.run_in_tiles(Step(tool, 1), runner.fit(tool, Proxy.of(pixels)), pixels, pixels.device, tile)
        for tile in (320, 128)
    )
    assert (whole - tiled).abs().max() < 1e-3 < (whole - pixels).abs().max()
    assert len(calls) == 1


def test_restoring_a_soft_face_is_only_suggested(found, photo, soft):
    result = restored(soft, returning(photo), only="soft_faces", upscale=1)
    assert (result.trajectory, result.suggested) == ((), ("model",))
    assert not restored(photo, returning(photo), only="soft_faces", upscale=1).suggested


def test_without_a_model_soft_faces_are_named_only_if_nothing_else_will_treat_them(found, photo, monkeypatch):
    soft, face_alone = cv2.GaussianBlur(photo, (0, 0), 2.5), photo.copy()
    face_alone[70:170, 115:205] = soft[70:170, 115:205]
    assert sear.diagnose(face_alone, upscale=1)["soft_faces"].severity
    assert not sear.diagnose(face_alone, upscale=2)["soft_faces"].severity
    assert not sear.diagnose(soft, upscale=1)["soft_faces"].severity
    monkeypatch.setattr(softness, "has_model", lambda: True)
    assert sear.diagnose(soft, upscale=1)["soft_faces"].severity


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_crop_goes_on_the_face(dtype):
    image = np.random.default_rng(0).integers(255, size=(900, 900, 1)).astype(dtype)
    image[500:, 500:] = 0
    samples = torch.from_numpy(image).permute(2, 0, 1)[None].expand(1, 3, -1, -1)
    with detector(0.6 + 0.6j + ASTRONAUT / 3):
        windows = Proxy.of(samples, finding.faces_in(samples)).windows
    assert len(windows) == 4
    assert ((windows[0, :2] + windows[0, 2:]) / 2).tolist() == pytest.approx([0.767, 0.735], abs=0.02)


def test_red_pupils_become_dark_and_keep_their_catchlights(found, photo):
    red, pupils = photo.copy(), np.zeros(photo.shape[:2], np.uint8)
    for x, y in ((140, 101), (183, 103)):
        cv2.circle(red, (x, y), 3, (200, 35, 40), -1)
        cv2.circle(pupils, (x, y), 3, 1, -1)
        red[y, x], pupils[y, x] = 250, 0
    result = sear.restore(red, upscale=1, no_memory=True)
    assert result.trajectory == ("red-eye",)
    assert result.image[pupils > 0].max() < 40
    assert result.image[101, 140].tolist() == [250] * 3
    assert not (result.image != red)[cv2.dilate(pupils, np.ones((3, 3), np.uint8)) == 0].any()


def test_sound_eyes_and_red_spectacles_are_left(found, photo):
    spectacled = photo.copy()
    for x, y in ((140, 101), (183, 103)):
        cv2.ellipse(spectacled, (x, y), (16, 7), 0, 0, 360, (200, 30, 30), 2)
    for image in (photo, spectacled):
        assert np.array_equal(sear.restore(image, steps="red-eye").image, image)


def test_without_the_detector_there_is_no_tool_and_no_face_is_looked_for(photo, monkeypatch):
    monkeypatch.setattr(finding, "find", None)
    assert "red-eye" not in [tool.name for tool in Registry(Tool)]
    assert not sear.diagnose(photo)["red_eye"].probability
