import numpy as np
import pytest
import torch

from sear import Proxy
from sear.imaging.pixels import to_samples, to_tensor


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(611, 403, 3), (403, 611), (40, 50, 3), (1, 700, 3)])
def test_samples_give_the_proxy_that_their_pixels_give(dtype, shape):
    image = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)[::-1]
    lazy, eager = Proxy.of(to_samples(image)), Proxy.of(to_tensor(image))
    assert torch.equal(lazy.crops, eager.crops)
    assert torch.equal(lazy.windows, eager.windows)
    assert torch.allclose(lazy.overview, eager.overview, atol=1e-6)
