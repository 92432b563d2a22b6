"""The change critic: the expected gain in decibels, for tone and for detail separately.

Summing two gains, instead of two errors, lets removed noise count in a photo whose exposure is
further off than its noise.
"""

import math
from functools import partial

import torch
from torch.utils.weak import WeakTensorKeyDictionary

from sear import Proxy, Scorer
from sear_tools.blur.kernels import blur_facts
from sear_tools.judging import critics, detail_critic
from sear_tools.judging.diagnoser import tone_findings
from sear_tools.judging.patches import judged_patches
from sear_tools.judging.provenance import cleanings, is_strange, is_weighed, provenance
from sear_tools.light import tone
from sear_tools.networks.store import fast_precision, load

# A change to a good photo is a loss from this error upwards, which is 40 dB.
_UNNOTICED = 1e-4
_MOST_EVIDENCE = 6.0
# The look's share under `--prefer look`. The rest is fidelity, which keeps shapes where they were.
_BY_LOOK = 0.75
_LOOK_IN_DECIBELS = 2.0  # A restoration gains about twice as much in squared error as in perceptual distance.
# Two biases of the network's look on enlargements, as measured on training photos.
_UNHEDGED = 2.0  # It foresees only half of what an enlarger gains that it does not know.
_CLEANED_TWICE = 0.25  # It overrates cleaning by this many decibels, since the good enlargers clean too.
_facts = WeakTensorKeyDictionary()


def _tone(source: Proxy, candidate: Proxy) -> tuple[float, float]:
    """The gain and the share that was right."""
    if torch.equal(source.overview, candidate.overview):
        return 0.0, 1.0
    first, second = tone.read(source.overview), tone.read(candidate.overview)
    features = critics.tone_features(first, second, source.overview, candidate.overview)
    split = load(critics.tone_critic, features.device)(features)
    return float(split.gain(critics.TONE_FLOOR)) if _is_off(source) else _loss(split), float(
        split.overall_share()
    )


def _is_off(source: Proxy) -> bool:
    """Whether darkness or haze is named. If that is only the picture's mood is for the user to say."""
    beliefs = source.beliefs or {
        task: found.probability for task, found in tone_findings(source.overview, {}).items()
    }
    return any(beliefs.get(task, 0) >= 0.5 for task in tone.TASKS)


def _loss(split: critics.Split) -> float:
    """To a frame that was fine, the whole change is error."""
    return -10 * math.log10(1 + float(split.change) / _UNNOTICED)


def _scale(source: Proxy, candidate: Proxy) -> int:
    return candidate.crops.shape[-1] // source.original.shape[-1]


def _detail(source: Proxy, candidate: Proxy) -> tuple[float, float, float]:
    """The gain in fidelity and in look, and the share that was right."""
    if torch.equal(candidate.plain, candidate.crops):
        return 0.0, 0.0, 1.0
    before, after = (judged_patches(candidate, c, critics.CELL) for c in (candidate.plain, candidate.crops))
    scale = _scale(source, candidate)
    facts = _facts.setdefault(source.original, {})
    if scale not in facts:
        facts[scale] = blur_facts(source.original, scale)
    with fast_precision(after.device):
        split, look = load(detail_critic.detail_critic, after.device)(
            before, after, facts[scale], provenance(candidate)
        )
    return float(split.gain(detail_critic.FLOOR)), float(look.gain()), float(split.overall_share())


def _unbiased(gain: float, enlarged: Proxy) -> float:
    if gain > 0 and is_strange(enlarged):
        return _UNHEDGED * gain
    return gain - _CLEANED_TWICE * cleanings(enlarged)


def _score(source: Proxy, candidate: Proxy, *, by_look: float = 0.0) -> float:
    fidelity, look, _ = _detail(source, candidate)
    if by_look and _scale(source, candidate) > 1:
        # Among enlargers, fidelity favours the ones that keep the input's grit.
        detail = _LOOK_IN_DECIBELS * _unbiased(look, candidate)
    else:
        detail = (1 - by_look) * fidelity + by_look * _LOOK_IN_DECIBELS * look
    # The network has learned what speaks for a straight movement, but too little of what speaks against.
    evidence = min(candidate.evidence, 0.0 if is_weighed(candidate) else _MOST_EVIDENCE)
    return _tone(source, candidate)[0] + detail + evidence


SCORER = Scorer(
    name="critic",
    score=_score,
    look=partial(_score, by_look=_BY_LOOK),
    share=lambda source, candidate: min(_tone(source, candidate)[1], _detail(source, candidate)[2]),
    version="5",
)
SCORERS = [SCORER]
