import gc
import threading
import time
import weakref
from pathlib import Path

import numpy as np

from sear.batch import Batch, photo
from sear.batch.worker import long_running
from sear.settings import Settings
from tests.restorers import ByFunction


def test_one_worker_decodes_and_encodes_while_it_restores(photos, negative, monkeypatch):
    photos(*(f"in/{name}.png" for name in "abcdefgh"))
    decoded, restored, third_decoded, first_reported = [], [], threading.Event(), threading.Event()
    decode = photo.decode_photo

    def watched(path, *arguments, **options):
        decoded.append(path.stem)
        if path.stem == "c":
            third_decoded.set()
        return decode(path, *arguments, **options)

    def restore(pixels):
        restored.append(pixels)
        if len(restored) == 2:
            assert third_decoded.wait(60) and first_reported.wait(60)
        return negative(pixels)

    monkeypatch.setattr(photo, "decode_photo", watched)
    items = Batch([Path("in")], Path("out"), Settings()).run(ByFunction(restore))
    assert next(items)["input"] == "in/a.png"
    assert len(decoded) <= 3
    first_reported.set()
    assert [(Path(item["input"]).stem, item["status"]) for item in items] == [
        (name, "restored") for name in "bcdefgh"
    ]


def test_stopping_a_run_stops_the_photo_in_hand(photos, negative, statuses):
    photos("in/a.png", "in/b.png")
    started, calls, threads = threading.Event(), [], threading.active_count()

    def restore(pixels):
        calls.append(pixels)
        while len(calls) == 2:
            started.set()
            time.sleep(0.01)
        return negative(pixels)

    items = Batch([Path("in")], Path("out"), Settings()).run(ByFunction(restore))
    next(items)
    assert started.wait(60)
    items.close()
    assert threading.active_count() <= threads
    assert statuses() == ["skipped", "restored"]


def test_pixels_caught_in_a_cycle_do_not_outlive_their_photo():
    def restore(pixels):
        cycle = [pixels.copy()]
        cycle.append(cycle)
        return weakref.ref(cycle[0])

    with long_running(restore, 1) as tidy:
        assert tidy(np.zeros(3))() is None
    assert gc.get_freeze_count() == 0


def test_a_collection_does_not_go_through_earlier_photos_records():
    with long_running(lambda *_: None, 1) as tidy:
        record = [[] for _ in range(5000)]
        tidy(None, None)
        assert len(gc.get_objects()) < len(record)
