"""What a result was made from, so that it can say so, and is made again when any of that changes."""

import functools
import hashlib
import subprocess
import sys
from pathlib import Path

from sear_tools.networks import store
from training.manifest import files_in
from training.run import Run

ROOT = Path(__file__).resolve().parent.parent
# The code that can change an example or a step of training.
_CODE = ("training/", "tools/sear_tools/", "sear/imaging/", "sear/execution/")
FOLDERS = ("photos", "camera", "dust", "rated")


def data(run: Run) -> dict[str, str]:
    """The size and digest of each of the run's folders."""
    return {name: folder_digest(folder) for name in FOLDERS if (folder := getattr(run, name))}


def inputs(folders: dict[str, str]) -> dict[str, str]:
    """The digests of `folders`, and of the code and the weights that this process has loaded so far."""
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    files += (ROOT / "training").rglob("*.[ct]sv")  # the manifest, and labels
    ours = (
        Path(str(file)).relative_to(ROOT).as_posix() for file in files if str(file).startswith(f"{ROOT}/")
    )
    return {
        **{f"data:{name}": digest for name, digest in folders.items()},
        **{f"code:{file}": _code_digest(file) for file in sorted(ours) if file.startswith(_CODE)},
        **{f"weights:{name}": weights_digest(store.weights_path(name)) for name in sorted(store.USED)},
    }


def changes(recorded: dict[str, str], folders: dict[str, str]) -> list[str]:
    """Which of the `inputs` of an earlier result are no longer what they were."""
    used = set(store.USED)

    def now(kind: str, name: str) -> str | None:
        if kind == "weights":
            return weights_digest(store.weights_path(name))
        return _code_digest(name) if kind == "code" else folders.get(name)

    keys = sorted(recorded.keys() | {f"data:{name}" for name in folders})
    changed = [key for key in keys if now(*key.split(":", 1)) != recorded.get(key)]
    if changed:  # What an abandoned result used is no input of the next one.
        store.USED.intersection_update(used)
    return changed


def weights_digest(path: Path) -> str:
    """Of the tensors alone, since the header changes with the commit."""
    content = path.read_bytes() if path.exists() else b""
    return _digest(content[8 + int.from_bytes(content[:8], "little") :])


@functools.cache
def commit() -> str:
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


@functools.cache  # A file that is edited during a run is still, to that run, what it was.
def _code_digest(file: str) -> str:
    return _digest((ROOT / file).read_bytes() if (ROOT / file).exists() else b"")


def folder_digest(folder: Path) -> str:
    digests = [f"{path.name} {_digest(path.read_bytes())}" for path in files_in(folder)]
    return f"{len(digests)} files, {_digest(' '.join(digests).encode(errors='replace'))}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
