"""What `restore` says of a scan that holds several prints."""

import os
import shlex
import subprocess

import numpy as np

from sear.flatbed.finding import find_prints


def advice_on(pixels: np.ndarray, path: os.PathLike[str] | None) -> list[str]:
    """They have aged in different ways, so no one treatment suits them all."""
    if (count := len(find_prints(pixels))) < 2:
        return []
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = join(["sear", "split", os.fspath(path or "SCAN"), "-o", "prints"])
    return [f"this scan holds {count} prints, which restore better one by one; split it first: {command}"]
