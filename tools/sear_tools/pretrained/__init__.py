"""The installed models, as tools. Listing them reads their records only: weights load at first use."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from sear import Tool
from sear.models import installed
from sear.models.catalogue import SCORER, Model, ModelError, catalogue
from sear.models.checkpoint import read_network
from sear_tools.pretrained.architectures import HANDLING, Handling
from sear_tools.pretrained.faces import face_tool
from sear_tools.pretrained.wrapping import network_tool

if TYPE_CHECKING:
    from spandrel import ImageModelDescriptor


def tools() -> Iterator[Tool]:
    faults = []
    for name in installed.names():
        try:
            model = installed.record(name)
            if model.task == SCORER:
                continue
            if model.missing_package:
                raise ModelError(f"{name} needs a package; run `{model.missing_package}`")
            yield as_tool(model)
        except (ModelError, ValueError) as error:
            faults.append(str(error))
    if faults:
        raise ModelError("; ".join(faults))


def as_tool(model: Model) -> Tool:
    network = functools.partial(_load, installed.weights(model.name), model.sha256)
    handling = HANDLING.get(model.architecture, Handling())
    limits: dict[str, Any] = {
        "name": model.name,
        "task": model.task,
        "summary": f"{model.architecture}: {model.summary}",
        "scale": model.scale,
        "cost": model.cost,
        "rank": _rank(model),
        "licence": model.licence,
        "version": str(model.sha256)[:12],
    }
    if model.architecture == "GFPGAN":
        return face_tool(network, **limits)
    fit = handling.fit
    return network_tool(
        lambda pixels, call: handling.run(network(pixels.device), pixels, call),
        fit=(lambda proxy: fit(network(proxy.crops.device), proxy)) if fit else None,
        strengths=handling.strengths,
        multiple=handling.multiple,
        reach=handling.reach,
        **limits,
    )


def _rank(model: Model) -> int:
    """Ahead of the built-in tools; and first of all a user's own, and the catalogue's choice for a task."""
    peers = [m.name for m in catalogue().values() if (m.task, m.scale) == (model.task, model.scale)]
    return -1 if model.name in peers[1:] else -2


@functools.cache
def _load(path: Path, sha256: str | None, device: torch.device) -> "ImageModelDescriptor":
    """In float32: spandrel vouches for half precision in few architectures, and for some only by guess."""
    return read_network(path).to(device)
