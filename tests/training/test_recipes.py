import copy
import csv
import importlib
from types import SimpleNamespace

import pytest
import timm
import torch
from numpy.random import default_rng
from PIL import Image
from PIL.ImageFilter import GaussianBlur
from safetensors.torch import load_file
from skimage import data

from sear.models import installed
from sear_tools.networks import store, unet
from sear_tools.networks.store import WEIGHTS
from training import fusing, loop, perceptual, restorers, upscaler
from training.rated import LABELS
from training.recipes import NEEDS, with_needs
from training.weights import metadata

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    photos = tmp_path_factory.mktemp("photos")
    for name in ("astronaut", "coffee", "chelsea"):
        Image.fromarray(getattr(data, name)()).save(photos / f"{name}.png")
    out, rated = tmp_path_factory.mktemp("runs"), rated_folder(tmp_path_factory.mktemp("rated"))
    return loop.Run(photos, out, steps=2, scenes=6, seed=0, device=CPU, rated=rated)


def rated_folder(folder):
    """Ever softer pictures with ever lower scores, under names that have labels."""
    with (LABELS / "results.csv").open(encoding="utf-8") as file:
        names = list(dict.fromkeys(row["file"] for row in csv.DictReader(file)))[:5]
    lines = ["file,mos,use", "never-opened.png,50,measure"]
    for number, name in enumerate(names):
        Image.fromarray(data.astronaut()[:200, 150:350]).filter(GaussianBlur(number)).save(folder / name)
        lines.append(f"{name},{85 - 12 * number},train")
    (folder / "opinion.csv").write_text("\n".join(lines))
    return folder


class Teacher(torch.nn.Module):
    def forward(self, small):
        return unet.run(unet.upscaler, 0, small)


@pytest.fixture
def no_downloads(monkeypatch):
    """A tiny untrained ResNet gives the perceptual distance, and the shipped upscaler is its own teacher."""
    create, tiny = timm.create_model, {"layers": (1, 1, 1, 1), "channels": (8, 8, 8, 8), "stem_width": 8}
    torch.manual_seed(0)
    monkeypatch.setattr(
        timm,
        "create_model",
        lambda name, pretrained, **rest: create(name, **rest, **tiny if "resnet" in name else {}),
    )
    monkeypatch.setattr(installed, "weights_of", str)
    monkeypatch.setattr(upscaler, "read_network", lambda path: SimpleNamespace(model=Teacher()))
    yield
    perceptual._network.cache_clear()


def train_on_one_batch(name, network, loss_at, run, rate=1e-3, **options):
    """`train` on a toy problem. Returns the loss before it, after it, and with the shipped weights."""
    # A batch of the critic's ranks only three candidates, which an untrained one can get right by luck.
    seeds = range(6 if name == "detail_critic" else 1)

    def toy(rng=None):
        torch.manual_seed(0)
        return sum(loss_at(default_rng(seed)) for seed in seeds)

    with torch.no_grad():
        start = copy.deepcopy(network.eval().state_dict())
        network.load_state_dict(load_file(WEIGHTS / f"{name.removesuffix('_first')}.safetensors"))
        shipped = float(toy())
        network.load_state_dict(start)
        if validation := options.pop("validation", None):
            assert validation(default_rng(0)).isfinite()
    loop.train(name, network, toy, run, rate / 30, **{**options, "validation": toy, "validation_batches": 1})
    record = metadata(run.out / f"{name}.safetensors")
    return float(record["validation_at_start"]), float(record["validation"]), shipped


def test_the_recipes_are_those_of_the_shipped_files():
    assert sorted(with_needs(list(NEEDS))) == sorted(path.stem for path in WEIGHTS.glob("*.safetensors"))


@pytest.mark.parametrize("name", NEEDS)
def test_a_recipe_lowers_its_loss_and_makes_the_like_of_its_file(run, name, no_downloads, monkeypatch):
    """Training lowers a loss of either sign. Only the right sign prefers trained weights to untrained."""
    recipe, losses = importlib.import_module(f"training.{name}"), []
    monkeypatch.setattr(store, "USED", set())
    for module in (one for one in (recipe, restorers, fusing) if hasattr(one, "train")):
        monkeypatch.setattr(
            module, "train", lambda *args, **rest: losses.append(train_on_one_batch(*args, **rest))
        )
    recipe.main(run)
    assert losses or metadata(run.out / f"{name}.safetensors").get("steps", "0") == "0"
    for before, after, shipped in losses:
        assert after < before
        assert shipped < before
    assert store.USED.issubset(with_needs([name]))
    made, shipped = (load_file(folder / f"{name}.safetensors") for folder in (run.out, WEIGHTS))
    assert {key: value.shape for key, value in made.items()} == {
        key: value.shape for key, value in shipped.items()
    }
    assert all(value.isfinite().all() for value in made.values())


def test_the_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 35e6
