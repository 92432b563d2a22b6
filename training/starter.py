"""Regenerate the starter memory, by restoring synthetic damage on clean photos."""

import tempfile
from pathlib import Path

from benchmarks.memory_memo import shuffled, stream
from sear.bench.cases import photos_in
from sear.bench.damage import MIXES
from sear.memory import Memory
from sear.memory.transfer import write_export
from training.loop import Run

# Most real photos have one fault, and none of the mixes does.
_SINGLES = ("noise", "jpeg", "dark", "haze", "motion", "defocus", "rain", "lowres")
_MEMO = Path("runs/memo")  # shared with the benchmark, whose training photos these are too


def main(run: Run) -> None:
    paths, each = photos_in(run.photos), max(2, run.scenes // len(MIXES))
    photos = shuffled(paths, list(MIXES), each, _MEMO, run.seed)
    photos += shuffled(paths[::-1], _SINGLES, each // 2, _MEMO, run.seed)
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder)) as memory:
        for outcome in stream(photos, memory):
            print(outcome.mix, outcome.route, *outcome.steps, flush=True)
        write_export(run.out / "starter.jsonl", memory.export())


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=0, scenes=96))
