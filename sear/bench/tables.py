"""A summary as a table, and tables as Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sear.bench.catalogue import METRICS
from sear.bench.evaluation import Row
from sear.bench.summary import Summary

_EXTRAS = {"harmed": ("Harmed", ".1%"), "tool_calls": ("Calls", ".1f"), "seconds": ("Seconds", ".2f")}
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}"},
    **{"±": r"$\pm$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "†": r"$\dagger$"},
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

    def markdown(self) -> str:
        def cell(value: object) -> str:
            text = str(value).replace("|", r"\|")
            return f"**{text}**" if isinstance(value, Best) else text

        lines = [self.headings, ["---"] * len(self.headings), *(row for rows in self.blocks for row in rows)]
        grid = "".join(f"| {' | '.join(map(cell, line))} |\n" for line in lines)
        return grid + "".join(f"\n{note}\n" for note in self.notes)

    def latex(self) -> str:
        """A float, which needs the packages booktabs and graphicx."""

        def cell(value: object) -> str:
            text = re.sub(r"(?<![\w-])-(?=\d)", "$-$", "".join(_LATEX.get(sign, sign) for sign in str(value)))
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
    summary: Summary, methods: Sequence[str], metrics: Sequence[str], notes: Sequence[str]
) -> Table:
    """A block of methods for each mix, each group and the whole. A section of one says nothing new."""
    sections = [parts for name, parts in summary.items() if len(parts) > 1 or name == "overall"]
    parts = [part for section in sections for part in section.items()]
    everyone = [means for _, part in parts for means in part["methods"].values()]
    extras = {key: extra for key, extra in _EXTRAS.items() if any(key in means for means in everyone)}
    chosen, blocks = [METRICS[name] for name in metrics], []
    for name, part in parts:
        present = {method: part["methods"][method] for method in methods if method in part["methods"]}
        whole = [means for means in present.values() if means["photos"] == part["photos"]]
        rows = []
        for method, means in present.items():
            row: list[object] = ["" if rows else name, method + " †" * (means not in whole), means["photos"]]
            for metric in chosen:
                rivals = [other[metric.key] for other in whole if metric.key in other]
                best = (max if metric.higher_is_better else min)(rivals) if len(rivals) > 2 else None
                text = _figure(means, metric.key, metric.digits)
                row.append(Best(text) if means in whole and means.get(metric.key, "") == best else text)
            rows.append(
                row + [format(means[key], form) if key in means else "" for key, (_, form) in extras.items()]
            )
        blocks.append(rows)
    titles = [f"{metric.heading} {'↑' if metric.higher_is_better else '↓'}" for metric in chosen]
    return Table(
        ["Set", "Method", "Photos", *titles, *(title for title, _ in extras.values())], blocks, notes, 2
    )


def _figure(means: Row, key: str, digits: int) -> str:
    if key not in means:
        return ""
    difference, error = means.get(f"{key}_diff"), means.get(f"{key}_se")
    margin = "" if error is None else f" ± {error:.{digits}f}"
    return f"{means[key]:.{digits}f}" + ("" if difference is None else f" ({difference:+.{digits}f}{margin})")


def learning_curve(stretches: Sequence[Row]) -> Table:
    columns = {"from_memory": ("From memory", ".0%"), **_EXTRAS, "gain_y": ("PSNR-Y gain", "+.2f")}
    shown = {key: column for key, column in columns.items() if all(key in part for part in stretches)}
    rows = [
        [f"{part['first']} to {part['last']}", *(format(part[key], form) for key, (_, form) in shown.items())]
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
    writer.writerows(records)
    return text.getvalue()
