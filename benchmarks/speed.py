"""Measure speed and memory. Run it on a machine with nothing else to do."""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks import speed_probes as probes
from benchmarks.harness import table
from sear import Proxy, Restorer, Settings, Tool
from sear.batch import Batch
from sear.batch.job import Original, Outcome
from sear.batch.photo import engine_of, restore_photo
from sear.batch.sizing import count_workers
from sear.batch.worker import long_running
from sear.bench.damage import degrade
from sear.execution import machine, runner
from sear.files import find_photos
from sear.imaging.pixels import to_tensor
from sear.plugins.registry import Registry
from sear.plugins.tool import Step

MIXES = ("noise+jpeg", "dark+noise", "rain+haze", "motion+defocus+noise")
_ROUNDS = 3
_WARM_UP = 20  # photos of a long batch, which load the networks and are not counted
_DAMAGE = {"motion_blur": "motion", "defocus_blur": "defocus", "low_resolution": "noise"}
_TARGETS = ("Measure", "Result", "Target")


@dataclass(frozen=True)
class Setup:
    clean: list[np.ndarray]
    folder: Path
    shrink: float

    def count(self, full: int) -> int:
        return max(1, round(full * self.shrink))


def search(setup: Setup) -> str:
    """In this process, from bytes to bytes, with every model loaded beforehand."""
    from spandrel.architectures.SCUNet import SCUNet

    splits: dict[tuple[str, str], list[tuple[float, dict[str, float]]]] = {}

    def timed(path: Path, store: str, steps: tuple[str, ...] = ()) -> Outcome:
        settings = Settings(memory=setup.folder / store, device="cpu", steps=steps)
        with (
            Restorer(settings) as restorer,
            long_running(engine_of(restorer), torch.get_num_threads()) as engine,
            probes.split_of_time() as split,
        ):
            outcome = restore_photo(Original(path, path.read_bytes()), settings, engine)
        if store != "loading" and not steps:
            splits.setdefault((path.stem, outcome.account["route"]), []).append((outcome.seconds, split))
        return outcome

    paths = [
        probes.save_damaged(setup.folder / f"{mix}.png", clean, mix, number)
        for number, mix, clean in zip(range(setup.count(len(MIXES))), MIXES, itertools.cycle(setup.clean))
    ]
    timed(paths[0], "loading")
    colds, hits, floors = [], [], []
    for number, path in enumerate(paths * setup.count(_ROUNDS)):
        store = f"store {number}"
        colds.append((cold := timed(path, store)).seconds)
        floors.append(timed(path, store, tuple(cold.account["trajectory"])).seconds)
        repeats = (timed(path, store) for _ in range(3))
        if hit := next((run for run in repeats if run.account["route"] == "memory"), None):
            hits.append((hit.seconds, colds[-1]))
    saving = sum(hit for hit, _ in hits) / sum(first for _, first in hits) if hits else float("nan")
    rows = []
    for case, runs in splits.items():
        spent = [sum(split[phase] for _, split in runs) for phase in probes.PHASES]
        seconds = statistics.mean(seconds for seconds, _ in runs)
        rows.append((*case, f"{seconds:.2f}", *(f"{part / sum(spent):.0%}" for part in spent)))

    scunet, pixels = SCUNet().eval(), to_tensor(setup.clean[0]).contiguous()
    scunet(pixels[..., :128, :128])
    started = time.perf_counter()
    scunet(pixels)
    one_pass = time.perf_counter() - started
    ratios = [
        (
            f"cold search, over one SCUNet pass ({one_pass:.1f} s)",
            f"{statistics.mean(colds) / one_pass:.2f}",
            "at most 1",
        ),
        (
            f"a memory hit ({len(hits)} of {len(colds)} runs got one), over its cold search",
            f"{saving:.2f}",
            "at most 0.2",
        ),
        ("`--steps` with the answer, unchecked, over the cold search", f"{sum(floors) / sum(colds):.2f}", ""),
    ]
    return table("512-pixel photos", _TARGETS, ratios) + table(
        "Where the time goes", ("Damage", "Route", "Seconds", *probes.PHASES), rows
    )


def camera(setup: Setup) -> str:
    clean = probes.mosaic(setup.clean, 12 * setup.shrink)
    path = probes.save_noisy_jpeg(setup.folder / "camera.jpg", clean)
    cold = probes.sear_restore(path, setup.folder / "cold", "--no-memory")
    steps = ",".join(cold.items[0]["trajectory"])
    told = probes.sear_restore(path, setup.folder / "told", "--steps", steps)
    gain = probes.luma_psnr(Path(cold.items[0]["output"]), clean) - probes.luma_psnr(path, clean)
    searched, replayed = (run.items[0]["seconds"] for run in (cold, told))
    rows = [
        (
            f"cold search, over `--steps {steps}` ({replayed:.0f} s)",
            f"{searched / replayed:.2f}",
            "at most 1.5",
        ),
        ("peak memory", f"{cold.peak:.2f} GB", "under 2.5 GB"),
        ("luma gain", f"{gain:+.1f} dB", "at least +2 dB"),
    ]
    return table("12 MP with noise and JPEG", _TARGETS, rows)


def large(setup: Setup) -> str:
    """The small photo runs before and after the large one, since a shared machine's speed drifts."""
    steps, runs = "denoise,gamma", []
    for number, megapixels in enumerate((12, 48, 12)):
        clean = probes.mosaic(setup.clean, megapixels * setup.shrink)
        path = probes.save_noisy_jpeg(setup.folder / f"{megapixels}.jpg", clean)
        runs.append(probes.sear_restore(path, setup.folder / f"out {number}", "--steps", steps))
    before, big, after = (run.items[0]["seconds"] for run in runs)
    rows = [
        (
            f"time a pixel of `--steps {steps}` ({big:.0f} s), over that at 12 MP",
            f"{big / statistics.mean((before, after)) / 4:.2f}",
            "about 1",
        ),
        ("peak memory", f"{runs[1].peak:.2f} GB", "under 4 GB"),
    ]
    return table("48 MP", _TARGETS, rows)


def tiles(setup: Setup) -> str:
    """At the smallest side that SEAR ever uses, which has the most seams."""
    closeness, cpu = {}, torch.device("cpu")
    side = max(256, round(probes.SIDE * setup.shrink**0.5))
    for tool, clean in zip(Registry(Tool), itertools.cycle(setup.clean)):
        mix = _DAMAGE.get(tool.task, tool.task)
        pixels = to_tensor(degrade(clean[:side, :side], mix, np.random.default_rng(0)))
        step, fitted = Step(tool, tool.strengths[0]), runner.fit(tool, Proxy.of(pixels))
        tiled, whole = (runner.run_in_tiles(step, fitted, pixels, cpu, tile) for tile in (128, side))
        closeness[tool.name] = -10 * float((tiled - whole).square().mean().clamp(min=1e-14).log10())
    worst = min(closeness, key=closeness.__getitem__)
    measure = f"128-pixel tiles against untiled, the worst of {len(closeness)} tools (`{worst}`)"
    return table("Tiles", _TARGETS, [(measure, f"{closeness[worst]:.1f} dB", "50 dB or closer")])


def flat(setup: Setup) -> str:
    """Their sizes vary, since the libraries below keep something for each shape that they have seen."""
    count, rng = setup.count(1000), np.random.default_rng(0)
    for number, clean in zip(range(count), itertools.cycle(setup.clean)):
        (height, width), (top, left) = rng.integers(40, 80, 2), rng.integers(0, probes.SIDE - 80, 2)
        crop = clean[top : top + height, left : left + width]
        probes.save_damaged(setup.folder / "in" / f"{number:04}.png", crop, "noise", number)
    flags = ("--workers", 1, "--upscale", 1, "--effort", "fast", "--only", "noise")
    run = probes.sear_restore(setup.folder / "in", setup.folder / "out", *flags)
    tenths = [f"{np.nanmedian(tenth):.0f}" for tenth in np.array_split(run.resident, 10)]
    restored = sum(item["status"] == "restored" for item in run.items)
    measure = f"resident MB, the median of each {count // 10} photos ({restored} restored)"
    return table("1,000 small photos", _TARGETS, [(measure, ", ".join(tenths), "flat after the first 100")])


def upkeep(setup: Setup) -> str:
    """The photos are tiny and the step is trivial, so that the batch's own work shows."""
    count, rng, clock = setup.count(20_000), np.random.default_rng(0), []
    for number in range(_WARM_UP + count):
        path = setup.folder / "in" / f"{number // 500:03}" / f"{number:06}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(20, 60, (16, 16, 3), np.uint8)).save(path)
    settings = Settings(workers=1, upscale=1, steps=("gamma",))
    for item in Batch([setup.folder / "in"], setup.folder / "out", settings).run():
        if item["status"] == "failed":
            raise RuntimeError(item["error"])
        clock.append(time.process_time())
    each, block = np.diff(clock[_WARM_UP - 1 :]), setup.count(1000)
    ratio = each[-block:].sum() / each[:block].sum()
    measure = f"CPU time of the last {block:,}, over that of the first"
    return table(f"{count:,} tiny photos", _TARGETS, [(measure, f"{ratio:.2f}", "at most 1.2")])


def workers(setup: Setup) -> str:
    mixes, folder = itertools.cycle(MIXES[:3]), setup.folder / "in"
    paths = [
        probes.save_damaged(folder / f"{number:02}.png", clean, mix, number)
        for number, mix, clean in zip(range(max(2, setup.count(12))), mixes, itertools.cycle(setup.clean))
    ]
    one, two = (
        probes.sear_restore(folder, setup.folder / f"out {n}", "--no-memory", "--workers", n) for n in (1, 2)
    )
    auto = count_workers(paths, Settings(), machine.cores(), machine.free_memory(), False)
    same = statistics.mean(
        Path(item["output"]).read_bytes() == (setup.folder / "out 2" / Path(item["output"]).name).read_bytes()
        for item in one.items
    )
    rows = [
        (
            f"two workers, over one ({one.seconds:.0f} s), with start-up",
            f"{two.seconds / one.seconds:.2f}",
            "",
        ),
        ("workers that `auto` takes", str(auto), "the faster"),
        ("outputs that are the same, byte for byte", f"{same:.0%}", ""),
    ]
    return table("A batch of twelve 512-pixel photos", _TARGETS, rows)


PARTS = {part.__name__: part for part in (search, camera, large, tiles, flat, upkeep, workers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of clean photos, at least 512 pixels a side")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--shrink", type=float, default=1.0, help="below 1, photos are smaller and fewer")
    options = parser.parse_args()
    if not (clean := probes.squares(list(find_photos([options.photos])))):
        parser.error(f"{options.photos} holds no photo of {probes.SIDE} pixels a side")
    torch.set_grad_enabled(False)
    machine.reuse_freed_memory()  # SCUNet gains from it too.
    capability, threads = torch.backends.cpu.get_cpu_capability(), torch.get_num_threads()
    hardware = f"Cores: {machine.cores()} ({capability}); threads: {threads}; PyTorch {torch.__version__}."
    sections = []
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ.update(SEAR_HOME=scratch, SEAR_DEVICE="cpu")
            sections.append(PARTS[name](Setup(clean, Path(scratch), options.shrink)))
        print(sections[-1], file=sys.stderr)
    print("".join(sections) + hardware)


if __name__ == "__main__":
    main()
