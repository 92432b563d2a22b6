"""What `evolve` puts before the gate: other steps for a workflow, or steps for a pattern without one."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sear.memory.store.contrasts import contrasts, shortfalls
from sear.memory.store.records import SKIP, Episode, Workflow
from sear.memory.toolbox import place_for
from sear.plugins.spelling import plain, unblended
from sear.plugins.tool import Step, Tool

Proposal = tuple[str, ...]
_MOST = 4


def winners(episodes: Iterable[Episode]) -> list[Proposal]:
    """The commonest first."""
    counts = Counter(plain(episode.steps) for episode in episodes if episode.verdict == "accepted")
    return [steps for steps, _ in counts.most_common(_MOST)]


def repairs(workflow: Workflow, failures: Sequence[Episode], successes: Sequence[Episode]) -> list[Proposal]:
    """Change only the step that sets the failures apart, to what suited both kinds best; or all of it."""
    blame: Counter[str] = Counter()
    for episode in [*failures, *successes]:
        for step, passed in episode.replay.checks.items() if episode.replay else ():
            blame[unblended(step)] += not passed
    proposals = []
    if culprit := max((step for step in workflow.steps if blame[step]), key=blame.__getitem__, default=None):
        task, behind = workflow.task_of(culprit), dict[str, float]()
        for episode in [*failures, *successes]:
            for (its, option), gap in shortfalls(contrasts(episode)).items():
                if its == task and option != culprit:
                    behind[option] = max(gap, behind.get(option, gap))
        proposals = [swapped(workflow, task, option) for option in sorted(behind, key=behind.__getitem__)]
    return [
        steps for steps in dict.fromkeys([*proposals[:_MOST], *winners(failures)]) if steps != workflow.steps
    ]


def with_tool(workflow: Workflow, tool: Tool) -> list[Proposal]:
    return [swapped(workflow, tool.task, str(Step(tool, s)), tool.covers) for s in tool.strengths]


def swapped(workflow: Workflow, task: str, option: str, covers: Sequence[str] = ()) -> Proposal:
    """With `option` in place of its step for the task; or, if it has none, at the task's usual place."""
    steps = [step for step in workflow.steps if workflow.task_of(step) not in covers]
    tasks = [workflow.task_of(step) for step in steps]
    place = place_for(task, tasks)
    steps[place : place + (task in tasks)] = [] if option == SKIP else [option]
    return tuple(steps)
