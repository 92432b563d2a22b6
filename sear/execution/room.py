"""How much memory a device has left, and whether an error means that it ran out."""

import re

import torch

from sear.execution import machine

# Only CUDA has an exception of its own. These are from PyTorch's CPU and MPS allocators, oneDNN and OpenCV.
_OUT_OF_MEMORY = re.compile(
    "out of memory|(can't|cannot) allocate memory|(not enough|insufficient) memory|bad_alloc|alloc_failed"
    "|invalid buffer size|could not create a primitive$",
    re.IGNORECASE,
)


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
