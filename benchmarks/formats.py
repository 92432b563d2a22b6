"""Restore a folder of files in many formats, and have ImageMagick check what came out.

    python benchmarks/formats.py FOLDER

ImageMagick 7, with its HEIC and AVIF support, is needed. It shares no code with SEAR's handling of
depth, alpha, profiles and orientation. JPEG XL and camera RAW, which few builds of it read, are only
counted. The exit status is 1 if any check fails.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sear.files.formats import RAW_SUFFIXES

RUNS = {"default": [], "forced step": ["--steps", "gamma:0.5"]}
CONVERTED = ("CMYK", "Lab", "CIELab")  # SEAR writes these as sRGB.
PROPERTIES = "%m|%z|%[colorspace]|%[profiles]|%[EXIF:DateTime]|%[EXIF:DateTimeOriginal]|%[EXIF:Model]\n"


@dataclass(frozen=True)
class Seen:
    """A file as ImageMagick shows it. `rgba` is upright, 0 to 1, and `frames` counts its pictures."""

    format: str
    frames: int
    depth: int
    space: str
    exif: list[str]
    icc: bytes
    xmp: bytes
    rgba: np.ndarray

    @property
    def grey(self) -> bool:
        return bool(np.ptp(self.rgba[..., :3], axis=2).max() == 0)


def look(magick: str, path: Path) -> Seen:
    with tempfile.TemporaryDirectory() as folder:

        def ask(*arguments: str) -> bytes:
            command = [magick, copy.name, *arguments]
            return subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout

        # A plain name, since ImageMagick reads meaning into brackets and percent signs.
        copy = shutil.copyfile(path, Path(folder, "photo" + path.suffix))
        frames = ask("-format", PROPERTIES, "info:-").decode(errors="replace").splitlines()
        if not frames:
            raise ValueError(f"ImageMagick cannot read {path}")
        format, depth, space, profiles, *exif = frames[0].split("|")
        first = ["-delete", "1--1"] if len(frames) > 1 else []
        icc, xmp = (ask(*first, f"{name}:-") if name in profiles else b"" for name in ("icc", "xmp"))
        convert = ["-colorspace", "sRGB"] if space in CONVERTED else []
        png = ask(*first, "-auto-orient", *convert, "-strip", "-depth", "16", "-quality", "10", "PNG64:-")
    rgba = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED))[..., [2, 1, 0, 3]]
    format = format.rstrip("23")  # BMP2 and BMP3 are versions of a header.
    return Seen(format, len(frames), int(depth), space, exif, icc, xmp, rgba / np.float32(65535))


def faults(before: Seen, after: Seen, forced: bool) -> Iterator[str]:
    (height, width), size = before.rgba.shape[:2], after.rgba.shape[:2]
    scale = size[0] // height
    if size != (height * scale, width * scale) or scale not in ((1,) if forced else (1, 2, 4)):
        yield f"size {width} x {height} became {size[1]} x {size[0]}"
        return
    if after.format != before.format and (before.format, after.format) != ("MPO", "JPEG"):
        yield f"format {before.format} became {after.format}"
    if max(after.depth, 8) != max(before.depth, 8):
        yield f"depth {before.depth} became {after.depth}"
    if before.space == "Gray" and not after.grey:
        yield "grey became colour"
    if after.icc != before.icc and before.space not in CONVERTED:
        yield "the ICC profile differs"
    if any(old and old != new for old, new in zip(before.exif, after.exif, strict=True)):
        yield f"EXIF {before.exif} became {after.exif}"
    if before.xmp and not after.xmp:
        yield "the XMP is lost"
    small = cv2.resize(after.rgba, (width, height), interpolation=cv2.INTER_AREA)
    error = np.abs(small[..., 3] - before.rgba[..., 3])
    if error.max() > 0 if scale == 1 else error.mean() > 0.05:
        yield f"alpha differs by up to {error.max():.3f}"
    if not is_upright(before.rgba, small):
        yield "a turned or mirrored output would match the input better"


def is_upright(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether, of the eight ways to turn the output, none looks clearly more like the input."""

    def pattern(rgba: np.ndarray) -> np.ndarray:
        small = cv2.resize(rgba[..., :3] * rgba[..., 3:], (32, 32), interpolation=cv2.INTER_AREA)
        return (small - small.mean()) / (small.std() + 1e-3)

    reference, output = pattern(before), pattern(after)
    turns = [np.rot90(side, quarter) for side in (output, output[::-1]) for quarter in range(4)]
    likeness = [float((reference * turned).mean()) for turned in turns]
    return likeness[0] >= max(likeness) - 0.05


def judge(magick: str, item: dict[str, Any], forced: bool) -> tuple[str, list[str]]:
    source = Path(item["input"])
    if item["status"] != "failed" and source.suffix.lower() in {".jxl", *RAW_SUFFIXES}:
        return "not compared", []
    before = look(magick, source)
    if item["status"] == "failed":
        refusal = any(reason in item["error"] for reason in ("an animation", "single photos only"))
        # ImageMagick shows an animated PNG as one picture.
        several = before.frames > 1 or (before.format == "PNG" and b"acTL" in source.read_bytes())
        return ("refused", []) if refusal and several else ("failed", [item["error"]])
    output = Path(item["output"])
    if item["status"] == "unchanged" and output.read_bytes() != source.read_bytes():
        return "unchanged", ["not copied byte for byte"]
    after = look(magick, output)
    found = list(faults(before, after, forced))
    if after.frames < before.frames and not item["notes"]:
        found.append("silently cut to one frame")
    return item["status"], found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--sear", type=shlex.split, default=[sys.executable, "-m", "sear"], help="the command"
    )
    parser.add_argument("--magick", default=shutil.which("magick") or shutil.which("convert"))
    options = parser.parse_args()
    if not options.magick:
        parser.error("ImageMagick is not on the PATH; install it, or give --magick")
    wrong = 0
    for name, flags in RUNS.items():
        counts: Counter[str] = Counter()
        with tempfile.TemporaryDirectory() as output:
            command = [
                *options.sear,
                "restore",
                options.folder,
                "-o",
                output,
                "--no-memory",
                "--json",
                *flags,
            ]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            if run.returncode not in (0, 1) or not run.stdout or "Traceback" in run.stderr:
                sys.exit(f"sear ended with status {run.returncode}:\n{run.stderr}")
            for item in map(json.loads, run.stdout.splitlines()):
                try:
                    status, found = judge(options.magick, item, forced=bool(flags))
                except ValueError as error:
                    status, found = "unchecked", [str(error)]
                counts.update({status: 1, "with faults": bool(found)})
                for fault in found:
                    print(f"{name}: {item['input']}: {fault}")
        print(f"{name}: " + ", ".join(f"{count} {status}" for status, count in sorted(counts.items())))
        wrong += counts["with faults"]
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
