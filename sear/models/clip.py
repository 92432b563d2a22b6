"""Importing the package that pyiqa's CLIP-IQA needs."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def import_clip() -> None:
    """openai-clip takes `packaging` from `pkg_resources`, which setuptools no longer has."""
    if sys.modules.keys() & {"clip", "pkg_resources"} or find_spec("pkg_resources"):
        return
    import_module("packaging.version")
    sys.modules["pkg_resources"] = stand_in = ModuleType("pkg_resources")
    vars(stand_in)["packaging"] = sys.modules["packaging"]
    try:
        import_module("clip")
    finally:
        del sys.modules["pkg_resources"]
