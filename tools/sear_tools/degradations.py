"""The built-in kinds of damage. Listing them imports no network: those load when a photo is looked at."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from sear import Degradation, Finding


def _later(module: str, function: str, *first: str) -> Callable[..., Any]:
    """A function of this package, imported when it is called."""
    return lambda *arguments: getattr(import_module(f"sear_tools.{module}"), function)(*first, *arguments)


def _built_in(name: str, simulator: str, **facts: Any) -> Degradation:
    """One of the diagnoser's. `simulator` names a function of `simulation`, and stands for it in a mix."""
    usual = {
        "detect": _later("diagnoser", "detect", name),
        "simulate": _later("simulation", simulator),
        "aliases": (simulator,),
        "scored": True,
    }
    return Degradation(name=name, **{**usual, **facts})


def _of_colour(name: str, simulator: str, **facts: Any) -> Degradation:
    return Degradation(
        name=name,
        detect=_later("colour", "detect", name),
        judge=_later("colour", "judge", name),
        simulate=_later("simulation_of_prints", simulator),
        sure=1,  # They cannot be told from chosen colours.
        on_prints=True,
        **facts,
    )


_only_hides_noise = _later("sharpness", "only_hides_noise")
locate_scratches = _later("scratch_masks", "locate")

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
        feigned=_later("enlarge", "repaints"),
        looks="too few pixels",
        words=(
            r"low[ -]?res\w*|(?:small|tiny|little) (?:image|photo|picture|pic)s?|thumbnails?",
            r"up-?(?:scal|sampl|siz)\w+|enlarg\w+|super[ -]?resol\w+|pixel+ated|resolution|too small",
        ),
    ),
    _of_colour(
        "fading",
        "fading",
        order=46,
        aliases=("faded",),
        changes=("colour shift", "clipping", "lifted blacks"),
        reveals=("jpeg", "noise"),
        resembles=("haze", "dark", "colour_cast"),
        looks="an old print or slide that has lost contrast, or turned red, magenta or yellow",
        words=(r"(?:un)?fad(?:e|ed|es|ing)|yellow(?:ed|ing)|discolou?r\w*|bleach\w+|washed[ -]out",),
    ),
    _of_colour(
        "colour_cast",
        "cast",
        order=48,
        aliases=("cast", "color_cast"),
        changes=("colour shift",),
        resembles=("dark",),
        looks="a wrong white balance, which makes everything too blue or too orange",
        words=(r"(?:colou?r[ -])?casts?|(?:(?:wrong|bad) )?white[ -]?balanc\w+|tint(?:s|ed)?",),
    ),
    Degradation(
        name="scratches",
        detect=_later("scratches", "detect"),
        locate=locate_scratches,
        judge=_later("scratches", "judge"),
        simulate=_later("simulation_of_prints", "scratches"),
        order=8,  # First: other tools would take them for detail.
        sure=1,
        on_prints=True,
        aliases=("dust",),
        changes=("lost texture",),
        resembles=("rain",),
        looks="dust, hairs, scratches or creases on a scanned print or film",
        words=(r"scratch\w*|dust\w*|creas(?:e|es|ed)|crack\w*|specks?",),
    ),
]
