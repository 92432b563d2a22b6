"""Tools that work at the scale of the damage."""

import cv2
import numpy as np
import pytest
import torch
from skimage import data

from sear import Proxy, Tool
from sear.execution import runner
from sear.execution.trials import Trials
from sear.imaging import convolve, detail, disk_kernel, from_bytes, line_kernel, to_bytes
from sear.imaging.pixels import to_samples, to_tensor
from sear.imaging.region import cut
from sear.plugins.tool import Step
from sear_tools.filters import box

CPU = torch.device("cpu")
SHARP = np.tile(data.astronaut(), (3, 3, 1))[:1203, :1205]
UNSHARP = Tool(
    name="unsharp",
    task="defocus_blur",
    apply=lambda pixels, call: pixels + call.fitted * (pixels - box(pixels, 3)),
    fit=lambda proxy: 1 + float(proxy.crops.std()),
    reach=3,
    reducible=True,
)


def blurred(kernel):
    grain = np.random.default_rng(0).normal(0, 0.008, SHARP.shape)
    return to_bytes(convolve(from_bytes(SHARP), kernel) + grain)


@pytest.fixture(scope="module")
def soft():
    return blurred(disk_kernel(12))


def test_a_picture_is_reduced_only_if_nothing_in_it_is_sharp(soft):
    portrait = soft.copy()
    portrait[30:230, 130:330] = SHARP[30:230, 130:330]
    enlarged = cv2.resize(SHARP[:150, 150:300], (1200, 1200), interpolation=cv2.INTER_CUBIC)
    pictures = SHARP, portrait, soft[:600], soft, blurred(line_kernel(50, 0.4)), enlarged
    assert [detail.reduction_for(to_samples(each)) for each in pictures] == [1, 1, 1, 2, 2, 2]


def test_the_change_is_enlarged_and_the_grain_stays(soft):
    pixels, trials = to_tensor(soft), Trials(Proxy.of(to_samples(soft)))
    step, fitted = Step(UNSHARP, 1), trials.fitted((), UNSHARP)
    whole = runner.run_trajectory([(step, fitted)], to_samples(soft), CPU)
    small = detail.reduced(pixels, 2)
    wanted = runner.run_in_tiles(step, fitted._replace(reduction=1), small, CPU)
    assert (detail.reduced(whole, 2) - wanted).abs().mean() < 0.2 * (small - wanted).abs().mean()
    assert float(whole.diff(n=3).std()) == pytest.approx(float(pixels.diff(n=3).std()), rel=0.1)

    in_place = runner.run_in_tiles(step, fitted, pixels.clone(), CPU, 128, in_place=True)
    assert torch.allclose(in_place, whole, atol=1e-5)
    assert torch.allclose(trials.proxy((step,)).crops, trials.source.crops_of(whole), atol=0.01)
    x, y, *_ = wider = runner.with_context((501, 333, 700, 520), [(step, fitted)], pixels)
    part = runner.run_in_tiles(step, fitted, cut(pixels, wider), CPU)
    assert torch.allclose(
        part[..., 333 - y : 520 - y, 501 - x : 700 - x], whole[..., 333:520, 501:700], atol=1e-5
    )


def test_a_step_that_shares_a_pass_still_runs_after_a_reduced_one(soft):
    negate = Step(Tool(name="negate", task="dark", apply=lambda pixels, call: 1 - pixels, reach=0), 1)
    steps = [(Step(UNSHARP, 1), runner.Fit(1, reduction=3)), (negate, runner.Fit())]
    first, both = (runner.run_trajectory(steps[:n], to_samples(soft[:99, :100]), CPU) for n in (1, 2))
    assert torch.allclose(both, 1 - first)
