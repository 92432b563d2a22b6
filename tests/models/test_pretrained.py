import json
import socket
from unittest import mock

import pytest
import spandrel
import torch
import torch.nn.functional as F

import sear
from benchmarks import big_models, stand_ins
from sear import Proxy, Tool
from sear.execution import runner
from sear.imaging.pixels import to_tensor
from sear.models import installed as models
from sear.models import network_tool
from sear.models.catalogue import FACES, catalogue
from sear.plugins.registry import Registry
from sear.plugins.tool import Step
from sear_tools import pretrained
from sear_tools.faces import restoring
from tests import command

CPU = torch.device("cpu")
# One model for each architecture.
MODELS = {m.architecture: m for m in (*catalogue().values(), big_models.OWN) if m.is_restorer}


@pytest.fixture
def installed(monkeypatch):
    """Installs a small model, and gives its tool and its network. No connection can be opened."""
    monkeypatch.setattr(socket.socket, "connect", mock.Mock(side_effect=AssertionError))

    def install(architecture):
        model = MODELS[architecture]
        if architecture == "GFPGAN":  # spandrel knows it in one size only.
            small = stand_ins.network(model, small=True)
            monkeypatch.setattr(spandrel.architectures.GFPGAN, "GFPGAN", lambda **arguments: small)
            monkeypatch.setitem(stand_ins._ARCHITECTURES, "GFPGAN", ("GFPGAN", {}, {}))
        big_models.install_stand_in(model, small=True)
        record = models.record(model.name)
        network = pretrained._load(models.weights(model.name), record.sha256, CPU).model
        return Registry(Tool)[model.name], network

    return install


def run(tool, pixels, strength=1.0, tile=None):
    with torch.no_grad():
        return runner.run_in_tiles(
            Step(tool, strength), runner.fit(tool, Proxy.of(pixels)), pixels, CPU, tile
        )


def inputs_of(network):
    seen = []
    network.register_forward_pre_hook(lambda _, arguments: seen.append(arguments))
    return seen


@pytest.mark.parametrize("architecture", [name for name in MODELS if MODELS[name].task != FACES])
def test_each_architecture_is_tried_by_a_quick_search_and_takes_odd_sizes(installed, architecture):
    tool, _ = installed(architecture)
    trials, _ = big_models.search_with(tool.name, tool.task, tool.scale, "fast")
    assert trials > 0
    for height, width in [(1, 1), (5, 43)]:
        assert run(tool, torch.rand(1, 3, height, width)).shape[-2:] == (
            height * tool.scale,
            width * tool.scale,
        )


def test_below_full_strength_an_enlarger_is_mixed_with_the_built_in_one(installed, photo):
    tool, network = installed("Compact")
    pixels = to_tensor(photo)[..., :32, :32].contiguous()
    alone, own = run(tool, pixels), run(Registry(Tool)["upscale-x4"], pixels)
    assert torch.allclose(alone, network(pixels).clamp(0, 1), atol=1e-5)
    assert (run(tool, pixels, 0.7) - own.lerp(alone, 0.7)).abs().mean() < 1e-3 < (alone - own).abs().mean()
    assert run(tool, pixels[..., :5, :30], 0.7).shape[-2:] == (20, 120)


def test_drunet_is_told_the_photos_noise_level(installed):
    tool, network = installed("DRUNet")
    seen = inputs_of(network)
    run(tool, 0.5 + 30 / 255 * torch.randn(1, 3, 64, 64))
    assert float(seen[0][0][0, 3].mean()) * 255 == pytest.approx(30, abs=3)


def test_fbcnn_gives_every_tile_one_quality(installed, photo):
    tool, network = installed("FBCNN")
    seen = inputs_of(network)
    run(tool, to_tensor(photo[:64, :128]), tile=64)
    assert len(seen) == 3
    assert seen[1][1] == seen[2][1]


def test_mixdehazenet_gets_signed_pixels(installed):
    tool, network = installed("MixDehazeNet")
    seen = inputs_of(network)
    run(tool, torch.zeros(1, 3, 40, 40))
    assert (seen[0][0] == -1).all()


def test_gfpgan_is_repeatable_and_gets_each_face_aligned(installed, photo, monkeypatch):
    monkeypatch.setattr(restoring, "_MOST_UNLIKE", 1e9)  # Its weights are random.
    tool, network = installed("GFPGAN")
    seen, pixels = inputs_of(network), to_tensor(photo)
    for name, parameter in network.named_parameters():
        if parameter.numel() == 1 and name.endswith("weight"):  # the strength of its random noise
            parameter.data.fill_(1)
    with stand_ins.detector(stand_ins.ASTRONAUT):
        first, second = (run(each, pixels) for each in (tool, Registry(Tool)[tool.name]))
    assert torch.equal(first, second) and not torch.equal(first, pixels)
    assert [given[0].shape[-1] for given in seen] == [512, 512]
    assert seen[0][0].min() < -0.5


def test_a_face_model_says_how_to_get_the_detector(installed, photo):
    tool, _ = installed("GFPGAN")
    assert "sear models pull yunet" in "".join(sear.restore(photo, steps=tool.name).notes)
    assert "sear models pull yunet" in command.sear("doctor").stdout


def test_a_face_model_that_was_installed_as_an_enlarger_restores_faces(installed):
    tool, _ = installed("GFPGAN")
    record = models.folder() / f"{tool.name}.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"task": "low_resolution", "scale": 4}))
    assert (Registry(Tool)[tool.name].task, Registry(Tool)[tool.name].scale) == (FACES, 1)


def test_ones_own_face_model_is_added_for_faces_whatever_the_task(installed):
    tool, _ = installed("GFPGAN")
    added = command.sear("models", "add", models.weights(tool.name), "--task", "lowres", "--name", "own")
    assert "sear models pull yunet" in added.stderr
    assert Registry(Tool)["own"].task == FACES


def test_a_tone_network_is_carried_to_the_full_size_without_seams(photo):
    def expose(pixels, call):  # Like the real ones, it depends on all that it sees.
        return (0.35 * pixels / pixels.mean()) ** 0.8

    tool, dim = network_tool(expose, name="expose", task="dark"), to_tensor(photo) / 5
    tiled = run(tool, dim, tile=96)
    assert torch.allclose(tiled, run(tool, dim), atol=1e-4)
    assert F.mse_loss(tiled, expose(dim, None).clamp(0, 1)) < 10**-3.5


def test_a_network_sees_one_bounded_piece_at_a_time():
    shapes, pixels = [], torch.rand(1, 3, 40, 760)
    tool = network_tool(lambda piece, call: shapes.append(piece.shape) or 1 - piece, name="a", task="noise")
    assert torch.equal(run(tool, pixels), 1 - pixels)
    assert max(shape[-1] for shape in shapes) < 512


def test_a_model_that_is_better_than_the_rest_wins(photo, damaged):
    clean = to_tensor(photo[:96, :96])
    tool = network_tool(lambda pixels, call: clean, name="oracle", task="noise", rank=-2, cost=40)
    fidelity = sear.Scorer(
        name="truth", score=lambda _, c: -10 * (F.mse_loss(c.crops, clean) + 1e-6).log10().item()
    )
    settings = sear.Settings(
        upscale=1, effort="fast", scorers="truth", no_memory=True, only="noise", assume="noise"
    )
    with sear.Restorer(settings, tools=[tool], scorers=[fidelity]) as restorer:
        assert restorer.restore(damaged("noise")[:96, :96]).trajectory == ("oracle",)


def test_a_new_model_is_tried_although_memory_knows_the_damage(installed, damaged):
    images = [damaged("noise", seed)[:64, 96:160] for seed in range(5)]
    routes = [sear.restore(i, upscale=1, only="noise", assume="noise").route for i in [*images, images[0]]]
    assert routes[-1] == "memory"
    seen = inputs_of(installed("DRUNet")[1])
    sear.restore(images[0], upscale=1, only="noise", assume="noise")
    assert seen


@pytest.mark.parametrize(
    ("limits", "reducible"),
    [
        ({"task": "motion_blur"}, True),
        ({"task": "defocus_blur", "reducible": False}, False),
        ({"task": "noise"}, False),
    ],
)
def test_a_deblurrer_works_at_the_scale_of_the_blur(limits, reducible):
    assert network_tool(lambda pixels, call: pixels, name="a", **limits).reducible == reducible
