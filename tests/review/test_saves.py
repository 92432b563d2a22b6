"""Saving in the background, and for many photos at once."""

from pathlib import Path

import pytest


@pytest.fixture
def page(dim, run, review, left_alone, monkeypatch):
    monkeypatch.setattr("sear.review.session._QUICK", 0)
    for name in "abc":
        dim(f"{name}.png")
    run()
    dim("d.png")
    run("in/d.png", restore=left_alone(suggested=("relight",)))
    return review()


def files():
    return {path.name: path.read_bytes() for path in Path("out").glob("*.png")}


def test_a_slow_save_is_pending_and_holds_up_no_other(page, slow):
    before = files()
    assert page.choose("a.png", "slow", background=True)["photo"]["saving"]["version"]["picked"] == ["slow"]
    slow.started.wait()
    assert "still being saved" in page.choose("a.png")["error"]
    assert page.choose("b.png", "relight")["photo"]["card"]["choice"] == "other"
    pending = page.status()
    assert list(pending["saving"]) == [page.cards()["a.png"]["id"]] and files()["a.png"] == before["a.png"]
    slow.go.set()
    page.session.saves.finish()
    assert page.status()["saving"] == {} and page.status()["mark"] != pending["mark"]
    assert page.details("a.png")["choice"]["picked"] == ["slow"] and files()["a.png"] != before["a.png"]


def test_a_save_that_is_cancelled_or_overtaken_by_an_edit_writes_nothing(page, slow):
    for name in ("a.png", "b.png"):
        page.choose(name, "slow", background=True)
    slow.started.wait()
    assert page.change("cancel", "a.png")["photo"]["saving"] is None
    Path("out/b.png").write_bytes(b"retouched")
    before = files()
    slow.go.set()
    page.session.saves.finish()
    assert files() == before
    assert page.cards()["a.png"]["unsaved"] is None and "has changed" in page.cards()["b.png"]["unsaved"]
    assert [news["text"][:16] for news in page.status()["news"]] == ["Not saved: b.png"]


def test_no_choice_for_many_replaces_a_version_of_ones_own(page):
    page.choose("d.png", "gamma", strength=70)
    before = files()["d.png"]
    for action in ("suggestion", "accept", "reject"):
        assert page.many(action)["d.png"] == "other" and files()["d.png"] == before
    page.choose("d.png")
    assert page.many("suggestion")["d.png"] == "kept"


def test_many_photos_are_accepted_rejected_and_undone_at_once(page):
    Path("out/c.png").write_bytes(b"retouched")
    before = files()
    assert page.many("suggestion") == {"a.png": None, "b.png": None, "c.png": None, "d.png": "other"}
    assert page.many("accept") == {"a.png": "kept", "b.png": "kept", "c.png": "edit", "d.png": "other"}
    assert page.many("reject") == {"a.png": "rejected", "b.png": "rejected", "c.png": "edit", "d.png": "kept"}
    assert files() == {name: Path("in", name).read_bytes() for name in before} | {"c.png": b"retouched"}
    assert "was changed after SEAR wrote it" in page.cards()["c.png"]["unsaved"]
    page.many("undo")
    assert set(page.many("undo").values()) == {None} and files() == before
    for body in ({"action": "burn", "ids": []}, {"action": "accept", "ids": "all"}):
        assert page.post("/api/choices", json=body).status_code == 400
