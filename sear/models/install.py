"""Installing a model: from the catalogue, or a user's own. Nothing unusable is installed."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from sear.errors import UsageError
from sear.models import installed
from sear.models.catalogue import DETECTOR, FACES, SCORER, Model, ModelError, catalogue
from sear.models.checkpoint import first_line, read_network, read_weights
from sear.models.cost import estimate_cost, estimate_cost_of_a_face
from sear.models.download import Progress, digest, download
from sear.plugins.registry import Registry, enlarges, task_called
from sear.plugins.tool import Tool

_HUB = "https://huggingface.co"


def verified(name: str) -> Model:
    """An installed model whose weights are still those that were installed."""
    model = installed.record(name)
    try:
        unchanged = digest(installed.weights(name)) == model.sha256
    except OSError as error:
        raise ModelError(f"{installed.weights(name)} cannot be read: {error.strerror}") from error
    if not unchanged:
        raise ModelError(f"{installed.weights(name)} is damaged; run `{installed.remedy(name)}`")
    return model


def is_current(model: Model) -> bool:
    try:
        return model.sha256 in (None, verified(model.name).sha256)
    except ModelError:
        return False


def pull(model: Model, source: str | None = None, progress: Progress = lambda done, total: None) -> Model:
    """Fetch and install. `source` is a file or an address that takes the place of the catalogue's."""
    if model.missing_package:
        raise UsageError(f"{model.name} needs a package first; run `{model.missing_package}`")
    source = source or model.url.replace(_HUB, os.environ.get("HF_ENDPOINT", "").rstrip("/") or _HUB)
    with installed.changing(model.name):
        partial = installed.partial(model.name)
        if re.match(r"https?://", source):
            download(source, partial, model.size, model.sha256, progress)
        elif model.sha256 and (found := digest(_existing(Path(source)))) != model.sha256:
            raise ModelError(f"{source} has the checksum {found}, not {model.sha256}; it was not installed")
        else:
            _copy(_existing(Path(source)), partial)
        try:
            _check(model, partial, source)
        except ModelError:
            if model.sha256 is None:  # With the right checksum, the fault is not the download's.
                partial.unlink()
            raise
        return _shelve(model)


def add(path: Path, task: str, name: str | None = None, licence: str = "unknown") -> Model:
    """Install a copy of a user's checkpoint, of any architecture that spandrel recognises."""
    name = name or re.sub(r"[^A-Za-z0-9_.-]+", "-", path.stem).strip("-_.")[:64]
    task = task_called(task).name
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise UsageError(f"{name!r} is no name: give --name up to 64 letters, digits, '-', '_' and '.'")
    taken = [*catalogue(), *installed.names(), *(tool.name for tool in Registry(Tool))]
    if name.lower() in map(str.lower, taken):
        raise UsageError(f"the name {name!r} is taken; give another with --name")
    model = _examine(_existing(path), Model(name=name, task=task, architecture="", licence=licence))
    with installed.changing(name):
        _copy(path, installed.partial(name))
        return _shelve(model)


def _examine(path: Path, model: Model) -> Model:
    network = read_network(path)
    kind, channels = network.architecture.id, network.input_channels
    if network.purpose == "FaceSR":
        model = replace(model, task=FACES)  # It is of no use on anything else.
    if channels not in (1, 3) or network.output_channels != channels:
        raise ModelError(f"{path} maps {channels} channels to {network.output_channels}, not grey or RGB")
    if network.scale not in ((2, 4) if enlarges(model.task) else (1,)):
        raise UsageError(
            f"{path} has the scale {network.scale}; an enlargement needs 2 or 4, and any other task 1"
        )
    try:
        estimate = estimate_cost_of_a_face if model.task == FACES else estimate_cost
        cost = estimate(network.model, network, channels)
    except Exception as error:
        raise ModelError(f"{path} loads as {kind}, but does not run: {first_line(error)}") from error
    package = type(network.architecture).__module__.partition(".")[0]
    return replace(
        model, architecture=kind, package=package, scale=network.scale, cost=cost, summary="your own"
    )


def _check(model: Model, path: Path, source: str) -> None:
    """Catches an error page or the wrong file where there is no checksum to do so."""
    if model.architecture == "NIQE":
        with path.open("rb") as file:
            if file.read(6) != b"MATLAB":
                raise ModelError(f"{source} is no MATLAB file")
    elif model.task == DETECTOR:
        return  # It has a checksum.
    elif model.task == SCORER:
        read_weights(path, shown=source)
    elif (kind := read_network(path, shown=source).architecture.id) != model.architecture:
        raise ModelError(f"{source} is a {kind} model, not {model.architecture}")


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise UsageError(f"{path} is not a file")
    return path


def _copy(source: Path, target: Path) -> None:
    shutil.copyfile(source, target)
    with target.open("r+b") as file:
        os.fsync(file.fileno())


def _shelve(model: Model) -> Model:
    partial = installed.partial(model.name)
    model = replace(model, size=partial.stat().st_size, sha256=digest(partial))
    installed.put(model)
    return model
