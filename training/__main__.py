"""Run the recipes that are not up to date, in order. Other options are passed to each recipe."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from sear.errors import UsageError
from sear.models import installed
from training import manifest, provenance
from training.recipes import NEEDS, with_needs
from training.upscaler import TEACHER
from training.weights import metadata


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="holds the folders photos, camera, dust and rated")
    parser.add_argument("--out", type=Path, default=Path("runs"))
    parser.add_argument("--only", nargs="+", choices=NEEDS, default=list(NEEDS), help="and what they need")
    given, options = parser.parse_known_args(arguments)
    order, out, folders = with_needs(given.only), given.out.resolve(), _folders(given.data.resolve())
    if "upscaler" in order:
        try:
            installed.weights_of(TEACHER)
        except UsageError as error:
            raise SystemExit(f"upscaler needs its teacher: {error}") from error
    out.mkdir(parents=True, exist_ok=True)
    os.environ["SEAR_WEIGHTS"] = str(out)
    digests = {name: provenance.folder_digest(folder) for name, folder in folders.items()}
    paths = [str(folders.pop("photos")), f"--out={out}", *(f"--{name}={at}" for name, at in folders.items())]
    for name in order:
        if _is_up_to_date(name, out, digests, options):
            print(f"{name} is up to date", flush=True)
        elif failure := _make(name, out, paths, options):
            raise SystemExit(
                f"{name} {failure}.\n{out / 'weights'} was not written. The same command resumes."
            )
    _publish(order, out)


def _folders(data: Path) -> dict[str, Path]:
    """Those that exist. It says how they differ from the manifest."""
    folders = {name: data / name for name in provenance.FOLDERS if name == "photos" or (data / name).is_dir()}
    for name in provenance.FOLDERS:
        found = {path.stem for path in manifest.pictures_in(folders[name])} if name in folders else set()
        listed = {stem for stem, row in manifest.rows().items() if row["file"].startswith(f"{name}/")}
        print(f"{name}: {len(found & listed)} of the {len(listed)} listed, and {len(found - listed)} others")
    return folders


def _is_up_to_date(name: str, out: Path, digests: dict[str, str], options: list[str]) -> bool:
    weights, done = out / f"{name}.safetensors", out / f"{name}.done"
    if not (weights.exists() and done.exists()) or done.read_text("utf-8") != _receipt(weights, options):
        return False
    changed = provenance.changes(json.loads(metadata(weights)["inputs"]), digests)
    return "--reuse" in options or set(changed) <= {f"weights:{name}"}


def _receipt(weights: Path, options: list[str]) -> str:
    return json.dumps([provenance.weights_digest(weights), *(one for one in options if one != "--reuse")])


def _make(name: str, out: Path, paths: list[str], options: list[str]) -> str | None:
    """What went wrong, if anything did."""
    weights, done = out / f"{name}.safetensors", out / f"{name}.done"
    done.unlink(missing_ok=True)
    weights.unlink(missing_ok=True)  # A recipe that resumes writes it again from its checkpoint.
    command = [sys.executable, "-m", f"training.{name}", *paths, *options]
    if status := subprocess.run(command, cwd=provenance.ROOT, check=False).returncode:
        return f"failed with status {status}"
    if not weights.exists():
        return f"wrote no {weights.name}"
    record = metadata(weights)
    used = {
        key.removeprefix("weights:") for key in json.loads(record["inputs"]) if key.startswith("weights:")
    }
    if undeclared := sorted(used - set(with_needs([name]))):
        return (
            f"used {', '.join(undeclared)}, which may be the shipped weights: add that to training/recipes.py"
        )
    if record.get("kept_step") == "0":
        return "never beat its starting weights in validation: give it more --steps"
    done.write_text(_receipt(weights, options), "utf-8")
    return None


def _publish(names: list[str], out: Path) -> None:
    """The folder holds finished files only, all of one run."""
    folder = out / "weights"
    folder.mkdir(exist_ok=True)
    for name in NEEDS:
        (folder / f"{name}.safetensors").unlink(missing_ok=True)
    for name in names:
        shutil.copyfile(out / f"{name}.safetensors", folder / f"{name}.safetensors")
    print(f"To use them: export SEAR_WEIGHTS={folder}")
    if rest := [name for name in NEEDS if name not in names]:
        print(f"SEAR will then use the shipped {', '.join(rest)}")


if __name__ == "__main__":
    main(sys.argv[1:])
