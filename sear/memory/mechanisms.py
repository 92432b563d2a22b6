"""The parts of learning that the benchmark switches, one at a time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mechanisms:
    """workflows: replay at all. neighbours: those of other severities too. ranking: by merit, not distance.
    prior: learned margins. challenges: a promising rival is tried beside a replayed step.
    checks: of each step, and not only the end. replanning: from the last good prefix, and not afresh.
    pitfalls: prune the search. They are gathered either way. trials: a new tool is tried beside the winner.
    """

    workflows: bool = True
    neighbours: bool = True
    ranking: bool = True
    prior: bool = True
    challenges: bool = True
    checks: bool = True
    replanning: bool = True
    panel: bool = True
    trials: bool = True
    pitfalls: bool = False
