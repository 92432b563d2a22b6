"""Writing a new plugin: a package with a working tool, its entry point and a test."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from sear.errors import UsageError
from sear.plugins.degradation import DEGRADATIONS


class _Start(NamedTuple):
    """A plain method for one task, as source text."""

    summary: str
    apply: str
    limits: str = "reach=1"
    fit: str = ""


_SMOOTH = "smooth = F.avg_pool2d(pixels, 3, 1, 1, count_include_pad=False)\n    "
_SOFTEN = _Start("blends in a 3 x 3 average", _SMOOTH + "return pixels.lerp(smooth, 0.6 * call.strength)")
_SHARPEN = _Start(
    "an unsharp mask", _SMOOTH + "return (pixels + call.strength * (pixels - smooth)).clamp(0, 1)"
)
_STARTS = {
    "noise": _SOFTEN,
    "jpeg": _SOFTEN,
    "motion_blur": _SHARPEN,
    "defocus_blur": _SHARPEN,
    "rain": _Start(
        "removes what is bright and narrow",
        "darkest = -F.max_pool2d(-pixels, (1, 3), 1, (0, 1))\n"
        "    return pixels.lerp(F.max_pool2d(darkest, (1, 3), 1, (0, 1)), call.strength)",
        "reach=2",
    ),
    "haze": _Start(
        "makes the darkest tones black again",
        "veil = call.strength * call.fitted\n    return ((pixels - veil) / (1 - veil)).clamp(0, 1)",
        "reach=0,\n    is_global=True",
        "return min(0.6, float(proxy.overview.quantile(0.01)))",
    ),
    "dark": _Start(
        "a power curve that lifts the middle tones",
        "return pixels ** (call.fitted**call.strength)",
        "reach=0,\n    is_global=True",
        "return min(0.9, 0.4 + float(proxy.overview.mean()))",
    ),
    "low_resolution": _Start(
        "bicubic resampling",
        'return F.interpolate(pixels, scale_factor=4, mode="bicubic").clamp(0, 1)',
        "scale=4,\n    reach=2",
    ),
}

_PROJECT = """\
[build-system]
requires = ["setuptools>=70"]
build-backend = "setuptools.build_meta"

[project]
name = "sear-plugin-{name}"
version = "0.1.0"
description = "The tool {name} for SEAR"
# Install this where SEAR is. SEAR is not on a package index, so it is not named as a dependency.
dependencies = []

[project.entry-points."sear.tools"]
"{name}" = "{module}:TOOL"

[tool.setuptools]
py-modules = ["{module}"]
"""
_FIT = '''
def fit(proxy: Proxy) -> float:
    """Runs once a photo. What it returns is `call.fitted`, the same in every tile."""
    {}

'''
_MODULE = '''\
"""The tool {name} for SEAR. `help(sear.Tool)` explains each field."""

{imports}

{fit}
def apply(pixels: Tensor, call: Call) -> Tensor:
    """`pixels` are N x 3 x H x W: RGB floats in 0..1. Return new ones, and leave these as they are."""
    {apply}


TOOL = Tool(
    name="{name}",
    task="{task}",
    summary="{summary}",
    apply=apply,
    {limits},
    cost=0.5,  # time a pixel, where the built-in denoiser is 1
    rank=-1,  # tried before the built-in tools, which have 0 to 2
    version="1",  # change it with the behaviour, so that memory forgets what the old one earned
)
'''
_TEST = """\
from sear import check_tool

from {module} import TOOL


def test_the_tool_keeps_the_contract():
    assert check_tool(TOOL) == []
"""


def new_plugin(name: str, task: str, parent: Path, taken: Collection[str]) -> Path:
    """Create the plugin's folder in `parent`, whole or not at all. `taken` are the installed tools' names."""
    task = task.strip().lower().replace("-", "_")
    if not re.fullmatch(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*", name):
        raise UsageError(f"the name {name!r} must be letters and digits, with single '-' or '_' between them")
    if task not in DEGRADATIONS:
        raise UsageError(f"--task is {task!r}, but must be one of {', '.join(DEGRADATIONS)}")
    if name in taken:
        raise UsageError(f"a tool named {name!r} is installed already; choose another name")
    folder = parent / f"sear-{name}"
    try:
        folder.mkdir()
    except OSError as error:
        raise UsageError(f"{folder}: cannot be created: {error.strerror}") from error
    try:
        for file, text in _files(name, task).items():
            (folder / file).write_text(text, "utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise UsageError(f"{folder}: cannot be written: {error.strerror}") from error
    return folder


def _files(name: str, task: str) -> dict[str, str]:
    start, module = _STARTS[task], "sear_plugin_" + name.lower().replace("-", "_")
    imports = [
        *(["import torch.nn.functional as F"] if "F." in start.apply else []),
        f"from sear import Call, {'Proxy, ' if start.fit else ''}Tool",
        "from torch import Tensor",
    ]
    source = _MODULE.format(
        name=name,
        task=task,
        summary=start.summary,
        imports="\n".join(imports),
        fit=_FIT.format(start.fit) if start.fit else "",
        apply=start.apply,
        limits=f"fit=fit,\n    {start.limits}" if start.fit else start.limits,
    )
    return {
        "pyproject.toml": _PROJECT.format(name=name, module=module),
        f"{module}.py": source,
        f"test_{module}.py": _TEST.format(module=module),
    }
