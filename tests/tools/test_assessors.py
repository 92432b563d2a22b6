from dataclasses import replace

import numpy as np
import pytest
import torch

from sear import Proxy, Scorer, Settings, Tool, diagnose
from sear.bench.damage import degradations_in
from sear.execution.trials import Trials
from sear.imaging.pixels import to_tensor
from sear.planning.blends import blended
from sear.plugins.registry import Registry
from sear.plugins.tool import Step
from sear.reward.assessor import Assessor
from sear.reward.scorers import scorers_for
from sear_tools.filters import box
from sear_tools.judging.naturalness import niqe
from training.candidates import HELD_OUT


def assessor(image):
    return Assessor(Trials(Proxy.of(to_tensor(image))), [(Registry(Scorer)["critic"], 1.0)])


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
    assert assessor(damaged(mix)).gain(steps(tool)) > 0 > assessor(photo).gain(steps(tool))


def test_the_critic_tells_a_right_kernel_from_a_wrong_one_and_from_none(photo, damaged):
    small = assessor(damaged("motion+lowres"))
    rivals = ("enlarge-soft-x4", "unshake-path,enlarge-x4")
    assert small.gain(steps("unshake,enlarge-x4")) > max(small.gain(steps(rival)) for rival in rivals) + 0.3
    assert all(assessor(photo).gain(steps(tool)) < 0 for tool in ("unshake", "unshake-path", "refocus"))


def test_by_the_look_sharp_edges_beat_blur_and_grit(damaged):
    (scorer,) = scorers_for(Settings(scorers="critic"))
    small = Assessor(Trials(Proxy.of(to_tensor(damaged("defocus+lowres+jpeg")))), [scorer])
    (sharp,) = steps("upscale-x4")

    def gritty(pixels, call):
        large = sharp.tool.apply(pixels, call)
        return large + 0.04 * torch.randn(large.shape[-2:], generator=torch.Generator().manual_seed(0))

    rivals = [
        (Step(replace(sharp.tool, name="gritty", apply=gritty), 1),),
        steps("lanczos-x4"),
        steps("enlarge-x4"),
    ]
    assert small.gain((sharp,)) > max(map(small.gain, rivals))
    # The same pixels lose little by coming from a tool that the critic does not know.
    assert small.gain((Step(replace(sharp.tool, name="stranger"), 1),)) > 0.8 * small.gain((sharp,))


def test_no_tool_can_vouch_for_itself_without_limit(photo):
    boast = Tool(name="boast", task="noise", apply=lambda pixels, call: 1 - pixels, evidence=lambda _: 1e3)
    assert assessor(photo).gain((Step(boast, 1),)) < 6


def test_a_step_that_goes_too_far_is_blended_back(damaged):
    (step,) = blended(assessor(damaged("noise")), steps("denoise:1.6"))
    assert 0.5 <= step.blend <= 0.75


def test_an_enlarger_with_strengths_is_not_blended(damaged):
    (sharp,) = steps("upscale-x4")
    small = assessor(damaged("lowres"))
    harsh = Step(replace(sharp.tool, name="harsh"), 2)
    dialled = Step(replace(sharp.tool, name="dialled", strengths=(2, 1)), 2)
    assert blended(small, (harsh,))[0].blend < 1 == blended(small, (dialled,))[0].blend


@pytest.mark.parametrize("spoil", [lambda large: 0.7 * large, lambda large: large.flip(1)])
def test_an_enlarger_that_repaints_the_picture_is_dropped(damaged, spoil):
    (sharp,) = steps("upscale-x4")
    broken = replace(sharp.tool, name="broken", apply=lambda *given: spoil(sharp.tool.apply(*given)))
    small = assessor(damaged("lowres"))
    assert small.trials.viable((sharp,))
    assert not small.trials.viable((Step(broken, 1),))


def test_naturalness_dislikes_both_plastic_and_noise(photo, damaged):
    source = Proxy.of(to_tensor(photo))
    plastic, noisy = replace(source, crops=box(source.crops, 2)), source.like(to_tensor(damaged("noise")))
    assert niqe(source, source) < min(niqe(source, plastic), niqe(source, noisy))
