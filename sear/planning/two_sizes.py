"""Planning for a photo whose detail is coarser than its pixels, where reducible tools work on it reduced."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from sear.imaging.proxy import Proxy
from sear.planning.context import Context
from sear.plugins.assessors import Diagnoser
from sear.plugins.degradation import DEGRADATIONS
from sear.plugins.detection import detected
from sear.plugins.diagnosis import Finding
from sear.plugins.registry import degradations
from sear.plugins.tool import Tool, Trajectory, parted

_CURES = 3


def at_two_sizes(diagnoser: Diagnoser, tools: Iterable[Tool]) -> Diagnoser:
    """The same, but it looks at the reduced picture for the degradations that have a reducible tool."""
    tasks = sorted({tool.task for tool in tools if tool.reducible} & set(degradations()))

    def diagnose(proxy: Proxy, scale: int) -> Mapping[str, Finding]:
        findings = dict(diagnoser.diagnose(proxy, scale))
        if tasks and (reduced := proxy.reduced()):
            seen = dict.fromkeys(DEGRADATIONS, Finding()) | dict(diagnoser.diagnose(reduced, 1))
            for task in tasks:
                findings[task] = seen[task] if task in seen else detected(degradations()[task], reduced)
        return findings

    return replace(diagnoser, diagnose=diagnose)


def reduced_cures(context: Context, winner: Trajectory) -> Iterator[Trajectory]:
    """The best ones, with the winner's tone and size or with its size alone, and with no work close up.

    The other steps are judged without the cure, so doubt about them must not hold it back.
    """
    tried = [cure for steps, _ in context.assessor.scored() if (cure := parted(steps)[1])]
    if not (tried and context.trials.reduced):
        return
    toned = tuple(step for step in winner if step.tool.is_global or step.tool.scale > 1)
    sized, cures = tuple(step for step in toned if step.tool.scale > 1), list[Trajectory]()
    for cure in sorted(dict.fromkeys(tried), key=context.assessor.gain, reverse=True):
        if len(cures) < _CURES and all(context.trials.differ(cure, other) for other in cures):
            cures.append(cure)
            yield from filter(context.trials.viable, (cure + toned, cure + sized))


def as_judged(context: Context, trajectory: Trajectory) -> Trajectory:
    """The reducible steps come first, as they did in their trial: a denoiser would take what they work from.

    Close up, such a photo shows little but grain, so a mere suspicion there gets no step beside them.
    """
    native, reducible = parted(trajectory)
    if not (reducible and context.trials.reduced):
        return trajectory
    needed = tuple(
        step
        for step in native
        if step.tool.is_global or step.tool.scale > 1 or context.diagnosis[step.tool.task].severity
    )
    return reducible + (needed if context.trials.viable(needed) else native)
