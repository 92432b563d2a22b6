from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from sear.batch.job import Original, Outcome
from sear.batch.pool import Pool, WorkerDied
from sear.batch.sizing import count_workers, memory_needed
from sear.batch.worker import Reply
from sear.errors import SearError, StoreError
from sear.models import installed
from sear.models.catalogue import catalogue
from sear.settings import Settings


class Link:
    def __init__(self, behaviour):
        self.behaviour, self.stopped = behaviour, False

    def ask(self, original):
        fault = self.behaviour(original and original.path.name)
        return Reply(Outcome(original.data if original else b""), fault, ())

    def activity(self):
        return None

    def stop(self):
        self.stopped = True


def failed(original, error):
    return Outcome(error=error)


def outcomes(behaviour, names, links=None):
    links = [] if links is None else links
    with closing(Pool(2, lambda: links.append(Link(behaviour)) or links[-1], 60, failed)) as pool:
        futures = [pool.submit(Original(Path(name), name.encode())) for name in names]
        return [future.result(60) for future in futures]


def test_a_death_costs_a_retry_and_a_killer_fails_alone(caplog):
    asked, links = [], []

    def behaviour(name):
        asked.append(name)
        if name == "killer" or (name == "unlucky" and asked.count(name) == 1):
            raise WorkerDied("killed")

    killer, *others = outcomes(behaviour, ["killer", "unlucky", "plain"], links)
    assert killer.error == "killer: 3 workers died on it (killed)"
    assert [outcome.data for outcome in others] == [b"unlucky", b"plain"]
    assert [asked.count(name) for name in ("killer", "unlucky", "plain")] == [3, 2, 1]
    assert "unlucky: its worker died" in caplog.text
    assert all(link.stopped for link in links)


def test_workers_that_cannot_start_end_the_run():
    def behaviour(name):
        raise WorkerDied("no module named sear")

    with pytest.raises(SearError, match=r"could not start \(no module named sear"):
        outcomes(behaviour, "abc")


def test_the_rest_go_on_without_a_worker_that_cannot_start():
    faults = [StoreError("not here")]
    done = outcomes(lambda name: faults.pop() if faults and name is None else None, "abc")
    assert [outcome.data for outcome in done] == [b"a", b"b", b"c"]


def test_a_fault_of_the_whole_run_comes_through():
    with pytest.raises(StoreError, match="damaged"):
        outcomes(lambda name: name and StoreError("damaged"), "a")


@pytest.mark.parametrize(
    ("count", "side", "gigabytes", "on_gpu", "asked", "expected"),
    [
        (2, 500, 64, False, "auto", 1),
        (12, 500, 64, False, "auto", 3),
        (100, 500, 64, False, "auto", 8),
        (100, 500, 64, True, "auto", 2),
        (100, 500, 8, False, "auto", 6),
        (100, 7000, 8, False, "auto", 2),
        (100, 500, 0, False, "auto", 1),
        (100, 500, 0, True, 12, 12),
        (2, 500, 64, False, 12, 2),
    ],
)
def test_the_number_of_workers(count, side, gigabytes, on_gpu, asked, expected):
    Image.new("1", (side, side)).save("a.png")
    photos = [Path("gone.png"), *[Path("a.png")] * (count - 1)]
    assert count_workers(photos, Settings(workers=asked), 8, gigabytes * 10**9, on_gpu) == expected


def test_auto_leaves_room_for_the_pretrained_scorers_in_use(tmp_path):
    model, photos = catalogue()["hpsv2"], [tmp_path / f"{number}.png" for number in range(40)]
    with installed.changing(model.name), installed.partial(model.name).open("wb") as file:
        file.truncate(10**7)
    installed.put(replace(model, size=10**7))
    room = 4 * memory_needed(photos, Settings()) + 10**7
    assert count_workers(photos, Settings(), 8, room, False) == 4
    assert count_workers(photos, Settings(scorers="hpsv2"), 8, room, False) == 3
