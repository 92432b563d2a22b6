"""Loading the shipped weights, and the fastest safe precision for a device."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.utils.weak import WeakTensorKeyDictionary

from sear import UsageError

WEIGHTS = Path(__file__).parent.parent / "weights"
Network = TypeVar("Network", bound=nn.Module)
Answer = TypeVar("Answer")
USED: set[str] = set()  # The weights that this process has asked for: a recipe records what it built on.


def weights_path(name: str) -> Path:
    """`SEAR_WEIGHTS` names a folder of retrained files that take the place of the shipped ones."""
    USED.add(name)
    own = Path(os.environ.get("SEAR_WEIGHTS") or WEIGHTS) / f"{name}.safetensors"
    if not own.parent.is_dir():
        raise UsageError(f"SEAR_WEIGHTS names {own.parent}, which is not a folder")
    return own if own.exists() else WEIGHTS / own.name


def load(build: Callable[[], Network], device: torch.device) -> Network:
    """The network that `build` makes, holding the weights filed under its name. Loaded once a device."""
    USED.add(build.__name__)
    return cast(Network, _load(build, device))


@functools.cache
def _load(build: Callable[[], nn.Module], device: torch.device) -> nn.Module:
    with torch.inference_mode(False):
        network = build()
        network.load_state_dict(load_file(weights_path(build.__name__)))
        return channels_last(network.to(device)).eval().requires_grad_(False)


def once_each(read: Callable[[Tensor], Answer]) -> Callable[[Tensor], Answer]:
    """`read` without gradients, and remembered for as long as its argument lives."""
    answers = WeakTensorKeyDictionary()

    @functools.wraps(read)
    def remembering(pixels: Tensor) -> Answer:
        if pixels not in answers:
            with torch.no_grad():
                answers[pixels] = read(pixels)
        return answers[pixels]

    return remembering


def channels_last(network: Network) -> Network:
    for parameter in network.parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    return network


def fast_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware computes it natively; emulation would be slower than float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast("cpu", torch.bfloat16, device.type == "cpu" and _bfloat16_pays())


@functools.cache
def _bfloat16_pays() -> bool:
    """On AMD it does. Intel's processors, which alone have float16 too, need their matrix unit for that."""
    if not (torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()):
        return False
    return torch.cpu._is_amx_tile_supported() or not torch.ops.mkldnn._is_mkldnn_fp16_supported()
