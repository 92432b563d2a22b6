"""Whether a step against blur made anything sharper."""

import torch.nn.functional as F
from torch import Tensor

from sear import Proxy
from sear.imaging import luma


def only_hides_noise(before: Proxy, after: Proxy) -> bool:
    """The calm places got calmer, and the edges no steeper."""
    old, new = (luma(proxy.inner(proxy.crops)) for proxy in (before, after))
    if min(old.shape[-2:]) < 8:
        return False
    return bool(
        _slopes(new, 1, 0.5) < 0.95 * _slopes(old, 1, 0.5)
        and _slopes(new, 3, 0.97) < 1.02 * _slopes(old, 3, 0.97)
    )


def _slopes(plane: Tensor, cell: int, rank: float) -> Tensor:
    """A quantile of the gradients between cells. In larger cells the noise counts for less."""
    plane = F.avg_pool2d(plane, cell)
    return plane.diff(dim=2)[..., :-1].hypot(plane.diff(dim=3)[..., :-1, :]).quantile(rank)
