"""The metrics that `--metrics` offers."""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from sear.bench import learned, look, vgg
from sear.bench.metrics import Convention
from sear.errors import UsageError
from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import Proxy
from sear.plugins.assessors import Scorer
from sear.plugins.registry import Registry
from sear.settings.values import did_you_mean


@dataclass(frozen=True)
class Metric:
    """key: its name in JSON and CSV. rate: takes a convention, a device, a picture and its truth.

    load: fetches what it needs, or raises a UsageError that says how. about: its checkpoint, for the table.
    """

    key: str
    heading: str
    digits: int
    rate: Callable[[Convention, torch.device, np.ndarray, np.ndarray], float]
    needs_truth: bool = True
    higher_is_better: bool = True
    load: Callable[[torch.device], object] = lambda device: None
    about: str = ""


def _classic(key: str, heading: str, digits: int, method: Callable[..., float]) -> Metric:
    return Metric(key, heading, digits, lambda convention, _, image, truth: method(convention, image, truth))


def _pyiqa(key: str, heading: str, digits: int, *, needs_truth: bool, higher: bool) -> Metric:
    return Metric(
        key,
        heading,
        digits,
        lambda _, device, *pictures: learned.rate(key, device, *pictures[: 1 + needs_truth]),
        needs_truth,
        higher,
        functools.partial(learned.load, key),
        f"pyiqa's {key}, with {' and '.join(Path(file).name for file in learned.CHECKPOINTS[key])}",
    )


def _on_vgg(name: vgg.Name, heading: str, package: str) -> Metric:
    return Metric(
        name.replace("-", "_"),
        heading,
        4,
        lambda _, device, image, truth: vgg.distance(name, image, truth, device),
        higher_is_better=False,
        load=functools.partial(vgg.load, name),
        about=f"on VGG-16 ({vgg.BACKBONE}), by its authors' {package}",
    )


@functools.cache
def _own_niqe() -> Scorer:
    return Registry(Scorer)["niqe"]


def _naturalness(_: Convention, device: torch.device, image: np.ndarray, truth: np.ndarray) -> float:
    proxy = Proxy.of(to_tensor(image))
    return _own_niqe().score(proxy, proxy)


METRICS = {
    "psnr-y": _classic("psnr_y", "PSNR-Y", 2, Convention.psnr_y),
    "psnr-rgb": _classic("psnr_rgb", "PSNR-RGB", 2, Convention.psnr_rgb),
    "ssim-y": _classic("ssim", "SSIM-Y", 4, Convention.ssim_y),
    "ssim-rgb": _classic("ssim_rgb", "SSIM-RGB", 4, Convention.ssim_rgb),
    "look": Metric(
        "look_distance",
        "Look distance",
        4,
        lambda _, device, image, truth: look.look_distance(image, truth),
        higher_is_better=False,
        load=lambda device: look.network(),
        about=f"between the features of {look.CHECKPOINT}, uncalibrated; it is not LPIPS",
    ),
    "lpips": _pyiqa("lpips", "LPIPS", 4, needs_truth=True, higher=False),
    "lpips-vgg": _on_vgg("lpips-vgg", "LPIPS-VGG", "lpips; not comparable with LPIPS on AlexNet"),
    "dists": _on_vgg("dists", "DISTS", "DISTS-pytorch, at the picture's own size"),
    "maniqa": _pyiqa("maniqa", "MANIQA", 4, needs_truth=False, higher=True),
    "clipiqa": _pyiqa("clipiqa", "CLIP-IQA", 4, needs_truth=False, higher=True),
    "musiq": _pyiqa("musiq", "MUSIQ", 2, needs_truth=False, higher=True),
    "niqe": _pyiqa("niqe", "NIQE", 2, needs_truth=False, higher=False),
    "unnaturalness": Metric(
        "unnaturalness",
        "Unnaturalness",
        2,
        _naturalness,
        needs_truth=False,
        higher_is_better=False,
        about="NIQE's method on crops, with SEAR's own statistics. It is part of SEAR's reward, and so "
        "favours SEAR; for a paper use --metrics niqe,maniqa,clipiqa,musiq",
    ),
}
USUAL = ("psnr-y", "psnr-rgb", "ssim-y")
_SETS = {
    "psnr": ("psnr-y", "psnr-rgb"),
    "ssim": ("ssim-y", "ssim-rgb"),
    "look-distance": ("look",),
    "clip-iqa": ("clipiqa",),
}
_LEARNED_IN_PAPERS = ("lpips", "maniqa", "clipiqa", "musiq")


def named(words: Iterable[str], convention: Convention) -> tuple[str, ...]:
    """The keys of `METRICS` that the user's words stand for."""
    sets = _SETS | {"paper": (*(convention.rules.reported or ("psnr-y", "ssim-y")), *_LEARNED_IN_PAPERS)}
    spelled = (re.sub("[_ ]", "-", word.strip().lower()) for word in words)
    names = tuple(dict.fromkeys(name for word in spelled for name in sets.get(word, [word])))
    for name in names:
        if name not in METRICS:
            hint = did_you_mean(name, METRICS) or f"; there are {', '.join(METRICS)}, and the set paper"
            raise UsageError(f"no metric is named {name!r}{hint}")
    return names
