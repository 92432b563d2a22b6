"""The network that marks dust, scratches and creases of up to about ten pixels, and wider tears."""

import cv2
import numpy as np
import torch
from torch import Tensor

from sear_tools.networks.store import fast_precision
from sear_tools.networks.unet import UNet

_NARROW, _WIDE = (np.ones((side, side), np.uint8) for side in (5, 13))
_GUIDES = 5


def scratch_finder() -> UNet:
    return UNet((32, 48, 64), (1, 1, 2, 1, 1), 1, channels=2 + _GUIDES)


def _planes(image: np.ndarray) -> np.ndarray:
    """First how far each pixel stands above and below what surrounds it; then its tone and colour."""
    red, green, blue = cv2.split(image)
    low, high, light = (
        cv2.min(cv2.min(red, green), blue),
        cv2.max(cv2.max(red, green), blue),
        (red + green + blue) / 3,
    )
    # Dust and bare paper are nearly grey: they lift the darkest of the three colours, or sink the lightest.
    peaks = [
        2.5 * np.sqrt(cv2.morphologyEx(plane, way, size) + 0.01) - 0.6
        for plane, way in ((low, cv2.MORPH_TOPHAT), (high, cv2.MORPH_BLACKHAT))
        for size in (_NARROW, _WIDE)
    ]
    colour = high - low
    rest = [
        np.arcsinh(15 * (light - cv2.blur(light, (3, 3)))),
        3 * light - 1.5,
        2.5 * np.sqrt(colour + 0.01) - 1,
        3 * (red - blue),
        6 * (colour - cv2.blur(colour, (9, 9))),
    ]
    return cv2.merge([*peaks, *rest])


def logits(network: UNet, pixels: Tensor) -> Tensor:
    """N x 2 x H x W: of what can be filled, and of tears. The sides are multiples of eight."""
    images = pixels.permute(0, 2, 3, 1).contiguous().cpu().numpy()
    planes = torch.from_numpy(np.stack([_planes(image) for image in images])).permute(0, 3, 1, 2).to(pixels)
    with fast_precision(pixels.device):
        outputs = network.outputs(planes, torch.zeros(1, dtype=torch.long, device=pixels.device))
    # The network works at half the size. Weighing each pixel's own planes gives a mark sharp edges.
    marks = outputs[:, :1] + (outputs[:, 2:] * planes[:, :_GUIDES]).sum(1, keepdim=True)
    return torch.cat([marks, outputs[:, 1:2]], 1) - 4
