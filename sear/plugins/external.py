"""Making a tool of a program that reads one picture file and writes another."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from sear.imaging.pixels import to_image
from sear.plugins.tool import Call


def external_program(*command: str, timeout: float = 300) -> Callable[[Tensor, Call], Tensor]:
    """A tool's `apply`, which runs `command` on each crop or tile, without a shell.

    In its words, {input} and {output} stand for two 8-bit PNG files, and {strength} for a number.
    """
    if not all(any(place in word for word in command) for place in ("{input}", "{output}")):
        raise ValueError("the command needs both {input} and {output} among its words")

    def run(picture: Tensor, strength: float) -> Tensor:
        with tempfile.TemporaryDirectory(prefix="sear-") as folder:
            source, target = Path(folder, "input.png"), Path(folder, "output.png")
            to_image(picture).save(source, compress_level=1)
            words = [
                word.replace("{strength}", f"{strength:g}")
                .replace("{input}", str(source))
                .replace("{output}", str(target))
                for word in command
            ]
            done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
            if done.returncode or not target.exists():
                ending = f"ended with status {done.returncode}" if done.returncode else "wrote no picture"
                said = done.stderr.decode(errors="replace").strip()[-300:]
                raise RuntimeError(f"{command[0]} {ending}" + (f": {said}" if said else ""))
            with Image.open(target) as image:
                return torch.from_numpy(np.array(image.convert("RGB"))).permute(2, 0, 1) / 255

    return lambda pixels, call: torch.stack([run(picture, call.strength) for picture in pixels])
