"""The source text that a new plugin starts from."""

from typing import NamedTuple


class Start(NamedTuple):
    """A plain method for one task, as source text."""

    summary: str
    apply: str
    limits: str = "reach=1"
    fit: str = ""
    fitted: str = "float"


_SMOOTH = "smooth = F.avg_pool2d(pixels, 3, 1, 1, count_include_pad=False)\n    "
SOFTEN = Start("blends in a 3 x 3 average", _SMOOTH + "return pixels.lerp(smooth, 0.6 * call.strength)")
_SHARPEN = Start(
    "an unsharp mask", _SMOOTH + "return (pixels + call.strength * (pixels - smooth)).clamp(0, 1)"
)
STARTS = {
    "noise": SOFTEN,
    "jpeg": SOFTEN,
    "motion_blur": _SHARPEN,
    "defocus_blur": _SHARPEN,
    "rain": Start(
        "removes what is bright and narrow",
        "darkest = -F.max_pool2d(-pixels, (1, 3), 1, (0, 1))\n"
        "    return pixels.lerp(F.max_pool2d(darkest, (1, 3), 1, (0, 1)), call.strength)",
        "reach=2",
    ),
    "haze": Start(
        "makes the darkest tones black again",
        "veil = call.strength * call.fitted\n    return ((pixels - veil) / (1 - veil)).clamp(0, 1)",
        "reach=0,\n    is_global=True",
        "return min(0.6, float(proxy.overview.quantile(0.01)))",
    ),
    "dark": Start(
        "a power curve that lifts the middle tones",
        "return pixels ** (call.fitted**call.strength)",
        "reach=0,\n    is_global=True",
        "return min(0.9, 0.4 + float(proxy.overview.mean()))",
    ),
}
ENLARGE = Start(
    "bicubic resampling",
    'return F.interpolate(pixels, scale_factor=4, mode="bicubic").clamp(0, 1)',
    "scale=4,\n    reach=2",
)
BALANCE = Start(
    "gives each colour the same mean",
    "return (pixels * call.fitted**call.strength).clamp(0, 1)",
    "reach=0,\n    is_global=True",
    "means = proxy.overview.mean((2, 3), keepdim=True) + 0.01\n    return means.mean() / means",
    "Tensor",
)
# The cure of the stand-in damage in DEGRADATION.
UNSTRIPE = Start(
    "averages each row with its neighbours",
    'rows = F.pad(pixels, (0, 0, 1, 1), mode="replicate")\n'
    "    return pixels.lerp((rows[..., :-2, :] + rows[..., 2:, :]) / 2, call.strength / 2)",
)

PROJECT = """\
[build-system]
requires = ["setuptools>=70"]
build-backend = "setuptools.build_meta"

[project]
name = "sear-plugin-{name}"
version = "0.1.0"
description = "The tool {name} for SEAR"
# Install this where SEAR is. SEAR is not on a package index, so it is not named as a dependency.
dependencies = []

[project.entry-points."sear.tools"]
"{name}" = "{module}:TOOL"
{more}
[tool.setuptools]
py-modules = ["{module}"]
"""
ENTRY_POINT = """
[project.entry-points."sear.degradations"]
{task} = "{module}:DEGRADATION"
"""
DEGRADATION = '''
# The damage here is a stand-in: every other row is too bright. Rewrite the three functions for yours.
def simulate(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Adds it to a clean H x W x 3 picture of floats in 0..1."""
    signs = np.resize(np.float32([1, -1]), len(image))
    return image + rng.uniform(0.03, 0.08) * signs[:, None, None]


def detect(proxy: Proxy, scale: int) -> Finding:
    """How likely it is, and how bad from 0 to 4. From a probability of 0.5 it is named and treated."""
    rows = proxy.crops.mean((1, 3))
    pairs = rows.shape[1] // 2
    if pairs < 8:
        return Finding()
    steps = rows[:, 0 : 2 * pairs : 2] - rows[:, 1 : 2 * pairs : 2]
    depth = float(steps.median(1).values.abs().median())
    return Finding(probability=min(1, depth / 0.05), level=min(4, depth / 0.04))


DEGRADATION = Degradation(
    name="{task}",
    detect=detect,
    simulate=simulate,
    looks="alternating light and dark rows",  # for a vision-language model, and the review page
    order=5,  # lower is treated first: JPEG has 10, noise 20, blur 30 and 40, and the scene's faults more
    changes=(),  # what its cure may do unpunished, such as "colour shift" or "lost texture"
)

'''
FIT = '''
def fit(proxy: Proxy) -> {fitted}:
    """Runs once a photo. What it returns is `call.fitted`, the same in every tile."""
    {fit}

'''
MODULE = '''\
"""The tool {name} for SEAR. {help} each field."""

{imports}

{before}
def apply(pixels: Tensor, call: Call) -> Tensor:
    """`pixels` are N x 3 x H x W: RGB floats in 0..1. Return new ones, and leave these as they are."""
    {apply}


TOOL = Tool(
    name="{name}",
    task="{task}",
    summary="{summary}",
    apply=apply,
    {limits},
    cost=0.5,  # time a pixel, where the built-in denoiser is 1
    rank=-1,  # tried before the built-in tools, which have 0 to 2
    version="1",  # change it with the behaviour, so that memory forgets what the old one earned
)
'''
TEST = """\
from sear import check_tool

from {module} import {names}


def test_the_tool_keeps_the_contract():
    assert check_tool({arguments}) == []
"""
