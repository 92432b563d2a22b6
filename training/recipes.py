"""Each shipped weights file has a recipe of its name. Here they are, with the weights that they build on."""

from graphlib import TopologicalSorter

_TOOLS = (
    "light_cleaner",
    "enlarger",
    "upscaler",
    "sharpener",
    "blur",
    "heading",
    "tone",
    "colour",
    "negative",
)
NEEDS: dict[str, tuple[str, ...]] = {
    "cleaner": (),
    "light_cleaner": ("cleaner",),
    "enlarger": (),
    "upscaler": (),
    "sharpener": ("cleaner",),
    "blur": (),
    "heading": (),
    "tone": (),
    "colour": (),
    "negative": ("colour",),
    "scratch_finder": (),
    "naturalness": (),
    "detail": ("blur",),
    "tone_diagnoser": (),
    "backbone": (),
    "fusion": ("backbone", "detail", "tone", "colour", "tone_diagnoser"),
    "tone_critic": ("tone", "colour", "tone_diagnoser"),
    "detail_critic": (*_TOOLS, "scratch_finder", "detail"),
    "opinion": ("backbone", "tone_critic", "detail_critic"),
}


def with_needs(names: list[str]) -> list[str]:
    """Those recipes and all that they build on, each after what it needs."""
    found, waiting = {}, list(names)
    while waiting:
        name = waiting.pop(0)
        found[name] = NEEDS[name]
        waiting += [need for need in NEEDS[name] if need not in found]
    return list(TopologicalSorter(found).static_order())
