import pytest
import torch
import torch.nn.functional as F

from sear import Proxy
from sear.imaging.proxy import bicubic


@pytest.mark.parametrize("size", [(1, 1), (3, 30000), (227, 227), (700, 90), (1500, 2000)])
def test_the_proxy_is_small_native_and_on_the_jpeg_grid(size):
    pixels = torch.rand(1, 3, *size)
    proxy = Proxy.of(pixels)
    assert proxy.crops[:, 0].numel() <= 4 * 160 * 160
    assert max(proxy.overview.shape) <= 256
    assert proxy.inner(proxy.crops).numel() > 0
    for crop, window in zip(proxy.crops, proxy.windows, strict=True):
        left, top = round(float(window[0]) * size[1]), round(float(window[1]) * size[0])
        assert left % 8 == top % 8 == 0
        assert torch.equal(crop, pixels[0, :, top : top + crop.shape[1], left : left + crop.shape[2]])


def test_the_one_sharp_place_is_among_the_crops():
    pixels = torch.full((1, 3, 900, 900), 0.5)
    pixels[..., 600:760, 100:260] = torch.rand(160, 160)
    assert Proxy.of(pixels).crops[0].std() > 0.2


@pytest.mark.parametrize("shape", [(2, 3, 9, 14), (1, 1, 1, 5)])
def test_enlarging_on_the_cpu_matches_what_other_devices_do(shape):
    pixels, size = torch.rand(shape), (4 * shape[2], 4 * shape[3])
    assert torch.allclose(bicubic(pixels, *size), F.interpolate(pixels, size, mode="bicubic"), atol=1e-5)
