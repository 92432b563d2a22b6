import numpy as np
import pytest
import torch

from sear import Proxy, Tool, run_tool
from sear.execution import machine, runner
from sear.imaging import sample
from sear.imaging.pixels import to_array, to_tensor
from sear.imaging.proxy import resize
from sear.plugins.tool import Step
from sear_tools.filters import box

CPU = torch.device("cpu")
PIXELS = torch.rand(1, 3, 301, 333, generator=torch.Generator().manual_seed(0))


def step(apply, task="noise", **limits):
    return Step(Tool(name="made-up", task=task, apply=apply, **limits), 1.0)


def test_tiles_leave_no_seams():
    blur = step(lambda pixels, call: box(pixels, 9), reach=9)
    assert torch.allclose(runner.run_in_tiles(blur, runner.Fit(), PIXELS, CPU, 64), box(PIXELS, 9), atol=1e-6)


def test_sides_are_padded_to_the_multiple_and_cropped_back():
    seen = []
    double = step(
        lambda p, call: seen.append(p.shape) or p.repeat_interleave(2, 2).repeat_interleave(2, 3),
        "low_resolution",
        scale=2,
        multiple=24,
    )
    assert torch.equal(runner.run_in_tiles(double, runner.Fit(), PIXELS, CPU, 128)[..., ::2, ::2], PIXELS)
    assert {side % 24 for shape in seen for side in shape[2:]} == {0}


def test_a_global_tool_does_the_same_to_crops_and_tiles():
    field = torch.rand(1, 1, 4, 4, generator=torch.Generator().manual_seed(1))
    shade = step(lambda p, call: p * sample(field, call.windows, p), "haze", is_global=True, multiple=7)
    whole, proxy = runner.run_in_tiles(shade, runner.Fit(), PIXELS, CPU, 100), Proxy.of(PIXELS)
    assert torch.allclose(
        whole, PIXELS * torch.nn.functional.interpolate(field, (301, 333), mode="bilinear"), atol=1e-4
    )
    after = runner.run_on_proxy(shade, runner.Fit(), proxy)
    assert torch.allclose(after.crops, proxy.like(whole).crops, atol=1e-4)
    assert torch.allclose(after.overview, resize(whole, *after.overview.shape[-2:]), atol=0.02)


def test_a_tool_cannot_spoil_its_input():
    pixels = PIXELS.clone()
    assert runner.run_in_tiles(step(lambda p, call: p.zero_()), runner.Fit(), pixels, CPU).max() == 0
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
        runner.run_in_tiles(step(apply), runner.Fit(), PIXELS, CPU)


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        torch.OutOfMemoryError("CUDA"),
        RuntimeError("MPS backend out of memory (MPS allocated: 5.1 GB)"),
        None,  # the CPU's own
    ],
)
@pytest.mark.parametrize("in_place", [False, True])
def test_out_of_memory_means_smaller_tiles(error, in_place):
    calls = []

    def hungry(pixels, call):
        calls.append(pixels.shape)
        if len(calls) > 1 and max(pixels.shape) > 170:  # Memory gets short in mid-photo.
            raise error or torch.empty(1 << 60, dtype=torch.uint8)
        return box(pixels, 9)

    done = runner.run_in_tiles(
        step(hungry, reach=9), runner.Fit(), PIXELS.clone(), CPU, 256, in_place=in_place
    )
    assert torch.allclose(done, box(PIXELS, 9), atol=1e-6)
    assert sum(max(shape) > 170 for shape in calls) == 2


def test_a_tool_that_never_has_enough_memory_fails():
    with pytest.raises(runner.OutOfMemory, match="made-up ran out of memory"):
        runner.run_in_tiles(step(lambda p, call: np.empty(1 << 57)), runner.Fit(), PIXELS, CPU)


def test_tiles_shrink_with_the_memory_at_hand(monkeypatch):
    sides = []
    for free in (64 << 30, 500 << 20, 0):
        monkeypatch.setattr(machine, "free_memory", lambda free=free: free)
        sides.append(runner.tile_for(step(None).tool, CPU))
    assert runner.TILE == sides[0] > sides[1] > sides[2] > 0


def test_a_trajectory_needs_one_working_copy(monkeypatch):
    monkeypatch.setattr(runner, "tile_for", lambda tool, device: 32)  # Less than the reach.
    canvases, canvas, photo = [], runner._canvas, PIXELS[..., :70].clone()
    monkeypatch.setattr(runner, "_canvas", lambda *given: canvases.append(canvas(*given)) or canvases[-1])
    far = step(lambda p, call: torch.nn.functional.pad(p, (0, 0, 40, 0))[..., :-40, :], reach=40)
    near = step(lambda p, call: box(p, 2), reach=2)
    done = runner.run_trajectory(
        [(near, runner.Fit()), (far, runner.Fit()), (near, runner.Fit())], photo, CPU
    )
    assert torch.allclose(done, box(far.tool.apply(box(photo, 2), None), 2), atol=1e-6)
    assert len(canvases) == 1
    assert torch.equal(photo, PIXELS[..., :70])


def test_steps_that_need_no_context_share_a_pass(monkeypatch):
    monkeypatch.setattr(runner, "tile_for", lambda tool, device: 160)
    order, ramp = [], torch.linspace(0, 1, 8).expand(1, 1, 8, 8)
    blur = step(lambda p, call: order.append("blur") or box(p, 2), reach=2)
    shade = step(lambda p, call: order.append("shade") or p * sample(ramp, call.windows, p), reach=0)
    done = runner.run_trajectory([(each, runner.Fit()) for each in (blur, shade, shade)], PIXELS, CPU)
    assert order == ["blur", "shade", "shade"] * 6
    whole = sample(ramp, torch.tensor([[0.0, 0, 1, 1]]), PIXELS)
    assert torch.allclose(done, box(PIXELS, 2) * whole**2, atol=1e-5)


@pytest.mark.parametrize(("free", "place"), [(1 << 30, "meta"), (1 << 20, "cpu")])
def test_the_working_copy_is_on_the_device_if_it_fits(monkeypatch, free, place):
    monkeypatch.setattr(runner, "free_memory", lambda device: free)
    assert runner._canvas(PIXELS, 2, torch.device("meta")).device.type == place


def test_a_containers_limits_count(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    for name, text in {"cpu.max": "50000 100000", "memory.max": "5000", "memory.stat": "anon 1000\n"}.items():
        (tmp_path / name).write_text(text)
    assert (machine.cores(), machine.free_memory()) == (1, 4000)
    (tmp_path / "memory.max").write_text("max")
    assert machine.free_memory() > 5000


@pytest.mark.parametrize("shape", [(700, 500, 3), (700, 500), (2, 300_000, 3)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_large_arrays_come_back_as_they_went_in(shape, dtype):
    image = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    assert np.array_equal(to_array(to_tensor(image), image), image)


def test_one_tool_calls_another_with_its_limits_honoured():
    sides = []
    inner = Tool(
        name="inner", task="noise", multiple=8, apply=lambda p, call: sides.append(p.shape[-2:]) or 9 * p
    )
    outer = Tool(name="outer", task="noise", apply=lambda p, call: run_tool(inner, p, call) / 2)
    pixels = torch.full((1, 3, 5, 11), 0.5)
    done = runner.run_trajectory([(Step(outer, 1), runner.Fit())], pixels, torch.device("cpu"))
    assert (sides, done.tolist()) == ([(8, 16)], pixels.tolist())
