"""Searching again for one photo, at the user's request."""

import threading
from collections.abc import Iterator
from typing import Any

from sear.batch.job import Item
from sear.errors import UsageError
from sear.plugins.diagnosis import label_of
from sear.plugins.registry import degradations, enlarges, in_order
from sear.review import toolbox
from sear.review.gallery import Shot
from sear.review.renderer import decoded
from sear.review.versions import scored
from sear.settings import SMALL_PHOTO, Settings

_OFFERED, _REMEMBERED = 3, 6
_FROM_THE_RUN = ("prefer", "diagnoser", "scorers", "seed", "max_megapixels")


class Searches:
    """They neither read nor write memory, and ask no MLLM. Their finds last as long as the server."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._found: dict[object, list[dict[str, Any]]] = {}
        self._lock = threading.Lock()

    def found(self, shot: Shot) -> list[dict[str, Any]]:
        """The latest first, each with its `steps`, its `gain` and the faults that it was `told`."""
        return self._found.get((shot.id, shot.original), [])

    def search(self, shot: Shot, told: object) -> tuple[tuple[str, ...], list[str]]:
        """The best steps, and what the user should know. With no fault `told`, the search is thorough."""
        if not isinstance(told, list) or not all(isinstance(n, str) and toolbox.tools_for(n) for n in told):
            raise UsageError("`assume` must list degradations for which a tool is installed")
        item, said, assumed = shot.entry.item, [], list(told)
        if not (told or item["trajectory"] or any(item["diagnosis"].values())):
            assumed = _likeliest(item)
            said += [f"SEAR finds no fault, so it tried the likeliest: {label_of(n)}." for n in assumed]
        with self._lock:
            result = _restore(shot, assumed, "balanced" if told else "thorough", self._device)
            gains = scored(result)
            best = list(dict.fromkeys(_candidates(result, assumed)))[:_OFFERED]
            found = [{"steps": steps, "gain": gains.get(steps), "told": told} for steps in best]
            earlier = [each for each in self.found(shot) if each["steps"] not in best]
            self._found[shot.id, shot.original] = (found + earlier)[:_REMEMBERED]
        if not best:
            said.append("The search found nothing to try. Say what is wrong, or add a step.")
        elif not told and list(best[0]) == item["trajectory"]:
            said.append("A thorough search finds nothing better than SEAR\u2019s result.")
        return (best[0] if best else ()), said


def _restore(shot: Shot, assumed: list[str], effort: str, device: str) -> Item:
    from sear.restorer import Restorer

    run, photo = shot.settings, decoded(shot)
    settings = {key: run[key] for key in _FROM_THE_RUN if key in run}
    settings["only"] = run["only"] and list(dict.fromkeys([*run["only"], *assumed]))
    settings["skip"] = [name for name in run["skip"] if name not in assumed]
    settings["upscale"] = run["upscale"]
    if any(map(enlarges, assumed)) and run["upscale"] not in (2, 4):
        settings["upscale"] = 4 if max(photo.pixels.shape[:2]) < SMALL_PHOTO else 2
    with Restorer(Settings(**settings, device=device, no_memory=True)) as restorer:
        return restorer.restore(
            photo, effort=effort, assume=assumed, expect="damaged", dry_run=True
        ).to_json()


def _candidates(result: Item, assumed: list[str]) -> Iterator[tuple[str, ...]]:
    """The best first. The user's word counts for more than a score, so each treats what was assumed."""
    gains = scored(result)
    by_gain = sorted(gains, key=lambda steps: -(gains[steps] or 0))
    ranked = [steps for steps in (*map(tuple, result["ranking"]), *by_gain) if steps]
    wanted = [steps for steps in ranked if set(assumed) <= set(toolbox.tasks_of(steps))]
    if assumed and not wanted:
        wanted = [tuple(toolbox.tools_for(name)[0].name for name in in_order() if name in assumed)]
    return iter(wanted)


def _likeliest(item: Item) -> list[str]:
    """Of a photo with no named fault: the one whose absence is least certain."""
    confidence = item.get("confidence", {})
    names = [n for n in degradations() if n in confidence and not enlarges(n) and toolbox.tools_for(n)]
    return sorted(names, key=confidence.__getitem__)[:1]
