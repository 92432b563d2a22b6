"""The frames of a series are recognised, and none has its tone changed by itself."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data

from sear import Diagnoser, Finding, Restorer, Scorer, Settings
from sear.batch import Batch
from sear.batch import series as module
from sear.batch.series import Series
from sear.files import read_photo
from sear.planning.triage import global_tasks
from sear.plugins.registry import Registry
from tests.command import sear
from tests.planning.toys import LIFT, SMOOTH, larger_change, noisy

SCENES = [
    cv2.resize(photo(), (240, 180), interpolation=cv2.INTER_AREA)
    for photo in (data.coffee, data.astronaut, data.chelsea, data.rocket)
]
SCENE, DUSK = SCENES[0], (0, -1, -2, -3, -4)


def exposed(stops, scene=SCENE, shift=0):
    return (scene * 2 ** (stops / 2.2)).clip(0, 255).astype(np.uint8)[:, shift : shift + 220]


def saved(pictures, seconds=None, suffix="jpg", tags=()):
    """`seconds` lie between the capture times. The names are out of order."""
    Path("in").mkdir(exist_ok=True)
    paths = [f"in/{7 * i % 10}.{suffix}" for i in range(len(pictures))]
    for i, (path, picture) in enumerate(zip(paths, pictures, strict=True)):
        exif = Image.Exif()
        if seconds is not None:
            taken = datetime(2020, 6, 1) + timedelta(seconds=i * seconds)
            exif[0x8769] = {36867: f"{taken:%Y:%m:%d %H:%M:%S}", **(tags[i] if tags else {})}
        Image.fromarray(picture).save(path, exif=exif.tobytes(), quality=95)
    return paths


def frames(paths, **settings):
    return list(map(Series(paths, Settings(**settings)).has, paths))


@pytest.mark.parametrize("seconds", [None, 60, 86400])
@pytest.mark.parametrize("stops", [DUSK[::-1], (0, -4, 3)])
@pytest.mark.parametrize("step", [0, 4])
def test_frames_are_found_at_any_exposure_and_though_the_camera_moves(seconds, stops, step):
    pictures = [exposed(each, shift=step * i) for i, each in enumerate(stops)]
    assert frames(saved([*pictures, exposed(-3, SCENES[1])], seconds)) == [True] * len(stops) + [False]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tif", "heic"])
def test_two_frames_need_their_times(suffix):
    if suffix == "heic":
        pytest.importorskip("pillow_heif").register_heif_opener()
    assert frames(saved([exposed(0), exposed(-3)], 1, suffix), expect="damaged") == [True, True]
    assert frames(saved([exposed(0), exposed(-3)], None, suffix)) == [False, False]


def test_a_bracket_within_one_second_is_known_by_its_tags_even_if_a_frame_is_black():
    tags = [{34855: iso, 41986: 2} for iso in (100, 6400)]
    assert frames(saved([exposed(-30), exposed(0)], 0, tags=tags)) == [True, True]


@pytest.mark.parametrize("seconds", [None, 1])
def test_unrelated_and_blank_photos_are_no_series(seconds):
    blanks = [np.full((180, 220, 3), level, np.uint8) for level in (10, 20, 30)]
    assert not any(frames(saved([*(exposed(-2, scene) for scene in SCENES), *blanks], seconds)))


@pytest.mark.parametrize("seconds", [None, 0])
def test_duplicates_and_damaged_copies_are_no_series(seconds):
    copies = [exposed(0), exposed(-3), noisy(exposed(-1), 25), cv2.blur(exposed(-2), (5, 5))]
    assert not any(frames(saved(copies, seconds)))
    assert not any(frames(saved([exposed(-3)] * 4, seconds)))
    assert not any(frames(saved([exposed(stops) for stops in DUSK], seconds), expect="damaged"))


def test_photos_that_their_headers_set_apart_are_not_decoded(monkeypatch):
    monkeypatch.setattr(module, "read_preview", None)
    paths = saved([exposed(0), exposed(-3)], 86400)
    Path("in/empty.jpg").touch()
    assert not any(frames([*paths, "in/empty.jpg", "in/gone.jpg"]))


def test_a_truncated_frame_does_not_hide_the_others():
    paths = saved([exposed(stops) for stops in DUSK], 60)
    Path(paths[2]).write_bytes(Path(paths[2]).read_bytes()[:900])
    assert frames(paths) == [True, True, False, True, True]


@pytest.fixture
def restore(monkeypatch):
    """Each input's item, with toy tools that the scorer always welcomes."""
    everything = Registry.__iter__

    def toys(registry):
        return (p for p in everything(registry) if not hasattr(p, "task") or p in (LIFT, SMOOTH))

    def found(proxy, scale):
        dark, grainy = proxy.overview.mean() < 0.2, proxy.crops.diff().abs().mean() > 0.04
        return {"dark": Finding(float(dark), 3), "noise": Finding(float(grainy), 3)}

    def score(source, candidate):
        return (
            larger_change(source, candidate)
            - 100 * candidate.crops.diff().abs().mean() / candidate.crops.mean()
        )

    def start(*inputs, **given):
        settings = Settings(upscale=1, scorers="toy", effort="fast", **{"no_memory": True} | given)
        plugins = {"scorers": [Scorer(name="toy", score=score)], "tools": [LIFT, SMOOTH]}
        with Restorer(settings, diagnoser=Diagnoser(name="toy", diagnose=found), **plugins) as restorer:
            batch = Batch([Path(name) for name in inputs or ["in"]], Path("out"), settings)
            return {item["input"]: item for item in batch.run(restorer)}

    global_tasks.cache_clear()
    global_tasks()  # Of the installed tools, before they are hidden.
    monkeypatch.setattr(Registry, "__iter__", toys)
    return start


def test_tone_is_only_suggested_and_noise_is_still_treated(restore):
    *_, dark, grainy = saved([*map(exposed, DUSK[:4]), noisy(exposed(-4), 15)], 60, "png")
    items = restore()
    assert (items[dark]["trajectory"], items[dark]["suggested"]) == ([], ["lift"])
    assert "time-lapse" in items[dark]["reason"] and items[dark]["series"]
    assert items[grainy]["treated"] == ["noise"] and "lift" in "".join(items[grainy]["suggested"])


@pytest.mark.parametrize("setting", [{"series": "never"}, {"assume": "dark"}, {"accept_suggestions": True}])
def test_the_user_can_have_the_tone_changed(restore, setting):
    last = saved([*map(exposed, DUSK)], 60)[-1]
    assert restore(**setting)[last]["treated"] == ["dark"]


def test_plans_and_the_frames_that_are_left_stay_even(restore):
    *earlier, last = saved([*map(exposed, DUSK)], 60)
    restore(*earlier)
    assert restore(last, dry_run=True)[last]["suggested"] == ["lift"]
    assert [item["status"] for item in restore().values() if item["status"] != "skipped"] == ["unchanged"]
    Path("out", Path(last).name).unlink()
    assert restore()[last]["status"] == "unchanged"


@pytest.mark.parametrize("planned", [False, True])
def test_a_photo_is_redone_once_the_rest_of_its_series_comes(restore, planned):
    last = saved([*map(exposed, DUSK)], 60, "png")[-1]
    assert restore(last)[last]["treated"] == ["dark"]
    if planned:
        restore(dry_run=True)
    restore()
    assert np.array_equal(read_photo(Path("out", Path(last).name)).pixels, exposed(DUSK[-1]))
    assert {item["status"] for item in restore().values()} == {"skipped"}


def test_workers_are_told_of_the_series():
    saved([exposed(-4), exposed(-5)], 60)
    run = sear("restore", "in", "-o", "out", "--json", "--workers=2", "--only=dark", "--no-memory")
    items = map(json.loads, run.stdout.splitlines())
    assert [(item["status"], "time-lapse" in item["reason"]) for item in items] == [("unchanged", True)] * 2
