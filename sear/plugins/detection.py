"""Asking the diagnoser and the detectors what is wrong with a photo. Their failure fails the photo."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from torch import Tensor

from sear.errors import PhotoError
from sear.imaging.proxy import Proxy
from sear.imaging.region import Box, Region
from sear.plugins.assessors import Diagnoser
from sear.plugins.degradation import DEGRADATIONS, Degradation
from sear.plugins.diagnosis import Finding
from sear.plugins.registry import degradations


def findings_of(diagnoser: Diagnoser, proxy: Proxy, scale: int) -> dict[str, Finding]:
    with blamed_on(f"the diagnoser {diagnoser.name}"):
        findings = dict(diagnoser.diagnose(proxy, scale))
    for name, kind in degradations().items():
        if kind.enlarges or (name not in DEGRADATIONS and name not in findings):
            findings[name] = detected(kind, proxy, scale)
    return findings


def quality_of(diagnoser: Diagnoser, proxy: Proxy) -> float | None:
    if diagnoser.quality is None:
        return None
    with blamed_on(f"the diagnoser {diagnoser.name}"):
        quality = float(diagnoser.quality(proxy))
    if not 0 <= quality <= 100:
        raise PhotoError(f"the diagnoser {diagnoser.name} gave a quality of {quality}, not one in 0..100")
    return quality


def subjects_of(diagnoser: Diagnoser, picture: Tensor) -> Sequence[Box]:
    with blamed_on(f"the diagnoser {diagnoser.name}"):
        return diagnoser.subjects(picture) if diagnoser.subjects else ()


def detected(kind: Degradation, proxy: Proxy, scale: int = 1) -> Finding:
    with blamed_on(f"the detector of {kind.name}"):
        finding = kind.detect(proxy, scale)
    if not isinstance(finding, Finding):
        raise PhotoError(f"the detector of {kind.name} returned {type(finding).__name__}, not a sear.Finding")
    return finding


def located(kind: Degradation, proxy: Proxy) -> Region | None:
    """None for damage that covers the whole frame."""
    if kind.locate is None:
        return None
    with blamed_on(f"the locator of {kind.name}"):
        return proxy.region(kind.locate)


@contextmanager
def blamed_on(plugin: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise PhotoError(f"{plugin} raised {type(error).__name__}: {error}") from error
