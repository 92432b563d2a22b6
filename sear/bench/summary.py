"""Means over cases: by mix, by group and overall, and along a stream."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from sear.bench.catalogue import METRICS
from sear.bench.evaluation import COSTS, Row
from sear.bench.plan import INPUT

Summary = dict[str, dict[str, Row]]
_KEYS = [metric.key for metric in METRICS.values()]
_AVERAGED = (*_KEYS, *(f"input_{key}" for key in _KEYS), "gain_y", "gain_rgb", "harmed", *COSTS)
_STRETCHES = 8


def summarise(rows: Sequence[Row], baseline: str = INPUT) -> Summary:
    """SEAR's means, and every method's under `methods`. `harmed` becomes a share.

    There, KEY_diff is the mean difference from the baseline on the cases that both have, and KEY_se its
    standard error.
    """
    done = [{**row, "all": "all"} for row in rows if row.get("status") != "failed"]
    summary: Summary = {}
    for section, column in (("mixes", "mix"), ("groups", "group"), ("overall", "all")):
        names = dict.fromkeys(row[column] for row in done)
        summary[section] = {
            name: _part([row for row in done if row[column] == name], baseline) for name in names
        }
    return summary


def paired(differences: Sequence[float]) -> tuple[float, float | None]:
    """Their mean, and its standard error. One difference has none."""
    count = len(differences)
    return fmean(differences), stdev(differences) / math.sqrt(count) if count > 1 else None


def stream(rows: Sequence[Row]) -> list[Row]:
    """Successive stretches of the cases, in the order in which memory met them."""
    done = [row for row in rows if "route" in row]
    length = max(1, math.ceil(len(done) / _STRETCHES))
    return [
        {"first": start + 1, "last": start + len(part)}
        | {"from_memory": fmean(row["route"] == "memory" for row in part)}
        | _means(part)
        for start in range(0, len(done), length)
        if (part := done[start : start + length])
    ]


def _part(rows: list[Row], baseline: str) -> Row:
    cases, methods = [row["methods"] for row in rows], {}
    for method in dict.fromkeys(name for case in cases for name in case):
        if own := [case for case in cases if "error" not in case.get(method, {"error"})]:
            methods[method] = means = _means([case[method] for case in own])
            for key in _KEYS if method != baseline else ():
                both = [c for c in own if key in c[method] and key in c.get(baseline, ())]
                if both:
                    mean, error = paired([case[method][key] - case[baseline][key] for case in both])
                    means |= {f"{key}_diff": round(mean, 6), f"{key}_se": error and round(error, 6)}
    return _means(rows, 4) | {"methods": methods}


def _means(rows: list[Row], digits: int = 6) -> Row:
    columns = {key: [row[key] for row in rows if key in row] for key in _AVERAGED}
    return {"photos": len(rows), **{key: round(fmean(each), digits) for key, each in columns.items() if each}}
