"""Pretrained weights: the catalogue, fetching and installing them, and reading them safely.

Nothing here is a tool or a scorer. Those are plugins, and the names in `__all__` are public for them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sear.installer import pip_command
from sear.models.catalogue import Model, ModelError
from sear.models.clip import import_clip
from sear.models.installed import installed_restorers, is_installed, weights_of
from sear.settings import home
from sear.silence import silenced

if TYPE_CHECKING:
    from sear.models.checkpoint import read_network, read_weights
    from sear.models.wrapping import network_tool

# These import torch.
_ON_FIRST_USE = {"network_tool": "wrapping", "read_network": "checkpoint", "read_weights": "checkpoint"}

__all__ = [
    "Model",
    "ModelError",
    "home",
    "import_clip",
    "installed_restorers",
    "is_installed",
    "network_tool",
    "pip_command",
    "read_network",
    "read_weights",
    "silenced",
    "weights_of",
]


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
