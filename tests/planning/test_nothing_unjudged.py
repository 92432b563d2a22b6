"""For random tools, scorers and stores, a result or a suggestion was assessed, and beats the input.

The test judges each result itself, from its steps, so it does not rest on the decision's own account.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from skimage import data

from sear import Finding, Proxy, Scorer, Tool
from sear.execution.trials import Trials
from sear.imaging import resize
from sear.imaging.pixels import to_tensor
from sear.memory import Memory, teach
from sear.plugins import registry
from sear.plugins.tool import Step
from sear.reward.assessor import Assessor
from sear.reward.thresholds import SUGGEST_UP_TO_HARM
from sear_tools.filters import box

PHOTO = data.astronaut()[40:200:5, 140:300:5]
TASKS = ("noise", "dark", "haze")
GREEN = torch.tensor([-1.0, 1, -1])[:, None, None]
CHANGES = (
    lambda pixels, amount: pixels.lerp(box(pixels, 1), amount),
    lambda pixels, amount: pixels * (1 + amount),
    lambda pixels, amount: pixels + 0.2 * amount * GREEN,
    lambda pixels, amount: pixels + 6 * amount * (pixels - box(pixels, 3)),
    lambda pixels, amount: pixels - 0.1 * amount,
)
MEASURES = (
    lambda c: c.mean(),
    lambda c: c.diff().abs().mean(),
    lambda c: (c * GREEN).mean(),
    lambda c: c.std(),
)


@pytest.fixture(autouse=True)
def few_degradations(monkeypatch):
    """The others' detectors would take most of the time."""
    for name in registry.degradations().keys() - {*TASKS, "low_resolution"}:
        monkeypatch.setitem(
            registry.degradations(), name, replace(registry.degradations()[name], detect=nothing)
        )


def nothing(proxy, scale):
    return Finding()


def random_tool(rng, name, task, scale=1):
    change, amount = rng.choice(CHANGES), rng.uniform(0.05, 1)

    def apply(pixels, call):
        return change(resize(pixels, *(scale * side for side in pixels.shape[-2:])), amount * call.strength)

    limits = {"cost": float(rng.choice([1, 3000, 30000])), "strengths": (1, 0.5)[: rng.integers(1, 3)]}
    return Tool(name=name, task=task, apply=apply, scale=scale, is_global=task in ("dark", "haze"), **limits)


def random_scorer(rng):
    weights, risk = rng.normal(0, 40, len(MEASURES)), rng.choice([0, 3, 8])
    return Scorer(
        name="critic",
        score=lambda source, c: sum(w * float(m(c.crops)) for w, m in zip(weights, MEASURES, strict=True)),
        harm=lambda source, c: min(1, risk * float((c.crops - source.crops).abs().mean())),
    )


def random_diagnosis(rng):
    """A treated picture gets another, which calls for follow-ups."""
    first, later = (
        {t: Finding(rng.choice([0, 0.3, 0.7, 1]), rng.uniform(1, 3)) for t in TASKS} for _ in "12"
    )
    return lambda proxy: first if torch.equal(proxy.crops, to_tensor(PHOTO)) else later


def test_nothing_is_returned_or_suggested_that_the_judge_puts_below_the_input(restore, tmp_path):
    seen = Counter()
    for seed in range(12):
        rng, scale = np.random.default_rng(seed), 2 if seed % 6 == 0 else 1
        tools = [random_tool(rng, f"{task}{i}", task) for task in TASKS for i in range(2)]
        plain = Tool(
            name="plain", task="low_resolution", scale=2, apply=lambda p, _: resize(p, 64, 64), cost=0.1
        )
        tools += [plain, random_tool(rng, "enlarger", "low_resolution", 2)]
        scorer, found = random_scorer(rng), random_diagnosis(rng)
        settings = {"upscale": scale, "expect": str(rng.choice(["mixed", "damaged"]))}
        with Memory(tmp_path / str(seed)) as store:
            for photo in range(6):
                if photo in (2, 5):  # The store's lessons go wrong: tools change with no new version.
                    tools[:6] = [replace(t, apply=random_tool(rng, t.name, t.task).apply) for t in tools[:6]]
                result = restore(PHOTO, found, tools, scorer, store=store, **settings)
                seen.update([result.route, *(each.origin for each in result.candidates)])
                assessor = Assessor(Trials(Proxy.of(to_tensor(PHOTO))), [(scorer, 1)], result.diagnosis)
                for steps in filter(None, [*result.ranking, result.trajectory, result.suggested]):
                    seen["suggested" if steps == result.suggested else "ranked"] += 1
                    assert steps in [each.trajectory for each in result.candidates], seed
                    check(assessor, parsed(steps, tools), (Step(plain, 1),) if scale > 1 else (), seed)
                if seed % 2 and result.episode and len(result.trajectory) > 1:  # Rules that only take away.
                    chosen = result.trajectory[1:]
                    for number in range(3):
                        item = result.to_json() | {"episode": f"{photo}{number:011}", "chosen": chosen}
                        teach(store, item, tmp_path / "absent.png", "")
    wanted = ("memory", "search", "suggested", "ranked", "follow-up", "without doubtful steps", "rule")
    wanted += ("quicker tools", "best attempt")
    assert all(seen[each] for each in wanted), seen


def parsed(steps, tools):
    return tuple(Step.parse(step, {tool.name: tool for tool in tools}.__getitem__) for step in steps)


def check(assessor, trajectory, baseline, seed):
    if trajectory != baseline:
        verdict = assessor.judge(trajectory, baseline)
        assert verdict > 0 or (verdict == 0 and assessor.gain(trajectory) > assessor.gain(baseline)), seed
        assert assessor.harm(trajectory) <= SUGGEST_UP_TO_HARM, seed
