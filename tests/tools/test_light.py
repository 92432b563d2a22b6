import numpy as np
import pytest
import torch
from skimage import color, data

from sear import diagnose, restore
from sear.bench.evaluation import compare
from sear.imaging import from_bytes, to_bytes
from sear_tools.light.grading import CORRECTIONS, NUMBERS, cleared

CHEEK = slice(115, 135), slice(130, 150)


def relit(image, *gains):
    return to_bytes((from_bytes(image) ** 2.2 * gains) ** (1 / 2.2))


def gain(image, truth, **settings):
    return compare(image, restore(image, upscale=1, **settings).image, truth)["gain_rgb"]


def corrected(task, pixels, seed):
    """With any numbers that the network might give, and a map that is the same all over."""
    generator = torch.Generator().manual_seed(seed)
    numbers, planes = (torch.randn(size, generator=generator) / 2 for size in ((1, NUMBERS), (1, 3, 1, 1)))
    return CORRECTIONS[task](pixels, numbers, planes.expand(pixels.shape))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("white", [(255, 255, 255), (254, 251, 255)])
def test_darkening_leaves_white_white(white, seed):
    sky = torch.tensor(white).view(1, 3, 1, 1) / 255
    assert torch.equal(corrected("overexposure", sky, seed), torch.ones_like(sky))


def test_clearing_thick_haze_spares_the_rounding_of_colours_and_deepens_real_ones():
    pixels = torch.tensor([[150, 150], [149, 130], [151, 110]]).view(1, 3, 1, 2) / 255
    result = cleared(pixels, torch.tensor(0.65), torch.tensor(4.0).log())
    faint, real = ((result.amax(1) - result.amin(1)) / (pixels.amax(1) - pixels.amin(1))).flatten()
    assert faint < 1.5 and real > 3.5


def test_darkened_lamplight_does_not_turn_green():
    lit = relit(data.astronaut()[:300, 50:450], 4, 2.8, 1)
    red, green, _ = (
        restore(lit, steps="darken").image[(lit[..., :2] > 250).all(2) & (lit[..., 2] < 200)].mean(0)
    )
    assert red > green + 3


@pytest.mark.parametrize("task", CORRECTIONS)
def test_a_ramp_gets_no_step(task):
    ramp = torch.linspace(0.05, 1, 1000).expand(1, 3, 1, -1)
    assert max(corrected(task, ramp, seed).diff().abs().max() for seed in range(5)) < 3 / 255


@pytest.mark.parametrize(("tool", "low", "high"), [("brighten", 25, 200), ("dehaze", 130, 210)])
def test_a_skyline_gets_no_halo(damaged, tool, low, high):
    image = damaged("dark" if tool == "brighten" else "haze").copy()
    image[:50], image[50:100] = high, low
    column = restore(image, steps=tool).image[:, 160].astype(int)
    assert np.ptp(column[42:50], 0).max() <= 4 >= np.ptp(column[50:58], 0).max()


@pytest.mark.parametrize("lightness", [1, 0.55, 0.3])
@pytest.mark.parametrize(("tool", "gains"), [("brighten", [0.15] * 3), ("white-balance", [1.3, 0.9, 0.35])])
def test_skin_gets_its_own_colour_at_any_tone(photo, lightness, tool, gains):
    truth = photo.copy()
    truth[70:180, 110:210] = relit(photo[70:180, 110:210], *lightness ** np.array([1, 1.15, 1.3]))
    result = restore(relit(truth, *gains), steps=tool).image
    (_, wanted, hue), (_, chroma, made) = (
        color.lab2lch(color.rgb2lab(image[CHEEK].mean((0, 1), keepdims=True) / 255))[0, 0]
        for image in (truth, result)
    )
    assert abs(made - hue) < 0.35
    assert 0.7 < chroma / wanted < 1.4


@pytest.mark.parametrize(
    ("gains", "least"),
    [((3, 3, 3), 3.5), ((1.3, 0.9, 0.35), 5), ((0.7, 1.15, 0.7), 3), ((0.12, 0.8, 0.9), 4)],
)
def test_wrong_light_is_found_and_undone(gains, least):
    truth = data.stereo_motorcycle()[0][::2, ::2]
    assert gain(relit(truth, *gains), truth, expect="damaged", prefer="fidelity") > least


def test_a_thing_on_a_white_ground_is_not_overexposed(photo):
    page = np.full((400, 400, 3), 250, np.uint8)
    disk = np.hypot(*np.mgrid[-120:120, -120:120]) < 115
    page[80:320, 80:320][disk] = photo[20:260, 40:280][disk]
    assert not diagnose(page)["overexposure"].severity


def test_a_sunset_stays():
    down = np.linspace(0, 1, 300)[:, None, None]
    sky = np.broadcast_to((1 - down) * [150, 70, 60] + down * [255, 170, 40], (300, 400, 3)).copy()
    sky[np.hypot(*np.mgrid[-190:110, -250:150]) < 18] = 255, 245, 200
    sky[np.arange(300)[:, None] > 230 + 15 * np.sin(np.arange(400) / 37)] = 25, 14, 12
    image = sky.round().astype(np.uint8)
    assert np.array_equal(restore(image, upscale=1).image, image)
