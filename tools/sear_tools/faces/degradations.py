"""What SEAR knows of this family's degradations."""

from typing import TYPE_CHECKING, Any

from sear import Degradation, Finding
from sear_tools.declare import SURE, later

if TYPE_CHECKING:
    from sear import Proxy


def _of_faces(module: str, **facts: Any) -> Degradation:
    locate, gain = (later(f"faces.{module}", function) for function in ("locate", "gain"))

    def judge(before: "Proxy", after: "Proxy") -> float:
        return gain(before.crops, after.crops, before.region(locate).within(before.windows, before.crops))

    return Degradation(locate=locate, judge=judge, **facts)


def _soft_faces(proxy: "Proxy", scale: int) -> Finding:
    """Without a face model, they are named only if no deblurring or enlargement is going to treat them."""
    finding: Finding = later("faces.softness", "detect")(proxy, scale)
    if not finding.probability or "soft_faces" in proxy.expected or later("faces.softness", "has_model")():
        return finding
    blurs = (later("judging.diagnoser", "detect", blur) for blur in ("motion_blur", "defocus_blur"))
    return Finding() if scale > 1 or any(blur(proxy, scale).severity for blur in blurs) else finding


DEGRADATIONS = [
    _of_faces(
        "red_eye",
        name="red_eye",
        detect=later("faces.red_eye", "detect"),
        label="red-eye",
        order=7,  # Its mask fits the pupils as they were before any step.
        sure=SURE,
        aliases=("red_eyes",),
        looks="pupils that a flash has lit red",
        words=(r"red[ -]?(?:eyes?|pupils?)",),
    ),
    _of_faces(
        "softness",
        name="soft_faces",
        detect=_soft_faces,
        label="softness of faces",
        order=90,
        sure=1,  # Face models invent features, so their work is only suggested.
        aliases=("faces",),
        changes=("lost texture", "halos"),
        looks="faces whose eyes and mouths have lost their detail",
        words=(r"soft faces?|face restor\w+",),
    ),
]
