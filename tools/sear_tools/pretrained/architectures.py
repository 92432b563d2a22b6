"""What each architecture needs beyond spandrel's own call, which pads to its least size and clamps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import torch
from torch import Tensor

from sear import Call, Proxy
from sear_tools.noise.denoisers import noise_level

if TYPE_CHECKING:
    from spandrel import ImageModelDescriptor

Network: TypeAlias = "ImageModelDescriptor"
_DRUNET_MOST = 75 / 255  # it was trained up to 50, and is published up to 75


def _plain(network: Network, picture: Tensor, call: Call) -> Tensor:
    return network(picture)


@dataclass(frozen=True)
class Handling:
    """forward: takes one picture, with the network's number of channels. The rest are as in `Tool`."""

    forward: Callable[[Network, Tensor, Call], Tensor] = _plain
    fit: Callable[[Network, Proxy], Any] | None = None
    strengths: tuple[float, ...] = (1.0,)
    multiple: int = 1
    reach: int = 32

    def run(self, network: Network, picture: Tensor, call: Call) -> Tensor:
        """A network for grey pictures takes the colours one by one."""
        parts = picture.split(network.input_channels, 1)
        return torch.cat([self.forward(network, part, call) for part in parts], 1)


def _drunet(network: Network, picture: Tensor, call: Call) -> Tensor:
    """spandrel's call would fix the noise level at 15."""
    level = torch.full_like(picture[:, :1], min(call.fitted * call.strength, _DRUNET_MOST))
    return network.model(torch.cat([picture, level], 1))


def _sigma(network: Network, proxy: Proxy) -> float:
    return float(noise_level(proxy).square().mean().sqrt())


def _fbcnn(network: Network, picture: Tensor, call: Call) -> Tensor:
    """Left to itself, it would guess the compression anew in each tile."""
    return network.model(picture, (call.fitted * call.strength).clamp(0, 1).to(picture))[0]


def _compression(network: Network, proxy: Proxy) -> Tensor:
    """FBCNN's own estimate of 1 - quality / 100, on the busiest crop."""
    return network.model(proxy.crops[:1, : network.input_channels].contiguous())[1]


def _signed(network: Network, picture: Tensor, call: Call) -> Tensor:
    """It was trained on -1..1, and spandrel converts only the output."""
    return network(2 * picture - 1)


def _gfpgan(network: Network, picture: Tensor, call: Call) -> Tensor:
    """spandrel's call would pass 0..1, and leave the output random."""
    return (network.model(2 * picture - 1, return_rgb=False, randomize_noise=False)[0] + 1) / 2


def _codeformer(network: Network, picture: Tensor, call: Call) -> Tensor:
    """It too works in -1..1. Its weight is the highest, which keeps closest to the face that it is given."""
    return (network.model(2 * picture - 1, weight=1.0)[0] + 1) / 2


# Window attention and deblurring look far, so their tiles get more context and stay on the windows' grid.
HANDLING = {
    "CodeFormer": Handling(_codeformer),
    "DRUNet": Handling(_drunet, _sigma, strengths=(1, 1.4), multiple=8),
    "FBCNN": Handling(_fbcnn, _compression),
    "FFTformer": Handling(multiple=32, reach=64),
    "GFPGAN": Handling(_gfpgan),
    "MixDehazeNet": Handling(_signed),
    "Restormer": Handling(reach=64),
    "SCUNet": Handling(multiple=64, reach=64),
    "SwinIR": Handling(reach=64),
}
