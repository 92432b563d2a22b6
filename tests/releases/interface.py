"""What programs can depend on, as lines. `python -m tests.releases.interface` prints those of this tree."""

import inspect

import typer

import sear
from sear.cli import app
from sear.review.routes import _Site, routes


def lines():
    served = [f"route {min(r.methods)} {r.path}" for r in routes(_Site) if r.path.startswith("/api")]
    names = [line for name in sear.__all__ for line in _python(f"sear.{name}", getattr(sear, name))]
    return [*names, *_commands("sear", typer.main.get_command(app)), *served]


def _python(name, value):
    yield f"python {name}"
    if inspect.isclass(value):
        if issubclass(value, Exception):
            yield from (f"python {name} is {base.__name__}" for base in value.__mro__[1:-2])
            return
        fields = getattr(value, "__dataclass_fields__", ())
        for member in sorted({*vars(value), *fields}):
            if not member.startswith("_"):
                yield from _python(f"{name}.{member}", None if member in fields else getattr(value, member))
    if callable(value):
        every = inspect.signature(value).parameters.values()
        parameters = [p for p in every if p.name != "self" and not p.name.startswith("_")]
        for place, parameter in enumerate(parameters):
            how = f"at {place}" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else parameter.kind.name
            yield f"python {name} takes {parameter.name} {how.lower()}"
        # A new required argument would break callers too.
        required = [p.name for p in parameters if p.default is p.empty and "VAR" not in p.kind.name]
        yield f"python {name} requires {' '.join(required) or 'nothing'}"


def _commands(name, command):
    yield f"command {name}"
    yield from (f"command {name} {flag}" for p in command.params for flag in p.opts if flag.startswith("-"))
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


if __name__ == "__main__":
    print("\n".join(lines()))
