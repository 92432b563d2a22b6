"""What the declarations of the built-in tools and degradations have in common.

Listing the degradations imports no network: those load when a photo is looked at.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from sear import Degradation, Tool

learned = partial(Tool, licence="CC-BY-SA-4.0", rank=0)
classical = partial(Tool, licence="Apache-2.0", rank=2, cost=0.3)
SURE = 0.9  # What may be a matter of taste is fixed unasked from this probability.


def later(module: str, function: str, *first: str) -> Callable[..., Any]:
    """A function of this package, imported when it is called."""
    return lambda *arguments: getattr(import_module(f"sear_tools.{module}"), function)(*first, *arguments)


def diagnosed(name: str, module: str, simulator: str, **facts: Any) -> Degradation:
    """One that the built-in diagnoser finds. `simulator`, a function of `module`, stands for it in a mix."""
    usual = {
        "detect": later("judging.diagnoser", "detect", name),
        "simulate": later(module, simulator),
        "aliases": (simulator,),
        "scored": True,
    }
    return Degradation(name=name, **{**usual, **facts})
