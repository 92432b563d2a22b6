"""Choosing what to replay on a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

from sear.memory.guidance import Guidance
from sear.memory.mechanisms import Mechanisms
from sear.memory.store import workflows
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import Overruling, Workflow
from sear.memory.store.rules import favour
from sear.memory.toolbox import Toolbox
from sear.plugins.tool import Trajectory, spelled

# How far, in severities, a workflow carries: further as the evidence on the faults grows.
_REACH, _MORE_REACH = 1.0, 1.5
_SEASONED = 4  # episodes
# The consensus has no record of its own, so it must promise this much more than a workflow.
_UNPROVEN = 0.1


@dataclass(frozen=True)
class Candidate:
    """`workflow` is None for the prior's consensus."""

    trajectory: Trajectory
    workflow: Workflow | None


def retrieve(
    known: Sequence[Workflow],
    overrulings: Sequence[Overruling],
    damage: Fingerprint,
    guidance: Guidance,
    toolbox: Toolbox,
    mechanisms: Mechanisms,
) -> list[Candidate]:
    """The workflows that cover the damage, fitted to its agenda, the best first."""
    seasoned = min(1.0, guidance.experience() / _SEASONED)
    reach = _REACH + _MORE_REACH * seasoned if mechanisms.neighbours else 0.5
    near = {
        workflow.name: (workflow, trajectory)
        for workflow in known
        if workflows.distance(workflow, damage) <= reach
        and (mechanisms.neighbours or workflow.pattern == damage.pattern)
        and (trajectory := toolbox.fitted(workflow.steps, guidance.agenda)) is not None
    }.values()
    rivals = [workflow for workflow, _ in near]

    def worth(workflow: Workflow, trajectory: Trajectory) -> tuple[int, float]:
        if not mechanisms.ranking:
            return favour(overrulings, spelled(trajectory)), -workflows.distance(workflow, damage)
        # The gate's paired trials, or a search of this very fingerprint, say more than the prior does.
        proven = workflow.origin != "use" or workflows.is_only_for(workflow, damage)
        regret = 0.0 if proven else guidance.total_regret(trajectory)
        return favour(overrulings, spelled(trajectory)), workflows.merit(workflow, damage, rivals) - regret

    trusted = [pair for pair in near if workflows.is_trusted(pair[0])]
    ranked = [Candidate(steps, w) for w, steps in sorted(trusted, key=lambda p: worth(*p), reverse=True)]
    if ranked and seasoned == 1 and mechanisms.ranking:
        best, consensus = ranked[0], guidance.consensus()
        assert best.workflow
        if (
            best.workflow.origin == "use"
            and not workflows.is_only_for(best.workflow, damage)
            and guidance.total_regret(best.trajectory) > guidance.total_regret(consensus) + _UNPROVEN
            and favour(overrulings, spelled(consensus)) >= favour(overrulings, spelled(best.trajectory))
        ):
            same = (w for w, steps in near if steps == consensus and w.pattern == damage.pattern)
            ranked.insert(0, Candidate(consensus, next(same, None)))
    return ranked
