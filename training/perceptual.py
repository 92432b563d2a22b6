"""The perceptual distance that recipes train on.

It compares the features of ResNet-50. The benchmarks' look distance uses another network, ResNet-18,
because a tool that is trained on a distance learns to fool it.
"""

import functools
from itertools import pairwise

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sear_tools.networks.store import channels_last, fast_precision


@functools.cache
def _features(device: torch.device, depth: int) -> nn.Module:
    network = timm.create_model(
        "resnet50.a1_in1k", pretrained=True, features_only=True, out_indices=range(depth)
    )
    return channels_last(_folded(network.eval()).to(device)).requires_grad_(False)


def _folded(network: nn.Module) -> nn.Module:
    """With each normalisation folded into the convolution before it, which saves a third of the time."""
    for parent in list(network.modules()):
        children = list(parent.named_children())
        for (name, layer), (next_name, following) in pairwise(children):
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                setattr(parent, name, nn.utils.fuse_conv_bn_eval(layer, following))
                setattr(parent, next_name, nn.Identity())
    return network


def features(pixels: Tensor, depth: int = 3) -> list[Tensor]:
    """The first feature maps, each of unit length at every place."""
    centred = ((pixels - 0.45) / 0.226).contiguous(memory_format=torch.channels_last)
    with fast_precision(pixels.device):
        maps = _features(pixels.device, depth)(centred)
    return [one * (one.square().sum(1, keepdim=True) + 1e-6).rsqrt() for one in maps]


def distance_map(first: list[Tensor], second: list[Tensor], cell: int = 8) -> Tensor:
    """N x 1 x H/cell x W/cell: the squared distance between features, as a mean over the maps."""
    pairs = enumerate(zip(first, second, strict=True), 1)
    parts = [F.avg_pool2d((a - b).square().sum(1, keepdim=True).float(), cell >> i) for i, (a, b) in pairs]
    return torch.stack(parts).mean(0)
