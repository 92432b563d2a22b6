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
        "haze",
        "light.simulation",
        "haze",
        order=60,
        **_TONE,
        looks="a veil of fog or smog",
        words=(r"(?:de-?)?haz\w+|(?:de-?)?fog\w*|mist(?:y|iness)?|smog\w*|murk\w*",),
    ),
]
