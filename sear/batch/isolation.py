"""One worker that stays in the command's process for as long as only SEAR's own code runs."""

import threading
from concurrent.futures import Future
from functools import partial

from sear.batch.job import Original, Outcome, Ranking
from sear.batch.photo import Engine
from sear.batch.pipeline import Pipeline
from sear.batch.pool import Pool
from sear.execution.activity import Activity, witnessed_by
from sear.files.photo import Photo
from sear.plugins.assessors import Diagnoser, Scorer
from sear.plugins.registry import Registry
from sear.plugins.tool import Tool
from sear.result import Result
from sear.settings import Settings


class _MustMove(BaseException):
    """No handler of a tool's errors catches it."""


class Isolating:
    """From the first call of a plugin's tool, photos go to `pool`, where a crash or a hang costs one photo.

    A new process takes seconds to start, which a run that needs no plugin is spared.
    """

    size = 1
    capacity = Pipeline.capacity

    def __init__(self, settings: Settings, engine: Engine, pool: Pool) -> None:
        self._engine, self._pool, self._foreign = engine, pool, _from_plugins(Registry(Tool))
        self._pipeline = Pipeline(settings, self._restore)
        self._moved, self._inside, self._lock = False, 0, threading.Lock()

    def submit(self, original: Original) -> Future[Outcome]:
        with self._lock:
            if self._moved and not self._inside:  # Those still inside must reach the pool first.
                return self._pool.submit(original)
            self._inside += 1
        promised: Future[Outcome] = Future()
        self._pipeline.submit(original).add_done_callback(partial(self._left_pipeline, original, promised))
        return promised

    def close(self) -> None:
        self._pipeline.close()

    def _restore(self, photo: Photo, ranking: Ranking | None, in_series: bool) -> Result:
        if self._moved:
            raise _MustMove
        with witnessed_by(self._check):
            return self._engine(photo, ranking, in_series)

    def _check(self, activity: Activity | None) -> None:
        if activity and activity.tool in self._foreign:
            self._moved = True
            raise _MustMove

    def _left_pipeline(self, original: Original, promised: Future[Outcome], done: Future[Outcome]) -> None:
        with self._lock:
            self._inside -= 1
            source = self._pool.submit(original) if isinstance(done.exception(), _MustMove) else done
        source.add_done_callback(partial(_pass_on, promised))


def judged_by_plugins(settings: Settings) -> bool:
    """Such code runs on every photo."""
    named = {name for name, weight in settings.scorers.items() if weight}
    return bool(named & _from_plugins(Registry(Scorer))) or settings.diagnoser in _from_plugins(
        Registry(Diagnoser)
    )


def _from_plugins(registry: Registry) -> set[str]:
    offers = registry.offered.items()
    return {name for point, names in offers if getattr(point.dist, "name", "") != "sear" for name in names}


def _pass_on(promised: Future[Outcome], done: Future[Outcome]) -> None:
    if error := done.exception():
        promised.set_exception(error)
    else:
        promised.set_result(done.result())
