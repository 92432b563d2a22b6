"""One run of `sear bench`, from a plan to its rows."""

import hashlib
import platform
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from sear.batch.sizing import count_workers
from sear.bench.catalogue import METRICS, USUAL
from sear.bench.evaluation import Evaluation, Row
from sear.bench.layout import Layout
from sear.bench.output import RECORD, Output
from sear.bench.parallel import cluster_map, parallel_map
from sear.bench.plan import INPUT, SEAR, Plan
from sear.bench.record import Record, with_absolute_paths
from sear.bench.report import Report
from sear.errors import UsageError
from sear.execution import machine
from sear.execution.devices import choose_device
from sear.files.access import readers_of
from sear.restorer import Restorer
from sear.settings import Settings, store_for


class Benchmark:
    """Making it pairs the files and checks the plan. `run` yields each case's row, and leaves a `report`."""

    report: Report

    def __init__(self, plan: Plan, settings: Settings, output: Path | None = None) -> None:
        if settings.ray:
            plan, output = with_absolute_paths(plan), output and output.resolve()
        self.layout = Layout(plan, settings.seed, output)
        self.cases, self._settings = self.layout.cases, settings
        read = {
            path for case in self.cases for path in (case.path, case.truth, *case.results.values()) if path
        }
        self._output = Output(output, readers_of(read, output.parent)) if output else None
        self.plan = plan = self._completed(plan)
        self._learns = bool(store_for(settings)) and not plan.no_restore
        if plan.baseline not in plan.methods:
            raise UsageError(f"--baseline {plan.baseline}: the methods are {', '.join(plan.methods)}")
        if self._learns and settings.ray:
            raise UsageError("memory learns from the cases in their order, so --memory cannot go with --ray")

    def run(self) -> Generator[Row, None, None]:
        plan, settings = self.plan, self._settings
        device = choose_device("cpu" if settings.ray else settings.device)
        if not plan.no_restore:  # Wrong settings are reported before anything is written.
            Restorer(replace(settings, device=str(device))).close()
        for name in plan.metrics:
            METRICS[name].load(device)
        self.record = replace(Record.of(plan, settings), unmatched=self.layout.unmatched)
        with ExitStack() as stack:
            if self._output:
                self._take_over(self._output, stack)
            rows = []
            for row in self._rows(stack, on_gpu=device.type != "cpu"):
                rows.append(row)
                yield row
            digests = "".join(sorted(row.get("digest", "") for row in rows))
            self.record = replace(self.record, digest=hashlib.sha256(digests.encode()).hexdigest())
            self.report = Report(self.record, self.cases, rows, learns=self._learns)
            if self._output:
                self.report.save(self._output)

    def _completed(self, plan: Plan) -> Plan:
        """With what was left to the layout written out, so that a repeat needs no guess."""
        first = self.cases[0]
        metrics = plan.metrics or (
            (plan.convention.rules.reported or USUAL) if first.truth else ("unnaturalness",)
        )
        if not first.truth and (needy := [name for name in metrics if METRICS[name].needs_truth]):
            others = ",".join(name for name, metric in METRICS.items() if not metric.needs_truth)
            raise UsageError(f"{needy[0]} needs a truth: give --truth DIR, or --metrics among {others}")
        named = {method.casefold(): method for method in plan.methods}
        usual = SEAR if plan.results and not plan.no_restore else INPUT
        baseline = named.get(plan.baseline.casefold(), plan.baseline) if plan.baseline else usual
        holds = plan.holds or ("clean" if first.is_synthetic else None if first.truth else "real")
        return replace(plan, metrics=metrics, baseline=baseline, holds=holds)

    def _take_over(self, output: Output, stack: ExitStack) -> None:
        plan, overwrite = self.plan, self._settings.overwrite
        sources = [folder for folder in (plan.folder, plan.truth, *plan.results.values()) if folder]
        stack.enter_context(output.claimed(sources, overwrite=overwrite))
        resumes = output.has_progress and not overwrite
        if resumes and (changes := self.record.changes_since(Record.read(output.folder / RECORD))):
            raise UsageError(
                f"-o {output.folder}: holds another benchmark: {'; '.join(changes[:3])}. "
                "Name another folder, or add --overwrite to start afresh"
            )
        output.clear(pictures=overwrite)
        output.write(RECORD, self.record.encoded())

    def _rows(self, stack: ExitStack, *, on_gpu: bool) -> Iterator[Row]:
        settings, photos = self._settings, [case.truth or case.path for case in self.cases]
        work = stack.enter_context(closing(Evaluation(self.plan, settings, self._output)))
        if settings.ray:
            from sear.batch import cluster

            stack.enter_context(cluster.connected(settings))
            workers, rows = cluster_map(work, self.cases, photos, settings)
        else:
            # What memory has learned by each case must not depend on which worker is quicker.
            in_order = self._learns and settings.workers == "auto"
            workers = (
                1
                if in_order
                else count_workers(photos, settings, machine.cores(), machine.free_memory(), on_gpu)
            )
            rows = parallel_map(work, self.cases, workers, settings.tool_timeout)
        where = {"system": platform.platform(), "cores": machine.cores(), "workers": workers, "gpu": on_gpu}
        self.record = replace(
            self.record, machine={"cluster": True, "workers": workers} if settings.ray else where
        )
        return stack.enter_context(closing(rows))
