"""A photo whose detail is coarser than its pixels."""

import numpy as np
import pytest
import torch

from sear import Finding, Scorer, Tool
from sear.imaging import disk_kernel
from sear_tools.filters import box
from tests.execution.test_reduced import UNSHARP, blurred

CALM = Tool(name="calm", task="noise", apply=lambda pixels, call: box(pixels, 1), reach=1)
TOOLS = [UNSHARP, CALM]


@pytest.fixture(scope="module")
def soft():
    return blurred(disk_kernel(12))


def found(proxy):
    return {"defocus_blur" if proxy.reduction > 1 else "noise": Finding(1, 2)}


def score(source, candidate):
    """Steeper is better in the reduced picture, and calmer close up."""
    steeper = float((candidate.crops.diff().std() / source.crops.diff().std()).log().sign())
    return 3 * steeper if source.reduction > 1 else -2 * steeper


def test_each_step_is_diagnosed_and_judged_at_its_own_size_and_steps_repeat_it(restore, soft):
    result = restore(soft, found, TOOLS, score)
    assert result.trajectory == ("unsharp", "calm")
    assert result.gain == pytest.approx(5, abs=0.2)
    assert np.array_equal(restore(soft, found, TOOLS, score, steps=result.trajectory).image, result.image)


def test_doubt_about_the_grain_does_not_hold_back_the_cure_of_the_blur(restore, soft):
    wary = Scorer(name="critic", score=score, harm=lambda source, _: 0.4 * (source.reduction == 1))
    result = restore(soft, found, TOOLS, wary, dry_run=True)
    assert (result.trajectory, result.suggested) == (("unsharp",), ("unsharp", "calm"))


def test_a_suspicion_close_up_gets_no_step_beside_the_cure(restore, soft):
    def suspected(proxy):
        return found(proxy) if proxy.reduction > 1 else {"noise": Finding(0.3, 1)}

    assert restore(soft, suspected, TOOLS, score, dry_run=True).trajectory == ("unsharp",)


def test_a_finalist_is_also_seen_from_afar(restore, soft):
    def unseen(source, candidate):
        return float(torch.equal(source.overview, candidate.overview))

    distant = Scorer(name="critic", score=score, harm=unseen)
    assert restore(soft, found, TOOLS, distant, dry_run=True).trajectory == ("unsharp",)


def test_a_tool_that_changes_tone_or_size_cannot_be_reducible():
    with pytest.raises(ValueError, match="cannot be reducible"):
        Tool(name="lift", task="dark", apply=CALM.apply, is_global=True, reducible=True)
