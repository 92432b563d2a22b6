from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from skimage import data

from sear import Proxy, Scorer, Settings, Tool, diagnose
from sear.bench.damage import degradations_in, degrade
from sear.execution.trials import Trials
from sear.imaging.pixels import to_tensor
from sear.planning.blends import blended
from sear.plugins.registry import Registry
from sear.plugins.tool import Step
from sear.reward.assessor import Assessor
from sear.reward.scorers import scorers_for
from sear.reward.thresholds import FIX_UNDER_HARM
from sear_tools.filters import box
from sear_tools.judging.naturalness import niqe
from sear_tools.judging.opinion import gains_of
from training.candidates import HELD_OUT


@pytest.fixture
def photos(photo):
    return [photo, data.coffee(), data.stereo_motorcycle()[0][:400, :600]]


def assessor(image):
    return Assessor(Trials(Proxy.of(to_tensor(image))), [(Registry(Scorer)["critic"], 1.0)])


def whole_judge(image):
    return Assessor(Trials(Proxy.of(to_tensor(image))), scorers_for(Settings()))


def steps(text):
    return tuple(Step.parse(part, Registry(Tool).__getitem__) for part in text.split(","))


@pytest.mark.parametrize(
    "mix", ["noise", "jpeg", "motion", "defocus", "rain", "haze", "dark", "defocus+jpeg"]
)
def test_the_fault_is_always_named_and_mostly_no_other(photos, mix):
    diagnoses = [diagnose(degrade(photo, mix, np.random.default_rng(0))) for photo in photos]
    named = [{name for name, severity in each.severities.items() if severity} for each in diagnoses]
    assert all(names >= degradations_in(mix) for names in named)
    assert named.count(degradations_in(mix)) >= 2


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
def test_the_critic_judges_tools_it_has_never_seen(photos, damaged, mix, tool):
    assert tool in HELD_OUT
    needless = np.median([assessor(photo).gain(steps(tool)) for photo in photos])
    assert assessor(damaged(mix)).gain(steps(tool)) > 0 > needless


def test_the_critic_tells_a_right_kernel_from_a_wrong_one_and_from_none(photo, damaged):
    shaken = assessor(damaged("motion"))
    assert (
        shaken.gain(steps("unshake")) > max(shaken.gain(steps(rival)) for rival in ("refocus", "sharpen")) + 1
    )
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


@pytest.mark.parametrize(
    ("mix", "tool"), [("lowres", "upscale-x4"), ("motion", "unshake"), ("dark", "brighten")]
)
def test_the_same_pixels_are_judged_alike_whatever_tool_made_them(damaged, mix, tool):
    judge, (own,) = whole_judge(damaged(mix)), steps(tool)
    stranger = Step(replace(own.tool, name="stranger", version="9", rank=7), own.strength)
    assert (judge.gain((stranger,)), judge.harm((stranger,))) == (judge.gain((own,)), judge.harm((own,)))


@pytest.mark.parametrize(
    ("mix", "tool"), [("noise", "denoise"), ("defocus", "refocus"), ("dark", "brighten"), ("haze", "dehaze")]
)
def test_a_cure_is_unlikely_to_harm_where_it_is_needed_and_likely_to_elsewhere(photo, damaged, mix, tool):
    cure, hard = steps(tool), steps(f"{tool}:1.7")
    assert whole_judge(damaged(mix)).harm(cure) < FIX_UNDER_HARM < whole_judge(photo).harm(hard)


@pytest.mark.parametrize("mix", ["noise", "jpeg", "motion", "defocus"])
def test_quality_falls_with_damage(photo, damaged, mix):
    assert 0 <= diagnose(damaged(mix)).quality < diagnose(photo).quality - 5 < 95


def test_the_opinion_likes_a_sharp_photo_better_than_blur_ringing_or_plastic(photo):
    source, opinion = Proxy.of(to_tensor(photo)), Registry(Scorer)["opinion"].score
    crops, smooth = source.crops, box(source.crops, 3)
    spoiled = [smooth, crops + 4 * (crops - smooth), smooth + F.softshrink(crops - smooth, 0.08)]
    scores = [opinion(source, replace(source, crops=each.clamp(0, 1))) for each in spoiled]
    assert max(scores) < opinion(source, source)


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


def test_more_contrast_is_a_sign_of_harm_only_where_the_frame_is_empty():
    def stretch(image):
        source = Proxy.of(to_tensor(image))
        return float(gains_of(source, replace(source, overview=3 * source.overview - 1))[0, -1])

    sky = np.broadcast_to(np.arange(320)[:, None, None] // 16 * 2 + 110, (320, 320, 3)).astype(np.uint8)
    assert stretch(sky) > 2 * stretch(data.gravel()[:320, :320, None].repeat(3, 2) // 3 + 85) > 0
