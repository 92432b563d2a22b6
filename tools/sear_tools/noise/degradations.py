"""What SEAR knows of this family's degradations."""

from sear_tools.declare import diagnosed

DEGRADATIONS = [
    diagnosed(
        "jpeg",
        "noise.simulation",
        "jpeg",
        order=10,
        adds_texture=True,
        label="JPEG artefacts",
        looks="compression blocks and ringing",
        words=(
            r"(?:de-?)?jpe?gs?(?: (?:compression|art[ei]facts?|block\w*))*",
            r"(?:de-?)?block(?:s|y|ing|iness)?(?: art[ei]facts?)?|(?:over-?)?compress\w+(?: art[ei]facts?)?",
        ),
    ),
    diagnosed(
        "noise",
        "noise.simulation",
        "noise",
        order=20,
        adds_texture=True,
        reveals=("noise",),
        looks="grain or coloured speckle",
        words=(r"(?:de-?)?nois\w+|grain\w*|speckl\w+|high[ -]iso",),
    ),
    diagnosed(
        "rain",
        "noise.simulation",
        "rain",
        order=70,
        reveals=("rain",),
        looks="streaks of falling rain",
        words=(r"(?:de-?)?rain(?:y|ing|drops?|fall)?|drizzl\w+|downpours?|streak\w*",),
    ),
]
