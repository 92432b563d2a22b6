"""The vision-language model: a second opinion, an agenda and a judge."""

from collections.abc import Callable

from sear.counsel import Counsel
from sear.settings import Settings
from sear.workbench import Workbench


def counsellor(settings: Settings) -> Callable[[Workbench], Counsel]:
    """Makes each photo's counsel. Called once a run."""
    return Counsel
