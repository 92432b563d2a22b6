"""`sear memory`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sear.cli import options
from sear.cli.console import guarded, say, say_json
from sear.errors import UsageError
from sear.settings import Settings, load_settings

if TYPE_CHECKING:
    from sear.memory import Memory

app = typer.Typer(no_args_is_help=True, help="See, question and tend what SEAR has learned.")
Store = Annotated[
    str | None, typer.Option("--memory", metavar="DIR", help="The store. Default: the one that restore uses.")
]


def _opened(folder: str | None, *, create: bool = False, **flags: Any) -> tuple["Memory", Settings]:
    from sear.memory.store.opening import named_memory

    settings = load_settings(memory=folder, **flags)
    if settings.memory and not create and not (settings.memory / "data.mdb").exists():
        raise UsageError(f"{settings.memory}: there is no memory store here")
    return named_memory(settings), settings


def _tell(item: dict[str, Any], text: str, as_json: bool) -> None:
    if as_json:
        say_json(item)
    else:
        say(text)


def _counted(numbers: dict[str, int]) -> str:
    nouns = {"duel": "comparison", "pitfall": "older pitfall record", "case": "stored crop"}
    return ", ".join(f"{n} {nouns.get(kind, kind)}{'s' * (n > 1)}" for kind, n in numbers.items())


@app.command()
@guarded
def stats(memory: Store = None, as_json: options.Json = False) -> None:
    """Count what the store holds. It also says how the latest 200 photos went."""
    from sear.memory.store import views

    with _opened(memory)[0] as store:
        figures = views.stats(store)
    lines = (f"{name.replace('_', ' '):20}{'-' if n is None else n}" for name, n in figures.items())
    _tell(figures, "\n".join(lines), as_json)


@app.command()
@guarded
def show(
    name: Annotated[str | None, typer.Argument(help="An episode, a workflow or a pitfall.")] = None,
    episodes: Annotated[int, typer.Option(min=0, max=10**9, metavar="N", help="How many to list.")] = 10,
    memory: Store = None,
    as_json: options.Json = False,
) -> None:
    """List the workflows, pitfalls, trials, overrulings and latest episodes; or show one in full."""
    from sear.memory.store import views

    with _opened(memory)[0] as store:
        found = views.named(store, name) if name else views.overview(store, episodes)
    for view in found:
        lines = [
            f"{view['kind']:10} {view['name']}  {view['summary']}",
            *(views.details(view) if name else ()),
        ]
        _tell(view, "\n  ".join(lines), as_json)
    if not found and not as_json:
        say("The store is empty.")


@app.command()
@guarded
def rules(memory: Store = None, as_json: options.Json = False) -> None:
    """List the rules that your corrections in the review have made."""
    with _opened(memory)[0] as store:
        found = store.rules()
    for rule in found:
        _tell(rule.to_json(), f"{rule.name}  {rule.text}", as_json)
    if not found and not as_json:
        say("There is no rule. The same correction on three similar photos makes one.")


@app.command()
@guarded
def retract(
    name: Annotated[str, typer.Argument(help="From `sear memory rules`.")],
    memory: Store = None,
    as_json: options.Json = False,
) -> None:
    """Take back one of your rules. No photo is changed."""
    with _opened(memory)[0] as store:
        store.retract_rule(name)
    _tell({"retracted": name}, f"The rule {name} is retracted.", as_json)


@app.command()
@guarded
def ask(
    question: Annotated[list[str], typer.Argument(help='Such as "what works for heavy noise?"')],
    memory: Store = None,
    as_json: options.Json = False,
) -> None:
    """Ask a question in English. What works for some damage, what a tool changes, or what goes wrong?"""
    from sear.memory import questions

    with _opened(memory)[0] as store:
        answer = questions.ask(store, " ".join(question))
    cited = f"\nEpisodes: {', '.join(answer.episodes)}" if answer.episodes else ""
    _tell(asdict(answer), answer.text + cited, as_json)


@app.command()
@guarded
@options.with_flags("scorers", "prefer", "device")
def evolve(
    flags: options.Flags,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and change nothing.")] = False,
    rollback: Annotated[bool, typer.Option("--rollback", help="Undo the latest evolution.")] = False,
    memory: Store = None,
    as_json: options.Json = False,
) -> None:
    """Widen and repair the workflows, and try new tools. It replays stored crops."""
    if dry_run and rollback:
        raise UsageError("--dry-run and --rollback contradict each other: give one of them")
    store, settings = _opened(memory, **flags)
    with store:
        if rollback:
            undone = store.roll_back()
            counts = {"restored": len(undone.removed), "withdrawn": len(undone.added)}
            _tell(
                counts,
                "Rolled back: {restored} records restored, {withdrawn} withdrawn.".format(**counts),
                as_json,
            )
            return
        from sear.memory.evolution import evolver as evolution

        changes, cases = evolution.evolve(store, settings, dry_run=dry_run), store.counts()["case"]
    for change in changes:
        _tell(asdict(change), str(change), as_json)
    admitted = sum(change.admitted for change in changes)
    summary = {"admitted": admitted, "rejected": len(changes) - admitted, "cases": cases, "dry_run": dry_run}
    text = "{admitted} admitted and {rejected} rejected, with {cases} stored cases.".format(**summary)
    if not changes:
        text = "Nothing to try: no workflow keeps failing, no damage keeps being missed, and no tool is new."
        text = text if cases else "Nothing to try: the store holds no crops yet."
    _tell({"summary": summary}, text + " Nothing was changed." * dry_run, as_json)


@app.command()
@guarded
def export(
    file: Annotated[Path | None, typer.Argument(help="Default: standard output.", readable=False)] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
    memory: Store = None,
    as_json: options.Json = False,
) -> None:
    """Write everything but the crops as JSON Lines."""
    from sear.memory.store import transfer

    with _opened(memory)[0] as store:
        records = store.export()
    if file is None or str(file) == "-":
        say(transfer.exported(records).decode().rstrip("\n"))
    else:
        transfer.write_export(file, records, overwrite=overwrite)
        _tell({"file": str(file), "records": len(records)}, f"{file}: {len(records)} records", as_json)


@app.command("import")
@guarded
def import_(
    file: Annotated[Path, typer.Argument(help="What `sear memory export` wrote.", readable=False)],
    memory: Store = None,
    as_json: options.Json = False,
) -> None:
    """Merge an export into the store. If any line is at fault, nothing is taken."""
    from sear.memory.store import transfer

    records = transfer.read_export(file)
    with _opened(memory, create=True)[0] as store:
        taken = store.merge(records)
    _tell(
        {"records": len(records), "taken": taken}, f"{file}: took {_counted(taken) or 'nothing new'}", as_json
    )


@app.command()
@guarded
def forget(
    names: Annotated[list[str] | None, typer.Argument(help="From `sear memory show`.")] = None,
    tool: Annotated[list[str] | None, typer.Option(metavar="NAME", help="What this tool earned.")] = None,
    crops: Annotated[bool, typer.Option("--crops", help="Every stored piece of a photo.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Everything, the starter too.")] = False,
    memory: Store = None,
    as_json: options.Json = False,
) -> None:
    """Take things out of the store, for good."""
    if not (names or tool or crops or everything):
        raise UsageError("say what to forget: names from `sear memory show`, --tool NAME, --crops or --all")
    with _opened(memory)[0] as store:
        gone = store.forget(names or (), tool or (), crops=crops, everything=everything)
    _tell({"forgotten": gone}, f"Forgot {_counted(gone) or 'nothing'}.", as_json)
