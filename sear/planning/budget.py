"""Which tools an effort can afford on a photo."""

from collections.abc import Iterable

import torch

from sear.diagnosis import Diagnosis
from sear.tool import Tool


def affordable(
    tools: Iterable[Tool], diagnosis: Diagnosis, effort: str, megapixels: float, device: torch.device
) -> tuple[list[Tool], list[str]]:
    """The tools to search, and notes on those that were left out."""
    return list(tools), []
