"""The parts of `benchmarks.prints` about scans as people make them: askew, scored by grit, or of film."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator, default_rng

from benchmarks.flatbed import LIDS, lay
from sear import Restorer
from sear.bench.cases import photos_in, read_rgb
from sear.bench.damage import degrade
from sear.bench.metrics import psnr
from sear.flatbed import Rectangle
from sear.flatbed.askew import cover
from sear.imaging import compress, from_bytes, to_bytes
from sear_tools.prints import scan_simulation

Line = tuple[str, str]
_MOVED = 12  # levels
_QUALITY = 92  # of a scan's JPEG


def as_print(restorer: Restorer, image: np.ndarray, **settings: object) -> np.ndarray:
    return restorer.restore(image, expect="prints", upscale=1, **settings).image


def on_a_lid(image: np.ndarray, degrees: float, lid: float) -> tuple[np.ndarray, np.ndarray]:
    """The scan, and where the print is in it."""
    half = np.array(image.shape[1::-1]) / 2
    margin = 20 + round(half.max() * abs(math.radians(degrees)))
    page = default_rng(0).normal(lid, 0.004, (*np.add(image.shape[:2], 2 * margin), 3)).astype(np.float32)
    place = Rectangle(math.radians(degrees), *-half, *half).moved(*(half + margin))
    lay(page, from_bytes(image), place)
    return to_bytes(page), cover(place, *page.shape[:2]) == 255


def share_left(result: np.ndarray, damaged: np.ndarray, truth: np.ndarray) -> float:
    """How much of the damage the result still holds, by least squares."""
    had, has = (image.astype(np.float32) - truth for image in (damaged, result))
    return float((had * has).sum() / np.square(had).sum())


def moved(result: np.ndarray, given: np.ndarray) -> np.ndarray:
    return np.abs(result.astype(int) - given).max(-1) > _MOVED


def _scans(photos: Path, damage: Callable[[np.ndarray, Generator], np.ndarray]) -> list[list[np.ndarray]]:
    """Pairs of a damaged JPEG and its truth."""
    truths = map(read_rgb, photos_in(photos / "dev"))
    return [
        [to_bytes(compress(damage(from_bytes(truth), default_rng(seed)), _QUALITY)), truth]
        for seed, truth in enumerate(truths)
    ]


def askew(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    gains = []
    for seed, truth in enumerate(map(read_rgb, photos_in(photos / "dev"))):
        faded = degrade(truth, "fading", rng := default_rng(seed))
        lid, row = rng.uniform(*LIDS["light" if seed % 3 else "dark"]), []
        for degrees in (0, rng.choice((-1, 1)) * rng.uniform(0.5, 6)):
            (scan, within), (aim, _) = (on_a_lid(image, degrees, lid) for image in (faded, truth))
            result = as_print(restorer, scan, only="fading")
            row.append(psnr(result[within], aim[within]) - psnr(scan[within], aim[within]))
        gains.append(row)
    straight, turned = np.array(gains).T
    near = (turned > straight - 1).sum()
    return [
        (
            "faded prints on a lid: gain when straight; when askew; within 1 dB",
            f"{straight.mean():+.1f}; {turned.mean():+.1f} dB; {near} of {len(gains)}",
        )
    ]


def tramlines(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    """The JPEG's own errors can outweigh a thin line, so it is measured on its own pixels too."""
    rows = []
    for seed, (scan, truth) in enumerate(_scans(photos, scan_simulation.tramlines)):
        scored = to_bytes(scan_simulation.tramlines(from_bytes(truth), default_rng(seed)))
        images = as_print(restorer, scan, only="scratches"), scan, truth
        rows.append([share_left(*(one[moved(given, truth)] for one in images)) for given in (scan, scored)])
    names = "tramlines: median contrast left; photos with a quarter or less", "the same on the lines alone"
    return [
        (name, f"{np.median(left):.0%}; {(left <= 0.25).sum()} of {len(left)}")
        for name, left in zip(names, np.array(rows).T, strict=True)
    ]


def texture(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    """The JPEG's own errors can be half of all, so the result is compared with the truth's JPEG too."""
    rows = []
    for scan, truth in _scans(photos, scan_simulation.paper_texture):
        result = as_print(restorer, scan, only="paper_texture")
        aims = truth, to_bytes(compress(from_bytes(truth), _QUALITY))
        rows.append(
            [*(share_left(result, scan, aim) for aim in aims), psnr(result, truth) - psnr(scan, truth)]
        )
    left, alone, gains = np.array(rows).T
    figures = f"{(left <= 0.5).sum()} of {len(left)}; {gains.mean():+.1f}, {gains.min():+.1f} dB"
    return [
        ("paper texture: halved; mean and least gain", figures),
        ("halved, apart from the JPEG's own errors", f"{(alone <= 0.5).sum()} of {len(alone)}"),
    ]


def negatives(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    pairs = _scans(photos, scan_simulation.negative)
    results = [restorer.restore(scan, expect="prints", upscale=1) for scan, _ in pairs]
    inverted = sum("negative" in result.treated for result in results)
    near = np.mean([psnr(result.image, truth) for result, (_, truth) in zip(results, pairs, strict=True)])
    positives = [
        path for folder in ("dev", "real/prints", "real/cast") for path in photos_in(photos / folder)
    ]
    accused = sum(restorer.diagnose(path, expect="prints")["negative"].severity > 0 for path in positives)
    return [
        ("negatives: inverted; mean PSNR of the positive", f"{inverted} of {len(pairs)}; {near:.1f} dB"),
        ("positives taken for negatives", f"{accused} of {len(positives)}"),
    ]


def reported(restorer: Restorer, photos: Path, sheets: Path) -> list[Line]:
    """Damage that others simulated, with every tool allowed."""

    def images(name: str, *, masked: bool = True) -> list[np.ndarray]:
        scan, truth = (read_rgb(photos / f"reported/{name}-a.{end}") for end in ("jpg", "gt.png"))
        within = read_rgb(photos / f"reported/{name}-a.mask.png")[..., 0] > 127 if masked else ...
        return [image[within] for image in (as_print(restorer, scan), scan, truth)]

    def gain(result: np.ndarray, scan: np.ndarray, truth: np.ndarray) -> str:
        return f"{psnr(result, truth) - psnr(scan, truth):+.1f} dB"

    silk = images("silk", masked=False)
    return [
        ("crooked-a: gain on the print", gain(*images("crooked"))),
        ("lights-a: lamps' pixels that stay", f"{1 - moved(*images('lights')[:2]).mean():.0%}"),
        ("tramline-a: contrast left", f"{share_left(*images('tramline')):.0%}"),
        ("silk-a: texture left; gain", f"{share_left(*silk):.0%}; {gain(*silk)}"),
        ("negative-a: PSNR of the positive", f"{psnr(*images('negative', masked=False)[::2]):.1f} dB"),
    ]


PARTS = (askew, tramlines, texture, negatives, reported)
