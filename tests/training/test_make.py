from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from sear import UsageError
from sear_tools.networks import store
from training import __main__ as make
from training import manifest
from training.loop import Run, export


@pytest.fixture
def recipes(tmp_path, monkeypatch):
    """Toy recipes that run in this process. `make` returns the names of those that ran."""
    (tmp_path / "photos").mkdir()
    monkeypatch.setenv("SEAR_WEIGHTS", str(tmp_path))
    toy = SimpleNamespace(
        fails=None, uses={"light_cleaner": ["cleaner"]}, value=0, kept=1, out=tmp_path / "runs"
    )

    def start(command, **_):
        name = command[2].removeprefix("training.")
        toy.ran.append(name)
        monkeypatch.setattr(store, "USED", set())
        toy.found = [store.weights_path(need) for need in toy.uses.get(name, [])]
        run = Run(Path(command[3]), toy.out, 1, 0, 0, torch.device("cpu"))
        export(name, {"value": torch.tensor([toy.value])}, run, steps=1, kept_step=toy.kept)
        return SimpleNamespace(returncode=int(name == toy.fails))

    def run(*options):
        toy.ran = []
        make.main([str(tmp_path), "--out", str(toy.out), "--only", "light_cleaner", *options])
        return toy.ran

    monkeypatch.setattr(make, "subprocess", SimpleNamespace(run=start))
    toy.make = run
    return toy


def test_only_what_is_out_of_date_is_made_and_after_what_it_needs(recipes, tmp_path, capsys):
    assert recipes.make() == ["cleaner", "light_cleaner"]
    assert recipes.found == [recipes.out / "cleaner.safetensors"]
    assert sorted(path.stem for path in (recipes.out / "weights").iterdir()) == ["cleaner", "light_cleaner"]
    assert "the shipped denoiser, " in capsys.readouterr().out
    assert recipes.make() == []
    (recipes.out / "cleaner.safetensors").unlink()
    assert recipes.make() == ["cleaner"]
    (recipes.out / "cleaner.safetensors").unlink()
    recipes.value = 1
    assert recipes.make() == ["cleaner", "light_cleaner"]
    (tmp_path / "photos/new.png").touch()
    assert recipes.make("--reuse") == []
    assert recipes.make() == recipes.make("--steps", "9") == ["cleaner", "light_cleaner"]


def test_a_failure_stops_the_rest_publishes_nothing_and_is_resumed(recipes):
    for recipes.fails, ran in (("cleaner", ["cleaner"]), ("light_cleaner", ["cleaner", "light_cleaner"])):
        with pytest.raises(SystemExit, match=f"{recipes.fails} failed"):
            recipes.make()
        assert recipes.ran == ran and not (recipes.out / "weights").exists()
    recipes.fails = None
    assert recipes.make() == ["light_cleaner"]


def test_shipped_weights_are_never_used_in_silence(recipes, monkeypatch):
    recipes.kept = 0
    with pytest.raises(SystemExit, match="never beat its starting weights"):
        recipes.make()
    recipes.kept, recipes.uses = 1, {"light_cleaner": ["blur"]}
    with pytest.raises(SystemExit, match="light_cleaner used blur"):
        recipes.make()
    monkeypatch.setenv("SEAR_WEIGHTS", str(recipes.out / "weights"))
    with pytest.raises(UsageError, match="not a folder"):
        store.weights_path("cleaner")


def test_a_missing_teacher_or_folder_is_named_before_any_training(recipes, tmp_path):
    with pytest.raises(SystemExit, match="upscaler needs its teacher"):
        recipes.make("upscaler")
    (tmp_path / "photos").rmdir()
    with pytest.raises(SystemExit, match="photos: no such folder"):
        recipes.make()
    assert not recipes.out.exists()


def test_every_listed_photo_has_its_own_name_a_source_and_a_licence():
    rows = manifest.rows().values()
    assert len(rows) == len(manifest.MANIFEST.read_text("utf-8").splitlines()) - 1
    assert all(row[key] for row in rows for key in ("subject", "source", "path", "credit", "licence"))
