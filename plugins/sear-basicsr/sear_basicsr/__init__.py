"""BasicSR options files as SEAR tools. BasicSR itself is imported only when one of them runs."""

import functools
import hashlib
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from sear import SearError, Tool
from sear.models import home, network_tool, pip_command
from sear_basicsr.networks import build

_INSTALL = " && ".join(
    [
        pip_command("cython", "setuptools", "wheel"),
        pip_command("--no-deps", "--no-build-isolation", "basicsr==1.4.2"),
    ]
)
# Two operations for each four-byte weight at each pixel: right for the usual full-resolution network.
_BYTES_A_COST = 500_000


def tools() -> Iterator[Tool]:
    paths = sorted(path for path in (home() / "basicsr").glob("*") if path.suffix in (".yml", ".yaml"))
    if paths and not find_spec("basicsr"):
        raise SearError(f"BasicSR is not installed; run `{_INSTALL}`")
    faults = []
    for path in paths:
        try:
            yield _tool(path)
        except (OSError, ValueError, yaml.YAMLError) as error:
            faults.append(f"{path}: {' '.join(str(error).split())}; run `$EDITOR '{path}'`")
    if faults:
        raise SearError("; ".join(faults))


def _tool(path: Path) -> Tool:
    text = path.read_bytes()
    options = yaml.safe_load(text)
    _value(options, "network_g.type", str)
    checkpoint = path.parent / Path(_value(options, "path.pretrain_network_g", str)).expanduser()
    if not checkpoint.is_file():
        raise ValueError(f"the checkpoint {checkpoint} is not a file")
    key, stat = _value(options, "path.param_key_g", str, "") or None, checkpoint.stat()
    network = functools.cache(functools.partial(build, options["network_g"], checkpoint, key))
    cost = _value(options, "cost", int | float, max(0.5, round(stat.st_size / _BYTES_A_COST, 1)))
    if not cost > 0:
        raise ValueError("cost must be above 0")
    return network_tool(
        lambda pixels, call: network(pixels.device)(pixels),
        name=path.stem,
        task=_value(options, "task", str),
        summary=f"{options['network_g']['type']}, through BasicSR",
        scale=_value(options, "scale", int, 1),
        cost=cost,
        rank=-2,
        multiple=_value(options, "multiple", int, _value(options, "network_g.window_size", int, 4)),
        reach=_value(options, "reach", int, 32),
        licence=_value(options, "licence", str, "unknown"),
        version=hashlib.sha256(text + f"{stat.st_size} {stat.st_mtime_ns}".encode()).hexdigest()[:12],
    )


def _value(options: Any, key: str, kind: Any, default: Any = None) -> Any:
    for part in key.split("."):
        options = options.get(part) if isinstance(options, dict) else None
    if options is None and default is None:
        raise ValueError(f"{key} is missing")
    if options is not None and not isinstance(options, kind):
        raise ValueError(f"{key} is {options!r}, but must be {'text' if kind is str else 'a number'}")
    return default if options is None else options
