"""Regenerate the starter memory, by restoring synthetic damage on clean photos."""

import tempfile
from pathlib import Path

from sear import Settings
from sear.bench import cases
from sear.bench.evaluation import evaluate
from sear.memory import Memory
from sear.memory.starter import write_starter
from training.loop import Run


def main(run: Run) -> None:
    chosen = cases.synthetic(cases.photos_in(run.photos), per_mix=max(1, run.scenes // 16), seed=run.seed)
    with tempfile.TemporaryDirectory() as folder:
        for row in evaluate(chosen, Settings(memory=Path(folder), effort="thorough", device=str(run.device))):
            print(row["mix"], row.get("route"), row.get("trajectory") or row.get("error"), flush=True)
        with Memory(Path(folder)) as memory:
            run.out.mkdir(parents=True, exist_ok=True)
            write_starter(run.out / "starter.jsonl", memory.records())


if __name__ == "__main__":
    main(Run.from_command_line(__doc__, steps=0, scenes=64))
