"""LPIPS and DISTS on VGG-16, computed by their authors' own packages."""

import functools
from importlib import resources
from types import SimpleNamespace
from typing import Literal
from unittest import mock

import numpy as np
import psutil
import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from sear.errors import PhotoError, UsageError

Name = Literal["lpips-vgg", "dists"]
BACKBONE = "timm/vgg16.tv_in1k"  # torchvision's weights
_LEAST_SIDE = 16  # VGG-16 halves a picture four times.
_BYTES_A_PIXEL = 3000


@torch.no_grad()
def distance(name: Name, image: np.ndarray, truth: np.ndarray, device: torch.device | str = "cpu") -> float:
    """Of two H x W x 3 arrays of 8-bit RGB, at their own size: 0 when they are the same."""
    if image.shape != truth.shape:
        raise ValueError(f"the pictures differ in shape: {image.shape} and {truth.shape}")
    device, (height, width) = torch.device(device), image.shape[:2]
    if min(height, width) < _LEAST_SIDE:
        raise PhotoError(f"it needs at least {_LEAST_SIDE} pixels a side")
    needed = height * width * _BYTES_A_PIXEL
    too_large = PhotoError(f"{width} x {height} pixels need about {needed / 1e9:.1f} GB, more than is free")
    if device.type == "cpu" and needed > psutil.virtual_memory().available:
        raise too_large
    try:
        pair = [
            torch.tensor(one.copy(), device=device).permute(2, 0, 1)[None] / 255 for one in (image, truth)
        ]
        return float(load(name, device)(*(2 * one - 1 if name == "lpips-vgg" else one for one in pair)))
    except torch.OutOfMemoryError as error:
        raise too_large from error


@functools.cache
def load(name: Name, device: torch.device) -> nn.Module:
    import DISTS_pytorch
    import lpips

    # Each package would download VGG-16 for itself, and build its 120 million unused classifier weights.
    with mock.patch("torchvision.models.vgg16", return_value=SimpleNamespace(features=_features(name))):
        if name == "lpips-vgg":
            return lpips.LPIPS(net="vgg", verbose=False).to(device)
        metric = DISTS_pytorch.DISTS(load_weights=False)  # It would look for them in `sys.prefix`.
    with (resources.files(DISTS_pytorch) / "weights.pt").open("rb") as file:
        weights = torch.load(file, map_location="cpu", weights_only=True)
    metric.alpha.data, metric.beta.data = weights["alpha"], weights["beta"]
    return metric.to(device).eval()


def _features(name: Name) -> nn.Module:
    """The first use downloads 553 MB."""
    import huggingface_hub
    from torchvision.models.vgg import cfgs, make_layers

    layers, file = make_layers(cfgs["D"]), "model.safetensors"
    try:
        path = huggingface_hub.try_to_load_from_cache(BACKBONE, file)
        path = path if isinstance(path, str) else huggingface_hub.hf_hub_download(BACKBONE, file)
    except Exception as error:  # The hub's client and its HTTP library have exceptions of their own.
        raise UsageError(
            f"the metric {name} needs {BACKBONE}, which could not be fetched ({type(error).__name__}). "
            f"Run `hf download {BACKBONE} {file}` where huggingface.co can be reached, with the same HF_HOME"
        ) from error
    try:
        with safe_open(path, "pt") as stored:
            layers.load_state_dict({key: stored.get_tensor(f"features.{key}") for key in layers.state_dict()})
    except (OSError, SafetensorError) as error:
        raise UsageError(
            f"{path} is damaged ({error}). Run `hf download {BACKBONE} {file} --force-download`"
        ) from error
    return layers
