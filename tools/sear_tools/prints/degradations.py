"""What SEAR knows of this family's degradations."""

from sear import Degradation
from sear_tools.declare import SURE, diagnosed, later

locate_scratches = later("prints.scratch_masks", "locate")


DEGRADATIONS = [
    diagnosed(
        "fading",
        "prints.simulation",
        "fading",
        order=46,
        sure=SURE,
        on_prints=True,
        aliases=("faded",),
        changes=("colour shift", "clipping", "lifted blacks"),
        reveals=("jpeg", "noise"),
        resembles=("haze", "dark", "overexposure", "colour_cast"),
        looks="an old print or slide that has lost contrast, or turned red, magenta or yellow",
        words=(r"(?:un)?fad(?:e|ed|es|ing)|yellow(?:ed|ing)|discolou?r\w*|bleach\w+|washed[ -]out",),
    ),
    Degradation(
        name="scratches",
        detect=later("judging.wear", "detect"),
        locate=locate_scratches,
        judge=later("prints.scratches", "judge"),
        simulate=later("prints.simulation", "scratches"),
        order=8,  # First: other tools would take them for detail.
        sure=SURE,
        on_prints=True,
        aliases=("dust",),
        changes=("lost texture",),
        resembles=("rain",),
        looks="dust, hairs, scratches or creases on a scanned print or film",
        words=(r"scratch\w*|dust\w*|creas(?:e|es|ed)|crack\w*|specks?",),
    ),
    Degradation(
        name="paper_texture",
        detect=later("prints.paper_texture", "detect"),
        judge=later("prints.paper_texture", "judge"),
        simulate=later("prints.scan_simulation", "paper_texture"),
        order=9,  # Before the tools that would take it for grain, and smooth the picture with it.
        sure=SURE,
        on_prints=True,
        aliases=("silk",),
        changes=("lost texture",),
        adds_texture=True,
        looks="the fine honeycomb or weave of a print's paper, all over the scan",
        words=(r"paper[ -]textures?|silk\w*|honeycomb\w*|linen",),
    ),
    Degradation(
        name="negative",
        detect=later("prints.negatives", "detect"),
        judge=later("prints.negatives", "judge"),
        simulate=later("prints.scan_simulation", "negative"),
        order=12,  # Before any other change of tone, which would spoil its curves.
        sure=SURE,
        on_prints=True,
        changes=("colour shift", "clipping", "lifted blacks"),
        reveals=("noise",),
        looks="a film negative: light and dark are swapped, under an orange mask",
        words=(r"negatives?|invert\w*|orange mask",),
    ),
]
