"""The perceptual distances that recipes train on.

A tool that is trained on a distance learns to fool it. So the tools, the judge and the benchmarks' LPIPS
each compare the features of another network: ResNet-50, ResNet-18 and VGG-16.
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

# The gradients of deeper stages are so noisy that a tool gets worse by them. The judge needs none, and it is
# the deeper stages that tell a likely texture from a smooth guess.
_OF_TOOLS, _OF_JUDGE = ("resnet50.a1_in1k", range(3)), ("resnet18.a1_in1k", range(1, 5))
_SHARES = (0.06, 0.12, 0.12, 0.06)  # of the judge's stages


@functools.cache
def _network(name: str, stages: range, device: torch.device) -> nn.Module:
    network = timm.create_model(name, pretrained=True, features_only=True, out_indices=stages)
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


def _features(name: str, stages: range, pixels: Tensor) -> list[Tensor]:
    """Each map has unit length at every place."""
    centred = ((pixels - 0.45) / 0.226).contiguous(memory_format=torch.channels_last)
    with fast_precision(pixels.device):
        maps = _network(name, stages, pixels.device)(centred)
    return [one * (one.square().sum(1, keepdim=True) + 1e-6).rsqrt() for one in maps]


def _squared(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).square().sum(1, keepdim=True).float()


def distance(output: Tensor, truth: Tensor, rng: Generator) -> Tensor:
    """The tools' loss for each picture, at its size and at half.

    Both are shifted against the features' strides, or a network draws a grid for them.
    """
    top, left = rng.integers(8, size=2)
    both = [part[..., top : top - 8, left : left - 8] for part in (output, truth)]

    def reduced(factor: int) -> Tensor:
        maps = (_features(*_OF_TOOLS, F.avg_pool2d(part, factor)) for part in both)
        return torch.stack([_squared(*pair).mean((1, 2, 3)) for pair in zip(*maps, strict=True)]).mean(0)

    return 0.65 * reduced(1) + 0.35 * reduced(2)


def distance_maps(pictures: Tensor, truth: int) -> Tensor:
    """What the judge learns, N x 1 x H/8 x W/8: how far each picture is from the one with that index."""
    size = pictures.shape[-2] // 8, pictures.shape[-1] // 8
    parts = (
        F.adaptive_avg_pool2d(_squared(one, one[truth]), size) for one in _features(*_OF_JUDGE, pictures)
    )
    return torch.stack([share * part for share, part in zip(_SHARES, parts, strict=True)]).sum(0)


def grid(miss: Tensor) -> Tensor:
    """A penalty on whatever repeats every eight pixels, or every four or two."""
    return 5000 * F.pixel_unshuffle(miss - box(miss, 2), 8).mean((0, 2, 3)).square().mean()
