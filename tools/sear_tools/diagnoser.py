"""The built-in diagnoser: one network reads the native-resolution crops, another the overview."""

import torch

from sear import Diagnoser, Finding, Proxy
from sear_tools.networks import detail, spectrum, tone
from sear_tools.networks.store import load

# Below this side there is too little picture to tell a fault from content.
_SMALLEST = 32


def _diagnose(proxy: Proxy, scale: int) -> dict[str, Finding]:
    crops, device = proxy.crops, proxy.crops.device
    if (
        min(crops.shape[-2:]) < _SMALLEST
        or (proxy.overview - proxy.overview.mean((2, 3), keepdim=True)).abs().max() < 1e-3
    ):
        return {}
    small = crops.new_tensor([float(scale > 1)])
    logits, levels = load(detail.detail, device)(crops, spectrum.polar_spectrum(crops)[None], small)
    reading = tone.read(proxy.overview)
    probabilities = torch.cat([logits[0], reading.logits[0]]).sigmoid().tolist()
    levels = torch.cat([levels[0], reading.levels[0]]).clamp(0.5, 4).tolist()
    return dict(zip((*detail.TASKS, *tone.TASKS), map(Finding, probabilities, levels), strict=True))


DIAGNOSER = Diagnoser(name="builtin", diagnose=_diagnose)
