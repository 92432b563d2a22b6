"""Which tools an effort can afford on a photo.

Work is counted in megapixels through the built-in denoiser: a second or so each on a CPU.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

import torch

from sear.execution.runner import TILE
from sear.imaging.proxy import CROP
from sear.planning.agenda import Agenda
from sear.plugins.diagnosis import Diagnosis
from sear.plugins.tool import Tool

# Up to this cost a tool is always searched, as every built-in one is.
_CHEAP = 4
_PROXY = 4 * CROP**2 / 1e6
# Against a CPU. Cautious guesses: neither has been measured.
_SPEED = {"cuda": 30, "mps": 5}


@dataclass(frozen=True)
class _Allowance:
    """work: for all the costly tools of one photo.
    trials: how often the search is expected to run each of their steps on the proxy.
    rivals: costly tools a task. More would crowd each other, and the cheap ones, out of the rollouts.
    """

    work: float
    trials: int
    rivals: float


_EFFORTS = {
    "fast": _Allowance(work=40, trials=2, rivals=1),
    "balanced": _Allowance(work=400, trials=4, rivals=3),
    "thorough": _Allowance(work=4000, trials=12, rivals=inf),
}


def affordable(
    tools: Iterable[Tool], diagnosis: Diagnosis, effort: str, megapixels: float, device: torch.device
) -> tuple[list[Tool], list[str]]:
    """The tools to search, and notes on those that were left out."""
    tools = list(tools)
    agenda = Agenda.of(diagnosis, tools, max((tool.scale for tool in tools), default=1))
    suspected = {stage.task for stage in agenda.stages}
    # An enlargement cannot be skipped, so its cheapest tool stays whatever it costs.
    needed = {step.tool.name for step in agenda.least}
    costly = [tool for tool in tools if tool.cost > _CHEAP and tool.name not in needed]
    wanted = sorted((t for t in costly if t.task in suspected), key=lambda t: (t.rank, t.cost, t.name))
    admitted = {level: _admitted(wanted, limits, megapixels, device) for level, limits in _EFFORTS.items()}
    higher = list(_EFFORTS)[list(_EFFORTS).index(effort) + 1 :]
    notes = []
    for tool in wanted:
        if tool.name not in admitted[effort]:
            ways = [f"--effort {level}" for level in higher if tool.name in admitted[level]][:1]
            notes.append(
                f"{tool.name} was left out: it costs more than the effort {effort} allows on this photo; "
                f"use {' or '.join([*ways, f'--steps {tool.name}'])}"
            )
    dropped = {tool.name for tool in costly} - admitted[effort]
    return [tool for tool in tools if tool.name not in dropped], notes


def _admitted(wanted: list[Tool], limits: _Allowance, megapixels: float, device: torch.device) -> set[str]:
    chosen: list[Tool] = []
    for tool in wanted:
        work = _work([*chosen, tool], limits.trials, megapixels) / _SPEED.get(device.type, 1)
        if work <= limits.work and Counter(other.task for other in chosen)[tool.task] < limits.rivals:
            chosen.append(tool)
    return {tool.name for tool in chosen}


def _work(tools: list[Tool], trials: int, megapixels: float) -> float:
    """Every tool runs on the proxy, but only one a task at full size: at worst the dearest."""
    trying = sum(tool.cost * len(tool.strengths) for tool in tools) * trials * min(_PROXY, megapixels)
    finishing: dict[str, float] = {}
    for tool in tools:
        overlap = (1 + 2 * tool.reach / TILE) ** 2 if megapixels > TILE**2 / 1e6 else 1
        finishing[tool.task] = max(finishing.get(tool.task, 0), tool.cost * megapixels * overlap)
    return trying + sum(finishing.values())
