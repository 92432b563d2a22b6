"""`sear demo` and `sear bench`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from sear.cli import options
from sear.cli.console import report, say, say_json, warn, with_progress
from sear.errors import UsageError
from sear.settings import Settings, load_settings

if TYPE_CHECKING:
    from sear.bench.benchmark import Benchmark

# A benchmark has defaults of its own for these, which neither the settings file nor a variable changes.
_OWN_DEFAULTS = {"expect": "damaged", "upscale": "auto", "format": "png", "memory": None, "dry_run": False}


@options.with_flags("device")
def demo(
    flags: options.Flags,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the picture goes.")
    ] = Path("sear-demo"),
    as_json: options.Json = False,
) -> None:
    """Damage and restore four sample pictures. It searches, replays from memory, and draws the results."""
    from sear.bench.demo import PICTURE, demo

    for item in demo(output, Settings(device=load_settings(**flags).device)):
        report(item, as_json, verbose=True)
    if not as_json:
        say(f"Before and after: {output / PICTURE}")


def _option(shape: str | None, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=shape, help=help, show_default=False, **more)


@options.with_flags(*(key for key in options.FLAGGED if key not in _OWN_DEFAULTS))
def bench(
    flags: options.Flags,
    folder: Annotated[
        Path | None,
        typer.Argument(help="A test set's inputs, or clean photos to damage.", show_default=False),
    ] = None,
    truth: Annotated[Path | None, _option("DIR", "The inputs' ground truth.")] = None,
    real: Annotated[bool, _option(None, "They are damaged, and have no truth.", "--real")] = False,
    clean: Annotated[
        bool, _option(None, "They are clean, whatever their layout suggests.", "--clean")
    ] = False,
    results: Annotated[
        list[str] | None, _option("[NAME=]DIR", "Another method's results. Repeatable.")
    ] = None,
    no_restore: Annotated[bool, _option(None, "Leave SEAR out of the table.", "--no-restore")] = False,
    output: Annotated[
        Path | None, _option("DIR", "Keep pictures and tables here, and resume.", "--output", "-o")
    ] = None,
    repeat: Annotated[Path | None, _option("FILE", "Run again what this record.json describes.")] = None,
    mixes: Annotated[list[str] | None, _option("MIX,...", "Such as dark+noise. Default: all.")] = None,
    per_mix: Annotated[int | None, _option("N", "Photos for each mix. Default: all.", min=1)] = None,
    shuffle: Annotated[
        bool, _option(None, "Take the cases in an order drawn from the seed.", "--shuffle")
    ] = False,
    metrics: Annotated[
        list[str] | None,
        _option(
            "NAME,...",
            "Of psnr-y, psnr-rgb, ssim-y (the default three), ssim-rgb, look, lpips, lpips-vgg, dists, "
            "maniqa, clipiqa, musiq, niqe and unnaturalness; or the set paper.",
        ),
    ] = None,
    convention: Annotated[
        Literal["skimage", "pyiqa", "pyiqa-ycbcr", "agenticir", "4kagent", "cdd-11"] | None,
        _option(
            None, "Whose PSNR and SSIM: a library's or a paper's. Default: skimage.", case_sensitive=False
        ),
    ] = None,
    border: Annotated[
        int | None, _option("N", "Pixels that PSNR and SSIM leave out. Default: 0.", min=0)
    ] = None,
    resample: Annotated[
        Literal["opencv", "pillow"] | None, _option(None, "Whose bicubic enlargement. Default: opencv.")
    ] = None,
    baseline: Annotated[str | None, _option("NAME", "The method that differences are taken from.")] = None,
    table: Annotated[Literal["markdown", "csv", "latex"] | None, _option(None, "Print the table so.")] = None,
    as_json: options.Json = False,
    dry_run: Annotated[bool, _option(None, "Show which files go together, and stop.", "--dry-run")] = False,
    expect: Annotated[str | None, _option("mixed|damaged|prints", "As in restore. Default: damaged.")] = None,
    upscale: Annotated[str | None, _option("auto|1|2|4", "auto, the default, is the truth's size.")] = None,
    format: Annotated[str | None, _option("NAME", "Save results so before measuring. Default: png.")] = None,
    memory: Annotated[str | None, _option("DIR", "Learn in this store. Default: none.")] = None,
) -> None:
    """Measure SEAR and other methods on a test set. It gives PSNR, SSIM and more, by mix and group."""
    typed = flags | _given(expect=expect, upscale=upscale, format=format, memory=memory)
    settings = load_settings(**{**_OWN_DEFAULTS, "no_memory": not memory or None, **typed})
    if folder is None and repeat is None:
        raise UsageError("name a folder: sear bench LQ --truth HQ, or sear bench CLEAN")
    if sum(map(bool, (truth, real, clean))) > 1:
        raise UsageError("--truth, --real and --clean contradict each other: give one of them")
    if table and as_json:
        raise UsageError("--table and --json contradict each other: give one of them")

    from sear.bench.benchmark import Benchmark
    from sear.bench.catalogue import named
    from sear.bench.plan import Plan, methods_in
    from sear.bench.record import Record

    record = Record.read(repeat) if repeat else None
    plan = record.plan if record else Plan(folder=Path())
    if truth or real or clean:
        plan = replace(plan, truth=truth, holds="real" if real else "clean" if clean else None)
    chosen = plan.convention.of(convention) if convention else plan.convention
    given = _given(
        folder=folder,
        results=results and methods_in(results),
        no_restore=no_restore or None,
        mixes=tuple(word.strip() for word in ",".join(mixes or ()).split(",") if word.strip()) or None,
        per_mix=per_mix,
        shuffle=shuffle or None,
        metrics=named(" ".join(metrics or ()).replace(",", " ").split() or plan.metrics, chosen),
        convention=replace(chosen, **_given(border=border, resample=resample)),
        baseline=baseline,
    )
    settings = record.settings_again(settings, typed) if record else settings
    benchmark = Benchmark(replace(plan, **given), settings, output)
    if dry_run:
        return _show_pairing(benchmark, as_json)
    _run(benchmark, as_json, table)
    if record:
        benchmark.record.warn_of_changes(record)
    if output and not as_json:
        warn(f"Tables, pictures and the record of the run: {output}")
    raise typer.Exit(int(bool(benchmark.report.failures)))


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _run(benchmark: "Benchmark", as_json: bool, format: str | None) -> None:
    from sear.bench.report import failures_in

    with closing(benchmark.run()) as rows:
        for row in with_progress(rows, len(benchmark.cases), shown=not as_json):
            if as_json:
                say_json(row)
            for error in () if as_json else failures_in(row):
                warn(f"failed: {error}")
    done = benchmark.report
    if as_json:
        more = {"baseline": benchmark.plan.baseline, "notes": done.notes, "stream": done.stream}
        say_json({"summary": done.summary, **more, "unmatched": benchmark.layout.unmatched})
    else:
        say(done.text(format).rstrip())


def _show_pairing(benchmark: "Benchmark", as_json: bool) -> None:
    for case in benchmark.cases:
        files = {"truth": case.truth and str(case.truth), **{m: str(p) for m, p in case.results.items()}}
        if as_json:
            truth = files.pop("truth")
            say_json(
                {
                    "input": str(case.path),
                    "mix": case.mix,
                    "group": case.group,
                    "truth": truth,
                    "results": files,
                }
            )
        else:
            say(
                f"{case.path} [{case.mix}, {case.group}]"
                + "".join(f"\n  {k}: {v}" for k, v in files.items() if v)
            )
    if as_json:
        say_json({"unmatched": benchmark.layout.unmatched})
    for reason, paths in {} if as_json else benchmark.layout.unmatched.items():
        say(f"Files {reason}:" + "".join(f"\n  {path}" for path in paths))
