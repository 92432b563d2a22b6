"""GFPGAN, which knows only aligned face crops. It enlarges a photo that is one, and declines any other."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from sear import Call, Proxy, Tool
from sear.imaging import luma, resize, sample
from sear_tools.pretrained.architectures import Network

_SIDE = 512
_TOO_LARGE = 300  # From here on, the network has too few pixels to add much.
_SEARCHED = 96


def face_tool(network: Callable[[torch.device], Network], **limits: Any) -> Tool:
    def fit(proxy: Proxy) -> Tensor:
        if not _is_face_crop(proxy):
            raise ValueError(f"it takes only a square photo under {_TOO_LARGE} pixels that one face fills")
        # spandrel's call would pass 0..1, and leave the output random.
        signed = 2 * resize(proxy.overview, _SIDE, _SIDE).contiguous() - 1
        return (network(signed.device).model(signed, return_rgb=False, randomize_noise=False)[0] + 1) / 2

    def apply(pixels: Tensor, call: Call) -> Tensor:
        large = F.interpolate(pixels, scale_factor=limits["scale"], mode="bicubic")
        side = min(_SIDE, round(large.shape[-1] / float(call.windows[0, 2] - call.windows[0, 0])))
        return large.lerp(sample(resize(call.fitted, side, side), call.windows, large), call.strength)

    return Tool(apply=apply, fit=fit, reach=0, **limits)


def _is_face_crop(proxy: Proxy) -> bool:
    from skimage import data, feature

    left, top, right, bottom = proxy.windows[0].tolist()
    width, height = proxy.crops.shape[-1] / (right - left), proxy.crops.shape[-2] / (bottom - top)
    if round(max(width, height)) >= _TOO_LARGE or not 0.9 < width / height < 1.1:
        return False
    faces = feature.Cascade(data.lbp_frontal_face_cascade_filename()).detect_multi_scale(
        luma(resize(proxy.overview, _SEARCHED, _SEARCHED))[0, 0].cpu().numpy(),
        scale_factor=1.1,
        step_ratio=1,
        min_size=(_SEARCHED * 2 // 5,) * 2,
        max_size=(_SEARCHED,) * 2,
    )
    return any(abs(face["c"] + face["width"] / 2 - _SEARCHED / 2) < _SEARCHED / 8 for face in faces)
