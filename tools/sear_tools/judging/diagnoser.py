"""The built-in diagnoser: one network weighs all the symptoms, and the opinion scorer gives the quality."""

from torch import Tensor

from sear import Diagnoser, Finding, Proxy
from sear_tools.faces.finding import faces_in
from sear_tools.judging.fusion import fusion
from sear_tools.judging.opinion import quality
from sear_tools.judging.remembering import remembered
from sear_tools.judging.symptoms import TASKS, symptoms_of
from sear_tools.networks.store import load

# Below this side there is too little picture to tell a fault from content.
_SMALLEST = 32


def _is_blank(proxy: Proxy) -> bool:
    flat = (proxy.overview - proxy.overview.mean((2, 3), keepdim=True)).abs().max() < 1e-3
    return min(proxy.crops.shape[-2:]) < _SMALLEST or bool(flat)


@remembered
def _weighed(proxy: Proxy, scale: int) -> tuple[Tensor, Tensor]:
    logits, levels = load(fusion, proxy.crops.device)(symptoms_of(proxy, scale))
    return logits.mean(0)[0], levels.mean(0)[0].clamp(0.5, 4)


def _diagnose(proxy: Proxy, scale: int) -> dict[str, Finding]:
    if _is_blank(proxy):
        return {}
    logits, levels = _weighed(proxy, scale)
    gain, offset, when_expected = load(fusion, logits.device).calibration
    expected = logits.new_tensor([task in proxy.expected for task in TASKS])
    chances = (gain * logits + offset + when_expected * expected).sigmoid()
    return dict(zip(TASKS, map(Finding, chances.tolist(), levels.tolist()), strict=True))


def detect(task: str, proxy: Proxy, scale: int) -> Finding:
    return _diagnose(proxy, scale).get(task, Finding())


DIAGNOSER = Diagnoser(name="builtin", diagnose=_diagnose, quality=quality, subjects=faces_in, version="3")
