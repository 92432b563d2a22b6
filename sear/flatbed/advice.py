"""What `restore` says of a scan that holds several prints."""

import os
import shlex
import subprocess


def advice_on(count: int, path: os.PathLike[str] | None) -> list[str]:
    """They have aged in different ways, so no one treatment suits them all."""
    if count < 2:
        return []
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = join(["sear", "split", os.fspath(path or "SCAN"), "-o", "prints"])
    return [f"this scan holds {count} prints, which restore better one by one; split it first: {command}"]
