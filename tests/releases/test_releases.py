"""Each folder here holds a release's interface, and files that it stored. They are never regenerated."""

import json
import shutil
from pathlib import Path

import lmdb
import pytest
import torch

from sear import Diagnoser, Finding, Restorer, Scorer, Settings, Tool
from sear.memory import Memory
from sear.memory.pixels import unpacked
from sear.models import installed
from tests.command import sear
from tests.releases import interface
from tests.review.client import Client

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.txt"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name, autouse=True)
def release(request, tmp_path, monkeypatch):
    """A copy, as the working folder and SEAR's own. The store is kept as text, and laid out here."""
    monkeypatch.chdir(folder := shutil.copytree(request.param, tmp_path / "release"))
    monkeypatch.setenv("SEAR_HOME", str(folder))
    for record in Path().rglob("record.json*"):
        record.write_text(record.read_text().replace("/album", folder.as_posix()))
    with lmdb.open("memory", lib_version=0) as store, store.begin(write=True) as txn:
        for key, value in json.loads(Path("store.json").read_text()).items():
            txn.put(key.encode(), value.encode())


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def holds(new, old):
    """Later releases may add fields, and each store numbers its overrulings for itself."""
    return all(key in new and new[key] == old[key] for key in old.keys() - {"number"})


def test_its_names_arguments_flags_and_routes_remain():
    assert set(Path("interface.txt").read_text().splitlines()) - set(interface.lines()) == set()


@pytest.mark.parametrize("source", ["store", "export"])
def test_its_memory_opens_whole(source):
    store = "memory" if source == "store" else "imported"
    if source == "export":
        assert sear("memory", "import", "export.jsonl", "--memory", store).exit_code == 0
    old = objects(Path("export.jsonl").read_text())[1:]
    new = objects(sear("memory", "export", "--memory", store).stdout)[1:]
    assert {record["kind"] for record in old} >= {"episode", "workflow", "duel", "overruling"}
    assert [record for record in old if not any(holds(other, record) for other in new)] == []


def test_its_crops_can_be_read():
    with Memory(Path("memory")) as memory:
        shapes = [unpacked(memory.crops(case.name)).crops.shape for case in memory.cases()]
    assert shapes == [(1, 3, 48, 64)] * 2


def test_its_run_resumes_under_its_settings_file():
    """Settings that were read otherwise would have the second photo redone."""
    run = sear("restore", "in", "-o", "out", "--json")
    assert run.exit_code == 0
    assert [(item["status"], item.get("chosen")) for item in objects(run.stdout)] == [
        ("skipped", []),
        ("skipped", None),
    ]


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name, indirect=True)
def test_its_dry_run_is_carried_out_as_planned():
    lines = objects(Path("planned/.sear/record.jsonl").read_text())
    plans = [(True, line["plan"]["item"]["trajectory"]) for line in lines if "plan" in line]
    done = objects(sear("restore", "in", "-o", "planned", "--no-memory", "--json").stdout)
    assert len(plans) == 2
    assert [(item.get("planned"), item["trajectory"]) for item in done] == plans


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name, indirect=True)
def test_its_benchmark_can_be_repeated():
    Path("settings.toml").unlink()
    assert sear("bench", "--repeat", "bench/record.json", "-o", "again").exit_code == 0
    old, new = (json.loads(Path(folder, "record.json").read_text()) for folder in ("bench", "again"))
    assert holds(new["plan"], old["plan"]) and holds(new["settings"], old["settings"])


def test_its_results_have_the_same_fields():
    old = next(line["photo"]["item"] for line in objects(Path("out/.sear/record.jsonl").read_text())[2:])
    (new,) = objects(sear("restore", "in/a.png", "-o", "again", "--json").stdout)
    assert all(type(new[key]) is type(value) for key, value in old.items())


def test_a_choice_made_in_it_can_be_undone():
    page, output = Client(), Path("out/a.png")
    (card,) = (card for card in page.get("/api/photos").json()["photos"] if card["verdict"] == "overruled")
    (displaced,) = (path.read_bytes() for path in Path("out/.sear/undo").glob("*/*.png"))
    assert output.read_bytes() != displaced
    revision = page.get(f"/api/photos/{card['id']}").json()["revision"]
    assert page.post(f"/api/photos/{card['id']}/undo", json={"revision": revision}).status_code == 200
    assert output.read_bytes() == displaced
    assert json.loads(sear("memory", "stats", "--json").stdout)["overrulings"] == 0


def test_a_plugin_of_its_time_still_gets_tensors():
    """It uses only what 0.1.0 documented."""
    seen = []

    def fit(proxy):
        seen.extend([proxy.crops, proxy.overview, proxy.plain])
        return 0.02

    def apply(pixels, call):
        seen.append(pixels)
        assert (call.strength, call.windows.shape) == (1, (len(pixels), 4))
        return pixels + call.fitted

    def score(source, candidate):
        seen.extend([source.crops, candidate.inner(candidate.crops)])
        return 50 * float(candidate.crops.mean())

    tool = Tool(name="old", task="noise", apply=apply, fit=fit, rank=-9, cost=0.1)
    diagnoser = Diagnoser(name="old", diagnose=lambda proxy, scale: {"noise": Finding(1, 2)})
    settings = Settings(scorers="old", upscale=1, effort="fast", no_memory=True)
    plugins = {"tools": [tool], "scorers": [Scorer(name="old", score=score)], "diagnoser": diagnoser}
    with Restorer(settings, **plugins) as restorer:
        assert restorer.restore("in/a.png").trajectory == ("old",)
    assert {(type(t), t.dtype, t.ndim, t.shape[1]) for t in seen} == {(torch.Tensor, torch.float32, 4, 3)}
    assert all(0 <= t.min() <= t.max() <= 1 for t in seen)


def test_its_installed_model_is_recognised():
    assert [(name, installed.record(name).task) for name in installed.names()] == [("mine", "rain")]
