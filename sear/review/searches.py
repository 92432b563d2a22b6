"""Searching again for one photo, at the user's request."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sear.batch.job import Item
from sear.errors import UsageError
from sear.plugins.diagnosis import label_of
from sear.plugins.registry import degradations, enlarges, in_order
from sear.review import toolbox
from sear.review.gallery import Shot
from sear.review.renderer import Renderer, decoded
from sear.review.versions import Version, scored
from sear.settings import SMALL_PHOTO, Settings

_OFFERED, _REMEMBERED = 3, 6
_FROM_THE_RUN = ("prefer", "diagnoser", "scorers", "seed", "max_megapixels")


class Searches:
    """They neither read nor write memory, and ask no MLLM. Their finds last as long as the server."""

    def __init__(self, renderer: Renderer, device: str) -> None:
        self._renderer, self._device = renderer, device
        self._found: dict[object, dict[Version, dict[str, Any]]] = {}
        self._lock = threading.Lock()

    def found(self, shot: Shot) -> list[dict[str, Any]]:
        """The latest first, each with its `steps`, `strokes` and `gain`, and the faults it was `told`."""
        return list(self._found.get((shot.id, shot.original), {}).values())[:_REMEMBERED]

    def search(self, shot: Shot, told: object, present: Version) -> tuple[tuple[str, ...], list[str]]:
        """The best steps, and what the user should know.

        Faults that are `told` are treated, and no others, on top of the `present` version. With none, the
        search is thorough and starts from the original.
        """
        if not isinstance(told, list) or not all(isinstance(n, str) and toolbox.tools_for(n) for n in told):
            raise UsageError("`assume` must list degradations for which a tool is installed")
        with self._lock:
            finds, said = self._cures(shot, told, present) if told else self._thoroughly(shot, present)
            found = {
                find: {
                    "steps": find.picked,
                    "strokes": find.to_json().get("strokes", []),
                    "gain": gain,
                    "told": told,
                }
                for find, gain in finds.items()
            }
            earlier = self._found.get((shot.id, shot.original), {})
            self._found[shot.id, shot.original] = found | earlier | found
        return next((find.picked for find in finds), ()), said

    def _cures(
        self, shot: Shot, told: list[str], present: Version
    ) -> tuple[dict[Version, float | None], list[str]]:
        """The user's word counts for more than a score, so a cure is offered however it scored."""
        able = [name for name in in_order() if name in told and self._first_that_acts(shot, name, present)]
        said = [_none_found(name) for name in told if name not in able]
        if not able:
            return {}, said
        result = self._restore(shot, present, able, "balanced", only=able, skip=())
        firsts = tuple(self._first_that_acts(shot, name, present) for name in able)
        cures = [*_treating(result, able)][:_OFFERED] or [firsts]
        finds: dict[Version, float | None] = {}
        for steps in (*(toolbox.with_cure(present.steps, cure) for cure in cures), cures[0]):
            finds[_version(steps, present)] = scored(result).get(steps)
        if next(iter(finds)).looks_like(present):
            said.append("This version already has the best cure that SEAR finds for that.")
        return finds, said

    def _thoroughly(self, shot: Shot, present: Version) -> tuple[dict[Version, float | None], list[str]]:
        item, run = shot.entry.item, shot.settings
        assumed = [] if item["trajectory"] or any(item["diagnosis"].values()) else _likeliest(item)
        said = [f"SEAR finds no fault, so it tried the likeliest: {label_of(name)}." for name in assumed]
        only, skip = run["only"] and [*run["only"], *assumed], [n for n in run["skip"] if n not in assumed]
        result = self._restore(shot, present, assumed, "thorough", only=only, skip=skip)
        best = [*_treating(result, assumed)][:_OFFERED] or [(toolbox.tools_for(n)[0].name,) for n in assumed]
        if not best:
            said.append("The search found nothing to try. Say what is wrong, or add a step.")
        elif list(best[0]) == item["trajectory"]:
            said.append("A thorough search finds nothing better than SEAR\u2019s result.")
        return {_version(steps, present): scored(result).get(steps) for steps in best}, said

    def _first_that_acts(self, shot: Shot, name: str, present: Version) -> str:
        """The first of its tools that changes this photo at all, or nothing."""
        tools = (tool.name for tool in toolbox.tools_for(name))
        return next((t for t in tools if self._renderer.acts(shot, Version((t,), 100, present.strokes))), "")

    def _restore(self, shot: Shot, present: Version, assumed: list[str], effort: str, **scope: Any) -> Item:
        toolbox.tools()
        from sear.restorer import Restorer

        run, photo = shot.settings, replace(decoded(shot), strokes=present.strokes)
        settings = {key: run[key] for key in _FROM_THE_RUN if key in run} | scope
        if any(map(enlarges, assumed)):
            unasked = 4 if max(photo.pixels.shape[:2]) < SMALL_PHOTO else 2
            settings["upscale"] = run["upscale"] if run["upscale"] in (2, 4) else unasked
        elif effort == "thorough":
            settings["upscale"] = run["upscale"]
        with Restorer(Settings(**settings, device=self._device, no_memory=True)) as restorer:
            return restorer.restore(
                photo, effort=effort, assume=assumed, expect="damaged", dry_run=True
            ).to_json()


def _version(steps: tuple[str, ...], present: Version) -> Version:
    tasks = toolbox.tasks_of(steps)
    return Version(steps, 100, tuple(stroke for stroke in present.strokes if stroke.task in tasks))


def _none_found(name: str) -> str:
    remedy = " You can mark the places with the brush." if degradations()[name].locate else ""
    return f"{label_of(name)[:1].upper()}{label_of(name)[1:]}: none found.{remedy}"


def _treating(result: Item, assumed: list[str]) -> Iterator[tuple[str, ...]]:
    """What was tried and treats all that was assumed, the best first."""
    gains = scored(result)
    by_gain = sorted(gains, key=lambda steps: -(gains[steps] or 0))
    ranked = dict.fromkeys([*map(tuple, result["ranking"]), *by_gain])
    return (steps for steps in ranked if steps and set(assumed) <= set(toolbox.tasks_of(steps)))


def _likeliest(item: Item) -> list[str]:
    """Of a photo with no named fault: the one whose absence is least certain."""
    confidence = item.get("confidence", {})
    names = [n for n in degradations() if n in confidence and not enlarges(n) and toolbox.tools_for(n)]
    return sorted(names, key=confidence.__getitem__)[:1]
