"""Regenerate the starter memory, by restoring synthetic damage on clean photos."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.memory_memo import Photo, shuffled, stream
from sear.bench.cases import Case, photos_in
from sear.bench.damage import MIXES
from sear.imaging import to_bytes
from sear.memory import Memory
from sear.memory.store.transfer import write_export
from training import faults
from training.loop import Run
from training.photos import Photos

# Most real photos have one fault, and none of the mixes does.
_SINGLES = ("noise", "jpeg", "dark", "haze", "motion", "defocus", "rain", "lowres")
_CAMERA = ("grain", "shake", "grain", "night", "grain", "shake")
_MEMO = Path("runs/memo")  # shared with the benchmark, whose training photos these are too


def _from_camera(library: Photos, kind: str, seed: list[int]) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    clean = library.patch(384, rng, rng.uniform(1, 2))
    first = {"grain": [], "shake": [faults.motion(rng, "shake")], "night": [faults.dark(rng, deep=True)]}[
        kind
    ]
    grain = faults.camera_noise(rng, *{"grain": (3, 12), "shake": (0.5, 2), "night": (1.2, 4)}[kind])
    return to_bytes(faults.render(clean, [*first, grain])), to_bytes(clean)


def main(run: Run) -> None:
    paths, each = photos_in(run.photos), max(2, run.scenes // len(MIXES))
    photos = shuffled(paths, list(MIXES), each, _MEMO, run.seed)
    photos += shuffled(paths[::-1], _SINGLES, each // 2, _MEMO, run.seed)
    # Nor is any of that a camera's grain or a hand's curved shake, which is what users will bring.
    library = Photos(run.photos)
    for number, kind in enumerate(_CAMERA * (each - 2)):
        case = Case(run.photos, kind, "", partial(_from_camera, library, kind, [run.seed, number]))
        photos.append(Photo(case, _MEMO))
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder)) as memory:
        for outcome in stream(photos, memory):
            print(outcome.mix, outcome.route, *outcome.steps, flush=True)
        write_export(run.out / "starter.jsonl", memory.export())


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=0, scenes=96))
