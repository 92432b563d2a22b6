"""Where the prints lie on a flatbed scan. It needs no PyTorch."""

from sear.flatbed.finding import find_prints
from sear.flatbed.rectangle import Rectangle

__all__ = ["Rectangle", "find_prints"]
