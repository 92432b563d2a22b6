"""A fair trial for a tool that memory has never seen at work. Left alone, memory would keep to its habits."""

from collections.abc import Sequence

from sear.memory.guidance import Guidance
from sear.memory.store.records import Earned, Trial
from sear.memory.toolbox import with_step
from sear.planning.agenda import Agenda
from sear.planning.blends import gentler
from sear.plugins.tool import Step, Tool, Trajectory
from sear.reward.assessor import Assessor
from sear.reward.thresholds import NAMED

TRIAL_PHOTOS = 4
_AT_ONCE = 3  # tools on one photo


def on_trial(
    agenda: Agenda, own: Sequence[Earned], borrowed: Sequence[Earned], trials: Sequence[Trial]
) -> list[Tool]:
    """The tools for a named degradation whose trial is under way, or that the lessons about it leave out."""
    photos, known = {trial.tool: trial.photos for trial in trials}, _by_task(borrowed) | _by_task(own)
    offered = {
        s.tool.name: s.tool for stage in agenda.stages if stage.probability >= NAMED for s in stage.steps
    }

    def is_due(tool: Tool) -> bool:
        if tool.name in photos:
            return photos[tool.name] < TRIAL_PHOTOS
        return tool.task in known and tool.name not in known[tool.task]

    return sorted(filter(is_due, offered.values()), key=lambda tool: photos.get(tool.name, 0))[:_AT_ONCE]


def displaced(leader: Trajectory, new: Sequence[Tool], guidance: Guidance) -> list[Tool]:
    """Where a tool on trial already leads, the best of the established ones, which it has still to beat."""
    rivals = ([r for r in guidance.rivals(step) if r.tool not in new] for step in leader if step.tool in new)
    return [min(some, key=guidance.regret).tool for some in rivals if some]


def entries(assessor: Assessor, leader: Trajectory, tool: Tool) -> list[Trajectory]:
    """The leader with the tool in its place, at each strength and turned down, the best first."""
    options = (with_step(leader, Step(tool, strength)) for strength in tool.strengths)
    tried = sorted(filter(assessor.trials.viable, options), key=assessor.gain, reverse=True)
    for best in tried[:1]:
        place = [step.tool.name for step in best].index(tool.name)
        tried += filter(None, [gentler(assessor, best, place)])
    return sorted(tried, key=assessor.gain, reverse=True)


def _by_task(lessons: Sequence[Earned]) -> dict[str, set[str]]:
    tools: dict[str, set[str]] = {}
    for lesson in lessons:
        for tool, (task, _) in lesson.tools.items():
            tools.setdefault(task, set()).add(tool)
    return tools
