"""The installed models, as tools. Listing them reads their records only: weights load at first use."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from sear import Call, Tool
from sear.models import Model, ModelError, installed_restorers, network_tool, read_network, weights_of
from sear_tools.enlargement.enlargers import tempered
from sear_tools.faces import softness
from sear_tools.faces.restoring import face_tool
from sear_tools.pretrained.architectures import HANDLING, Handling

if TYPE_CHECKING:
    from spandrel import ImageModelDescriptor


def tools() -> Iterator[Tool]:
    faults = []
    for model in installed_restorers():
        try:
            yield as_tool(model)
        except ValueError as error:
            faults.append(f"{error}; run `sear models remove {model.name}`")
    if faults:
        raise ModelError("; ".join(faults))


def as_tool(model: Model) -> Tool:
    network = functools.partial(_load, weights_of(model.name), model.sha256)
    handling = HANDLING.get(model.architecture, Handling())
    limits: dict[str, Any] = {
        "name": model.name,
        "summary": f"{model.architecture}: {model.summary}",
        "scale": model.scale,
        "cost": model.cost,
        "rank": -2 if model.is_first_choice else -1,  # ahead of the built-in tools
        "licence": model.licence,
        "version": str(model.sha256)[:12],
    }
    if model.task == softness.TASK:
        whole = Call(1.0, None, torch.tensor([[0.0, 0, 1, 1]]))
        return face_tool(lambda face: handling.run(network(face.device), face, whole), **limits)
    fit = handling.fit
    tool = network_tool(
        lambda pixels, call: handling.run(network(pixels.device), pixels, call),
        task=model.task,
        fit=(lambda proxy: fit(network(proxy.crops.device), proxy)) if fit else None,
        strengths=handling.strengths,
        multiple=handling.multiple,
        reach=handling.reach,
        **limits,
    )
    return tempered(tool) if tool.scale > 1 else tool


@functools.cache
def _load(path: Path, sha256: str | None, device: torch.device) -> "ImageModelDescriptor":
    """In float32: spandrel vouches for half precision in few architectures, and for some only by guess."""
    return read_network(path).to(device)
