"""One review of one folder: what the page can ask and do, apart from pictures."""

import concurrent.futures
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sear.errors import UsageError
from sear.plugins.diagnosis import label_of
from sear.review import account
from sear.review.choices import Choices, Seen
from sear.review.gallery import Gallery, Shot
from sear.review.renderer import Order, Renderer
from sear.review.saves import Save, Saves
from sear.review.searches import Searches
from sear.review.survey import Survey
from sear.review.thumbnails import Thumbnails
from sear.review.versions import Version

Json = dict[str, Any]
_QUICK = 0.5  # seconds for which a request waits for its save, before it leaves that to the background


class Session:
    def __init__(self, folder: Path, *, touch: bool = False, device: str = "auto") -> None:
        self.gallery = Gallery(folder)
        device = _device_for(self.gallery, device)
        self.renderer, self.thumbnails = Renderer(device), Thumbnails(device)
        self.saves, self._searches = Saves(), Searches(self.renderer, device)
        self._survey = Survey(self.gallery, self.thumbnails)
        self._choices = Choices(self.gallery, self.renderer, touch=touch)
        self._choices.recover()

    def photos(self) -> Json:
        mark, (shots, unread) = self._mark(), self._survey.shots()
        cards = [self._with_problem(card) for card in account.cards(shots)]
        labels = {fault: label_of(fault) for card in cards for fault in card["faults"]}
        name = self.gallery.folder.name
        return {"folder": name, "photos": cards, "labels": labels, "unread": unread, "mark": mark}

    def details(self, id: str) -> Json:
        saving, shot = self.saves.pending().get(id), self._survey.inspect(id)
        details = account.details(shot)
        card = self._with_problem(details["card"])
        return details | {"card": card, "found": self._searches.found(shot), "saving": saving}

    def status(self) -> Json:
        """What the page asks for all the while. `mark` changes when the photos should be listed again."""
        saving = self.saves.pending()
        rendering = {id: round(done, 2) for id, done in self.renderer.progress().items()}
        return {"mark": self._mark(), "saving": saving, "rendering": rendering, "news": self.saves.news()}

    def choose(self, seen: Seen, version: Version, *, background: bool) -> Json:
        return self._save(seen, version, partial(self._choices.choose, seen, version), background)

    def keep(self, seen: Seen, *, background: bool) -> Json:
        return self._save(seen, None, partial(self._choices.keep, seen), background)

    def undo(self, seen: Seen, *, background: bool) -> Json:
        return self._save(seen, None, partial(self._choices.undo, seen), background)

    def cancel(self, id: str) -> Json:
        self.saves.cancel(id)
        return {"photo": self.details(id), "said": []}

    def search(self, id: str, told: object, present: Version | None) -> Json:
        shot = self.gallery.listed(id)
        best, said = self._searches.search(shot, told, present or shot.version)
        return {"photo": self.details(id), "best": best, "said": said}

    def choose_many(self, action: object, ids: object) -> Json:
        """Start the action for those photos that it suits. It replaces no edit, and no own version."""
        if action not in ("accept", "suggestion", "reject", "undo"):
            raise UsageError("the action must be accept, suggestion, reject or undo")
        if not isinstance(ids, list) or not all(isinstance(id, str) for id in ids):
            raise UsageError("`ids` must be a list of the photos' ids")
        shots = [self.gallery.listed(id) for id in dict.fromkeys(ids) if id not in self.saves]
        saves = [save for shot in shots if (save := self._one_of_many(str(action), shot))]
        for save in saves:
            self.saves.announce(save)
        self.saves.start(saves)
        return {"started": [save.id for save in saves]}

    def _one_of_many(self, action: str, shot: Shot) -> Save | None:
        suggested, reviewed = tuple(shot.entry.item.get("suggested", ())), bool(shot.entry.choice)
        version = {"suggestion": Version(suggested), "reject": Version(())}.get(action)
        if not shot.entry.name or (action == "suggestion" and (reviewed or not suggested)):
            return None
        if action == "reject" and account.is_own_version(shot):
            return None
        if (action == "undo" and not reviewed) or (version and reviewed and version.looks_like(shot.version)):
            return None

        def act(order: Order) -> list[str]:
            now = self.gallery.inspect(shot.id)
            seen = Seen(shot.id, now.revision)
            if action == "undo":
                return self._choices.undo(seen, order)
            if version:
                return self._choices.choose(seen, version, order)
            settled = now.state == "missing" or now.verdict  # A deleted output is not brought back unseen.
            return [] if settled else self._choices.keep(seen, order)

        return Save(shot.id, shot.label, version, act)

    def _save(
        self, seen: Seen, version: Version | None, act: Callable[[Order], list[str]], background: bool
    ) -> Json:
        save = Save(seen.id, self.gallery.listed(seen.id).target.name, version, act)
        self.saves.start([save])
        if concurrent.futures.wait([save.outcome], _QUICK if background else None).done:
            said = save.outcome.result()
        else:
            said = []
            self.saves.announce(save)
        return {"photo": self.details(seen.id), "said": said}

    def _with_problem(self, card: Json) -> Json:
        return card | {"unsaved": self.saves.problem(card["id"])}

    def _mark(self) -> str:
        return f"{self.gallery.mark()}-{self.saves.ended}"


def _device_for(gallery: Gallery, setting: str) -> str:
    """With none named, a folder whose last run was kept to the CPU is reviewed there too."""
    if setting == "auto":
        on_cpu = any(run.get("settings", {}).get("device") == "cpu" for run in gallery.runs()[-1:])
        return "cpu" if on_cpu else setting
    if setting != "cpu":  # A missing device is reported now, and not with the first preview.
        from sear.execution.devices import choose_device

        choose_device(setting)
    return setting
