"""The installed models. Each is NAME.weights, and counts as installed once NAME.json describes it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from sear.errors import UsageError
from sear.models.catalogue import FACE_DETECTOR, FACES, Model, ModelError, catalogue
from sear.settings import home

_FORMAT = 1


def folder() -> Path:
    return home() / "models"


def weights(name: str) -> Path:
    return folder() / f"{name}.weights"


def partial(name: str) -> Path:
    """Where the weights lie until they have passed their checks."""
    return folder() / f"{name}.part"


def names() -> list[str]:
    return sorted(path.stem for path in folder().glob("[!.]*.json"))


def record(name: str) -> Model:
    """An installed model, or a ModelError that says how to mend it."""
    path = folder() / f"{name}.json"
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") != _FORMAT:
            raise ModelError(f"{path} is from another version of SEAR; run `{remedy(name)}`")
        model = Model(name=name, **fields)
        whole = weights(name).is_file() and weights(name).stat().st_size == model.size
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise ModelError(f"{path} cannot be read ({error}); run `{remedy(name)}`") from error
    if not whole:
        raise ModelError(f"{weights(name)} is missing or incomplete; run `{remedy(name)}`")
    if (entry := catalogue().get(name)) and model.url:  # Its licence and its use can change later.
        today = ("licence", "non_commercial", "task", "scale", "cost", "summary")
        return replace(model, **{key: getattr(entry, key) for key in today})
    return model


def installed_restorers() -> Iterator[Model]:
    """The usable models that are tools. After the last, a ModelError names any that are broken."""
    faults = []
    for name in names():
        try:
            if not (model := record(name)).is_restorer:
                continue
            if model.missing_package:
                raise ModelError(f"{name} needs a package; run `{model.missing_package}`")
            yield model
        except ModelError as error:
            faults.append(str(error))
    if faults:
        raise ModelError("; ".join(faults))


def is_installed(name: str) -> bool:
    """Whether a model's weights and its package are both there. It reads and imports neither."""
    try:
        return not record(name).missing_package
    except ModelError:
        return False


def lacks_detector(model: Model) -> bool:
    """Whether it is a face model, and nothing is installed that would find the faces for it."""
    return model.task == FACES and not is_installed(FACE_DETECTOR)


def remedy(name: str) -> str:
    return f"sear models {'pull' if name in catalogue() else 'remove'} {name}"


def weights_of(name: str) -> Path:
    """The file of an installed model, or a UsageError that says how to get it."""
    entry = catalogue().get(name)
    pull = remedy(name) if entry else f"sear models add FILE --task TASK --name {name}"
    commands = [entry.missing_package if entry else None, None if name in names() else pull]
    if any(commands):
        raise UsageError(f"the model {name} is not installed; run `{' && '.join(filter(None, commands))}`")
    try:
        record(name)
    except ModelError as error:
        raise UsageError(str(error)) from error
    return weights(name)


@contextmanager
def changing(name: str) -> Iterator[None]:
    """Keeps two commands from writing one model."""
    try:
        folder().mkdir(parents=True, exist_ok=True)
        with FileLock(folder() / f".{name}.lock", timeout=0):
            yield
    except Timeout as error:
        raise ModelError(f"another command is installing or removing {name}") from error
    except OSError as error:
        raise ModelError(f"{error.filename or folder()}: {error.strerror or error}") from error


def put(model: Model) -> None:
    """Install its partial file. A kill at any point leaves the model whole or absent."""
    from sear.files.atomic import write_atomically  # `sear.files` imports every codec.

    path = folder() / f"{model.name}.json"
    fields = {key: value for key, value in asdict(model).items() if key != "name"}
    path.unlink(missing_ok=True)
    partial(model.name).replace(weights(model.name))
    write_atomically(path, json.dumps({"format": _FORMAT, **fields}, indent=1).encode())


def remove(name: str) -> None:
    """Delete a model, or what an unfinished pull left of it."""
    own = [f"{name}.{suffix}" for suffix in ("json", "weights", "part", "part.etag")]
    if not set(own) & {path.name for path in folder().glob("*")}:
        raise UsageError(f"no model named {name!r} is installed; installed: {', '.join(names()) or 'none'}")
    with changing(name):
        for file in own:
            (folder() / file).unlink(missing_ok=True)
