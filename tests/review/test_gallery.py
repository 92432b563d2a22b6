import json
from dataclasses import replace
from pathlib import Path

import pytest

from sear import Diagnosis, Finding

SURE = Diagnosis({"dark": Finding(1, 2), "jpeg": Finding(1, 1)})


def rewrite_items(change):
    record = Path("out/.sear/record.jsonl")
    lines = [json.loads(line) for line in record.read_text().splitlines()]
    for photo in (line["photo"] for line in lines if "photo" in line):
        change(photo["name"], photo["item"])
    record.write_text("".join(json.dumps(line) + "\n" for line in lines))


def as_in_the_first_release(name, item):
    for key in ("change", "treated", "suggested", "ranking"):
        item.pop(key, None)


def test_large_changes_come_first_and_of_two_alike_the_doubtful_one(dim, run, review, searched, left_alone):
    def treated(share, **account):
        def restore(pixels):
            result = searched(pixels)
            image = (share * result.image + (1 - share) * pixels).astype(pixels.dtype)
            return replace(result, image=image, **account)

        return restore

    accounts = {
        "a-alone.png": left_alone(),
        "b-suggested.png": left_alone(suggested=("gamma",)),
        "c-slight.png": treated(0.1),
        "d-sure.png": treated(1, diagnosis=SURE),
        "e-doubtful.png": treated(1),
    }
    Path("in/0.png").touch()
    run("in/0.png")
    for name, restore in accounts.items():
        dim(name)
        run(f"in/{name}", restore=restore)
    rewrite_items(lambda name, item: item.pop("change", None))
    page = review()
    assert list(page.cards()) == [*reversed(accounts), "0.png"]
    assert page.details("e-doubtful.png")["doubts"] == ["The diagnosis is unsure about noise."]
    rewrite_items(lambda name, item: item.update(change=0.9) if name == "c-slight.png" else None)
    assert next(iter(review().cards())) == "c-slight.png"


@pytest.mark.parametrize(
    ("findings", "summary"),
    [
        ({}, "possible darkness, possible JPEG artefacts"),
        ({"jpeg": Finding(0.9, 1)}, "slight JPEG artefacts, possible darkness"),
    ],
)
def test_a_fault_that_was_treated_is_named_however_doubtful(dim, run, review, searched, findings, summary):
    dim("a.png")
    run(restore=lambda pixels: replace(searched(pixels), diagnosis=Diagnosis(findings)))
    rewrite_items(as_in_the_first_release)
    card = review().cards()["a.png"]
    assert (card["summary"], sorted(card["faults"])) == (summary, ["dark", "jpeg"])


def test_cards_tell_what_became_of_each_photo(dim, run, review):
    for name in ("kept", "other", "rejected", "missing", "edited"):
        dim(f"{name}.png")
    Path("in/2019/june").mkdir(parents=True)
    Path("in/2019/june/empty.jpg").touch()
    run()
    page = review()
    page.change("keep", "kept.png")
    page.choose("other.png", "relight")
    page.choose("rejected.png")
    Path("out/missing.png").unlink()
    Path("out/edited.png").write_bytes(b"retouched")
    Path("out/kept.png").touch()
    cards = page.cards()
    failed = cards.pop("empty.jpg")
    assert (Path(failed["folder"]), failed["reason"]) == (Path("in/2019/june"), "the file is empty")
    assert all(name == f"{card['choice'] or card['state']}.png" for name, card in cards.items())
    assert cards["kept.png"]["state"] == "intact"
