"""pyiqa's learned metrics, with its default options and checkpoints, so that the figures match papers'."""

import functools
import logging
import os
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch

from sear.errors import PhotoError, UsageError
from sear.files.reading import cause
from sear.models import import_clip
from sear.models.catalogue import install_command
from sear.silence import silenced

_WEIGHTS = "https://huggingface.co/chaofengc/IQA-PyTorch-Weights/resolve/main"
_TORCHVISION = "https://download.pytorch.org/models"
_CLIP = "https://openaipublic.azureedge.net/clip/models/afeb0e10f9e5a86da6080e35cf09123aca3b358a0c3e3b6c78a7b63bc04b6762"
_ORIGINS = {"pyiqa": _WEIGHTS, "checkpoints": _TORCHVISION, "clip": _CLIP}
# As they lie in PyTorch's hub folder.
CHECKPOINTS = {
    "lpips": ("pyiqa/LPIPS_v0.1_alex-df73285e.pth", "checkpoints/alexnet-owt-7be5be79.pth"),
    "maniqa": ("pyiqa/ckpt_koniq10k.pt",),
    "clipiqa": ("clip/RN50.pt",),
    "musiq": ("pyiqa/musiq_koniq_ckpt-e95806b9.pth",),
    "niqe": ("pyiqa/niqe_modelparameters.mat",),
}


def rate(name: str, device: torch.device, *pictures: np.ndarray) -> float:
    """Of a picture, and its truth if the metric takes one."""
    metric = load(name, device)
    try:
        with silenced():
            return float(metric(*(torch.tensor(one).permute(2, 0, 1)[None] / 255 for one in pictures)))
    except (RuntimeError, AssertionError) as error:  # The picture is too small, too large, or flat.
        raise PhotoError(cause(error)[:200]) from error


@functools.cache
def load(name: str, device: torch.device) -> Any:
    """pyiqa downloads what it lacks. It is kept from running code that a checkpoint holds."""
    try:
        import pyiqa

        pyiqa.utils.get_root_logger().setLevel(logging.WARNING)
        if name == "clipiqa":
            import_clip()
        with (
            mock.patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"),
            silenced(),
        ):
            # NIQE computes in float64, which MPS lacks.
            return pyiqa.create_metric(name, device="cpu" if name == "niqe" else device)
    except ImportError as error:
        raise UsageError(
            f"the metric {name} needs pyiqa ({cause(error)}); "
            f"run `{install_command('pyiqa')}`. Its licence is non-commercial"
        ) from error
    except Exception as error:  # Each downloader and reader has exceptions of its own.
        places = [f"\n  {origin_of(file)} as {Path(torch.hub.get_dir(), file)}" for file in CHECKPOINTS[name]]
        backbone = "\n  and run `hf download timm/vit_base_patch8_224.augreg2_in21k_ft_in1k`" * (
            name == "maniqa"
        )
        raise UsageError(
            f"the metric {name} could not fetch or read its weights ({cause(error)[:200]}). "
            f"Download{''.join(places)}{backbone}"
        ) from error


def origin_of(checkpoint: str) -> str:
    folder, name = checkpoint.split("/")
    return f"{_ORIGINS[folder]}/{name}"
