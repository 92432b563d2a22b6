"""The built-in diagnoser: two networks weigh the symptoms, and the opinion scorer gives the quality."""

from sear import Diagnoser, Finding, Proxy
from sear_tools.faces.finding import faces_in
from sear_tools.judging import symptoms
from sear_tools.judging.fusion import Weighed, fusion
from sear_tools.judging.opinion import quality
from sear_tools.judging.remembering import remembered
from sear_tools.judging.tones import tones_of
from sear_tools.networks.store import load

# Below this side there is too little picture to tell a fault from content.
_SMALLEST = 32


def _is_blank(proxy: Proxy) -> bool:
    flat = (proxy.overview - proxy.overview.mean((2, 3), keepdim=True)).abs().max() < 1e-3
    return min(proxy.crops.shape[-2:]) < _SMALLEST or bool(flat)


@remembered
def _close_up(proxy: Proxy, scale: int) -> Weighed:
    return load(fusion, proxy.crops.device).weighed(symptoms.of_detail(proxy, scale))


def _diagnose(proxy: Proxy, scale: int) -> dict[str, Finding]:
    if _is_blank(proxy):
        return {}
    return _close_up(proxy, scale).findings(symptoms.DETAILS, proxy.expected) | tones_of(proxy)


def detect(task: str, proxy: Proxy, scale: int) -> Finding:
    return _diagnose(proxy, scale).get(task, Finding())


DIAGNOSER = Diagnoser(name="builtin", diagnose=_diagnose, quality=quality, subjects=faces_in, version="7")
