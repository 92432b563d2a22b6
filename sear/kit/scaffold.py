"""Writing a new plugin: a package with a working tool, its entry point and a test."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from sear.errors import UsageError
from sear.kit import templates
from sear.plugins.degradation import DEGRADATION_NAME
from sear.plugins.registry import degradation_called, task_called


def new_plugin(name: str, task: str, parent: Path, taken: Collection[str], *, declare: bool = False) -> Path:
    """Create the plugin's folder in `parent`, whole or not at all. `taken` are the installed tools' names.

    With `declare` the task is a new kind of damage, and the plugin holds its degradation too.
    """
    if not re.fullmatch(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*", name):
        raise UsageError(f"the name {name!r} must be letters and digits, with single '-' or '_' between them")
    task = _new_task(task) if declare else _known_task(task)
    if name in taken:
        raise UsageError(f"a tool named {name!r} is installed already; choose another name")
    folder = parent / f"sear-{name}"
    try:
        folder.mkdir()
    except OSError as error:
        raise UsageError(f"{folder}: cannot be created: {error.strerror}") from error
    try:
        for file, text in _files(name, task, declare).items():
            (folder / file).write_text(text, "utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise UsageError(f"{folder}: cannot be written: {error.strerror}") from error
    return folder


def _known_task(text: str) -> str:
    try:
        return task_called(text).name
    except UsageError as error:
        raise UsageError(f"{error}; for a new kind of damage, use --new-task") from None


def _new_task(text: str) -> str:
    if kind := degradation_called(text):
        raise UsageError(f"{kind.name} is declared already; for another tool for it, use --task {kind.name}")
    if not re.fullmatch(DEGRADATION_NAME, task := re.sub(r"[- ]", "_", text.strip().lower())):
        raise UsageError(f"--new-task is {text!r}, but must be a name such as scan_lines: a-z, 0-9 and _")
    return task


def _start(task: str) -> templates.Start:
    general = templates.BALANCE if "colour shift" in task_called(task).changes else templates.SOFTEN
    return templates.ENLARGE if task_called(task).enlarges else templates.STARTS.get(task, general)


def _files(name: str, task: str, declare: bool) -> dict[str, str]:
    start = templates.UNSTRIPE if declare else _start(task)
    words = {"name": name, "task": task, "module": "sear_plugin_" + name.lower().replace("-", "_")}
    classes = "Degradation, Finding, Proxy, " if declare else "Proxy, " if start.fit else ""
    imports = [
        *(["import numpy as np"] if declare else []),
        *(["import torch.nn.functional as F"] if "F." in start.apply else []),
        f"from sear import Call, {classes}Tool",
        "from torch import Tensor",
    ]
    before = templates.DEGRADATION if declare else templates.FIT if start.fit else ""
    source = templates.MODULE.format(
        **words,
        help="`help(sear.Tool)` " + ("and `help(sear.Degradation)` explain" if declare else "explains"),
        summary=start.summary,
        imports="\n".join(imports),
        before=before.format(**words, fit=start.fit, fitted=start.fitted),
        apply=start.apply,
        limits=f"fit=fit,\n    {start.limits}" if start.fit else start.limits,
    )
    names, arguments = ("DEGRADATION, TOOL", "TOOL, DEGRADATION") if declare else ("TOOL", "TOOL")
    entry_point = templates.ENTRY_POINT.format(**words) if declare else ""
    return {
        "pyproject.toml": templates.PROJECT.format(**words, more=entry_point),
        f"{words['module']}.py": source,
        f"test_{words['module']}.py": templates.TEST.format(**words, names=names, arguments=arguments),
    }
