"""The review before write-back. Each reviewer has its own measure, so fooling one is not enough."""

from collections.abc import Mapping

from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import Vote
from sear.plugins.tool import Trajectory
from sear.reward.assessor import Assessor

_RELIEF = 0.9  # The treated faults must fall below this share of what they were.
_TOO_FAINT = 0.5  # Below this much of them, the diagnoser could not tell.


def review(
    assessor: Assessor, winner: Trajectory, least: Trajectory, damage: Fingerprint, left: Fingerprint | None
) -> dict[str, Vote]:
    """`least` is the winner's alternative of doing nothing, and `left` a second diagnosis, of its result."""
    if winner == least:
        return {"fidelity": "for", "artefacts": "abstains", "faults": "abstains"}
    floor = assessor.gain(least) if assessor.trials.viable(least) else 0.0
    return {
        "fidelity": _vote(assessor.gain(winner) > floor),
        "artefacts": _vote(assessor.judge(winner, ()) >= 0),
        "faults": _relief(winner, damage, left),
    }


def chair(votes: Mapping[str, Vote]) -> bool:
    """A lesson missed costs one more search, and a wrong one costs many photos: so any objection stands."""
    return "against" not in votes.values()


def _relief(winner: Trajectory, damage: Fingerprint, left: Fingerprint | None) -> Vote:
    treated = {step.tool.task for step in winner if step.tool.scale == 1}
    before = sum(map(damage.value, treated))
    if left is None or before < _TOO_FAINT:
        return "abstains"
    return _vote(sum(map(left.value, treated)) < _RELIEF * before)


def _vote(approves: bool) -> Vote:
    return "for" if approves else "against"
