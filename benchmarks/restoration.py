"""What the user gets with default settings: on the mixes, on clean photos and on real ones."""

import json
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.harness import Setup, restorer, table
from sear.bench import cases, metrics
from sear.bench.evaluation import Row, at_size_of, compare, summarise
from sear.bench.sheet import contact_sheet
from sear.files import write_png

_KEPT_CLEAN = 40  # dB
# The fault that the photos of each folder share.
_FAULTS = {
    "noise": "noise",
    "lowlight": "dark",
    "haze": "haze",
    "motion_blur": "motion_blur",
    "rain": "rain",
    "defocus_blur": "defocus_blur",
}


def _restored(case: cases.Case) -> tuple[Row, list[np.ndarray]]:
    damaged, truth = case.load()
    result = restorer(len(truth) // len(damaged)).restore(damaged)
    row = {"input": case.path.name, "mix": case.mix, "group": case.group, **result.to_json(), "seconds": 0}
    return row | compare(damaged, result.image, truth), [at_size_of(damaged, truth), result.image, truth]


def _row(case: cases.Case) -> Row:
    return _restored(case)[0]


def mixes(setup: Setup) -> str:
    chosen = cases.synthetic(setup.clean, per_mix=setup.per_mix)
    rows = setup.map(_row, chosen)
    (setup.pictures / "mixes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    ranked = sorted(range(len(rows)), key=lambda i: -rows[i]["gain_y"])
    for name, start in (
        ("best", 0),
        ("median", max(0, len(rows) // 2 - 2)),
        ("worst", max(0, len(rows) - 4)),
    ):
        columns = [
            list(
                zip(
                    (f"{row['mix']}", f"{row['gain_y']:+.1f} dB: {', '.join(row['trajectory'])}", "truth"),
                    pictures,
                    strict=True,
                )
            )
            for row, pictures in setup.map(_restored, [chosen[i] for i in ranked[start : start + 4]])
        ]
        write_png(
            setup.pictures / f"mixes-{name}.png", contact_sheet(list(zip(*columns, strict=True)), 400, 400)
        )
    lines = [
        (
            name,
            m["photos"],
            f"{m['input_psnr_y']:.2f}",
            f"{m['gain_y']:+.2f}",
            f"{m['gain_rgb']:+.2f}",
            f"{m['input_ssim']:.3f} to {m['ssim']:.3f}",
            f"{m['harmed']:.1%}",
            f"{m['tool_calls']:.1f}",
        )
        for section in summarise(rows).values()
        for name, m in section.items()
    ]
    headings = ("Mix", "Photos", "Input, luma dB", "Luma gain", "RGB gain", "SSIM", "Harmed", "Tool calls")
    return table("The 16 mixes", headings, lines)


def _alone(path: Path) -> tuple[Row, np.ndarray, np.ndarray]:
    image = cases.read_rgb(path)
    result = restorer().restore(image)
    return {"input": path.name, **result.to_json()}, image, result.image


def clean(setup: Setup) -> str:
    results = setup.map(_alone, setup.clean)
    kept = [metrics.psnr(after, before) >= _KEPT_CLEAN for _, before, after in results]
    _sheet(setup.pictures / "clean-changed.png", [r for r in results if r[0]["trajectory"]])
    untouched = sum(not row["trajectory"] for row, _, _ in results)
    line = (len(results), untouched, f"{sum(kept)} ({fmean(kept):.0%})")
    return table("Clean photos", ("Photos", "Untouched", f"At {_KEPT_CLEAN} dB RGB or closer"), [line])


def real(setup: Setup) -> str:
    paths = cases.photos_in(setup.real)
    truths = {case.path: case for case in cases.pairs(paths)}
    paths = [path for path in paths if not path.stem.endswith(".gt")]
    results = dict(zip(paths, setup.map(_alone, paths), strict=True))
    (setup.pictures / "real.jsonl").write_text(
        "".join(json.dumps(row) + "\n" for row, _, _ in results.values())
    )
    gains, named = [], []
    for folder in sorted({path.parent for path in paths}):
        inside = [path for path in paths if path.parent == folder]
        _sheet(setup.pictures / f"real-{folder.name}.png", [results[path] for path in inside])
        if paired := [
            compare(*results[path][1:], truths[path].load()[1]) for path in inside if path in truths
        ]:
            each = [row["gain_rgb"] for row in paired]
            before = fmean(row["input_psnr_rgb"] for row in paired)
            gains.append(
                (folder.name, len(each), f"{before:.2f}", f"{fmean(each):+.2f}", f"{min(each):+.2f}")
            )
        if fault := _FAULTS.get(folder.name):
            found = [
                results[path][0]["diagnosis"][fault] > 0
                for path in inside
                if not path.name.startswith("synthetic_")
            ]
            named.append((folder.name, len(found), sum(found)))
    return table("Real pairs", ("Folder", "Pairs", "Input, RGB dB", "Mean RGB gain", "Least"), gains) + table(
        "Real photos whose fault is named", ("Folder", "Photos", "Named"), named
    )


def _sheet(path: Path, results: list[tuple[Row, np.ndarray, np.ndarray]]) -> None:
    cells = [
        cell
        for row, before, after in results
        for cell in ((row["input"], before), (", ".join(row["trajectory"]) or "unchanged", after))
    ]
    path.unlink(missing_ok=True)
    if cells:
        write_png(path, contact_sheet([cells[i : i + 4] for i in range(0, len(cells), 4)], 440, 330))
