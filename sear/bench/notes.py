"""The notes under a table: all that a reader needs to compare its figures with another's."""

from collections import Counter
from collections.abc import Iterator

from sear.bench.catalogue import METRICS
from sear.bench.evaluation import HARM, Row
from sear.bench.layout import NO_TRUTH
from sear.bench.plan import SEAR, Plan
from sear.bench.record import Record, plain
from sear.settings import Settings


def notes_on(record: Record, rows: list[Row]) -> Iterator[str]:
    plan, with_truth = record.plan, record.plan.holds != "real"
    if len(plan.methods) > 1:
        yield (
            f"In brackets: the mean difference from {plan.baseline} on the same photos ± its standard error."
            + f" Harmed: the share whose PSNR-Y is over {-HARM} dB below the input's." * with_truth
        )
    yield str(plan.convention) if with_truth else "No truth: pictures are measured at their own size."
    for metric in map(METRICS.__getitem__, plan.metrics):
        if metric.about:
            yield f"{metric.heading}: {metric.about}."
    if not plan.no_restore:
        yield _configuration(record)
    done = [row for row in rows if row["status"] != "failed"]
    if scorers := sorted({name for row in done for name in row.get("scorers", ())}):
        yield f"{SEAR}'s scorers: {', '.join(scorers)}."
    if noted := [row["notes"][0] for row in done if row.get("notes")]:
        yield f"{SEAR} left a note on {len(noted)} of {len(done)} photos, such as: {noted[0].rstrip('.')}."
    yield from _unevenness(plan, done)
    left = {"that failed": len(rows) - len(done), NO_TRUTH: len(record.unmatched.get(NO_TRUTH, ()))}
    if any(left.values()):
        yield f"Photos left out: {', '.join(f'{count} {why}' for why, count in left.items() if count)}."


def _configuration(record: Record) -> str:
    """The settings that are not restore's defaults. No path or address goes into a paper."""
    usual, own = plain(Settings(format="png")), record.settings
    changed = [key for key in own if own[key] != usual[key] and key not in ("llm_url", "seed")]
    words = [
        f"{key} {_spelled(own[key])}" for key in (*changed, "seed") if key not in ("memory", "no_memory")
    ]
    return (
        f"{SEAR} {record.versions['sear']}: {', '.join(words)}, {'with' if own['memory'] else 'no'} memory. "
        f"Seconds are by the clock, with {record.machine['workers']} at a time."
    )


def _spelled(value: object) -> str:
    if isinstance(value, dict):
        return "+".join(f"{name}={weight:g}" for name, weight in value.items())
    return "+".join(value) if isinstance(value, list) else str(value)


def _unevenness(plan: Plan, rows: list[Row]) -> Iterator[str]:
    figures = [(method, each) for row in rows for method, each in row["methods"].items()]
    measured = Counter(method for method, each in figures if "error" not in each)
    if short := ", ".join(f"{m} has {measured[m]}" for m in plan.methods if measured[m] < len(rows)):
        yield f"† Of {len(rows)} photos, {short}: compare such a method by its differences alone."
    if resampled := Counter(method for method, each in figures if each.get("resampled")):
        yield f"Resampled: {', '.join(f'{count} of {method}' for method, count in resampled.items())}."
    if gaps := Counter(
        f"{key} for {method}" for method, each in figures for key in each.get("unmeasured", ())
    ):
        yield f"Could not be measured, and left out: {', '.join(f'{gap} on {n}' for gap, n in gaps.items())}."
