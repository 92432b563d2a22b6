"""The built-in kinds of damage. Listing them imports no network: those load when a photo is looked at."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sear import Degradation, Finding

if TYPE_CHECKING:
    from numpy import ndarray
    from numpy.random import Generator

    from sear import Proxy


def _built_in(name: str, simulator: str, **facts: Any) -> Degradation:
    """`simulator` names a function of `simulation`, and stands for the degradation in a mix."""

    def detect(proxy: "Proxy", scale: int) -> Finding:
        from sear_tools.diagnoser import DIAGNOSER

        return DIAGNOSER.diagnose(proxy, scale).get(name, Finding())

    def simulate(image: "ndarray", rng: "Generator") -> "ndarray":
        return getattr(import_module("sear_tools.simulation"), simulator)(image, rng)

    usual = {"detect": detect, "simulate": simulate, "aliases": (simulator,), "scored": True}
    return Degradation(name=name, **{**usual, **facts})


def _only_hides_noise(before: "Proxy", after: "Proxy") -> bool:
    from sear_tools.sharpness import only_hides_noise

    return only_hides_noise(before, after)


# Darkness and haze can be a picture's mood, and their cures magnify whatever else it holds.
SURE = 0.9
_TONE = {"sure": SURE, "reveals": ("jpeg", "noise")}

DEGRADATIONS = [
    _built_in(
        "jpeg",
        "jpeg",
        order=10,
        label="JPEG artefacts",
        looks="compression blocks and ringing",
        words=(
            r"(?:de-?)?jpe?gs?(?: (?:compression|art[ei]facts?|block\w*))*",
            r"(?:de-?)?block(?:s|y|ing|iness)?(?: art[ei]facts?)?|(?:over-?)?compress\w+(?: art[ei]facts?)?",
        ),
    ),
    _built_in(
        "noise",
        "noise",
        order=20,
        reveals=("noise",),
        looks="grain or coloured speckle",
        words=(r"(?:de-?)?nois\w+|grain\w*|speckl\w+|high[ -]iso",),
    ),
    _built_in(
        "defocus_blur",
        "defocus",
        order=30,
        feigned=_only_hides_noise,
        looks="the subject is out of focus",
        words=(
            r"defocus\w*(?:[ -]blur\w*)?|out[ -]of[ -]focus(?: blur)?|(?:un|mis-?)focus+ed|lens blur",
            r"(?:missed|bad|soft|poor|wrong)[ -]focus|focus(?: blur)?",
        ),
    ),
    _built_in(
        "motion_blur",
        "motion",
        order=40,
        feigned=_only_hides_noise,
        looks="smearing in one direction",
        words=(
            r"motion(?:[ -]blur\w*)?|(?:camera|hand)[ -]?shake|shak(?:e|es|y|en|ing|iness)|smear\w*",
            r"(?:movement|shake) blur|blur\w* (?:by|from) (?:motion|movement|shake)|camera mov\w+|unsteady",
        ),
    ),
    _built_in(
        "dark",
        "dark",
        order=50,
        **_TONE,
        label="darkness",
        aliases=("darkness",),
        looks="underexposure",
        words=(
            r"dark\w*|low[ -]?light\w*|under[ -]?(?:expos\w+|lit)",
            r"(?:dim\w*|poor\w*|bad\w*)[ -]li(?:t|ght\w*)",
            r"dim|(?<!last )night\w*|gloom\w*|exposure|brightness|lighten\w*|brighten\w*",
        ),
    ),
    _built_in(
        "haze",
        "haze",
        order=60,
        **_TONE,
        looks="a veil of fog or smog",
        words=(r"(?:de-?)?haz\w+|(?:de-?)?fog\w*|mist(?:y|iness)?|smog\w*|murk\w*",),
    ),
    _built_in(
        "rain",
        "rain",
        order=70,
        reveals=("rain",),
        looks="streaks of falling rain",
        words=(r"(?:de-?)?rain(?:y|ing|drops?|fall)?|drizzl\w+|downpours?|streak\w*",),
    ),
    _built_in(
        "low_resolution",
        "lowres",
        order=100,
        detect=lambda proxy, scale: Finding(float(scale > 1), scale),
        looks="too few pixels",
        words=(
            r"low[ -]?res\w*|(?:small|tiny|little) (?:image|photo|picture|pic)s?|thumbnails?",
            r"up-?(?:scal|sampl|siz)\w+|enlarg\w+|super[ -]?resol\w+|pixel+ated|resolution|too small",
        ),
    ),
]
