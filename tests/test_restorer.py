from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

import sear
from sear import PhotoError, Restorer, Settings, Tool
from sear.bench.metrics import psnr
from sear.plugins.registry import Registry
from sear.plugins.spelling import tool_of
from sear.settings import home


@pytest.mark.parametrize("planner", ["mcts", "greedy"])
def test_several_faults_are_undone_and_the_trajectory_repeats_it(photo, damaged, planner):
    image = damaged("dark+noise")
    result = sear.restore(image, no_memory=True, planner=planner)
    assert (result.status, result.route) == ("restored", "search")
    assert psnr(result.image, photo) > psnr(image, photo) + 5
    assert () in dict(result.finalists)
    assert np.array_equal(sear.restore(image, steps=result.trajectory).image, result.image)
    assert not any(home().iterdir())


def test_a_good_photo_is_left_alone(photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "good.png")
    result = sear.restore(tmp_path / "good.png")
    assert result.status == "unchanged"
    assert np.array_equal(result.image, photo)


def test_the_same_seed_gives_the_same_result(damaged):
    first, second = (sear.restore(damaged("rain+haze"), no_memory=True, seed=5) for _ in range(2))
    assert first.to_json() == second.to_json()
    assert np.array_equal(first.image, second.image)


def test_skip_and_only_narrow_the_work(damaged, tmp_path):
    tasks = {tool.name: tool.task for tool in Restorer(Settings(no_memory=True))._tools}
    image = damaged("haze+noise")
    for settings, expected in (
        ({"skip": "haze"}, {"noise"}),
        ({"only": "haze"}, {"haze"}),
        ({}, {"haze", "noise"}),
    ):
        steps = sear.restore(image, memory=tmp_path, **settings).trajectory
        assert {tasks[tool_of(step)] for step in steps} == expected


@pytest.mark.parametrize(
    "apply", [lambda p, call: 1 / 0, lambda p, call: p * torch.nan, lambda p, call: p[0]]
)
def test_a_broken_tool_loses_its_branch_and_not_the_photo(damaged, apply):
    broken = Tool(name="broken", task="noise", apply=apply, rank=-1)
    result = Restorer(Settings(no_memory=True), tools=[broken]).restore(damaged("noise"))
    assert result.status == "restored"
    assert "the tool broken" in result.notes[0]
    with pytest.raises(PhotoError, match="the tool broken"):
        Restorer(Settings(steps="broken"), tools=[broken]).restore(damaged("noise"))


def test_the_runner_up_takes_over_when_the_winner_fails_at_full_size(damaged):
    def frail(real):
        return replace(
            real, apply=lambda pixels, call: real.apply(pixels, call) if len(pixels) > 1 else 1 / 0
        )

    tools = [frail(Registry(Tool)[name]) for name in ("denoise", "degrain")]
    result = Restorer(Settings(no_memory=True), tools=tools).restore(damaged("noise"))
    assert tool_of(result.finalists[0][0][0]) in ("denoise", "degrain")
    assert not {"denoise", "degrain"} & set(map(tool_of, result.trajectory))
    assert "ZeroDivisionError" in result.notes[0]


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 700), (700, 3, 3), (33, 47), (64, 64, 3), (40, 2000, 3)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_odd_sizes_and_types_come_back_in_kind(shape, dtype):
    image = (
        np.random.default_rng(0).random(shape) * {np.uint8: 80, np.uint16: 20000}.get(dtype, 0.3)
    ).astype(dtype)
    result, scale = sear.restore(image, no_memory=True, effort="fast"), 4 if max(shape) < 300 else 1
    assert result.image.shape == (shape[0] * scale, shape[1] * scale, *shape[2:])
    assert result.image.dtype == dtype
    assert [note for note in result.notes if not note.startswith("no step treats")] == []


@pytest.mark.parametrize("value", [0, 20, 128, 255])
def test_a_flat_colour_is_no_fault(value):
    assert sear.restore(np.full((320, 320, 3), value, np.uint8), no_memory=True).status == "unchanged"


@pytest.mark.parametrize(
    "array", [np.zeros((4, 4, 5)), np.zeros((0, 4)), np.zeros((4, 4), int), np.full((4, 4), 2.0)]
)
def test_an_array_that_is_no_image_is_explained(array):
    with pytest.raises(PhotoError, match="image array"):
        sear.restore(array, no_memory=True)


def test_the_pixel_limit_counts_an_enlargement_by_steps(photo):
    with pytest.raises(PhotoError, match="max_megapixels"):
        sear.restore(photo, steps="lanczos-x4", max_megapixels=1)
