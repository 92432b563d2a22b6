"""What a finished benchmark shows: its tables and its contact sheet."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sear.bench import tables
from sear.bench.cases import Case, read_rgb
from sear.bench.catalogue import METRICS
from sear.bench.evaluation import Row
from sear.bench.notes import notes_on
from sear.bench.output import RECORD, Output
from sear.bench.plan import INPUT
from sear.bench.record import Record
from sear.bench.sheet import contact_sheet
from sear.bench.summary import stream, summarise
from sear.files.formats import png
from sear.files.photo import Picture

_SHEET_ROWS, _MOST_SHEET_ROWS, _CELL = 8, 24, (360, 270)
_CAPTION = 48  # characters


class Report:
    """stream: how the calls went along the cases, if memory learned. failures: a line for each."""

    def __init__(self, record: Record, cases: Sequence[Case], rows: list[Row], *, learns: bool) -> None:
        self.record, self.rows, plan = record, rows, record.plan
        self._cases = {case.name.as_posix(): case for case in cases}
        self.failures = [error for row in rows for error in failures_in(row)]
        self.summary = summarise(rows, plan.baseline or INPUT)
        self.stream = stream(rows) if learns else []
        self.notes = list(notes_on(record, rows))

    def text(self, format: str | None = None) -> str:
        """markdown, csv or latex; or for a terminal, where only the first metric has room for differences."""
        if format == "csv":
            return tables.summary_csv(self.summary, self.notes)
        plan = self.record.plan
        table = tables.comparison(self.summary, plan.methods, plan.metrics, self.notes, brief=not format)
        if format:
            return table.latex() if format == "latex" else table.markdown()
        return table.plain() + ("\n" + tables.learning_curve(self.stream).plain() if self.stream else "")

    def save(self, output: Output) -> None:
        texts = {
            "table.md": self.text("markdown"),
            "table.csv": self.text("csv"),
            "table.tex": self.text("latex"),
            "cases.jsonl": "".join(json.dumps(row) + "\n" for row in self.rows),
            "cases.csv": tables.cases_csv(self.rows),
            **({"stream.csv": tables.as_csv(self.stream)} if self.stream else {}),
        }
        for name, text in texts.items():
            output.write(name, text.encode(errors="backslashreplace"))
        output.write(RECORD, self.record.encoded())
        if self.summary["mixes"]:
            output.write("sheet.png", png.encode(Picture(self.sheet(list(self._typical())))))

    def sheet(self, rows: Sequence[Row]) -> np.ndarray:
        """A line for each row: the input, each method's result, and the truth. It needs the kept results."""
        metric, lines = METRICS[self.record.plan.metrics[0]], []
        for row in rows:
            damaged, truth = self._cases[row["name"]].load()
            cells, name = [], row["name"][-_CAPTION:]
            for method in self.record.plan.methods:
                each = row["methods"].get(method, {})
                figure = (
                    f": {metric.heading} {each[metric.key]:.{metric.digits}f}" if metric.key in each else ""
                )
                if method == INPUT:
                    cells.append((method + figure if row["truth"] else name, damaged))
                elif "file" in each:
                    cells.append((method + figure, read_rgb(Path(each["file"]))))
                else:
                    cells.append((f"{method}: no result", np.full((1, 1, 3), 255, np.uint8)))
            lines.append([*cells, *([(f"Truth: {name}", truth)] if row["truth"] else [])])
        return contact_sheet(lines, *_CELL)

    def _typical(self) -> Iterator[Row]:
        """Cases at even quantiles of each mix, by the input's own figure, so that no method is flattered."""
        key, mixes = METRICS[self.record.plan.metrics[0]].key, list(self.summary["mixes"])[:_MOST_SHEET_ROWS]
        count = max(1, _SHEET_ROWS // len(mixes))
        for mix in mixes:
            ranked = [row for row in self.rows if row["mix"] == mix and row["status"] != "failed"]
            ranked.sort(key=lambda row: row["methods"][INPUT].get(key, 0))
            places = {len(ranked) * (2 * i + 1) // (2 * count) for i in range(count)}
            yield from (ranked[place] for place in sorted(places))


def failures_in(row: Row) -> list[str]:
    return [each["error"] for each in (row, *row.get("methods", {}).values()) if "error" in each]
