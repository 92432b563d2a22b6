"""What `sear restore` says at its end."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sear.cli.console import roughly
from sear.models.recommended import Recommendation


class Summary:
    """It keeps counts alone, so that a run of any length takes no room here."""

    def __init__(self, output: Path, *, dry_run: bool) -> None:
        self._output, self._dry_run = output, dry_run
        self.counts = Counter[str]()
        self._suggestions, self._seconds_ahead = 0, 0.0
        self._recommendation = Recommendation()

    def add(self, item: dict[str, Any]) -> None:
        self._recommendation.see(item)
        status = item["status"]
        if item.get("dry_run"):  # What an earlier dry run planned is still to do.
            status = "restored" if item.get("chosen", item["trajectory"]) else "unchanged"
            self._seconds_ahead += item.get("estimated_seconds", 0)
        self.counts[status] += 1
        self._suggestions += bool(item.get("suggested")) and "chosen" not in item

    def lines(self, seconds: float, passed_over: int, workers: int) -> Iterator[str]:
        words = {status: status for status in ("restored", "unchanged", "skipped", "failed")}
        if self._dry_run:
            words |= {"restored": "would change", "unchanged": "would stay the same"}
        counts = ", ".join(f"{self.counts[status]} {word}" for status, word in words.items())
        others = f"; other files passed over: {passed_over}" if passed_over else ""
        yield f"{counts} in {seconds:.0f} s{others}"
        review = (subprocess.list2cmdline if os.name == "nt" else shlex.join)(
            ["sear", "review", str(self._output)]
        )
        if self._dry_run and self.counts["restored"] + self.counts["unchanged"]:
            yield (
                f"No photo was written. Look at the plan with `{review}`. The same command without "
                f"--dry-run carries it out, in about {roughly(self._seconds_ahead / workers)}."
            )
        if count := self._suggestions:
            yield (
                f"{count} photo{' has' if count == 1 else 's have'} a suggested change that was not made. "
                f"Choose in `{review}`, accept all with --expect damaged, or give a photo's steps to --steps."
            )
        if sentence := self._recommendation.sentence():
            yield sentence
