"""What SEAR knows of this family's degradations."""

from sear import Finding
from sear_tools.declare import diagnosed, later

DEGRADATIONS = [
    diagnosed(
        "low_resolution",
        "enlargement.simulation",
        "lowres",
        order=100,
        enlarges=True,
        detect=lambda proxy, scale: Finding(float(scale > 1), scale),
        rejects=later("enlargement.enlargers", "repaints"),
        looks="too few pixels",
        words=(
            r"low[ -]?res\w*|(?:small|tiny|little) (?:image|photo|picture|pic)s?|thumbnails?",
            r"up-?(?:scal|sampl|siz)\w+|enlarg\w+|super[ -]?resol\w+|pixel+ated|resolution|too small",
        ),
    ),
]
