"""Each shipped weights file has a recipe of its name. Here they are, with the weights that they build on."""

from graphlib import TopologicalSorter

_TOOLS = (
    "light_cleaner",
    "derainer",
    "enlarger",
    "upscaler",
    "sharpener",
    "deringer",
    "blur",
    "heading",
    "light",
    "colour",
    "negative",
)
NEEDS: dict[str, tuple[str, ...]] = {
    "cleaner": (),
    "denoiser": (),
    "derainer": (),
    "light_cleaner": ("cleaner",),
    "enlarger": (),
    "upscaler": (),
    "sharpener": ("denoiser",),
    "deringer": ("cleaner", "denoiser"),
    "blur": (),
    "heading": (),
    "light": (),
    "colour": (),
    "negative": ("colour",),
    "scratch_finder": (),
    "filler": (),
    "naturalness": (),
    "detail": ("blur",),
    "backbone": (),
    "fusion": ("backbone", "detail", "colour"),
    "tone_fusion": ("backbone", "light", "colour"),
    "detail_critic": (*_TOOLS, "scratch_finder", "filler", "detail"),
    "opinion": ("backbone", "tone_fusion", "detail_critic"),
}


def with_needs(names: list[str]) -> list[str]:
    """Those recipes and all that they build on, each after what it needs."""
    found, waiting = {}, list(names)
    while waiting:
        name = waiting.pop(0)
        found[name] = NEEDS[name]
        waiting += [need for need in NEEDS[name] if need not in found]
    return list(TopologicalSorter(found).static_order())
