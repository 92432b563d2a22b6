"""A summary as a table, and tables as Markdown, LaTeX and CSV."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sear.bench.catalogue import METRICS, Metric
from sear.bench.evaluation import COSTS, Row
from sear.bench.summary import Summary

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}"},
    **{"±": r"$\pm$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "†": r"$\dagger$"},
}


def _percent(share: float) -> str:
    return f"{round(100 * share, 1):g}%"


_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "from_memory": ("From memory", _percent),
    "gain_y": ("PSNR-Y gain", "{:+.2f}".format),
    "harmed": ("Harmed", _percent),
    "tool_calls": ("Calls", "{:.1f}".format),
    "seconds": ("Seconds", "{:.2f}".format),
}


class Best(str):
    """A cell that is set in bold."""


@dataclass(frozen=True)
class Table:
    """blocks: runs of rows, with a rule between them. labels: how many columns hold names, not figures."""

    headings: Sequence[str]
    blocks: Sequence[Sequence[Sequence[object]]]
    notes: Sequence[str] = ()
    labels: int = 1

    def plain(self) -> str:
        """For a terminal. With two columns of names, the first stands above its block."""
        skipped = self.labels - 1
        rows = [self.headings, *(row for block in self.blocks for row in block)]
        widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]

        def line(row: Sequence[object]) -> str:
            name, *figures = list(zip(map(str, row), widths, strict=True))[skipped:]
            cells = [name[0].ljust(name[1]), *(text.rjust(width) for text, width in figures)]
            return (" " * skipped + " ".join(cells)).rstrip() + "\n"

        blocks = (f"\n{block[0][0]}\n" * skipped + "".join(map(line, block)) for block in self.blocks)
        notes = "".join(f"{textwrap.fill(note, 80)}\n" for note in self.notes)
        return line(self.headings) + "".join(blocks) + (notes and f"\n{notes}")

    def markdown(self) -> str:
        def cell(value: object) -> str:
            text = _as_markdown(str(value))
            return f"**{text}**" if isinstance(value, Best) else text

        lines = [self.headings, ["---"] * len(self.headings), *(row for rows in self.blocks for row in rows)]
        grid = "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)
        return grid + "".join(f"\n{cell(note)}\n" for note in self.notes)

    def latex(self) -> str:
        """A float, which needs the packages booktabs and graphicx."""

        def cell(value: object) -> str:
            text = re.sub(
                r"(?<![\w-])-(?=\d)", "$-$", "".join(_LATEX.get(sign, sign) for sign in _one_line(str(value)))
            )
            return rf"\textbf{{{text}}}" if isinstance(value, Best) else text

        blocks = [[self.headings], *self.blocks]
        body = "\\midrule\n".join(
            "".join(" & ".join(map(cell, row)) + " \\\\\n" for row in b) for b in blocks
        )
        columns = "l" * self.labels + "r" * (len(self.headings) - self.labels)
        return (
            "% \\usepackage{booktabs,graphicx}\n\\begin{table*}\n\\centering\n"
            f"\\caption{{{cell(' '.join(self.notes))}}}\n"
            "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
            f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}}}\n\\end{{table*}}\n"
        )


def comparison(
    summary: Summary, methods: Sequence[str], metrics: Sequence[str], notes: Sequence[str], *, brief: bool
) -> Table:
    """A block of methods for each mix, each group and the whole. A section of one says nothing new."""
    sections = [parts for name, parts in summary.items() if len(parts) > 1 or name == "overall"]
    parts = [part for section in sections for part in section.items()]
    everyone = [means for _, part in parts for means in part["methods"].values()]
    extras = [key for key in ("harmed", *COSTS) if any(key in means for means in everyone)]
    chosen, blocks = [METRICS[name] for name in metrics], []
    for name, part in parts:
        present = {method: part["methods"][method] for method in methods if method in part["methods"]}
        whole = [means for means in present.values() if means["photos"] == part["photos"]]
        blocks.append(
            [
                [
                    "" if place else name,
                    method + " †" * (means not in whole),
                    means["photos"],
                    *(_figure(m, means, whole, bare=brief and m is not chosen[0]) for m in chosen),
                    *(_COLUMNS[key][1](means[key]) if key in means else "" for key in extras),
                ]
                for place, (method, means) in enumerate(present.items())
            ]
        )
    titles = [f"{metric.heading} {'↑' if metric.higher_is_better else '↓'}" for metric in chosen]
    return Table(
        ["Set", "Method", "Photos", *titles, *(_COLUMNS[key][0] for key in extras)], blocks, notes, 2
    )


def _figure(metric: Metric, means: Row, rivals: list[Row], *, bare: bool) -> str:
    """The best of several methods that have every photo is bold."""
    key, form = metric.key, f".{metric.digits}f"
    if key not in means:
        return ""
    text, difference, error = format(means[key], form), means.get(f"{key}_diff"), means.get(f"{key}_se")
    if difference is not None and not bare:
        text += f" ({difference:+{form}}" + (")" if error is None else f" ± {error:{form}})")
    figures = sorted((rival[key] for rival in rivals if key in rival), reverse=metric.higher_is_better)
    return Best(text) if len(figures) > 2 and means in rivals and means[key] == figures[0] else text


def learning_curve(stretches: Sequence[Row]) -> Table:
    shown = {key: column for key, column in _COLUMNS.items() if all(key in part for part in stretches)}
    rows = [
        [f"{part['first']} to {part['last']}", *(spell(part[key]) for key, (_, spell) in shown.items())]
        for part in stretches
    ]
    return Table(["Cases, in order", *(title for title, _ in shown.values())], [rows])


def summary_csv(summary: Summary, notes: Sequence[str]) -> str:
    """A line for each part and method. Each carries the conventions, so that none is quoted without them."""
    return as_csv(
        {"section": section, "set": name, "method": method, **means, "notes": " ".join(notes)}
        for section, parts in summary.items()
        for name, part in parts.items()
        for method, means in part["methods"].items()
    )


def cases_csv(rows: Sequence[Row]) -> str:
    """A line for each case and method."""
    return as_csv(
        {key: row[key] for key in ("name", "mix", "group")} | {"method": method, **figures}
        for row in rows
        for method, figures in row.get("methods", {"": {"error": row.get("error")}}).items()
    )


def as_csv(records: Iterable[Row]) -> str:
    records, text = list(records), io.StringIO()
    columns = sorted(dict.fromkeys(key for record in records for key in record), key="notes".__eq__)
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _as_cell(value) for key, value in record.items()} for record in records)
    return text.getvalue()


def _as_cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and re.match(r"\s*[-=+@]|[\t\r]", value) else value


def _as_markdown(text: str) -> str:
    """One underscore inside a word means nothing there, and stays readable."""
    markup = r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(markup, r"\\\g<0>", html.escape(_one_line(text), quote=False))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
