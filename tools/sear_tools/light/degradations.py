"""What SEAR knows of this family's degradations."""

from sear_tools.declare import SURE, diagnosed

# Darkness and haze can be a picture's mood, and their cures magnify whatever else it holds.
_TONE = {"sure": SURE, "reveals": ("jpeg", "noise")}


DEGRADATIONS = [
    diagnosed(
        "dark",
        "light.simulation",
        "dark",
        order=50,
        **_TONE,
        unwanted_if_poor=True,  # as the labelled results show. For haze and casts there are too few to tell.
        label="darkness",
        aliases=("darkness",),
        looks="underexposure",
        words=(
            r"dark\w*|low[ -]?light\w*|under[ -]?(?:expos\w+|lit)",
            r"(?:dim\w*|poor\w*|bad\w*)[ -]li(?:t|ght\w*)",
            r"dim|(?<!last )night\w*|gloom\w*|exposure|brightness|lighten\w*|brighten\w*",
        ),
    ),
    diagnosed(
        "overexposure",
        "light.simulation",
        "bright",
        order=52,
        sure=SURE,
        resembles=("dark", "haze"),
        changes=("colour shift",),
        looks="too much light: pale colours, and highlights that are burnt out",
        words=(r"over[ -]?expos\w+|too (?:bright|light)|(?:blown|burnt)(?:[ -]out)?(?: highlights?)?",),
    ),
    diagnosed(
        "colour_cast",
        "light.simulation",
        "cast",
        order=48,
        sure=1,  # It cannot be told from the colour of the subject, or from a light that was liked.
        on_prints=True,
        aliases=("cast", "color_cast"),
        changes=("colour shift",),
        looks="a wrong white balance, which makes everything too blue, too green or too orange",
        words=(r"(?:colou?r[ -])?casts?|(?:(?:wrong|bad) )?white[ -]?balanc\w+|tint(?:s|ed)?",),
    ),
    diagnosed(
        "haze",
        "light.simulation",
        "haze",
        order=60,
        **_TONE,
        looks="a veil of fog or smog",
        words=(r"(?:de-?)?haz\w+|(?:de-?)?fog\w*|mist(?:y|iness)?|smog\w*|murk\w*",),
    ),
]
