"""What the scorers and the built-in judge make of one photo's trials. Each is asked once."""

from dataclasses import replace

from sear.execution.trials import Trials, is_scored
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.registry import degradations
from sear.plugins.tool import Trajectory, scale_of
from sear.reward import artefacts
from sear.reward.hybrid import Reward, Weighted
from sear.reward.relief import relief
from sear.reward.thresholds import PRICE_OF_A_STEP


class Assessor:
    """Every trajectory that it is asked about must be viable.

    jury: more scorers, which cost too much for any but the finalists.
    scale: the enlargement that is due. A trial that has yet to make it is judged after plain resampling,
        since rewards at two sizes cannot be compared.
    """

    def __init__(
        self,
        trials: Trials,
        scorers: Weighted,
        diagnosis: Diagnosis | None = None,
        jury: Weighted = (),
        scale: int = 1,
    ) -> None:
        self.trials, self.scorers, self.jury, self._scale = trials, scorers, jury, scale
        self._diagnosis = diagnosis or Diagnosis({})
        self._jury = Reward(jury, trials.source)
        self._rewards: dict[Trajectory, Reward] = {}  # by the unscored cures that they start from
        self._shares: dict[Trajectory, float] = {}
        self._reliefs: dict[Trajectory, float] = {}
        self._gains: dict[Trajectory, float] = {(): 0.0}
        self._jury_gains: dict[Trajectory, float] = {(): 0.0}
        self._artefacts: dict[Trajectory, dict[str, float]] = {(): {}}

    def gain(self, trajectory: Trajectory) -> float:
        """The reward, in decibels over the input."""
        if trajectory not in self._gains:
            self._gains[trajectory] = self._reward_of(trajectory) - PRICE_OF_A_STEP * len(trajectory)
        return self._gains[trajectory]

    def final_gain(self, trajectory: Trajectory) -> float:
        """With the jury's scores."""
        if self.jury and trajectory not in self._jury_gains:
            self._jury_gains[trajectory] = self._jury(self.trials.proxy(trajectory))
        return self.gain(trajectory) + self._jury_gains.get(trajectory, 0.0)

    def harm(self, trajectory: Trajectory) -> float:
        """The largest chance that any scorer gives of its being worse than the input; 0 if none tells."""
        if not trajectory or not any(scorer.harm for scorer, _ in (*self.scorers, *self.jury)):
            return 0.0
        cures, candidate = self._cures(trajectory), self.trials.proxy(trajectory)
        return max(
            self._jury.harm(candidate), self._after(cures).harm(candidate) if cures != trajectory else 0.0
        )

    def scored(self) -> list[tuple[Trajectory, float]]:
        """Those whose gain has been asked for so far, in that order."""
        return [(trajectory, gain) for trajectory, gain in self._gains.items() if trajectory]

    def share(self, trajectory: Trajectory) -> float:
        """How much of the last step's change was right, in twentieths. Over 1, it fell short."""
        if not is_scored(step := trajectory[-1]):
            return 1.0
        if trajectory not in self._shares:
            before, after = self.trials.proxy(trajectory[:-1]), self.trials.proxy(trajectory)
            is_global = step.tool.is_global and step.tool.scale == 1
            self._shares[trajectory] = self._after(()).share(before, after, is_global=is_global)
        return round(20 * self._shares[trajectory]) / 20

    def artefacts(self, trajectory: Trajectory) -> dict[str, float]:
        """Those that it shows, each with how far it is beyond its tolerance."""
        if trajectory not in self._artefacts:
            trials, candidate = self.trials, self.trials.proxy(trajectory)
            if not all(map(is_scored, trajectory)):  # The judge does see those cures.
                seen = tuple(step for step in trajectory if step.tool.is_global)
                plain = trials.proxy(seen if trials.viable(seen) else ()).enlarged(scale_of(trajectory)).crops
                candidate = replace(candidate, plain=plain)
            expected, blotchy = artefacts.expected_of(trajectory), artefacts.is_blotchy(self._diagnosis)
            self._artefacts[trajectory] = artefacts.excesses(
                trials.source, candidate, expected, blotchy=blotchy
            )
        return self._artefacts[trajectory]

    def flaws(self, trajectory: Trajectory) -> float:
        return sum(self.artefacts(trajectory).values())

    def judge(self, first: Trajectory, second: Trajectory) -> int:
        """The built-in judge's verdict: 1 for the first, -1 for the second, and 0 for neither."""
        return artefacts.verdict(self.flaws(first), self.flaws(second))

    def _cures(self, trajectory: Trajectory) -> Trajectory:
        """Its steps for degradations that are new to the scorers, if they also work by themselves."""
        cures = tuple(step for step in trajectory if not is_scored(step))
        return cures if self.trials.viable(cures) else ()

    def _after(self, cures: Trajectory) -> Reward:
        """The scorers never see such a cure: they start from its result."""
        if cures not in self._rewards:
            cured = self.trials.proxy(cures)
            self._rewards[cures] = Reward(self.scorers, replace(cured, plain=cured.crops))
        return self._rewards[cures]

    def _reward_of(self, trajectory: Trajectory) -> float:
        cures, proxy = self._cures(trajectory), self.trials.proxy(trajectory)
        proxy = proxy.enlarged(self._scale) if scale_of(trajectory) < self._scale else proxy
        rest = self._after(cures)(proxy) if cures != trajectory else 0.0
        places = (i for i, step in enumerate(trajectory) if step in cures)
        # Steps that make the damage worse first must not raise what its cure earns.
        alone = sum(self._relief(cures[: i + 1]) for i in range(len(cures)))
        return rest + min(alone, sum(self._relief(trajectory[: i + 1]) for i in places))

    def _relief(self, trajectory: Trajectory) -> float:
        if trajectory not in self._reliefs:
            kind, proxy = degradations()[trajectory[-1].tool.task], self.trials.proxy
            self._reliefs[trajectory] = relief(kind, proxy(trajectory[:-1]), proxy(trajectory))
        return self._reliefs[trajectory]
