"""The command line that every recipe shares."""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from sear.execution.machine import reuse_freed_memory


@dataclass(frozen=True)
class Run:
    photos: Path
    out: Path
    steps: int
    scenes: int
    seed: int
    device: torch.device
    camera: Path | None = None
    tune: bool = False
    dust: Path | None = None
    minutes: float | None = None
    batches: int = 1
    rated: Path | None = None
    reuse: bool = False

    @classmethod
    def from_command_line(cls, description: str | None, steps: int, scenes: int = 0) -> "Run":
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("photos", type=Path, help="a folder of clean photos")
        parser.add_argument("--camera", type=Path, help="a folder of pieces of camera files, at native size")
        parser.add_argument("--dust", type=Path, help="a folder of masks of real dust, white on black")
        parser.add_argument("--rated", type=Path, help="a folder of photos with people's opinion scores")
        parser.add_argument(
            "--reuse", action="store_true", help="keep examples and checkpoints whose code or data changed"
        )
        parser.add_argument("--tune", action="store_true", help="start from the shipped weights")
        parser.add_argument("--out", type=Path, default=Path("runs"), help="for weights and checkpoints")
        parser.add_argument("--steps", type=int, default=steps)
        parser.add_argument(
            "--scenes", type=int, default=scenes, help="for recipes that prepare their examples first"
        )
        parser.add_argument("--minutes", type=float, help="train for this long, however many steps that is")
        parser.add_argument("--batches", type=int, default=1, help="how many of the usual make one step")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
        parser.add_argument("--threads", type=int, default=torch.get_num_threads())
        given = parser.parse_args()
        for name, least in (
            ("steps", min(steps, 1)),
            ("scenes", min(scenes, 1)),
            ("batches", 1),
            ("seed", 0),
        ):
            if getattr(given, name) < least:
                parser.error(f"--{name} must be at least {least}")
        if given.minutes is not None and given.minutes <= 0:
            parser.error("--minutes must be above 0")
        given.out.mkdir(parents=True, exist_ok=True)
        torch.set_num_threads(given.threads)
        cv2.setNumThreads(given.threads)
        reuse_freed_memory()
        torch.set_flush_denormal(True)
        torch.backends.cudnn.benchmark = True
        torch.manual_seed(given.seed)
        given.device = torch.device(given.device)
        return cls(**{field.name: getattr(given, field.name) for field in fields(cls)})

    def batch(self, images: Iterable[np.ndarray]) -> Tensor:
        """H x W x 3 arrays as one N x 3 x H x W tensor on the device."""
        return torch.from_numpy(np.stack(list(images))).permute(0, 3, 1, 2).to(self.device)
