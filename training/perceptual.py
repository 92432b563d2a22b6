"""The perceptual distance that recipes train on.

It compares the features of ResNet-50. The benchmarks' LPIPS uses another network, VGG-16,
because a tool that is trained on a distance learns to fool it.
"""

import functools
from itertools import pairwise

import timm
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from sear_tools.filters import box
from sear_tools.networks.store import channels_last, fast_precision


@functools.cache
def _features(device: torch.device) -> nn.Module:
    network = timm.create_model("resnet50.a1_in1k", pretrained=True, features_only=True, out_indices=range(3))
    return channels_last(folded(network.eval()).to(device)).requires_grad_(False)


def folded(network: nn.Module) -> nn.Module:
    """With each normalisation folded into the convolution before it, which saves a third of the time."""
    for parent in list(network.modules()):
        children = list(parent.named_children())
        for (name, layer), (next_name, following) in pairwise(children):
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                setattr(parent, name, nn.utils.fuse_conv_bn_eval(layer, following))
                setattr(parent, next_name, nn.Identity())
    return network


def features(pixels: Tensor) -> list[Tensor]:
    """The first three feature maps, each of unit length at every place.

    The gradients of deeper ones are so noisy that a network gets worse by them.
    """
    centred = ((pixels - 0.45) / 0.226).contiguous(memory_format=torch.channels_last)
    with fast_precision(pixels.device):
        maps = _features(pixels.device)(centred)
    return [one * (one.square().sum(1, keepdim=True) + 1e-6).rsqrt() for one in maps]


def distance_map(first: list[Tensor], second: list[Tensor]) -> Tensor:
    """N x 1 x H/8 x W/8: the squared distance between features, as a mean over the maps."""
    parts = ((a - b).square().sum(1, keepdim=True).float() for a, b in zip(first, second, strict=True))
    return torch.stack([F.avg_pool2d(part, 4 >> i, ceil_mode=True) for i, part in enumerate(parts)]).mean(0)


def distance(output: Tensor, truth: Tensor, rng: Generator) -> Tensor:
    """Of each picture, at its size and at half.

    Both are shifted against the features' strides, or a network draws a grid for them.
    """
    top, left = rng.integers(8, size=2)
    both = [part[..., top : top - 8, left : left - 8] for part in (output, truth)]
    whole, half = (distance_map(*(features(F.avg_pool2d(part, n)) for part in both)) for n in (1, 2))
    return 0.65 * whole.mean((1, 2, 3)) + 0.35 * half.mean((1, 2, 3))


def grid(miss: Tensor) -> Tensor:
    """A penalty on whatever repeats every eight pixels, or every four or two."""
    return 5000 * F.pixel_unshuffle(miss - box(miss, 2), 8).mean((0, 2, 3)).square().mean()
