"""Files that are sound, but that SEAR could only handle in part."""

from sear.errors import PhotoError


def animation() -> PhotoError:
    return PhotoError("an animation, and SEAR restores still photos only")


def several(count: int, things: str) -> PhotoError:
    return PhotoError(f"holds {count} {things}, and SEAR restores single photos only; split it first")
