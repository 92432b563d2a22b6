"""A small discriminator of fine texture, for an adversarial loss."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call

from sear_tools.networks.store import fast_precision
from sear_tools.networks.unet import high_pass


class Discriminator(nn.Module):
    """It sees the fine detail alone, so it cannot ask for another tone or colour."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, 2), nn.LeakyReLU(0.2)),
            *(nn.Conv2d(16, 32, 4, 2), nn.LeakyReLU(0.2)),
            *(nn.Conv2d(32, 64, 4, 2), nn.LeakyReLU(0.2)),
        )
        self.head = nn.Conv2d(64, 1, 1)

    def forward(self, detail: Tensor) -> Tensor:
        with fast_precision(detail.device):
            return self.head(self.body(detail)).float()

    def losses(self, output: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
        """The restorer's and its own. Each has a gradient for its own network only, so they can be added."""
        fake, real = (
            8 * high_pass(one).contiguous(memory_format=torch.channels_last) for one in (output, truth)
        )
        frozen = {key: value.detach() for key, value in self.named_parameters()}
        own = F.softplus(self(fake.detach())).mean() + F.softplus(-self(real)).mean()
        return F.softplus(-functional_call(self, frozen, fake)).mean(), own
