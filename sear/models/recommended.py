"""The models that suit a laptop, and when a run would have gained by them. docs/models.md has the reasons."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sear.models import installed
from sear.models.catalogue import ModelError, catalogue


class _Lead(NamedTuple):
    """Where a model is clearly better than the built-in tools: from this severity of its task on."""

    severity: int
    damage: str


# The severity of an enlargement is its factor.
_LEADS = {
    "realesr-general-x4v3": _Lead(4, "small pictures"),
    "drunet-color": _Lead(3, "strong noise"),
}


class Recommendation:
    """Is shown each photo of a run, and then has one sentence for its summary, or none."""

    def __init__(self) -> None:
        self._wanted: set[str] = set()

    def see(self, item: Mapping[str, Any]) -> None:
        """`item` is a photo's JSON. Only a photo for which SEAR chose the tools counts."""
        if item.get("status") == "restored" and item.get("route") != "none":
            found = item.get("diagnosis", {})
            self._wanted |= {
                name for name, lead in _LEADS.items() if found.get(catalogue()[name].task, 0) >= lead.severity
            }

    def sentence(self) -> str | None:
        """Whoever has a model for the same job has chosen already."""
        if not (names := [name for name in _LEADS if name in self._wanted and not _has_a_peer(name)]):
            return None
        damage = " and ".join(_LEADS[name].damage for name in names)
        models = " and ".join(f"{name} ({(catalogue()[name].size or 0) / 1e6:.0f} MB)" for name in names)
        return (
            f"On {damage}, {models} {'do' if names[1:] else 'does'} clearly better than the built-in tools, "
            "in more time: see `sear models pull recommended`."
        )


def _has_a_peer(name: str) -> bool:
    job = catalogue()[name].job
    try:
        return any(model.job == job for model in installed.installed_restorers())
    except ModelError:  # The run has warned of it.
        return False
