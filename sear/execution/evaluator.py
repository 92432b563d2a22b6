"""One photo's experiments: trajectories are tried on the proxy, each prefix once, and counted."""

import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import torch
from torch import Tensor

from sear.errors import PhotoError
from sear.execution import runner
from sear.execution.frame import Frame
from sear.execution.prefixes import PrefixCache
from sear.imaging.proxy import Proxy, resize
from sear.plugins.assessors import Scorer
from sear.plugins.detection import blamed_on, located
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.registry import degradations
from sear.plugins.spelling import listed
from sear.plugins.tool import Step, Tool, Trajectory, scale_of, spelled
from sear.reward import artefacts
from sear.reward.hybrid import Reward
from sear.reward.relief import relief
from sear.reward.thresholds import LEAST_BLEND, PRICE_OF_A_STEP, UNCHANGED, WORTH_BLENDING

_CACHED_PREFIXES = 48


class Evaluator:
    def __init__(
        self, photo: Tensor | Proxy, scorers: Sequence[tuple[Scorer, float]], device: torch.device
    ) -> None:
        """With a stored proxy in place of the photo, everything works but the run at full size."""
        self._device, self.frame = device, None if isinstance(photo, Proxy) else Frame(photo)
        self.source = (Proxy.of(self.frame.picture) if self.frame else cast(Proxy, photo)).to(device)
        self._usual_crops = len(self.source.crops)
        self.tool_calls = 0
        self.notes: list[str] = []
        self.scorers, self._reward = scorers, Reward(scorers, self.source)
        self.jury: Sequence[tuple[Scorer, float]] = ()
        self._jury_gains: dict[Trajectory, float] = {(): 0.0}
        self._rewards_after: dict[Trajectory, Reward] = {}
        self._reliefs: dict[Trajectory, float] = {}
        self._trials = self._no_trials()
        self._fits: dict[tuple[Trajectory, str], runner.Fit] = {}
        self._viable: dict[Trajectory, bool] = {(): True}
        self._gains: dict[Trajectory, float] = {(): 0.0}
        self._flaws: dict[Trajectory, float] = {(): 0.0}

    @property
    def megapixels(self) -> float:
        window = self.source.windows[0]
        return self.source.crops[0, 0].numel() / float((window[2:] - window[:2]).prod()) / 1e6

    def _no_trials(self) -> PrefixCache[Step, Proxy]:
        evaluator = weakref.proxy(self)  # A cycle would keep the photo until the next full collection.
        return PrefixCache[Step, Proxy](self.source, lambda steps: evaluator._try(steps), _CACHED_PREFIXES)

    def include(self, task: str) -> None:
        """If that degradation lies in a region, add crops there. It comes before `believe`."""
        if region := located(degradations()[task], self.source):
            self.source = self.source.including(region)
            self._trials = self._no_trials()
            if region.note or not region.mask.any():
                self.note(region.note or f"no place with {degradations()[task].label} was found")

    def believe(self, diagnosis: Diagnosis) -> None:
        """Let the scorers know the diagnosis. It comes before any trial."""
        beliefs = {name: finding.probability for name, finding in diagnosis.findings.items()}
        self._reward = Reward(self.scorers, replace(self.source, beliefs=beliefs))

    def proxy(self, trajectory: Trajectory) -> Proxy:
        return self._trials[trajectory]

    def viable(self, trajectory: Trajectory) -> bool:
        """Whether every step runs, and does something about its degradation."""
        if trajectory not in self._viable:
            try:
                self._viable[trajectory] = self.viable(trajectory[:-1]) and self._works(trajectory)
            except runner.ToolError as error:
                self.note(str(error))
                self._viable[trajectory] = False
        return self._viable[trajectory]

    def _works(self, trajectory: Trajectory) -> bool:
        tool, kind = trajectory[-1].tool, degradations()[trajectory[-1].tool.task]
        if not self.differ(trajectory[:-1], trajectory):
            return tool.scale > 1
        with blamed_on(f"the degradation {kind.name}"):
            return not (kind.feigned and kind.feigned(self.proxy(trajectory[:-1]), self.proxy(trajectory)))

    def change(self, first: Trajectory, second: Trajectory) -> float:
        """The root mean square of the difference, in the crops or the overview, whichever is larger."""
        a, b = self.proxy(first), self.proxy(second)
        changes = (resize(a.crops, *b.crops.shape[-2:]) - b.crops, a.overview - b.overview)
        return max(float(change.square().mean().sqrt()) for change in changes)

    def differ(self, first: Trajectory, second: Trajectory) -> bool:
        return self.change(first, second) > UNCHANGED

    def gain(self, trajectory: Trajectory) -> float:
        if trajectory not in self._gains:
            self._gains[trajectory] = self._worth(trajectory) - PRICE_OF_A_STEP * len(trajectory)
        return self._gains[trajectory]

    def final_gain(self, trajectory: Trajectory) -> float:
        """With the jury's scores, which cost too much for any but the finalists."""
        if self.jury and trajectory not in self._jury_gains:
            self._jury_gains[trajectory] = self._jury(self.proxy(trajectory))
        return self.gain(trajectory) + self._jury_gains.get(trajectory, 0.0)

    @cached_property
    def _jury(self) -> Reward:
        return Reward(self.jury, self.source)

    def _worth(self, trajectory: Trajectory) -> float:
        """The scorers never see the cure of a degradation that is new to them: they start from its result."""
        cures = tuple(step for step in trajectory if not _is_scored(step))
        if not cures or not self.viable(cures):
            return self._reward(self.proxy(trajectory))
        if cures not in self._rewards_after:
            cured = replace(self.proxy(cures), beliefs=self._reward.source.beliefs)
            self._rewards_after[cures] = Reward(self.scorers, replace(cured, plain=cured.crops))
        rest = self._rewards_after[cures](self.proxy(trajectory)) if cures != trajectory else 0.0
        places = (i for i, step in enumerate(trajectory) if step in cures)
        # Steps that make the damage worse first must not raise what its cure earns.
        alone = sum(self._relief(cures[: i + 1]) for i in range(len(cures)))
        return rest + min(alone, sum(self._relief(trajectory[: i + 1]) for i in places))

    def _relief(self, trajectory: Trajectory) -> float:
        if trajectory not in self._reliefs:
            kind = degradations()[trajectory[-1].tool.task]
            self._reliefs[trajectory] = relief(kind, self.proxy(trajectory[:-1]), self.proxy(trajectory))
        return self._reliefs[trajectory]

    def scored(self) -> list[tuple[Trajectory, float]]:
        return [(trajectory, gain) for trajectory, gain in self._gains.items() if trajectory]

    def flaws(self, trajectory: Trajectory) -> float:
        if trajectory not in self._flaws:
            source, candidate = self._reward.source, self.proxy(trajectory)
            if not all(map(_is_scored, trajectory)):  # The judge does see those cures.
                seen = tuple(step for step in trajectory if step.tool.is_global)
                plain = self.proxy(seen if self.viable(seen) else ()).enlarged(scale_of(trajectory)).crops
                candidate = replace(candidate, plain=plain)
            self._flaws[trajectory] = artefacts.flaws(source, candidate, _expected_of(trajectory))
        return self._flaws[trajectory]

    def share(self, trajectory: Trajectory) -> float:
        """How much of the last step's change was right, in twentieths."""
        if not _is_scored(trajectory[-1]):
            return 1.0
        return round(20 * self._reward.share(self.proxy(trajectory[:-1]), self.proxy(trajectory))) / 20

    def gentler(self, trajectory: Trajectory, i: int) -> Trajectory | None:
        """The same with step `i` turned down, if that step went too far.

        A blended enlargement gets the input's grit back, so an enlarger with strengths is left to those.
        """
        if trajectory[i].tool.scale > 1 and len(trajectory[i].tool.strengths) > 1:
            return None
        if LEAST_BLEND <= (share := self.share(trajectory[: i + 1])) <= WORTH_BLENDING:
            gentler = (*trajectory[:i], replace(trajectory[i], blend=share), *trajectory[i + 1 :])
            return gentler if self.viable(gentler) else None
        return None

    def blended(self, trajectory: Trajectory) -> Trajectory:
        """The same with each step that went too far turned down, where the final reward agrees."""
        for i in range(len(trajectory)):
            if (gentler := self.gentler(trajectory, i)) and self.gain(gentler) > self.gain(trajectory):
                trajectory = gentler
        return trajectory

    def run_first_that_holds(self, ranking: Sequence[Trajectory]) -> tuple[Trajectory, Tensor | None]:
        """What held on the proxy can still fail at full size, or do harm where no crop looked.

        Then the runner-up gets its turn. The last in the ranking is not inspected. No steps give no pixels.
        """
        assert self.frame
        for i, trajectory in enumerate(ranking, 1):
            if not trajectory:
                return (), None
            try:
                picture = self._run_within_borders(trajectory)
                if i == len(ranking) or not (harms := self._harms(trajectory, picture)):
                    return trajectory, self.frame.around(picture)
                steps = listed(spelled(trajectory))
                self.note(f"{steps} was set aside: the whole frame showed {' and '.join(harms)}")
            except runner.ToolError as error:
                self.note(str(error))
        raise PhotoError("; ".join(self.notes))

    def _run_within_borders(self, trajectory: Trajectory) -> Tensor:
        assert self.frame
        if self.source.is_whole:  # A small photo is its own proxy.
            return self.proxy(trajectory).crops
        self.tool_calls += len(trajectory)
        return runner.run_trajectory(self._with_fits(trajectory), self.frame.picture, self._device)

    def _harms(self, trajectory: Trajectory, picture: Tensor) -> list[str]:
        assert self.frame
        return self.frame.harms(self.source, self._with_fits(trajectory), picture, _expected_of(trajectory))

    def _with_fits(self, trajectory: Trajectory) -> list[tuple[Step, runner.Fit]]:
        return [(step, self.fitted(trajectory[:i], step.tool)) for i, step in enumerate(trajectory)]

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def _try(self, trajectory: Trajectory) -> Proxy:
        prefix, step = trajectory[:-1], trajectory[-1]
        if step.blend < 1:
            return self.proxy(prefix).towards(self.proxy((*prefix, replace(step, blend=1.0))), step.blend)
        self.tool_calls += 1
        fitted = self.fitted(prefix, step.tool)
        return runner.run_on_proxy(step, fitted, self.proxy(prefix), unscored=not _is_scored(step))

    def fitted(self, prefix: Trajectory, tool: Tool) -> runner.Fit:
        """Shared by all the strengths of a tool. Added crops have no say, or `--steps` would fit another."""
        if (prefix, tool.name) not in self._fits:
            proxy = self.proxy(prefix if tool.fit else ())
            self._fits[prefix, tool.name] = runner.fit(tool, proxy.first(self._usual_crops))
        return self._fits[prefix, tool.name]


def _is_scored(step: Step) -> bool:
    return degradations()[step.tool.task].scored


def _expected_of(trajectory: Trajectory) -> set[str]:
    return {change for step in trajectory for change in degradations()[step.tool.task].changes}
