"""Reading a checkpoint's tensors without running anything that it holds."""

import pickle
import re
import zipfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from sear.models.catalogue import ModelError, install_command
from sear.silence import silenced

if TYPE_CHECKING:
    from spandrel import ImageModelDescriptor

_EXTRA = "spandrel_extra_arches"


def read_weights(path: Path, key: str | None = None, *, shown: object = None) -> dict[str, Tensor]:
    """The tensors under `key`, or else under the customary wrappers. Errors call the file `shown`."""
    with silenced():  # Importing it trips torch's deprecations.
        from spandrel import canonicalize_state_dict

    shown = shown or path
    content = _read(path, shown)
    if key is not None:
        if not isinstance(content, dict) or key not in content:
            raise ModelError(f"{shown} has no entry {key!r}")
        content = content[key]
    if isinstance(content, dict) and all(isinstance(name, str) for name in content):
        tensors = {k: v for k, v in canonicalize_state_dict(content).items() if isinstance(v, Tensor)}
        if tensors:
            return tensors
    raise ModelError(f"{shown} holds no named weights")


def read_network(path: Path, *, shown: object = None) -> "ImageModelDescriptor":
    """The picture-to-picture network that spandrel recognises in a checkpoint."""
    # Not spandrel's `load_from_file`, which hands a .pt file to TorchScript.
    weights, shown = read_weights(path, shown=shown), shown or path
    import spandrel

    try:
        with silenced():
            if find_spec(_EXTRA):
                import_module(_EXTRA).install(ignore_duplicates=True)
            network = spandrel.ModelLoader().load_from_state_dict(weights)
    except spandrel.UnsupportedModelError as error:
        hint = "" if find_spec(_EXTRA) else f"; `{install_command(_EXTRA)}` adds more"
        raise ModelError(f"{shown} is of no architecture that spandrel knows{hint}") from error
    except Exception as error:
        raise ModelError(f"{shown} does not fit its architecture: {first_line(error)}") from error
    if not isinstance(network, spandrel.ImageModelDescriptor):
        raise ModelError(f"{shown} is an inpainting model, which needs a mask")
    return network.eval()


def first_line(error: BaseException) -> str:
    """torch's errors can list every tensor of a network."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def _read(path: Path, shown: object) -> Any:
    try:
        with path.open("rb") as file:
            head = file.read(9)
        if head[8:] == b"{":
            return load_file(path)
        zipped = head.startswith(b"PK")
        if not (zipped and _is_torchscript(path)):
            with silenced():
                return torch.load(path, "cpu", weights_only=True)
    except OSError as error:
        raise ModelError(f"{shown} cannot be read: {error.strerror or error}") from error
    except Exception as error:
        wanted = re.search(r"GLOBAL (\S+)", str(error)) if isinstance(error, pickle.UnpicklingError) else None
        if wanted:
            raise ModelError(f"{shown} would run code ({wanted[1]}); SEAR loads weights only") from error
        raise ModelError(f"{shown} is damaged, or is no PyTorch or safetensors checkpoint") from error
    raise ModelError(f"{shown} is TorchScript, which holds code; SEAR loads weights only")


def _is_torchscript(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return any(name.endswith("/constants.pkl") for name in archive.namelist())
