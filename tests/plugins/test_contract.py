import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from sear import Degradation, Finding, PhotoError, Restorer, Settings, Tool, check_tool, external_program
from sear.kit.comparison import Measure, cost_breaches
from sear.plugins.registry import Registry

SOUND = Tool(name="sound", task="noise", apply=lambda pixels, call: pixels * 0.99)


def spoiling_fit(proxy):
    proxy.crops.mul_(0.5)


@pytest.mark.parametrize(
    ("check", "change"),
    [
        ("shape", {"apply": lambda pixels, call: pixels[..., 1:]}),
        ("shape", {"apply": lambda pixels, call: pixels[:1]}),
        ("shape", {"apply": lambda pixels, call: pixels.numpy()}),
        ("shape", {"apply": lambda pixels, call: pixels / (call.strength - 1.5), "strengths": (1, 1.5)}),
        ("shape", {"fit": lambda proxy: 1 / 0}),
        ("range", {"apply": lambda pixels, call: pixels * 255}),
        ("range", {"apply": lambda pixels, call: pixels * 2 - 1}),
        ("odd and tiny sizes", {"apply": lambda pixels, call: F.interpolate(pixels[..., ::2, ::2], None, 2)}),
        ("odd and tiny sizes", {"apply": lambda pixels, call: pixels * pixels.max() / pixels.max()}),
        ("determinism", {"apply": lambda pixels, call: pixels + torch.rand_like(pixels) / 1000}),
        ("unmodified input", {"apply": lambda pixels, call: pixels.mul_(0.99)}),
        ("unmodified input", {"fit": spoiling_fit}),
        ("tiling", {"apply": lambda pixels, call: pixels.lerp(pixels.mean(), 0.2)}),
        ("tiling", {"apply": lambda pixels, call: F.max_pool2d(pixels, 5, 1, 2), "reach": 0}),
        ("tone", {"apply": lambda pixels, call: pixels / 2}),
    ],
)
def test_each_breach_is_named(check, change):
    assert check_tool(replace(SOUND, **change))[0].startswith(f"{check}: ")


def tint(proxy, scale):
    return Finding(float(proxy.crops[:, 2].amin() > 0.95), 2)


TINT = Degradation(name="tint", detect=tint, simulate=lambda image, rng: image + np.float32([0, 0, 1]))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"simulate": None}, None),
        ({}, "detection: `detect` finds no less tint"),
        ({"detect": lambda proxy, scale: Finding(1, 1)}, "detection: `detect` finds tint in a clean"),
        ({"detect": lambda proxy, scale: Finding()}, "detection: `detect` misses"),
        ({"detect": lambda proxy, scale: proxy.crops[0, 0, 5]}, "detection: the detector of tint raised"),
        ({"simulate": lambda image, rng: image[1:]}, "task: the simulation of tint returned no"),
        ({"name": "other"}, "task: the tool is for tint"),
    ],
)
def test_a_degradation_is_checked_with_its_tool(change, reason):
    breaches = check_tool(replace(SOUND, task="tint"), replace(TINT, **change))
    assert [breach[: len(reason or "")] for breach in breaches] == [reason] * bool(reason)


def test_a_task_that_nothing_declares_is_a_breach():
    assert "'tint' is not one of noise" in check_tool(replace(SOUND, task="tint"))[0]


@pytest.mark.parametrize("name", ["dejpeg", "brighten", "dark-channel", "enlarge-x2"])
def test_built_in_tools_pass(name):
    assert check_tool(Registry(Tool)[name]) == []


def test_only_a_gross_understatement_of_cost_is_a_breach():
    unit = Measure(SOUND, 0, 2.0)
    assert cost_breaches(Measure(replace(SOUND, cost=3), 0, 20.0), unit) == []
    assert cost_breaches(Measure(replace(SOUND, cost=0.01), 0, 0.5), unit) == []
    assert "declares 1, but takes 10.0 times" in cost_breaches(Measure(SOUND, 0, 20.0), unit)[0]


def through(script, image):
    apply = external_program(sys.executable, "-c", script, "{input}", "{output}", "{strength}")
    with Restorer(
        Settings(steps=("outside:2",)), tools=[replace(SOUND, name="outside", apply=apply)]
    ) as restorer:
        return restorer.restore(image).image


def test_an_external_program_gets_the_picture_and_the_strength(photo):
    script = "import sys; from PIL import Image; _, a, b, s = sys.argv; "
    script += "Image.open(a).point(lambda value: value // int(s)).save(b)"
    assert (through(script, photo) == photo // 2).all()


@pytest.mark.parametrize(
    ("script", "reason"),
    [("raise SystemExit('no licence')", "status 1: no licence"), ("", "wrote no picture")],
)
def test_its_failure_is_explained(photo, script, reason):
    with pytest.raises(PhotoError, match=reason):
        through(script, photo)
