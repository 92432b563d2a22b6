import json

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from sear import Region, Restorer, Settings, UsageError
from sear.execution import devices
from tests.command import sear
from tests.execution.stand_in import Mps, OldCard


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    """Gives it these kinds of GPU."""

    def fit(*kinds):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in kinds)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: int("cuda" in kinds))
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in kinds)
        monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 8 << 30)
        monkeypatch.setattr(torch.mps, "current_allocated_memory", lambda: 0)

    fit()
    devices._tried.cache_clear()
    yield fit
    devices._tried.cache_clear()


def test_a_missing_device_is_a_usage_error():
    with pytest.raises(UsageError, match="cuda:99"):
        devices.choose_device("cuda:99")


@pytest.mark.parametrize(("kinds", "chosen"), [(("cuda", "mps"), "cuda"), (("mps",), "mps"), ((), "cpu")])
def test_auto_takes_the_best_device(machine, monkeypatch, kinds, chosen):
    machine(*kinds)
    monkeypatch.setattr(devices, "_tasks", list)
    assert devices.choose_device("auto").type == chosen


@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_card_older_than_the_build_gives_way_to_the_cpu(machine, photo, caplog, device):
    machine("cuda")
    with OldCard(), Restorer(Settings(device=device, steps=("gamma",))) as restorer:
        result = restorer.restore(photo[:64, :64] // 4)
    assert result.image.mean() > photo[:64, :64].mean() / 4 + 10
    assert (
        "the CPU is used, since cuda failed a trial" in result.notes[0] and "no kernel image" in caplog.text
    )


def test_the_doctor_does_not_call_such_a_card_fine(machine, monkeypatch):
    machine("cuda")
    monkeypatch.setattr("sear.cli.checks._scorers", lambda *_: ())
    with OldCard():
        checks = map(json.loads, sear("doctor", "--json").stdout.splitlines())
    (check,) = (check for check in checks if check["part"] == "device")
    assert check["status"] == "broken" and "no kernel image" in check["detail"] and "cpu" in check["fix"]


def test_the_stand_in_refuses_what_mps_does():
    with Mps():
        pixels = torch.ones(1, 3, 32, 32).to("mps") * 2
        assert F.adaptive_avg_pool2d(pixels, 4).device.type == "mps"
        assert F.adaptive_avg_pool2d(pixels.cpu(), 5).double().numpy().mean() == 2
        for refused in (
            pixels.double,
            pixels.numpy,
            lambda: pixels + torch.ones(32),
            lambda: F.adaptive_avg_pool2d(pixels, (5, 1)),
            lambda: F.interpolate(pixels, 5, mode="area"),
        ):
            with pytest.raises(RuntimeError):
                refused()


def test_a_plugins_mask_may_be_on_mps():
    with Mps():
        region, like = Region(torch.ones(1, 1, 33, 33, device="mps")), torch.ones(1, 3, 10, 10, device="mps")
        assert region.within(torch.tensor([[0.0, 0, 1, 1]]), like).device.type == "mps"


def test_the_default_path_asks_nothing_of_mps_that_it_lacks(machine, damaged, tmp_path):
    """The trial runs every tool, scorer and detector. The photos add the search, memory and the judge."""
    machine("mps")
    photos = [
        (damaged("dark+noise")[:301, :317], "mixed"),
        (damaged("fading+scratches")[:50, :70], "prints"),
    ]
    with Mps(strict=False) as mps, Restorer(Settings(memory=tmp_path, effort="fast")) as restorer:
        assert devices.choose_device("auto").type == "mps"
        tried = mps.operations
        results = [restorer.restore(pixels, expect=expect) for pixels, expect in photos]
    assert mps.operations > tried > 0
    assert all(result.trajectory and np.ptp(result.image) for result in results)
    assert sorted(mps.refusals) == []
