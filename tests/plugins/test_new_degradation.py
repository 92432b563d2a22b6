"""The descreening plugin, installed as a user would, reaches every part of SEAR."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.big_models import OWN, install_stand_in
from sear import Diagnosis, Tool
from sear.bench.damage import degrade
from sear.llm import questions
from sear.plugins.registry import Registry
from tests.command import sear
from tests.review.client import Client

PLUGIN = Path(__file__).parents[2] / "plugins" / "sear-descreen"


def test_its_damage_is_diagnosed_searched_judged_remembered_replayed_and_reviewed(
    pip_install, photo, tmp_path, monkeypatch
):
    pip_install(PLUGIN)
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    for i in range(6):
        scan = degrade(photo[8 * i : 8 * i + 128, 96:256], "halftone", np.random.default_rng(0))
        Image.fromarray(scan).save(f"scans/{i}.png")
    assert "halftone dots" in sear("diagnose", "scans/0.png").stdout

    run = sear("restore", "scans", "-o", "out", "--only", "halftone", "--workers", "1", "--json")
    first, *_, last = items = [json.loads(line) for line in run.stdout.splitlines()]
    assert [item["trajectory"] for item in items] == [["descreen"]] * 6
    assert (first["route"], first["judge"], last["route"]) == ("search", "artefacts", "memory")
    assert first["diagnosis"]["halftone"] > 0 < first["gain"]
    assert "descreen" in sear("memory", "ask", "What works on newsprint?").stdout

    page = Client()
    card = page.get("/api/photos").json()["photos"][0]
    assert "halftone" in card["faults"]
    assert "halftone dots" in card["summary"]
    assert page.get(f"/api/photos/{card['id']}").json()["trajectory"] == ["descreen"]

    asked = questions.diagnosis("")
    assert "halftone: a regular screen of printed dots" in asked.text
    assert "halftone" in asked.schema["required"]
    assert asked.read({"halftone": 3}) == {"halftone": 3}
    assert questions.agenda("", ["halftone"], Diagnosis({}), []).read(["halftone"]) == ("halftone",)

    install_stand_in(replace(OWN, task="halftone"), small=True)
    assert Registry(Tool)[OWN.name].task == "halftone"
