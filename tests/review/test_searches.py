"""Searching again from the page, with a diagnoser that finds nothing."""

from pathlib import Path

import pytest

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


def test_a_thorough_search_that_finds_no_fault_tries_the_likeliest(page):
    answer = page.change("search", "a.png")
    assert "dark" in toolbox.tasks_of(answer["best"]) and "likeliest: darkness" in answer["said"][0]
