"""The pretrained network whose features the diagnoser and the opinion scorer share.

It is MobileNetV3-Large (Howard et al., 2019), frozen, with each normalisation folded into its convolution.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear_tools.networks.store import load, once_each

# Each block's kernel, inner width, output width, stride, and the width of its gate if it has one.
_BLOCKS = (
    *((3, 16, 16, 1, 0), (3, 64, 24, 2, 0), (3, 72, 24, 1, 0)),
    *((5, 72, 40, 2, 24), (5, 120, 40, 1, 32), (5, 120, 40, 1, 32)),
    *((3, 240, 80, 2, 0), (3, 200, 80, 1, 0), (3, 184, 80, 1, 0), (3, 184, 80, 1, 0)),
    *((3, 480, 112, 1, 120), (3, 672, 112, 1, 168)),
    *((5, 672, 160, 2, 168), (5, 960, 160, 1, 240), (5, 960, 160, 1, 240)),
)
_WITH_RELU, _LAST = 6, 960
# The last layer names things more than it describes them, which is of no use on a small crop.
LOCAL_FEATURES = 2 * sum(block[2] for block in _BLOCKS)
FEATURES = LOCAL_FEATURES + 2 * _LAST


class _Block(nn.Module):
    def __init__(self, given: int, index: int) -> None:
        super().__init__()
        kernel, inner, out, stride, gate = _BLOCKS[index]
        bend = nn.ReLU(inplace=True) if index < _WITH_RELU else nn.Hardswish(inplace=True)
        widening = [nn.Conv2d(given, inner, 1), bend] if inner != given else []
        self.wide = nn.Sequential(
            *widening, nn.Conv2d(inner, inner, kernel, stride, kernel // 2, groups=inner), bend
        )
        self.gate = (
            nn.Sequential(nn.Conv2d(inner, gate, 1), nn.ReLU(), nn.Conv2d(gate, inner, 1), nn.Hardsigmoid())
            if gate
            else None
        )
        self.narrow, self.adds = nn.Conv2d(inner, out, 1), stride == 1 and given == out

    def forward(self, maps: Tensor) -> Tensor:
        wide = self.wide(maps)
        if self.gate:
            wide = wide * self.gate(wide.mean((2, 3), keepdim=True))
        return self.narrow(wide) + maps if self.adds else self.narrow(wide)


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = [16, *(block[2] for block in _BLOCKS)]
        self.stem = nn.Conv2d(3, widths[0], 3, 2, 1)
        self.blocks = nn.ModuleList(_Block(widths[i], i) for i in range(len(_BLOCKS)))
        self.last = nn.Conv2d(widths[-1], _LAST, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        """N x FEATURES: the mean and the deviation of every map."""
        mean, deviation = pixels.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        centred = ((pixels - mean) / deviation).contiguous(memory_format=torch.channels_last)
        maps, moments = F.hardswish(self.stem(centred)), []
        for block in self.blocks:
            moments.append(_moments(maps := block(maps)))
        return torch.cat([*moments, _moments(F.hardswish(self.last(maps)))], 1)


def _moments(maps: Tensor) -> Tensor:
    mean = maps.mean((2, 3))
    return torch.cat([mean, (maps.square().mean((2, 3)) - mean.square()).clamp(min=0).sqrt()], 1)


def backbone() -> Backbone:
    return Backbone()


@once_each
def described(pixels: Tensor) -> Tensor:
    """1 x FEATURES, as a mean over the pictures of a batch."""
    return load(backbone, pixels.device)(pixels).mean(0, keepdim=True)
