import importlib

import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import load_file
from skimage import data

from benchmarks import stand_ins
from sear.models import installed
from sear.models.catalogue import catalogue
from sear_tools.networks.store import WEIGHTS
from training.loop import Run

SHIPPED = sorted(path.stem for path in WEIGHTS.glob("*.safetensors"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    photos = tmp_path_factory.mktemp("photos")
    for name in ("astronaut", "coffee", "chelsea"):
        Image.fromarray(getattr(data, name)()).save(photos / f"{name}.png")
    return Run(photos, tmp_path_factory.mktemp("runs"), steps=2, scenes=6, seed=0, device=torch.device("cpu"))


@pytest.fixture
def untrained_teachers(monkeypatch, tmp_path):
    """Networks of the right shapes, so that nothing is downloaded."""
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained, **rest: create(name, **rest))
    torch.save(
        stand_ins.network(catalogue()["realesr-general-x4v3"], small=True).state_dict(), tmp_path / "teacher"
    )
    monkeypatch.setattr(installed, "weights", lambda name: tmp_path / "teacher")


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_file_has_a_recipe_that_makes_its_like(run, name, untrained_teachers):
    importlib.import_module(f"training.{name}").main(run)
    made, shipped = (load_file(folder / f"{name}.safetensors") for folder in (run.out, WEIGHTS))
    assert {key: value.shape for key, value in made.items()} == {
        key: value.shape for key, value in shipped.items()
    }
    assert all(value.isfinite().all() for value in made.values())


def test_the_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 35e6
