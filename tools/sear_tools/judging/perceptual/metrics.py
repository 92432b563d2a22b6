"""pyiqa's metrics, built without its loaders: those download, and unpickle whatever a file holds."""

import logging
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn

from sear.models import import_clip, read_weights, silenced
from sear_tools.judging.perceptual.views import Metric, mirrored

_NIQE_BLOCK = 96
# Clean photos score about 3 to 8. The cap bounds its voice, and stands for what it cannot measure.
_NIQE_WORST = 20.0
_MANIQA_SIDE = 225  # at 224 or less it would resample


def niqe(path: Path) -> Metric:
    network = _create("niqe", pretrained_model_path=str(path))

    def rate(pictures: Tensor) -> Tensor:
        # It needs many blocks for a covariance, so the corners of every crop are laid in one row.
        pictures = mirrored(pictures.cpu(), _NIQE_BLOCK + 16)
        ends = (slice(_NIQE_BLOCK), slice(-_NIQE_BLOCK, None))
        blocks = [block for down in ends for across in ends for block in pictures[..., down, across]]
        try:
            with silenced():
                return network(torch.cat(blocks, -1)[None]).nan_to_num(_NIQE_WORST).clamp(max=_NIQE_WORST)
        except torch.linalg.LinAlgError:  # The blocks are flat.
            return torch.tensor(_NIQE_WORST)

    return rate


def musiq(path: Path) -> Metric:
    network = _create("musiq", pretrained=False)
    network.load_state_dict(read_weights(path))
    return lambda pictures: network.to(pictures.device)(pictures).clamp(0, 100)


def maniqa(path: Path) -> Metric:
    import timm

    # The checkpoint holds the backbone too, which pyiqa would fetch first.
    create = timm.create_model
    with mock.patch.object(timm, "create_model", lambda name, pretrained: create(name, pretrained=False)):
        network = _create("maniqa", pretrained=False, test_sample=1)
    network.load_state_dict(read_weights(path))
    return lambda pictures: network.to(pictures.device)(mirrored(pictures, _MANIQA_SIDE)).clamp(0, 1)


def clipiqa(path: Path) -> Metric:
    import_clip()
    from pyiqa.archs import clip_model, clipiqa_arch

    clip = clip_model.build_model(read_weights(path)).float()
    with mock.patch.object(clipiqa_arch, "load", lambda name, device: clip):
        network = _create("clipiqa")
    clip.encode_text = partial(_beside, clip.encode_text(network.prompt_pairs))  # The prompts never change.
    return network


def _beside(features: Tensor, prompts: Tensor) -> Tensor:
    return features.to(prompts.device)


def _create(name: str, **options: Any) -> nn.Module:
    import pyiqa

    pyiqa.utils.get_root_logger().setLevel(logging.WARNING)
    return pyiqa.create_metric(name, device=torch.device("cpu"), **options).net
