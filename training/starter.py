"""Regenerate the starter memory, by restoring synthetic damage on clean photos."""

import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.memory_stream import restored, shuffled
from sear.bench.cases import Case, photos_in
from sear.bench.damage import MIXES
from sear.imaging import to_bytes
from sear.memory import Memory
from sear.memory.store.transfer import write_export
from sear.plugins.registry import degradations
from training import faults, good
from training.loop import Run
from training.photos import Photos

_CAMERA = ("grain", "shake", "grain", "night", "grain", "shake", "soft")
_PRINTS = (
    "fading",
    "scratches",
    "cast",
    "fading+scratches",
    "noise+fading",
    "noise+fading+scratches",
    "fading+scratches+jpeg",
)
_SIDE = 384  # The search sees four crops of a photo, however large it is.


def _from_camera(library: Photos, kind: str, seed: list[int]) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    clean = library.patch(_SIDE, rng, rng.uniform(1, 2))
    chain = {
        "grain": [faults.camera_noise(rng, 3, 12)],
        "shake": [faults.motion(rng, "shake"), faults.camera_noise(rng, 0.5, 2)],
        "night": [faults.dark(rng, deep=True), faults.camera_noise(rng, 1.2, 4)],
        "soft": [faults.Fault("defocus_blur", partial(good.enlarged, rng=rng))],
    }[kind]
    return to_bytes(faults.render(clean, chain)), to_bytes(clean)


def main(run: Run) -> None:
    paths, each = photos_in(run.photos), max(2, run.scenes // len(MIXES))
    cases = shuffled(paths, list(MIXES), each, run.seed, _SIDE)
    # Most real photos have one fault, and none of the mixes does.
    singles = [kind.name for kind in degradations().values() if kind.simulate and not kind.on_prints]
    cases += shuffled(paths[::-1], singles, each // 2, run.seed, _SIDE)
    # Nor is any of that a camera's grain, a hand's shake or mere softness, which is what users will bring.
    library = Photos(run.photos)
    for number, kind in enumerate(_CAMERA * (each - 2)):
        cases.append(Case(run.photos, kind, "", partial(_from_camera, library, kind, [run.seed, number])))
    prints = shuffled(paths[1::2], _PRINTS, max(1, each // 2), run.seed, _SIDE)
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder)) as memory:
        # Fidelity borrows from the look, so it needs fewer.
        for (prefer, every), (expect, some) in product(
            (("look", 1), ("fidelity", 3)), (("damaged", cases), ("prints", prints))
        ):
            for case, _, _, result in restored(
                some[::every], memory, prefer=prefer, expect=expect, dry_run=True
            ):
                print(prefer, case.mix, result.route, result.tool_calls, *result.trajectory, flush=True)
        write_export(run.out / "starter.jsonl", memory.export(), overwrite=True)


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=0, scenes=96))
