"""The learned parts on their own: the diagnoser, the reward and the denoiser."""

import math
import zlib
from pathlib import Path

import cv2
import numpy as np
from torch import Tensor

from benchmarks.ablations import oracle
from benchmarks.harness import Setup, restorer, table
from sear import DEGRADATIONS, Proxy, Settings, Tool, imaging, restore
from sear.bench import cases, damage, metrics
from sear.execution.trials import Trials
from sear.imaging.borders import Interior
from sear.imaging.pixels import to_tensor
from sear.plugins.registry import Registry
from sear.plugins.tool import Step
from sear.reward.assessor import Assessor
from sear.reward.scorers import scorers_for
from training.candidates import HELD_OUT

_SIGMAS = (25, 50)
_MIDDLE = 256
_SINGLE = [name for name in DEGRADATIONS if name != "low_resolution"]


def _probabilities(case: cases.Case) -> list[float]:
    diagnosis = restorer().diagnose(case.load()[0])
    return [diagnosis[name].probability for name in DEGRADATIONS]


def _at_two_sizes(path: Path) -> list[bool]:
    """Whether the same faults are named in a photo and in a 24-megapixel one like it.

    No one large picture keeps both its grain and its frame. So faults of detail are read from copies
    laid side by side, and faults of tone from an enlargement.
    """
    clean, agreed = cases.read_rgb(path), []
    for mix in ("noise+jpeg", "motion+dark", "rain+haze"):
        small = damage.degrade(clean, mix, np.random.default_rng(0))
        repeated = np.pad(small, ((0, 4000 - len(small)), (0, 6000 - small.shape[1]), (0, 0)), "wrap")
        factor = math.sqrt(24e6 / small[..., 0].size)
        enlarged = cv2.resize(small, None, fx=factor, fy=factor)
        first, detail, tone = (restorer().diagnose(image).severities for image in (small, repeated, enlarged))
        second = detail | {name: tone[name] for name in ("haze", "dark")}
        agreed.append(all(bool(first[name]) == bool(second[name]) for name in DEGRADATIONS))
    return agreed


def diagnosis(setup: Setup) -> str:
    chosen = cases.synthetic(setup.clean, per_mix=setup.per_mix)
    odds = np.array(setup.map(_probabilities, chosen))
    truth = np.array([[name in damage.degradations_in(case.mix) for name in DEGRADATIONS] for case in chosen])
    named = odds >= 0.5
    hits = (named & truth).sum(0)
    scores = np.stack(
        [hits / np.maximum(named.sum(0), 1), hits / truth.sum(0), 2 * hits / (named.sum(0) + truth.sum(0))], 1
    )
    labelled = [
        *zip(DEGRADATIONS, scores, strict=True),
        ("macro", scores.mean(0)),
        ("macro without low_resolution", scores[:-1].mean(0)),
    ]
    text = table(
        "Diagnosis on the mixes",
        ("Fault", "Precision", "Recall", "F1"),
        [(n, *(f"{v:.3f}" for v in s)) for n, s in labelled],
    )

    confidence, right = np.maximum(odds, 1 - odds)[:, :-1], (named == truth)[:, :-1]
    bands = [
        (low, high, (confidence >= low) & (confidence < high))
        for low, high in ((0.5, 0.7), (0.7, 0.9), (0.9, 1.01))
    ]
    lines = [
        (f"{low} to {min(high, 1)}", b.sum(), f"{confidence[b].mean():.3f}", f"{right[b].mean():.3f}")
        for low, high, b in bands
        if b.any()
    ]
    text += table("Calibration", ("Confidence", "Verdicts", "Mean confidence", "Share right"), lines)

    agreed = np.concatenate(setup.map(_at_two_sizes, setup.clean[::2]))
    return text + table(
        "The same damage at 24 megapixels",
        ("Cases", "The same faults named"),
        [(len(agreed), sum(agreed))],
    )


def _proxy(photo: Tensor) -> Proxy:
    return Proxy.of(Interior.of(photo).cut(photo))


def _verdicts(path: Path) -> dict[str, list[tuple[float, float]]]:
    """For each tool, the reward and the true gain, on a photo that has its degradation and on a clean one."""
    clean, reward, verdicts = cases.read_rgb(path), scorers_for(Settings(prefer="fidelity")), {}
    for task in _SINGLE:
        benches = [
            [
                Assessor(Trials(_proxy(to_tensor(image))), scorers)
                for scorers in (reward, [(oracle(image, clean), 1.0)])
            ]
            for image in (damage.degrade(clean, task, np.random.default_rng(int(clean.sum()))), clean)
        ]
        for tool in (tool for tool in Registry(Tool) if tool.task == task):
            steps = (Step(tool, tool.strengths[0]),)
            verdicts[tool.name] = [(own.gain(steps), true.gain(steps)) for own, true in benches]
    return verdicts


def critic(setup: Setup) -> str:
    rows, lines = setup.map(_verdicts, setup.clean), []
    for name in rows[0]:
        (guessed, true), (on_clean, _) = np.array([row[name] for row in rows]).transpose(1, 2, 0)
        agreement, correlation = ((guessed > 0) == (true > 0)).mean(), np.corrcoef(guessed, true)[0, 1]
        seen = "no" if name in HELD_OUT else "yes"
        lines.append(
            (
                name,
                seen,
                f"{true.mean():+.1f}",
                f"{guessed.mean():+.1f}",
                f"{correlation:.2f}",
                f"{agreement:.0%}",
                f"{(on_clean <= 0).mean():.0%}",
            )
        )
    headings = (
        "Tool",
        "In its training",
        "True gain",
        "Estimate",
        "Correlation",
        "Sign right",
        "Refused on clean photos",
    )
    return table("The reward, tool by tool, with `--prefer fidelity`", headings, lines)


def _denoised(job: tuple[Path, int, Path]) -> tuple[float, float]:
    import bm3d

    path, sigma, folder = job
    clean = cases.read_rgb(path)
    top, left = (max(0, side // 2 - _MIDDLE // 2) for side in clean.shape[:2])
    clean = clean[top : top + _MIDDLE, left : left + _MIDDLE]
    noisy = imaging.to_bytes((clean + np.random.default_rng(0).normal(0, sigma, clean.shape)) / 255)
    # CBM3D is slow and never changes, so its figures are kept.
    kept = folder / f"cbm3d-{zlib.crc32(noisy.tobytes())}.txt"
    if not kept.exists():
        kept.write_text(str(metrics.psnr(imaging.to_bytes(bm3d.bm3d_rgb(noisy / 255, sigma / 255)), clean)))
    return metrics.psnr(restore(noisy, steps="denoise").image, clean), float(kept.read_text())


def denoiser(setup: Setup) -> str:
    lines = []
    for sigma in _SIGMAS:
        ours, theirs = np.mean(setup.map(_denoised, [(p, sigma, setup.pictures) for p in setup.clean]), 0)
        lines.append((sigma, f"{ours:.2f}", f"{theirs:.2f}", f"{ours - theirs:+.2f}"))
    title = f"Gaussian noise, clipped to 8 bits, on the middle {_MIDDLE} px of {len(setup.clean)} photos"
    return table(title, ("Sigma", "`denoise`, blind, RGB dB", "CBM3D, told sigma", "Lead"), lines)
