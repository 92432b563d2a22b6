"""Questions for `sear memory ask`, generated from a store whose truth is known."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations, product

from sear.memory import Memory
from sear.memory.questions import Answer
from sear.memory.store.fingerprint import Fingerprint
from sear.memory.store.records import Episode

# For each fault: its best tool, a weaker one and a harmful one. The store has no rain.
TOOLS = {
    "jpeg": ("dejpeg", "rejpeg", "smooth-blocks"),
    "noise": ("denoise", "degrain", "wavelet"),
    "defocus_blur": ("refocus", "sharpen", "unsharp"),
    "motion_blur": ("unshake", "unshake-path", "wiener"),
    "dark": ("brighten", "relight", "gamma"),
    "haze": ("dehaze", "dark-channel", "clahe"),
}
_WORTH = (3.0, 1.5, -1.0)
# In the right order, which is not always the agenda's.
PAIRS = (("noise", "dark"), ("haze", "noise"), ("jpeg", "defocus_blur"), ("dark", "motion_blur"))
_ORDER_COSTS = 0.8
_NOUNS = {
    "jpeg": ("JPEG artefacts", "compression artifacts", "blockiness", "jpeg"),
    "noise": ("noise", "grain", "sensor noise"),
    "defocus_blur": ("defocus", "defocus blur", "out-of-focus blur", "defocus_blur"),
    "motion_blur": ("motion blur", "camera shake"),
    "dark": ("darkness", "low light", "underexposure"),
    "haze": ("haze", "fog", "mist"),
    "rain": ("rain", "rain streaks"),
}
_ADJECTIVES = {
    "jpeg": ("blocky", "compressed"),
    "noise": ("noisy", "grainy"),
    "defocus_blur": ("out of focus", "defocused"),
    "motion_blur": ("shaky", "motion-blurred"),
    "dark": ("dark", "underexposed", "dim"),
    "haze": ("hazy", "foggy", "misty"),
    "rain": ("rainy",),
}
_STRANGE_TOOLS = ("bm3d", "Restormer", "topaz", "magicfix", "SwinIR", "despeckler")
_STRANGE_FAULTS = ("scratches", "snow", "lens flare", "fingerprints", "red-eye", "posterisation")
FALSE = ("false best", "false harm", "false order", "false comparison", "false task")


@dataclass(frozen=True)
class Quiz:
    kind: str
    text: str
    is_right: Callable[[Answer], bool]


def fill(memory: Memory) -> dict[str, set[str]]:
    """Six episodes for each fault and each pair. Return the faults of each episode, by name."""
    rng, faults = random.Random(0), {}
    for tasks, _ in product([*((task,) for task in TOOLS), *PAIRS], range(6)):
        luck, tried = {task: rng.uniform(0.7, 1.3) for task in tasks}, {}
        for order, ranks in product(permutations(tasks), product(range(4), repeat=len(tasks))):
            picks = [(task, rank) for task, rank in zip(order, ranks, strict=True) if rank < 3]
            disorder = _ORDER_COSTS * (len(picks) == 2 and order != tasks)
            gain = sum(luck[task] * _WORTH[rank] for task, rank in picks) - disorder
            tried[tuple(TOOLS[task][rank] for task, rank in picks)] = gain
        episode = Episode(
            reward="known",
            tools={tool: (task, "1") for task in tasks for tool in TOOLS[task]},
            damage=Fingerprint({task: (0.95, rng.choice((2.0, 3.0, 3.0))) for task in tasks}),
            route="search",
            tried=tuple(tried.items()),
            steps=tuple(TOOLS[task][0] for task in tasks),
            rewards=tuple(luck[task] * _WORTH[0] for task in tasks),
        )
        faults[memory.insert(episode)] = set(tasks)
    return faults


def quizzes(wordings: dict[str, tuple[str, ...]], faults: dict[str, set[str]], count: int) -> Iterator[Quiz]:
    """Every fifth has a false premise. The wordings of each kind are taken in turn."""
    rng = random.Random(1)
    pools = [
        [(k, w) for k in wordings if (k in FALSE) == false for w in wordings[k]] for false in (False, True)
    ]
    asked = [0, 0]
    for number in range(count):
        false = number % 5 == 4
        kind, wording = pools[false][asked[false] % len(pools[false])]
        asked[false] += 1
        yield _quiz(kind, wording, faults, rng)


def _quiz(kind: str, wording: str, faults: dict[str, set[str]], rng: random.Random) -> Quiz:
    first, second = rng.choice(PAIRS)
    task = first if "order" in kind or kind == "works on two" else rng.choice(list(TOOLS))
    best, weak, harmful = TOOLS[task]
    a, b = rng.sample((first, second), 2)
    x, y = rng.sample((best, weak), 2)
    shown = "rain" if kind == "unseen fault" else task
    text = wording.format(
        **{"fault": rng.choice(_NOUNS[shown]), "faulty": rng.choice(_ADJECTIVES[shown])},
        **{"best": best, "weak": weak, "harmful": harmful, "tool": x, "rival": y},
        **{
            "a": rng.choice(_NOUNS[a]),
            "b": rng.choice(_NOUNS[b]),
            "tool_a": TOOLS[a][0],
            "tool_b": TOOLS[b][0],
        },
        **{"first": rng.choice(_NOUNS[first]), "second": rng.choice(_NOUNS[second])},
        **{"first_tool": TOOLS[first][0], "second_tool": TOOLS[second][0]},
        other=rng.choice(
            _NOUNS[rng.choice([other for other in TOOLS if other != task and "blur" not in other])]
        ),
        strange_tool=rng.choice(_STRANGE_TOOLS),
        strange_fault=rng.choice(_STRANGE_FAULTS),
    )
    findings = {
        "works": (best,),
        "works on two": (TOOLS[first][0], TOOLS[second][0]),
        "effect": (x, task),
        "comparison": (best, weak),
        "order": (first, second),
        "goes wrong": (harmful, weak),
    }

    def is_right(answer: Answer) -> bool:
        if kind in FALSE:
            return answer.status == "false premise"
        if kind.startswith("unseen"):
            return answer.status in ("no evidence", "not understood") and not answer.episodes
        cites = bool(answer.episodes) and all(task in faults[name] for name in answer.episodes)
        if kind in findings:
            return answer.status == "answered" and cites and answer.finding == findings[kind]
        return answer.status == "answered" and cites and answer.agrees == kind.startswith("yes")

    return Quiz(kind, text, is_right)
