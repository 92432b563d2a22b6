import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from sear_tools.networks import store
from training import manifest, provenance
from training.loop import Run, cached, export, train
from training.optimiser import Muon
from training.photos import Photos
from training.weights import metadata, save


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "USED", set())
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/one.png").write_bytes(b"one")
    return Run(tmp_path / "photos", tmp_path / "runs", steps=30, scenes=0, seed=0, device=torch.device("cpu"))


def fit(run, stop_after=None):
    torch.manual_seed(0)
    network, calls = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(4, 4)), []

    def error(rng):
        inputs = torch.from_numpy(rng.random((8, 4), np.float32))
        return (network(inputs) - inputs).square().mean()

    def loss(rng):
        if len(calls) == stop_after:
            raise KeyboardInterrupt
        calls.append(1)
        return error(rng)

    train("toy", network, loss, run, validation=error, every=10)
    return network, len(calls)


def test_a_resumed_run_ends_where_an_unbroken_one_does(run, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fit(run, stop_after=27)
    (resumed, calls), (unbroken, _) = fit(run), fit(replace(run, out=tmp_path / "whole"))
    assert calls == 10
    assert torch.equal(resumed[1].weight, unbroken[1].weight)


def test_a_checkpoint_of_other_data_is_resumed_only_on_request(run):
    fit(run)
    (run.photos / "one.png").write_bytes(b"two")
    assert fit(replace(run, reuse=True))[1] == 0
    assert fit(run)[1] == 30
    assert fit(replace(run, batches=2))[1] == 30
    assert fit(replace(run, batches=2, seed=1))[1] == 30


def test_the_best_checkpoint_is_kept_and_recorded_through_a_later_export(run):
    network = torch.nn.Linear(1, 1)
    network.bias.data.zero_()
    # The bias climbs for ever, and validation is best as it passes 1.
    away = lambda rng: (network.bias - 1).abs().sum()  # noqa: E731
    train("toy", network, lambda rng: -network.bias.sum(), run, 0.1, validation=away, every=1)
    export("toy", network, run, accuracy=0.5)
    record = metadata(run.out / "toy.safetensors")
    assert float(load_file(run.out / "toy.safetensors")["bias"]) == pytest.approx(1, abs=0.06)
    assert 0 < int(record["kept_step"]) < int(record["steps"]) == 30
    assert float(record["validation"]) < 0.06 < float(record["validation_at_start"]) == 1
    assert (record["recipe"], record["accuracy"]) == ("training.toy", "0.5")
    assert record["commit"] == provenance.commit()
    assert json.loads(record["data"])["photos"].startswith("1 files")
    assert str(run.photos) not in json.dumps(record)


def test_muon_steps_as_pytorchs_does():
    def moved(kind):
        torch.manual_seed(0)
        weights = [torch.nn.Parameter(torch.ones(shape)) for shape in ((6, 20), (6, 20), (12, 4))]
        optimiser = kind(weights, 0.1, weight_decay=0.2, adjust_lr_fn="match_rms_adamw")
        for _ in range(3):
            for weight in weights:
                weight.grad = torch.randn_like(weight)
            optimiser.step()
        return torch.cat([weight.detach().flatten() - 1 for weight in weights])

    ours, theirs = moved(Muon), moved(torch.optim.Muon)
    assert (ours - theirs).norm() < 0.03 * theirs.norm()


def test_a_loss_that_is_not_finite_stops_the_run_and_writes_nothing(run):
    network = torch.nn.Linear(1, 1)
    with pytest.raises(SystemExit, match="no longer finite"):
        train("toy", network, lambda rng: network.bias.sum() * torch.nan, run)
    assert not list(run.out.glob("*"))


@pytest.mark.parametrize("change", ["code", "photos", "weights"])
def test_cached_examples_do_not_outlive_what_made_them(run, change, tmp_path, monkeypatch):
    monkeypatch.setenv("SEAR_WEIGHTS", str(tmp_path))
    made = []

    def make(rng):
        made.append(store.weights_path("cleaner"))
        return {"row": torch.tensor([len(made)])}

    def rows(**options):
        return cached("toy", 2, make, replace(run, **options))["row"].tolist()

    assert rows() == rows() == [1, 2]
    if change == "code":
        shutil.copytree(provenance.ROOT / "training", tmp_path / "training")
        (tmp_path / "training/photos.py").write_text("")
        for name in ("sear", "tools"):
            (tmp_path / name).symlink_to(provenance.ROOT / name)
        monkeypatch.setattr(provenance, "ROOT", tmp_path)
        monkeypatch.setattr(provenance, "_code_digest", provenance._code_digest.__wrapped__)
    elif change == "photos":
        (run.photos / "two.png").write_bytes(b"two")
    else:
        save({"other": torch.ones(1)}, tmp_path / "cleaner.safetensors", {})
    assert rows(reuse=True) == [1, 2]
    assert rows() == rows() == [3, 4]


def test_photos_are_held_out_and_split_by_subject(tmp_path):
    names = [name for name in manifest.rows() if name.startswith(("object_", "face_"))]
    subjects = manifest.subjects([tmp_path / name for name in names])
    assert len(set(subjects)) < len(names) - 20
    for number, name in enumerate(names):
        Image.new("L", (2, 2), number).save(tmp_path / f"{name}.png")
    training = Photos(tmp_path)
    shares = [Photos(tmp_path, held_out=True), *training.split(3)]
    seen = [{subjects[image[0, 0, 0]] for image in share.images} for share in shares]
    assert all(seen) and sum(map(len, seen)) == len(set(subjects))
