"""Restore damaged photos with a real MLLM in all three jobs, and count the answers that were usable.

Unless --url names a server, it serves SmolVLM on this machine, which needs `transformers[serving]`.
"""

import argparse
import json
import logging
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path

import sear
from benchmarks.harness import restorer, table
from sear.bench.cases import Case, photos_in, synthetic
from sear.bench.metrics import luma, psnr
from sear.llm import check
from sear.settings.values import LLM_JOBS

_REPOSITORY = "HuggingFaceTB/SmolVLM-256M-Instruct"
_MIXES = ("rain+haze", "dark+noise", "defocus+jpeg", "haze+noise", "motion+dark", "dark+defocus+jpeg")
_PATIENCE = 600  # seconds, for the server to start and for each answer


class _Outcomes(logging.Handler):
    """`sear.llm` logs the job and the outcome of each request."""

    def __init__(self) -> None:
        super().__init__()
        self.by_job: dict[str, Counter[str]] = defaultdict(Counter)

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.DEBUG:
            job, outcome = record.getMessage().split(": ", 1)
            self.by_job[job][outcome] += 1

    def rows(self) -> Iterator[list[object]]:
        for job in LLM_JOBS:
            counts = self.by_job[job]
            usable = sum(n for outcome, n in counts.items() if outcome.startswith("usable"))
            yield [job, counts.total(), usable, f"{usable / counts.total():.0%}" if counts else "not asked"]

    def details(self) -> Iterator[list[object]]:
        return ([job, n, outcome] for job in LLM_JOBS for outcome, n in self.by_job[job].most_common())


@contextmanager
def _smolvlm(name: str) -> Iterator[str]:
    """Serve a copy without image splitting, which would make each picture many times as slow."""
    from huggingface_hub import snapshot_download

    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(snapshot_download(_REPOSITORY, ignore_patterns=["onnx/*"]), Path(folder, name))
        config = Path(folder, name, "preprocessor_config.json")
        config.write_text(json.dumps(json.loads(config.read_text()) | {"do_image_splitting": False}))
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        options = f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
        command = [str(Path(sys.executable).with_name("transformers")), "serve", name, *options]
        with subprocess.Popen(command, cwd=folder, stdout=sys.stderr) as server:
            try:
                _wait_for(server, port)
                yield f"http://127.0.0.1:{port}/v1"
            finally:
                server.terminate()


def _wait_for(server: "subprocess.Popen[bytes]", port: int) -> None:
    for _ in range(_PATIENCE):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        if server.poll() is not None:
            break
        time.sleep(1)
    raise SystemExit("transformers serve did not start")


def _restored(case: Case, settings: sear.Settings) -> list[object]:
    damaged, truth = case.load()
    with sear.Restorer(settings) as advised:  # A new run each time, so that no breaker spares the model.
        result = advised.restore(damaged)
    images = (damaged, restorer(1).restore(damaged).image, result.image)
    deciders = zip(LLM_JOBS, (result.diagnoser, result.agenda_by, result.judge), strict=True)
    heeded = ", ".join(job for job, name in deciders if "mllm:" in (name or "")) or "none"
    scores = [f"{psnr(luma(image), luma(truth)):.2f}" for image in images]
    print(case.mix, heeded, *scores, *result.notes, sep=" | ", flush=True)
    return [case.mix, result.llm_calls, result.llm_tokens, heeded, *scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clean", type=Path, help="a folder of clean photos")
    parser.add_argument("--per-mix", type=int, default=1, help=f"photos for each of {len(_MIXES)} mixes")
    parser.add_argument("--url", help="a server of your own")
    parser.add_argument("--model", default=_REPOSITORY.split("/")[1], help="the model's name on that server")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results"))
    given = parser.parse_args()
    cases, outcomes = synthetic(photos_in(given.clean), _MIXES, given.per_mix), _Outcomes()
    with nullcontext(given.url) if given.url else _smolvlm(given.model) as url:
        settings = sear.Settings(
            no_memory=True, upscale=1, llm_url=url, llm_model=given.model, llm_timeout=_PATIENCE
        )
        usable, account = check(settings)
        if not usable:
            raise SystemExit(account)
        logging.getLogger("sear.llm").setLevel(logging.DEBUG)
        logging.getLogger("sear.llm").addHandler(outcomes)
        rows = [_restored(case, settings) for case in cases]
    served = "" if given.url else f", served by transformers {version('transformers')}"
    headings = ["Mix", "Requests", "Tokens", "Heeded in", "Input", "Without the MLLM", "With it"]
    text = table(f"{given.model}{served}", ["Job", "Requests", "Usable", "Share"], outcomes.rows())
    text += table(
        "Outcomes (the judge's 1 is the first, -1 the second)",
        ["Job", "Times", "Outcome"],
        outcomes.details(),
    )
    text += table("The photos, in luma dB", headings, rows)
    given.results.mkdir(parents=True, exist_ok=True)
    (given.results / "mllm.md").write_text(text.rstrip() + "\n", "utf-8")
    print(text)


if __name__ == "__main__":
    main()
