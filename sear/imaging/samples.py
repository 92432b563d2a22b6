"""A whole photo as its file has it, in 8 or 16 bits. Only the parts that are looked at become pixels.

Samples are laid out as pixels are, and floats count as samples too.
"""

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor


def floats(samples: Tensor) -> Tensor:
    return samples if samples.is_floating_point() else samples.float().div_(torch.iinfo(samples.dtype).max)


def averaged(samples: Tensor, height: int, width: int) -> Tensor:
    """One picture of integers, reduced as its pixels would be by adaptive average pooling."""
    planes = samples[0, :1] if samples.stride(1) == 0 else samples[0]  # Grey is one plane, shown thrice.
    rows, count = planes.permute(1, 2, 0).flatten(1).numpy(), samples.shape[-2]
    bands = (rows[count * i // height : -(-count * (i + 1) // height)] for i in range(height))
    means = torch.cat(
        [
            torch.from_numpy(cv2.reduce(band, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F)) / len(band)
            for band in bands
        ]
    )
    squat = means.view(1, height, -1, len(planes)).permute(0, 3, 1, 2) / torch.iinfo(samples.dtype).max
    return F.adaptive_avg_pool2d(squat.expand(1, 3, -1, -1), (height, width))
