"""Searching again from the page, with a diagnoser that finds nothing."""

from pathlib import Path

import pytest

from sear import Finding
from sear.review import toolbox


@pytest.fixture
def page(dim, run, review, left_alone, monkeypatch):
    monkeypatch.setattr("sear.planning.triage.findings_of", lambda *_: {})
    dim("a.png")
    run(restore=left_alone(), upscale=1, skip="haze")
    return review()


def test_what_the_user_says_is_treated_whatever_the_run_skipped(page):
    before = Path("out/.sear/record.jsonl").read_bytes()
    answer = page.change("search", "a.png", assume=["haze", "dark"])
    found = page.details("a.png")["found"]
    assert answer["best"] == found[0]["steps"] and found[0]["told"] == ["haze", "dark"]
    assert all({"dark", "haze"} <= set(toolbox.tasks_of(each["steps"])) for each in found)
    assert Path("out/.sear/record.jsonl").read_bytes() == before
    for wrong in (["ugliness"], "dark", [None]):
        assert page.change("search", "a.png", assume=wrong)["kind"] == "UsageError"


def test_a_fault_is_treated_alone_and_on_top_of_the_present_version(page, monkeypatch):
    monkeypatch.setattr("sear.planning.triage.findings_of", lambda *_: {"dark": Finding(0.99, 3)})
    page.choose("a.png", "rejpeg", "dark-channel", strength=50)
    for present, before, after in (({}, ["rejpeg@0.5"], ["dark-channel@0.5"]), ({"picked": []}, [], [])):
        answer = page.change("search", "a.png", assume=["noise"], **present)
        (cure,) = (step for step in answer["best"] if step not in before + after)
        assert answer["best"] == [*before, cure, *after] and toolbox.tasks_of([cure]) == ["noise"]
    assert all("dark" not in toolbox.tasks_of(find["steps"]) for find in answer["photo"]["found"])


def test_a_cure_that_would_change_nothing_is_not_offered(page):
    answer = page.change("search", "a.png", assume=["scratches"], picked=["gamma"])
    assert answer["best"] == answer["photo"]["found"] == [] and "Scratches: none found" in answer["said"][0]


def test_a_thorough_search_that_finds_no_fault_tries_the_likeliest(page):
    answer = page.change("search", "a.png")
    assert "dark" in toolbox.tasks_of(answer["best"]) and "likeliest: darkness" in answer["said"][0]
