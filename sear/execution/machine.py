"""The cores and the memory that this process may use, and how it holds on to memory."""

import contextlib
import ctypes
import math
import os
import platform
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")  # In a container, its own limits are at the top.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def cores() -> int:
    """Within the process's affinity and a container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # With no quota, the file says "max".
        quota, period = map(int, (_CGROUP / "cpu.max").read_text().split())
        count = min(count, math.ceil(quota / period))
    return count


def free_memory() -> int:
    """In bytes, within a container's limit."""
    free = psutil.virtual_memory().available
    with contextlib.suppress(OSError, ValueError, KeyError):
        usage = dict(line.split() for line in (_CGROUP / "memory.stat").read_text().splitlines())
        free = min(free, int((_CGROUP / "memory.max").read_text()) - int(usage["anon"]))
    return max(0, free)


def resident_memory() -> int:
    return psutil.Process().memory_info().rss


def reuse_freed_memory() -> None:
    """Have glibc keep a network's buffers from one layer to the next. It holds for the whole process.

    By default it hands each large buffer back to the kernel, and the next one is faulted in page by page.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 128 << 20)
        mallopt(_M_TRIM_THRESHOLD, 512 << 20)
        mallopt(_M_ARENA_MAX, 1)  # A thread's own arena is unmapped in pieces, whatever the thresholds.


def bound_kernel_caches() -> None:
    """oneDNN keeps compiled code for 1,024 shapes of layer, which small photos of many sizes slowly fill.

    One photo needs far fewer. It takes effect if no network has run yet.
    """
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "256")


def return_freed_memory() -> None:
    """Hand back the free pages in the middle of glibc's heap too, which it never does unasked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
