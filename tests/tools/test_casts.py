import torch

from sear.imaging.pixels import to_tensor
from sear.imaging.proxy import luma
from sear_tools.light import casts


def tinted(pixels, *channels):
    return pixels + torch.tensor(channels).view(1, 3, 1, 1)


def test_a_blue_veil_goes_and_brightness_stays(photo):
    grey = luma(to_tensor(photo)).expand(-1, 3, -1, -1) / 2
    veiled = tinted(grey, 0, 0.02, 0.08)
    cleared = casts.unveiled(veiled, casts.blue_veil(veiled))
    assert (cleared[:, 2] - cleared[:, 0]).abs().mean() < 0.02
    assert torch.allclose(luma(cleared), luma(veiled), atol=1e-6)


def test_a_blue_thing_is_no_veil(photo):
    pixels = to_tensor(photo).clone()
    pixels[..., :100, :] = torch.tensor([0.1, 0.2, 0.6]).view(1, 3, 1, 1)
    assert torch.equal(casts.unveiled(pixels, casts.blue_veil(pixels)), pixels)


def test_green_is_balanced_only_in_a_nearly_black_frame(photo):
    green = luma(to_tensor(photo)) * torch.tensor([0.7, 1, 0.5]).view(1, 3, 1, 1) + 0.05
    red, middle, blue = casts.balance(green / 15).flatten()
    assert middle < red < blue
    for kept in (green / 3, to_tensor(photo) / 15, torch.zeros(1, 3, 4, 4)):
        assert torch.allclose(casts.balance(kept), torch.ones(1), atol=0.02)
