import pytest
import torch

import sear
from sear import DEGRADATIONS, Diagnosis, Finding, Tool
from sear.planning.budget import affordable
from sear.plugins.registry import Registry

NOISY = Diagnosis({"noise": Finding(0.9, 2)})


def model(name="big", task="noise", cost=40, **limits):
    return Tool(name=name, task=task, cost=cost, apply=lambda pixels, call: pixels, **limits)


def kept(tools, effort="balanced", megapixels=1.0, device="cpu", diagnosis=NOISY):
    tools, notes = affordable(tools, diagnosis, effort, megapixels, torch.device(device))
    return [tool.name for tool in tools], notes


@pytest.mark.parametrize("scale", [2, 4])
def test_built_in_tools_are_never_left_out(scale):
    tools = [tool for tool in Registry(Tool) if tool.scale in (1, scale)]
    everything = Diagnosis({task: Finding(1, 4) for task in DEGRADATIONS})
    assert kept(tools, "fast", 1e4, diagnosis=everything) == ([tool.name for tool in tools], [])


def test_effort_size_and_device_decide():
    assert kept([model()]) == (["big"], [])
    names, [note] = kept([model()], megapixels=24)
    assert names == []
    assert "--effort thorough" in note
    assert kept([model()], "thorough", 24) == kept([model()], megapixels=24, device="cuda") == (["big"], [])
    assert "--effort" not in kept([model()], megapixels=250)[1][0]


def test_trials_on_the_proxy_count_too():
    assert kept([model(cost=100)], "fast", 0.1)[0] == ["big"]
    assert kept([model(cost=100, strengths=(1, 0.5))], "fast", 0.1)[0] == []


def test_the_allowance_is_for_the_photo_and_goes_by_rank():
    both = Diagnosis({"noise": Finding(0.9, 2), "jpeg": Finding(0.3, 2)})
    tools = [model("a", cost=150), model("b", "jpeg", cost=160, rank=-2)]
    assert kept(tools, diagnosis=both)[0] == ["b"]
    assert kept(tools) == (["a"], [])  # An unsuspected task is neither paid for nor noted.


def test_a_quick_search_is_not_crowded():
    assert kept([model("a", cost=5), model("b", cost=6)], "fast", 0.1)[0] == ["a"]


def test_the_only_enlarger_stays():
    small = Diagnosis({"low_resolution": Finding(1, 4)})
    assert kept([model(task="low_resolution", scale=4, cost=1e6)], diagnosis=small) == (["big"], [])


def test_the_note_reaches_the_result(damaged):
    settings = sear.Settings(upscale=1, effort="fast", only=("noise",), no_memory=True)
    with sear.Restorer(settings, tools=[model(cost=1e6)]) as restorer:
        assert "big was left out" in restorer.restore(damaged("noise")[:64, :64]).notes[0]
