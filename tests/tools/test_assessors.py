from dataclasses import replace

import numpy as np
import pytest
import torch

from sear import Proxy, Scorer, Tool, diagnose
from sear.bench.damage import degradations_in
from sear.execution.evaluator import Evaluator
from sear.imaging.pixels import to_tensor
from sear.plugins.registry import Registry
from sear.plugins.tool import Step
from sear_tools.filters import box
from sear_tools.naturalness import niqe
from training.candidates import HELD_OUT


def evaluator(image):
    return Evaluator(to_tensor(image), [(Registry(Scorer)["critic"], 1.0)], torch.device("cpu"))


def steps(text):
    return tuple(Step.parse(part, Registry(Tool).__getitem__) for part in text.split(","))


@pytest.mark.parametrize(
    "mix", ["noise", "jpeg", "motion", "defocus", "rain", "haze", "dark", "defocus+jpeg"]
)
def test_the_fault_is_named_and_no_other(damaged, mix):
    assert {
        name for name, severity in diagnose(damaged(mix)).severities.items() if severity
    } == degradations_in(mix)


def test_size_does_not_change_the_diagnosis(damaged):
    small = damaged("haze+noise")
    large = np.pad(small, ((0, 1700), (0, 2700), (0, 0)), "symmetric")
    assert str(diagnose(large)).count(",") == 1
    assert all(
        abs(diagnose(small)[name].level - diagnose(large)[name].level) < 1 for name in ("haze", "noise")
    )


@pytest.mark.parametrize(
    ("mix", "tool"), [("jpeg", "rejpeg"), ("rain", "streaks"), ("haze", "dark-channel"), ("dark", "gamma")]
)
def test_the_critic_judges_tools_it_has_never_seen(photo, damaged, mix, tool):
    assert tool in HELD_OUT
    assert evaluator(damaged(mix)).gain(steps(tool)) > 0 > evaluator(photo).gain(steps(tool))


def test_a_measured_kernel_speaks_for_its_result_and_a_guessed_one_does_not(photo, damaged):
    small = evaluator(damaged("motion+lowres"))
    assert small.gain(steps("unshake,enlarge-x4")) > small.gain(steps("enlarge-soft-x4")) + 1
    for tool in ("unshake", "unshake-path", "refocus"):
        assert evaluator(photo).proxy(steps(tool)).evidence < 0.2


def test_a_shake_traced_in_heavy_noise_is_held_against_it(damaged):
    assert evaluator(damaged("defocus+haze+noise")).proxy(steps("unshake-path")).evidence < 0


def test_no_tool_can_vouch_for_itself_without_limit(photo):
    boast = Tool(name="boast", task="noise", apply=lambda pixels, call: 1 - pixels, evidence=lambda _: 1e3)
    assert evaluator(photo).gain((Step(boast, 1),)) < 6


def test_a_step_that_goes_too_far_is_blended_back(damaged):
    (step,) = evaluator(damaged("noise")).blended(steps("denoise:1.6"))
    assert 0.5 <= step.blend <= 0.75


def test_naturalness_dislikes_both_plastic_and_noise(photo, damaged):
    source = Proxy.of(to_tensor(photo))
    plastic, noisy = replace(source, crops=box(source.crops, 2)), source.like(to_tensor(damaged("noise")))
    assert niqe(source, source) < min(niqe(source, plastic), niqe(source, noisy))
