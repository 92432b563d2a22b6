"""Several judges ask the same things about one proxy, and each answer takes a network's time."""

import functools
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import torch
from torch.utils.weak import WeakTensorKeyDictionary

from sear import Proxy

Rest = ParamSpec("Rest")
Answer = TypeVar("Answer")


def remembered(ask: Callable[Concatenate[Proxy, Rest], Answer]) -> Callable[Concatenate[Proxy, Rest], Answer]:
    """`ask` without gradients, and remembered for as long as the proxy's pixels live.

    It must depend on nothing but the proxy's crops and overview, and its other arguments.
    """
    by_crops = WeakTensorKeyDictionary()

    @functools.wraps(ask)
    def remembering(proxy: Proxy, /, *rest: Rest.args, **named: Rest.kwargs) -> Answer:
        by_overview = by_crops.setdefault(proxy.crops, WeakTensorKeyDictionary())
        answers: dict[Any, Answer] = by_overview.setdefault(proxy.overview, {})
        if (key := (*rest, *named.items())) not in answers:
            with torch.no_grad():
                answers[key] = ask(proxy, *rest, **named)
        return answers[key]

    return remembering
