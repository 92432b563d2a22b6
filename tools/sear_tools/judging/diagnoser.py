"""The built-in diagnoser: one network reads the native-resolution crops, another the overview."""

import math
from collections.abc import Mapping

from torch import Tensor

from sear import Diagnoser, Finding, Proxy
from sear_tools.blur import spectrum
from sear_tools.judging import detail
from sear_tools.judging.tone_diagnoser import may_be_sure, statistics, tone_diagnoser
from sear_tools.light import tone
from sear_tools.light.degradations import SURE
from sear_tools.networks.store import load

# Below this side there is too little picture to tell a fault from content.
_SMALLEST = 32
# The most that the look of a frame alone gives. The rest is whether nobody could have meant it.
_LOOKS_SO = 0.8
_MILD = {"noise": 2.3, "jpeg": 2.3}  # A finished night picture can have these levels too.
_GREY = 0.5 / 255


def _diagnose(proxy: Proxy, scale: int) -> dict[str, Finding]:
    crops, device = proxy.crops, proxy.crops.device
    if (
        min(crops.shape[-2:]) < _SMALLEST
        or (proxy.overview - proxy.overview.mean((2, 3), keepdim=True)).abs().max() < 1e-3
    ):
        return {}
    small = crops.new_tensor([float(scale > 1)])
    logits, levels = load(detail.detail, device)(crops, spectrum.polar_spectrum(crops)[None], small)
    local = _findings(detail.TASKS, logits[0].sigmoid(), levels[0])
    return local | tone_findings(proxy.overview, local)


def detect(task: str, proxy: Proxy, scale: int) -> Finding:
    return _diagnose(proxy, scale).get(task, Finding())


def tone_findings(overview: Tensor, others: Mapping[str, Finding]) -> dict[str, Finding]:
    """`others` are the photo's other faults. Strong ones show that it is no finished picture with a mood."""
    network, features = load(tone_diagnoser, overview.device), statistics(overview)
    present, unintended, levels = (part.mean(0)[0] for part in network(features))
    looks_so, likely, surely = network.thresholds
    looks, lead = present - looks_so, (unintended - surely).where(may_be_sure(features)[0], -10)
    if plain := {task: found.level for task, found in others.items() if found.probability > 0.8}:
        # Those may be all that is wrong, and they dim the highlights too. So darkness needs a second
        # witness: the tools' network, which sees pixels.
        dark = tone.TASKS.index("dark")
        second = tone.read(overview).logits[0, dark]
        if strong := {task for task, level in plain.items() if level > _MILD.get(task, 0)}:
            looks = looks - 2
            lead[dark] = lead[dark].maximum((unintended[dark] - likely[dark] + 2).minimum(second - 0.5))
        if strong - {"motion_blur", "defocus_blur"}:  # Blur lowers contrast, and mist is always soft.
            lead[1 - dark] = (unintended - likely)[1 - dark]
        looks[dark] = looks[dark].minimum(second)
    # Somebody chose black and white, and so perhaps the tones too.
    lead = lead - 10 * ((overview - overview.mean(1, keepdim=True)).abs().max() < _GREY)
    sure = (4 * lead + math.log(SURE / (1 - SURE))).sigmoid()
    return _findings(tone.TASKS, looks.sigmoid().clamp(max=_LOOKS_SO).maximum(sure), levels)


def _findings(tasks: tuple[str, ...], probabilities: Tensor, levels: Tensor) -> dict[str, Finding]:
    return dict(zip(tasks, map(Finding, probabilities.tolist(), levels.clamp(0.5, 4).tolist()), strict=True))


DIAGNOSER = Diagnoser(name="builtin", diagnose=_diagnose, version="2")
