"""The command that installs a package where SEAR runs. A bare `pip` usually belongs to another Python."""

import re
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path


def pip_command(*arguments: str, uninstall: bool = False) -> str:
    """For this environment and this system's shell. The arguments are those of `pip install`."""
    prefix, python = Path(sys.prefix), sys.executable
    verb = ["uninstall", "-y"] if uninstall else ["install"]
    if (prefix / "pipx_metadata.json").exists():
        return _line("pipx", "runpip", prefix.name, *verb, *arguments)
    if find_spec("pip"):
        return _line(python, "-m", "pip", *verb, *arguments)
    if (prefix / "uv-receipt.toml").exists() or shutil.which("uv"):
        return _line("uv", "pip", verb[0], "--python", python, *arguments)
    return f"{_line(python, '-m', 'ensurepip')} && {_line(python, '-m', 'pip', *verb, *arguments)}"


def _line(*words: str) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    line = " ".join(word if re.fullmatch(r"[\w.:/\\=-]+", word) else f'"{word}"' for word in words)
    return f"& {line}" if line.startswith('"') else line  # PowerShell would take it for a string.
