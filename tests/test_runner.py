import pytest
import torch

from sear import Proxy, Tool, UsageError, runner
from sear.proxy import resize
from sear.tool import Step
from sear_tools.filters import box, sample

CPU = torch.device("cpu")
PIXELS = torch.rand(1, 3, 301, 333, generator=torch.Generator().manual_seed(0))


def step(apply, task="noise", **limits):
    return Step(Tool(name="made-up", task=task, apply=apply, **limits), 1.0)


def test_tiles_leave_no_seams():
    blur = step(lambda pixels, call: box(pixels, 9), reach=9)
    assert torch.allclose(runner.run_in_tiles(blur, None, PIXELS, CPU, 64), box(PIXELS, 9), atol=1e-6)


def test_sides_are_padded_to_the_multiple_and_cropped_back():
    seen = []
    double = step(
        lambda p, call: seen.append(p.shape) or p.repeat_interleave(2, 2).repeat_interleave(2, 3),
        "low_resolution",
        scale=2,
        multiple=24,
    )
    assert torch.equal(runner.run_in_tiles(double, None, PIXELS, CPU, 128)[..., ::2, ::2], PIXELS)
    assert {side % 24 for shape in seen for side in shape[2:]} == {0}


def test_a_global_tool_does_the_same_to_crops_and_tiles():
    field = torch.rand(1, 1, 4, 4, generator=torch.Generator().manual_seed(1))
    shade = step(lambda p, call: p * sample(field, call.windows, p), "haze", is_global=True, multiple=7)
    whole, proxy = runner.run_in_tiles(shade, None, PIXELS, CPU, 100), Proxy.of(PIXELS)
    assert torch.allclose(
        whole, PIXELS * torch.nn.functional.interpolate(field, (301, 333), mode="bilinear"), atol=1e-4
    )
    after = runner.run_on_proxy(shade, None, proxy)
    assert torch.allclose(after.crops, proxy.like(whole).crops, atol=1e-4)
    assert torch.allclose(after.overview, resize(whole, *after.overview.shape[-2:]), atol=0.02)


def test_a_tool_cannot_spoil_its_input():
    pixels = PIXELS.clone()
    assert runner.run_in_tiles(step(lambda p, call: p.zero_()), None, pixels, CPU).max() == 0
    assert torch.equal(pixels, PIXELS)


@pytest.mark.parametrize(
    ("apply", "cause"),
    [
        (lambda p, call: 1 / 0, "raised ZeroDivisionError"),
        (lambda p, call: p * torch.nan, "returned NaN"),
        (lambda p, call: p[..., 1:], "returned the shape"),
        (lambda p, call: p.numpy(), "returned ndarray"),
        (lambda p, call: p.byte(), "returned torch.uint8"),
    ],
)
def test_a_bad_output_names_the_tool_and_the_cause(apply, cause):
    with pytest.raises(runner.ToolError, match=f"made-up {cause}"):
        runner.run_in_tiles(step(apply), None, PIXELS, CPU)


def test_a_missing_device_is_a_usage_error():
    with pytest.raises(UsageError, match="cuda:99"):
        runner.choose_device("cuda:99")
