from dataclasses import replace

import pytest
import torch

from sear import Diagnosis, Finding, PhotoError, Proxy, Scorer
from sear.imaging.pixels import to_tensor
from sear.reward import artefacts
from sear.reward.hybrid import Reward
from sear.reward.tournament import tournament
from sear_tools.filters import box

GREY, WHITE = (Proxy.of(torch.full((1, 3, 8, 8), value)) for value in (0.5, 1.0))


def brightness(source, candidate):
    return candidate.crops.mean()


def test_scorers_are_weighted_normalised_and_aware_of_direction():
    up = Scorer(name="up", score=brightness, unit=0.25)
    down = Scorer(name="down", score=brightness, higher_is_better=False)
    reward = Reward([(up, 3), (down, 2)], GREY)
    assert reward(GREY) == 0
    assert reward(WHITE) == pytest.approx(3 * 2 - 2 * 0.5)


def test_a_scorer_that_returns_nan_is_named():
    with pytest.raises(PhotoError, match="scorer broken returned nan"):
        Reward([(Scorer(name="broken", score=lambda s, c: torch.nan), 1)], GREY)(WHITE)


def test_the_judge_overrules_the_reward():
    assert tournament([0, 5, 9], float, lambda a, b: (b == 9) - (a == 9)) == [5, 0, 9]


def test_a_judge_who_always_says_first_decides_nothing():
    assert tournament([0, 5, 9], float, lambda a, b: 1) == [9, 5, 0]


def test_the_first_entry_wins_ties():
    assert tournament(["input", "other"], lambda entry: 0, lambda a, b: 0)[0] == "input"


@pytest.mark.parametrize(
    ("artefact", "is_global", "spoil"),
    [
        ("clipping", True, lambda p: 2.5 * p),
        ("colour shift", True, lambda p: p * torch.tensor([0.8, 1.15, 1])[:, None, None]),
        ("halos", False, lambda p: p + 4 * (p - box(p, 6))),
        ("lost texture", False, lambda p: box(p, 12)),
    ],
)
def test_the_built_in_judge_sees_each_artefact(photo, artefact, is_global, spoil):
    source = Proxy.of(to_tensor(photo))
    spoiled = source.like(spoil(to_tensor(photo)).clamp(0, 1))
    spoiled = spoiled if is_global else replace(source, crops=spoiled.crops)
    assert artefacts.measure(source, spoiled)[artefact] > artefacts.TOLERANCES[artefact]
    assert artefacts.excesses(source, source) == {}
    assert artefacts.verdict(0, sum(artefacts.excesses(source, spoiled).values())) == 1


def test_blotches_may_go_where_noise_and_compression_are_both_named():
    cells = 0.05 * torch.randn(1, 1, 80, 80, generator=torch.Generator().manual_seed(0))
    source = Proxy.of(0.5 + cells.repeat_interleave(8, 2).repeat_interleave(8, 3).expand(-1, 3, -1, -1))
    smooth = replace(source, crops=torch.full_like(source.crops, 0.5))
    for names, flawed in ((["noise"], True), (["noise", "haze"], True), (["noise", "jpeg"], False)):
        blotchy = artefacts.is_blotchy(Diagnosis(dict.fromkeys(names, Finding(1, 2))))
        assert bool(artefacts.excesses(source, smooth, blotchy=blotchy)) == flawed


def test_removing_heavy_noise_from_a_plain_scene_is_no_flaw():
    noise = 0.15 * torch.randn(1, 3, 200, 200, generator=torch.Generator().manual_seed(0))
    source = Proxy.of((0.5 + noise).clamp(0, 1))
    assert artefacts.excesses(source, replace(source, crops=torch.full_like(noise, 0.5))) == {}
