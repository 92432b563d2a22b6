"""Importing BasicSR beside a current torchvision, and building its networks."""

import sys
import textwrap
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import nn

from sear import SearError
from sear.models import read_weights, silenced

_GONE = "torchvision.transforms.functional_tensor"


def import_basicsr() -> ModuleType:
    """BasicSR 1.4.2 takes one function from a module that torchvision has since removed."""
    if _GONE not in sys.modules and not find_spec(_GONE):
        from torchvision.transforms.functional import rgb_to_grayscale

        sys.modules[_GONE] = ModuleType(_GONE)
        vars(sys.modules[_GONE])["rgb_to_grayscale"] = rgb_to_grayscale
    with silenced():
        return import_module("basicsr")


def build(options: dict[str, Any], checkpoint: Path, key: str | None, device: torch.device) -> nn.Module:
    registry, arguments = import_basicsr().utils.registry.ARCH_REGISTRY, dict(options)
    kind, known = arguments.pop("type"), sorted(name.removesuffix("_basicsr") for name, _ in registry)
    if kind not in known:
        raise SearError(f"BasicSR has no architecture {kind!r}; it has {', '.join(known)}")
    network = registry.get(kind if kind in registry else f"{kind}_basicsr")(**arguments)
    try:
        network.load_state_dict(read_weights(checkpoint, key))
    except RuntimeError as error:
        raise SearError(
            f"{checkpoint} does not fit this {kind}: {textwrap.shorten(str(error), 200)}"
        ) from error
    return network.to(device).eval().requires_grad_(False)
