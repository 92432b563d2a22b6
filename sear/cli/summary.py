"""What `sear restore` says at its end: the counts, and then what is still damaged and what to try."""

import os
import shlex
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sear.cli.console import is_poor, one_line, roughly
from sear.models.recommended import Recommendation
from sear.plugins.diagnosis import label_of
from sear.plugins.registry import degradations, enlarges
from sear.reward.thresholds import GOOD, NAMED
from sear.settings import Settings

_SMALL = 0.31  # megapixels: up to 640 x 480
_EXAMPLES = 3
_PARTLY = "partly restored"


class Summary:
    """It keeps counts and a few names, so that a run of any length takes no room here."""

    def __init__(self, output: Path, settings: Settings) -> None:
        self._output, self._settings = output, settings
        self.counts = Counter[str]()
        self._seconds_ahead, self._damaged = 0.0, 0
        self._left = Counter[str]()  # photos, by the damage that they still have
        self._remedies = Counter[str]()  # photos, by what may help them
        self._examples: dict[str, list[str]] = defaultdict(list)
        self._recommendation = Recommendation()

    def add(self, item: dict[str, Any]) -> None:
        self._recommendation.see(item)
        status, is_open = item["status"], item["status"] != "failed" and "chosen" not in item
        if item.get("dry_run"):  # What an earlier dry run planned is still to do.
            status = "restored" if item.get("chosen", item["trajectory"]) else "unchanged"
            self._seconds_ahead += item.get("estimated_seconds", 0)
        self.counts[_PARTLY if status == "restored" and is_open and item.get("untreated") else status] += 1
        if not is_open:
            return
        left = [label_of(name) for name in item.get("untreated", ()) if not _is_its_mood(name, item)]
        if is_poor(item) and not item["trajectory"] and not any(item["diagnosis"].values()):
            left = ["poor quality"]
        self._damaged += bool(left)
        self._left.update(left)
        for remedy in self._remedies_for(item, is_damaged=bool(left)):
            self._remedies[remedy] += 1
            if len(self._examples[remedy]) < _EXAMPLES:
                self._examples[remedy].append(item["input"])

    def lines(self, seconds: float, passed_over: int, workers: int) -> Iterator[str]:
        words = {status: status for status in ("restored", _PARTLY, "unchanged", "skipped", "failed")}
        if self._settings.dry_run:
            words |= {
                "restored": "would change",
                _PARTLY: "would be partly restored",
                "unchanged": "would stay the same",
            }
        shown = (status for status in words if status != _PARTLY or self.counts[status])
        others = f"; other files passed over: {passed_over}" if passed_over else ""
        yield f"{', '.join(f'{self.counts[s]} {words[s]}' for s in shown)} in {seconds:.0f} s{others}"
        if self._settings.dry_run and any(
            self.counts[status] for status in ("restored", _PARTLY, "unchanged")
        ):
            yield (
                f"No photo was written. Look at the plan with `{_command('review', self._output)}`. The same "
                "command without --dry-run carries it out, "
                f"in about {roughly(self._seconds_ahead / workers)}."
            )
        if sentence := self._recommendation.sentence():
            yield sentence
        yield from map(one_line, self._still_to_do())

    def _remedies_for(self, item: dict[str, Any], *, is_damaged: bool) -> Iterator[str]:
        settings, untreated = self._settings, item.get("untreated", ())
        if item.get("suggested"):
            yield "series" if item.get("series") else "accept"
        elif settings.expect != "prints" and any(
            # What is never sure, such as a colour cast, does not make a photo a print.
            k.on_prints and k.sure < 1 and n in untreated
            for n, k in degradations().items()
        ):
            yield "prints"
        elif is_damaged:
            yield "search"
        may_enlarge = settings.upscale == "auto" and settings.scale_for(1, 1) > 1
        if (
            may_enlarge
            and item.get("megapixels", 1) <= _SMALL
            and not any(map(enlarges, item.get("treated", ())))
        ):
            yield "enlarge"

    def _still_to_do(self) -> Iterator[str]:
        review, remedies = _command("review", self._output), self._remedies
        if self._damaged:
            kinds = ", ".join(f"{label} in {count}" for label, count in self._left.most_common())
            yield f"{_photos(self._damaged, 'is', 'are')} damaged and not fixed: {kinds}."
        if count := remedies["accept"] + remedies["series"]:
            advice = (
                f"{_photos(count, 'has', 'have')} a suggested change that was not made. Choose in `{review}`"
            )
            if remedies["series"]:
                yield f"{advice}, since making them all could make a burst, a bracket or a time-lapse uneven."
            else:
                yield f"{advice}, or make them all: run the same command with --accept-suggestions."
        if count := remedies["prints"]:
            again = self._again("prints", "--expect", "prints")
            yield f"{_photos(count, 'has', 'have')} the damage of old prints. Try {again}."
        if count := remedies["search"]:
            advice = (
                f"{_photos(count, 'has', 'have')} no cure that SEAR trusts. Pick tools by eye in `{review}`"
            )
            longer = f", or search longer with {self._again('search', '--effort', 'thorough')}"
            yield f"{advice}{longer * (self._settings.effort != 'thorough')}."
        if count := remedies["enlarge"]:
            again = self._again("enlarge", "--upscale", "2")
            yield f"{_photos(count, 'is', 'are')} small, and may look sharper enlarged. Try {again}."

    def _again(self, remedy: str, *flags: str) -> str:
        """A command for the first few such photos, with its own output folder and this run's privacy."""
        settings = self._settings
        flags += ("--strip-metadata",) * settings.strip_metadata + ("--no-memory",) * settings.no_memory
        flags += ("--memory", str(settings.memory)) * bool(settings.memory)
        names = [f"./{name}" if name.startswith("-") else name for name in self._examples[remedy]]
        more = self._remedies[remedy] - len(names)
        command = _command("restore", *names, "-o", self._output / "second-try", *flags)
        return f"`{command}`" + f", and likewise for the other {more}" * (more > 0)


def _is_its_mood(name: str, item: dict[str, Any]) -> bool:
    """In a good photo, what may be intended and gets no suggestion is no damage."""
    kind, is_good = degradations().get(name), (item.get("quality") or 0) >= GOOD
    return bool(kind and kind.sure > NAMED and is_good and not item.get("suggested"))


def _photos(count: int, singular: str, plural: str) -> str:
    return f"1 photo {singular}" if count == 1 else f"{count} photos {plural}"


def _command(*words: str | Path) -> str:
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(["sear", *map(str, words)])
