"""The big models' real architectures with random weights, at their published size or a small one."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import nn

from sear.models.catalogue import Model
from sear_tools.faces import finding
from sear_tools.faces.alignment import TEMPLATE

# Her landmarks in `skimage.data.astronaut()[:320, 64:384]`, in shares of the frame.
ASTRONAUT = np.array([140 + 102j, 183 + 104j, 161 + 127j, 138 + 141j, 181 + 143j]) / 320

_SWIN = {"embed_dim": 180, "depths": [6] * 6, "num_heads": [6] * 6, "mlp_ratio": 2, "window_size": 8}
_SWIN_LARGE = {"embed_dim": 240, "depths": [6] * 9, "num_heads": [8] * 9, "resi_connection": "3conv"}
# An architecture's class, its arguments, and those that make it small.
_ARCHITECTURES: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "Compact": ("Compact", {"num_conv": 32}, {"num_feat": 8, "num_conv": 2}),
    "DRUNet": ("DRUNet", {"in_nc": 4, "out_nc": 3}, {"nc": [8, 8, 16, 16], "nb": 2}),
    "ESRGAN": ("ESRGAN", {}, {"num_filters": 8, "num_blocks": 1}),
    "FBCNN": ("FBCNN", {}, {"nc": [8, 8, 8, 512], "nb": 2}),
    "FFTformer": ("FFTformer", {}, {"dim": 4, "num_blocks": [1, 1, 1], "num_refinement_blocks": 1}),
    "GFPGAN": ("GFPGAN", {}, {"narrow": 1 / 16, "num_style_feat": 16}),
    "HVICIDNet": ("HVICIDNet", {}, {"channels": [8, 8, 8, 8]}),
    "MIRNet2": ("MIRNet2", {}, {"n_feat": 16, "n_MRB": 1}),
    "MixDehazeNet": ("MixDehazeNet", {}, {"embed_dims": [8, 16, 32, 16, 8]}),
    "PLKSR": ("RealPLKSR", {"upscaling_factor": 1}, {"dim": 16, "n_blocks": 1}),
    "Restormer": ("Restormer", {}, {"dim": 8, "num_blocks": [1] * 4, "num_refinement_blocks": 1}),
    "SCUNet": ("SCUNet", {}, {"config": [1] * 7}),
    "SwinIR": ("SwinIR", _SWIN, {"embed_dim": 12, "depths": [2], "num_heads": [2]}),
}
_VARIANTS: dict[str, dict[str, Any]] = {
    "restormer-real-denoise": {"LayerNorm_type": "BiasFree"},
    "restormer-gaussian-blind": {"LayerNorm_type": "BiasFree"},
    "realesrgan-x2plus": {"in_nc": 12, "shuffle_factor": 2},
    "swinir-jpeg40-color": {"img_size": 126, "window_size": 7, "img_range": 255.0},
    "swinir-real-x2": {"upscale": 2, "upsampler": "nearest+conv"},
    "swinir-classical-x2": {"upscale": 2, "upsampler": "pixelshuffle"},
    "swinir-real-large-x4": {"upscale": 4, "upsampler": "nearest+conv", **_SWIN_LARGE},
    "swinir-classical-x4": {"upscale": 4, "upsampler": "pixelshuffle"},
}


def network(model: Model, small: bool) -> nn.Module:
    kind, arguments, smaller = _ARCHITECTURES[model.architecture]
    module = import_module(f"{model.package}.architectures.{model.architecture}")
    torch.manual_seed(0)
    return getattr(module, kind)(**arguments | _VARIANTS.get(model.name, {}) | (smaller if small else {}))


@contextmanager
def detector(*faces: np.ndarray) -> Iterator[None]:
    """In YuNet's place: it finds these landmarks, in shares of any frame, and agrees when it looks again."""

    def detect(image: np.ndarray) -> tuple[int, np.ndarray | None]:
        height, width = image.shape[:2]
        found = [TEMPLATE] if height == width == finding._CHECKED else faces
        points = [np.c_[width * face.real, height * face.imag].ravel() for face in found]
        return 1, np.array([[0, 0, 0, 0, *row, 0.9] for row in points]) if points else None

    with mock.patch.multiple(
        finding, is_installed=bool, weights_of=Path, _detector=lambda path: mock.Mock(detect=detect)
    ):
        yield


def write_scorer(name: str, path: Path) -> None:
    """In the layout of the published file. NIQE's statistics are real: BasicSR ships them."""
    torch.manual_seed(0)
    if name == "pyiqa-niqe":
        from scipy.io import savemat

        basicsr = find_spec("basicsr")
        assert basicsr and basicsr.origin
        real = np.load(Path(basicsr.origin).parent / "metrics" / "niqe_pris_params.npz")
        savemat(path, {f"{k}_prisparam": real[f"{k}_pris_param"] for k in ("mu", "cov")}, appendmat=False)
    elif name in ("hpsv2", "clipiqa"):
        import open_clip

        clip = open_clip.CLIP(**open_clip.get_model_config("ViT-H-14" if name == "hpsv2" else "RN50"))
        torch.save({"state_dict": clip.half().state_dict()}, path)
    else:
        import pyiqa
        import timm

        create = functools.partial(timm.create_model, pretrained=False)
        with mock.patch.object(timm, "create_model", lambda name, pretrained: create(name)):
            torch.save(pyiqa.create_metric(name, device="cpu", pretrained=False).net.state_dict(), path)


def write_basicsr(name: str, folder: Path, task: str, scale: int, network_g: dict[str, Any]) -> None:
    """An options file and its checkpoint, as BasicSR saves one."""
    import yaml

    from sear_basicsr.networks import import_basicsr

    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    torch.save({"params": import_basicsr().build_network(network_g).state_dict()}, folder / f"{name}.pth")
    options = {"task": task, "scale": scale, "network_g": network_g}
    (folder / f"{name}.yml").write_text(yaml.dump({**options, "path": {"pretrain_network_g": f"{name}.pth"}}))
