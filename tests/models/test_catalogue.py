import json
import re
from dataclasses import replace

import pytest

from sear.models import installed
from sear.models.catalogue import catalogue, named
from sear.models.recommended import Recommendation


def test_no_address_follows_a_branch():
    fixed = r"/(releases/download/[^/]+|(resolve|raw)/[0-9a-f]{40})/"
    assert [model.name for model in catalogue().values() if not re.search(fixed, model.url)] == []


def test_licences_are_those_of_today():
    models = catalogue().values()
    assert {(m.licence, m.non_commercial) for m in models if m.architecture == "Restormer"} == {
        ("MIT", False)
    }
    from_pyiqa = [model for model in models if "IQA-PyTorch-Weights" in model.url]
    assert len(from_pyiqa) == 3
    assert all("CC-BY-NC-SA-4.0" in model.licence and model.non_commercial for model in from_pyiqa)


def test_a_model_that_was_pulled_earlier_shows_todays_licence(sear, host):
    host.amend(licence="Strict-1.0", non_commercial=True)
    sear("models", "pull", "tiny")
    host.amend(licence="MIT")
    assert (installed.record("tiny").licence, installed.record("tiny").non_commercial) == ("MIT", False)


def test_the_recommended_set_is_small_permissive_and_checked():
    models = named(["recommended"])
    assert {model.licence for model in models} <= {"MIT", "Apache-2.0", "BSD-3-Clause"}
    assert all(model.sha256 and model.package in ("spandrel", "cv2") for model in models)
    assert sum(model.size for model in models) < 500e6


def test_pulling_it_installs_each_of_them(sear, host, monkeypatch):
    names = [model.name for model in named(["recommended"])]
    for name in names:
        monkeypatch.setitem(catalogue(), name, replace(catalogue()["tiny"], name=name))
    run = sear("models", "pull", "recommended", "--json")
    assert [json.loads(line)["name"] for line in run.stdout.splitlines()] == names
    assert (run.exit_code, installed.names()) == (0, sorted(names))


def sentence(*diagnoses, **fields):
    recommendation = Recommendation()
    recommendation.see({"status": "failed"})
    for diagnosis in diagnoses:
        recommendation.see({"status": "restored", "route": "search", "diagnosis": diagnosis, **fields})
    return recommendation.sentence()


def test_a_run_is_told_once_of_the_models_that_lead_on_its_damage():
    said = sentence({"low_resolution": 4}, {"low_resolution": 4, "noise": 1}, {"rain": 4})
    assert (said.count("realesr-general-x4v3"), "drunet" in said) == (1, False)
    assert "sear models pull recommended" in said
    assert "drunet-color" in sentence({"noise": 3}, {"low_resolution": 4})


@pytest.mark.parametrize(
    ("diagnosis", "fields"),
    [
        ({"low_resolution": 2, "noise": 2, "jpeg": 4}, {}),
        ({"noise": 4}, {"status": "unchanged"}),
        ({"low_resolution": 4}, {"route": "none"}),
    ],
)
def test_nothing_is_said_without_a_clear_lead(diagnosis, fields):
    assert sentence(diagnosis, **fields) is None


def test_nothing_is_said_to_one_who_has_a_model_for_the_job(sear, host):
    sear("models", "pull", "tiny")
    assert sentence({"low_resolution": 4}) is None
    assert "drunet-color" in sentence({"low_resolution": 4, "noise": 4})
