"""The look distance: LPIPS's recipe without its calibration, on ResNet-18. Its figures are not LPIPS's."""

import functools

import numpy as np
import torch
from torch import Tensor, nn

from sear.errors import UsageError

CHECKPOINT = "timm/resnet18.a1_in1k"
_MAPS = 4
_MEAN, _DEVIATION = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


@torch.no_grad()
def look_distance(image: np.ndarray, truth: np.ndarray) -> float:
    """Of two H x W x 3 arrays of 8-bit RGB: 0 when they are the same, and at most 2."""
    if image.shape != truth.shape:
        raise ValueError(f"the pictures differ in shape: {image.shape} and {truth.shape}")
    pairs = zip(_features(image), _features(truth), strict=True)
    return sum(float((first - second).square().sum(1).mean()) for first, second in pairs) / _MAPS


@functools.cache
def network() -> nn.Module:
    """The first use downloads 47 MB."""
    import timm

    try:
        name = CHECKPOINT.removeprefix("timm/")
        return timm.create_model(name, pretrained=True, features_only=True, out_indices=range(_MAPS)).eval()
    except OSError as error:
        raise UsageError(
            f"the look distance needs {CHECKPOINT}, which could not be fetched ({type(error).__name__}). "
            f"Run `hf download {CHECKPOINT}` where huggingface.co can be reached, with the same HF_HOME"
        ) from error


def _features(image: np.ndarray) -> list[Tensor]:
    pixels = torch.from_numpy(image.astype(np.float32)).permute(2, 0, 1)[None] / 255
    return [nn.functional.normalize(one, dim=1) for one in network()((pixels - _MEAN) / _DEVIATION)]
