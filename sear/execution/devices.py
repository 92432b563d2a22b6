"""Choosing where the networks run, and knowing how much room is there."""

import logging
import re

import torch
import torch.nn.functional as F

from sear.errors import UsageError
from sear.execution import machine
from sear.imaging.proxy import resize

# Only CUDA has an exception of its own. These are from PyTorch's CPU and MPS allocators, oneDNN and OpenCV.
_OUT_OF_MEMORY = re.compile(
    "out of memory|(can't|cannot) allocate memory|(not enough|insufficient) memory|bad_alloc|alloc_failed"
    "|invalid buffer size|could not create a primitive$",
    re.IGNORECASE,
)


def choose_device(name: str) -> torch.device:
    if name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        usable = torch.backends.mps.is_available() and has_every_operation(torch.device("mps"))
        return torch.device("mps" if usable else "cpu")
    device = torch.device(name)
    missing_cuda = device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    if missing_cuda or (device.type == "mps" and not torch.backends.mps.is_available()):
        raise UsageError(f"the device {name!r} is not available here; use --device cpu")
    return torch.device("cpu") if device.type == "mps" and not has_every_operation(device) else device


def has_every_operation(device: torch.device) -> bool:
    """Try those that MPS lacks in some versions of PyTorch or macOS."""
    try:
        pixels = resize(resize(torch.ones(1, 3, 13, 11, device=device), 5, 7), 16, 16)
        pixels = F.interpolate(pixels, scale_factor=0.5, mode="bicubic", antialias=True)
        pixels = F.grid_sample(pixels, pixels.new_zeros(1, 8, 8, 2), "bilinear", "border", False)
        torch.fft.irfft2(torch.fft.rfft2(pixels).conj()).flatten(1).median(1).values.cpu()
    except Exception as error:
        cause = str(error).partition("\n")[0]
        logging.getLogger("sear").warning("using the CPU, since %s failed a trial: %s", device, cause)
        return False
    return True


def free_memory(device: torch.device) -> int:
    """In bytes, counting what PyTorch has set aside for reuse."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    if device.type == "mps":  # It shares the machine's memory.
        allowed = torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
        return min(allowed, machine.free_memory())
    return machine.free_memory()


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether that is the error, or its cause."""
    return error is not None and (
        isinstance(error, MemoryError | torch.OutOfMemoryError)
        or bool(_OUT_OF_MEMORY.search(str(error)))
        or is_out_of_memory(error.__cause__)
    )
