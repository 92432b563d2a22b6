"""What SEAR knows of this family's degradations."""

from sear_tools.declare import diagnosed, later

_only_hides_noise = later("blur.sharpness", "only_hides_noise")

DEGRADATIONS = [
    diagnosed(
        "defocus_blur",
        "blur.simulation",
        "defocus",
        order=30,
        rejects=_only_hides_noise,
        looks="the subject is out of focus",
        words=(
            r"defocus\w*(?:[ -]blur\w*)?|out[ -]of[ -]focus(?: blur)?|(?:un|mis-?)focus+ed|lens blur",
            r"(?:missed|bad|soft|poor|wrong)[ -]focus|focus(?: blur)?",
        ),
    ),
    diagnosed(
        "motion_blur",
        "blur.simulation",
        "motion",
        order=40,
        rejects=_only_hides_noise,
        looks="smearing in one direction",
        words=(
            r"motion(?:[ -]blur\w*)?|(?:camera|hand)[ -]?shake|shak(?:e|es|y|en|ing|iness)|smear\w*",
            r"(?:movement|shake) blur|blur\w* (?:by|from) (?:motion|movement|shake)|camera mov\w+|unsteady",
        ),
    ),
]
