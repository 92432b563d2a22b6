"""How a metric of whole pictures is shown a proxy."""

import functools
import hashlib
import textwrap
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Proxy, Scorer, UsageError
from sear.models import is_installed, pip_command, weights_of
from sear_tools.judging.patches import judged_patches

Metric = Callable[[Tensor], Tensor]  # from a batch of pictures to one score or more
_LEAST_SIDE = 32
_FLAT = 1 / 255
_REMEMBERED = 256


def scorer(
    name: str,
    load: Callable[[Path], Metric],
    *,
    unit: float,
    cost: float = 1.0,
    sees_tone: bool = False,
    higher_is_better: bool = True,
) -> Scorer:
    """`load` builds the metric from the file that `sear models pull NAME` installed."""

    def prepare() -> Callable[[Tensor], float]:
        path = weights_of(name)
        try:
            return _loaded(load, path, path.stat().st_mtime_ns)
        except ImportError as error:
            raise UsageError(f"{name} lacks a package: {error}; run `{_install(error)}`") from error
        except Exception as error:
            again = f"sear models remove {name} && sear models pull {name}"
            cause = textwrap.shorten(f"{type(error).__name__}: {error}", 300)
            raise UsageError(f"{name} cannot load {path}: {cause}; run `{again}`") from error

    def score(source: Proxy, candidate: Proxy) -> float:
        if _is_blank(source):
            return 0.0
        rate = prepare()
        detail = rate(judged_patches(candidate, candidate.crops, _LEAST_SIDE))
        if not sees_tone:
            return detail
        # The frame's score, plus what the local steps did to the crops: so each change counts once.
        plain = rate(judged_patches(candidate, candidate.plain, _LEAST_SIDE))
        return rate(mirrored(candidate.overview, _LEAST_SIDE)) + detail - plain

    return Scorer(
        name=name,
        score=score,
        unit=unit,
        higher_is_better=higher_is_better,
        prepare=prepare,
        installed=functools.partial(is_installed, name),
        cost=cost,
    )


def mirrored(pictures: Tensor, side: int) -> Tensor:
    """Extended to at least `side` each way. Enlarging would blur what is to be judged."""
    while min(pictures.shape[-2:]) < side:
        down, across = (max(0, min(side - have, have)) for have in pictures.shape[-2:])
        pictures = torch.cat([pictures, pictures.flip(-2)[..., :down, :]], -2)
        pictures = torch.cat([pictures, pictures.flip(-1)[..., :across]], -1)
    return pictures


def _is_blank(source: Proxy) -> bool:
    """On a tiny or flat photo these metrics mean nothing, and would reward any added texture."""
    if min(source.crops.shape[-2:]) < _LEAST_SIDE:
        return True
    return all(
        float((F.adaptive_max_pool2d(view, 1) + F.adaptive_max_pool2d(-view, 1)).max()) < _FLAT
        for view in (source.crops, source.overview)
    )


@functools.cache
def _loaded(load: Callable[[Path], Metric], path: Path, stamp: int) -> Callable[[Tensor], float]:
    """Most candidates share their overview and plain crops, so scores are kept by content."""
    with torch.no_grad():
        metric, scores = load(path), dict[bytes, float]()

    @torch.no_grad()
    def rate(pictures: Tensor) -> float:
        key = hashlib.sha256(str(pictures.shape).encode() + pictures.cpu().numpy().tobytes()).digest()
        score = scores.pop(key) if key in scores else float(metric(pictures.contiguous()).mean())
        scores[key] = score
        if len(scores) > _REMEMBERED:
            del scores[next(iter(scores))]
        return score

    return rate


def _install(error: ImportError) -> str:
    return pip_command("openai-clip" if error.name == "clip" else error.name or "THE_MISSING_PACKAGE")
