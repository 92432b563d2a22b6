"""Human Preference Score 2.1 (Wu et al., 2023): a fine-tuned CLIP's cosine between picture and prompt."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from sear.models import read_weights
from sear_tools.judging.perceptual.views import Metric

ARCHITECTURE = "ViT-H-14"
# Scores compare only under one prompt. 4KAgent has a language model describe each photo instead.
PROMPT = "a sharp, clean, well-exposed photograph"
_SIDE = 224


def load(path: Path) -> Metric:
    import open_clip

    with torch.device("meta"):  # A billion weights need not be drawn at random first.
        model = open_clip.CLIP(**open_clip.get_model_config(ARCHITECTURE))
    model.load_state_dict(read_weights(path), assign=True)
    model.attn_mask = torch.full(model.attn_mask.shape, -torch.inf).triu(1)  # not in the checkpoint
    model.float().eval()
    prompt = model.encode_text(open_clip.get_tokenizer(ARCHITECTURE)([PROMPT]), normalize=True)[0]
    visual = model.visual
    return lambda pictures: (
        F.normalize(visual.to(pictures.device)(preprocess(pictures))) @ prompt.to(pictures)
    )


def preprocess(pictures: Tensor) -> Tensor:
    """HPSv2's own: the whole picture, centred on black. CLIP's would crop it."""
    from open_clip import OPENAI_DATASET_MEAN, OPENAI_DATASET_STD

    factor = _SIDE / max(pictures.shape[-2:])
    height, width = (max(1, round(side * factor)) for side in pictures.shape[-2:])
    fitted = F.interpolate(pictures, (height, width), mode="bicubic", antialias=True)
    left, top = (_SIDE - width) // 2, (_SIDE - height) // 2
    square = F.pad(fitted, (left, _SIDE - width - left, top, _SIDE - height - top))
    mean, deviation = (square.new_tensor(v)[:, None, None] for v in (OPENAI_DATASET_MEAN, OPENAI_DATASET_STD))
    return (square - mean) / deviation
