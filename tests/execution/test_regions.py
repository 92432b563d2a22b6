"""Steps that act on a region, with a toy degradation: red dots."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from sear import (
    Degradation,
    Diagnoser,
    Finding,
    PhotoError,
    Proxy,
    Region,
    Restorer,
    Settings,
    Tool,
    check_tool,
)
from sear.execution import runner
from sear.imaging.pixels import to_tensor
from sear.plugins.registry import degradations
from sear.plugins.tool import Step

SIZE, SPOT = (900, 1700), (slice(610, 616), slice(1203, 1209))


def red(pixels):
    return ((pixels[:, :1] > 0.99) & (pixels[:, 1:2] < 0.01)).float()


def locate(picture, device):
    return Region(red(picture), "one dot was too red")


def spotted(image, rng):
    image = image.copy()
    image[40:44, 200:204] = 1, 0, 0
    return image


DOTS = Degradation(
    name="dots",
    locate=locate,
    simulate=spotted,
    detect=lambda proxy, scale: Finding(float(proxy.region(locate).mask.any()), 2),
    judge=lambda before, after: float(red(before.crops).sum() - red(after.crops).sum()),
)
GREY = Tool(name="grey", task="dots", apply=lambda pixels, call: torch.full_like(pixels, 0.5))


@pytest.fixture
def install(monkeypatch):
    return lambda kind: monkeypatch.setitem(degradations(), kind.name, kind)


@pytest.fixture
def scan():
    image = np.random.default_rng(0).integers(60, 200, (*SIZE, 3), np.uint8)
    image[SPOT] = 255, 0, 0
    return image


def restorer(*tools):
    blind = Diagnoser(name="blind", diagnose=lambda proxy, scale: {})
    return Restorer(Settings(no_memory=True, only="dots", expect="damaged"), tools=tools, diagnoser=blind)


def test_damage_outside_the_usual_crops_is_found_and_nothing_else_changes(install, scan):
    install(DOTS)
    assert not red(Proxy.of(to_tensor(scan)).crops).any()
    result, wanted = restorer(GREY).restore(scan), scan.copy()
    wanted[SPOT] = 128
    assert result.trajectory == ("grey",) and result.notes == ("one dot was too red",)
    assert np.array_equal(result.image, wanted)
    assert np.array_equal(restorer(GREY).restore(scan, steps="grey").image, wanted)


def test_a_step_that_finds_no_place_to_act_says_so(install, scan):
    install(replace(DOTS, locate=lambda picture, device: Region(red(picture))))
    result = restorer(GREY).restore(scan[:200, :200], steps="grey")
    assert result.notes == ("no place with dots was found",) and np.array_equal(
        result.image, scan[:200, :200]
    )


def test_a_tool_is_given_its_mask_and_only_the_tiles_that_hold_damage(install, scan):
    install(DOTS)
    calls, pixels = [], to_tensor(scan)
    tool = replace(GREY, multiple=32, apply=lambda tile, call: calls.append((red(tile), call.mask)) or tile)
    runner.run_in_tiles(Step(tool, 1), runner.fit(tool, Proxy.of(pixels)), pixels, torch.device("cpu"), 512)
    assert len(calls) == 1 and torch.equal(*calls[0]) and calls[0][1].sum() == 36


def test_the_mask_follows_an_enlargement(install, scan):
    install(DOTS)
    small = scan[500:700, 1100:1300]
    plain, done = (restorer(GREY).restore(small, steps=s).image for s in ("lanczos-x2", "lanczos-x2,grey"))
    changed = (plain != done).any(2)
    assert changed[220:232, 206:218].all() and changed.sum() <= 14 * 14


def test_the_added_crops_have_no_say_in_what_a_tool_fits(install, scan):
    install(DOTS)
    seen = []
    result = restorer(replace(GREY, fit=lambda proxy: seen.append(len(proxy.crops)))).restore(scan)
    assert result.trajectory and set(seen) == {len(Proxy.of(to_tensor(scan)).crops)}


def test_stored_crops_are_searched_one_by_one(scan):
    whole = Proxy.of(to_tensor(scan))
    whole = whole.including(whole.region(locate))
    stored = Proxy(whole.crops, whole.windows, whole.overview, whole.crops, whole.margin)
    assert torch.equal(stored.region(locate).mask.float(), whole.region(locate).mask)


def test_a_mask_of_the_wrong_size_is_blamed_on_its_locator(install, scan):
    install(replace(DOTS, locate=lambda picture, device: Region(torch.ones(1, 1, 4, 4))))
    with pytest.raises(PhotoError, match=r"locator of dots.*\(1, 1, 900, 1700\)"):
        restorer(GREY).restore(scan, steps="grey")


def test_the_kit_gives_the_mask_of_a_degradation_that_is_not_installed():
    assert check_tool(replace(GREY, apply=lambda pixels, call: pixels * (1 - call.mask)), DOTS) == []
