"""What is wrong with a frame's tones and colours. The diagnoser and the critic both go by it."""

from torch import Tensor

from sear import Finding, Proxy
from sear_tools.judging import symptoms
from sear_tools.judging.fusion import Weighed, tone_fusion
from sear_tools.networks.store import load, once_each


@once_each
def _from_afar(overview: Tensor) -> Weighed:
    return load(tone_fusion, overview.device).weighed(symptoms.of_tone(overview))


def tones_of(proxy: Proxy) -> dict[str, Finding]:
    return _from_afar(proxy.overview).findings(symptoms.TONES, proxy.expected)
