"""Pixels as tensors and arrays, the proxy that stands in for a photo, and blur kernels.

The names in `__all__` are public: they are the helpers that plugins may use.
"""

from sear.imaging.arrays import compress, convolve, from_bytes, map_value, shrink, smooth_field, to_bytes
from sear.imaging.kernels import disk_kernel, gaussian_kernel, line_kernel, trail_kernel
from sear.imaging.proxy import bicubic, luma, resize, sample

__all__ = [
    "bicubic",
    "compress",
    "convolve",
    "disk_kernel",
    "from_bytes",
    "gaussian_kernel",
    "line_kernel",
    "luma",
    "map_value",
    "resize",
    "sample",
    "shrink",
    "smooth_field",
    "to_bytes",
    "trail_kernel",
]
