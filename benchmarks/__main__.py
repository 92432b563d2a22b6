"""Rerun the benchmarks, or those named, and write each one's table to results/NAME.md."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path
from string import Formatter

RESULTS = Path(__file__).with_name("results")
_ESRGAN, _LSDIR = "{models}/esrgan-general-x4.safetensors", "{models}/lsdir-compact-c3-x4.safetensors"
_PRINTS = "fading scratches clean casts askew tramlines texture negatives reported"

# Each table's module and arguments. A module prints its table once it is complete, from a "### " heading on.
BENCHMARKS = {
    "rated": "rated {rated}",
    "folders": "folders {photos}",
    "blur": "blur {photos}",
    "light": "light {photos}",
    "prints": "prints {photos} --parts " + _PRINTS,
    "faces": "faces {photos} {models}/yunet_n_dynamic.onnx " + _ESRGAN,
    "mixes": "quality {photos}/dev --parts mixes --per-mix 6",
    "diagnosis": "quality {photos}/dev --parts diagnosis --per-mix 6",
    "critic": "quality {photos}/dev --parts critic --per-mix 6",
    "denoiser": "quality {photos}/dev --parts denoiser",
    "ablations": "quality {photos}/dev --parts ablations",
    "tournament": "tournament {photos}/dev",
    "enlargers": f"enlargers {{photos}}/dev {_ESRGAN} {_LSDIR}",
    "flatbed": "flatbed {photos}/dev",
    "series": "series {photos}/train",
    "memory": "memory {photos}/train {photos}/dev {photos}/real --each 3",
    "memory-evolve": f"memory_evolve {{photos}}/dev {_ESRGAN}=low_resolution {_LSDIR}=low_resolution"
    " {models}/dncnn-25.safetensors=noise",
    "speed": "speed {photos}/dev",
    "throughput": "throughput {photos}",
    "previews": "previews",
    "big-models": "big_models",
}
_WRITES_ITS_OWN_TABLE = {"big-models"}


def arguments(name: str, folders: dict[str, Path | None]) -> list[str]:
    """Raises `ValueError` if a folder that the benchmark reads is not there."""
    for _, needed, _, _ in Formatter().parse(BENCHMARKS[name]):
        if needed and not ((folder := folders[needed]) and folder.is_dir()):
            raise ValueError(f"{name} needs the folder {needed.upper()}: {folder or 'none'} is not one")
    return [word.format(**folders) for word in BENCHMARKS[name].split()]


def rerun(name: str, module: str, *words: str) -> bool:
    """Whether it ended well. A table that misses its target is written too, so that no better one stays."""
    command = [sys.executable, "-X", "utf8", "-m", f"benchmarks.{module}", *words]
    print(shlex.join(command), flush=True)
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    print(printed := run.stdout.decode().replace("\r\n", "\n"), flush=True)
    _, heading, rest = printed.partition("### ")
    if heading:
        (RESULTS / f"{name}.md").write_text(f"{heading}{rest.rstrip()}\n", "utf-8")
    return run.returncode == 0 and (bool(heading) or name in _WRITES_ITS_OWN_TABLE)


def main(words: list[str]) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    parser.add_argument("--photos", type=Path, help="see docs/benchmarks.md")
    parser.add_argument("--rated", type=Path, help="the rated photos, with their opinion.csv")
    parser.add_argument("--models", type=Path, help="others' checkpoints; default: models, beside PHOTOS")
    given = parser.parse_args(words)
    if unknown := [name for name in given.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    models = given.models or (given.photos and given.photos.absolute().parent / "models")
    folders = {"photos": given.photos, "rated": given.rated, "models": models}
    try:
        commands = {name: arguments(name, folders) for name in given.names or BENCHMARKS}
    except ValueError as error:
        parser.error(str(error))
    if failed := [name for name, command in commands.items() if not rerun(name, *command)]:
        sys.exit(f"These failed, or missed their targets: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
