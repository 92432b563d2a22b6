"""Records for the tests that need a store, and no photo."""

from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import Episode, Overruling

NOISE = Fingerprint({"noise": (1.0, 2.0)})


def overrule(memory, name, chosen):
    known = memory.episode(name)
    tasks = {tool: task for tool, (task, _) in known.tools.items()}
    return memory.correct(
        Overruling(episode=name, damage=known.damage, rejected=known.steps, chosen=tuple(chosen), tasks=tasks)
    )


def episode(tool="denoise", damage=NOISE, attempts=0):
    tried = (((), 0.0), *[((tool,), 1.0)] * attempts)
    tools = {tool: ("noise", "1")}
    return Episode(
        reward="r", tools=tools, damage=damage, route="search", tried=tried, steps=(tool,), rewards=(1.0,)
    )
