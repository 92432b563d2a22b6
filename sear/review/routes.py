"""The addresses that the page uses. A request names a photo by its id, and never a path."""

import asyncio
import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from sear.batch.record import Busy
from sear.errors import SearError, UsageError
from sear.files.formats import HEAD, recognise
from sear.files.reading import cause, read_file
from sear.review import account, display
from sear.review.cache import Cache
from sear.review.choices import Choices, Edited, Outdated
from sear.review.gallery import Gallery, Shot, UnknownPhoto
from sear.review.guard import Guard
from sear.review.renderer import Renderer
from sear.review.versions import Version

_PAGE = Path(__file__).with_name("page")
# Not `mimetypes`: on Windows it asks the registry, which can call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUSES = {UnknownPhoto: 404, UsageError: 400, Busy: 409, Edited: 409, Outdated: 409}
_THUMBNAIL_ROOM, _THUMBNAILS_AT_ONCE = 100 << 20, 2


def application(folder: Path) -> ASGIApp:
    handlers: dict[Any, Any] = dict.fromkeys((SearError, OSError, MemoryError), _explain)
    return Guard(Starlette(routes=routes(_Site(folder)), exception_handlers=handlers))


def routes(site: "_Site") -> list[Route]:
    return [
        Route("/", site.page),
        Route("/{name}", site.page),
        Route("/api/photos", site.photos),
        Route("/api/photos/{id}", site.details),
        Route("/api/photos/{id}/thumbnail", site.thumbnail),
        Route("/api/photos/{id}/output", site.output),
        Route("/api/photos/{id}/input", site.input),
        Route("/api/photos/{id}/version", site.version),
        Route("/api/photos/{id}/choose", site.choose, methods=["POST"]),
        Route("/api/photos/{id}/undo", site.undo, methods=["POST"]),
    ]


class _Site:
    def __init__(self, folder: Path) -> None:
        self._gallery, self._renderer = Gallery(folder), Renderer()
        self._choices = Choices(self._gallery, self._renderer)
        self._choices.recover()
        self._files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}
        self._thumbnails = Cache[bytes](_THUMBNAIL_ROOM, len)
        self._decoding = threading.Semaphore(_THUMBNAILS_AT_ONCE)

    def page(self, request: Request) -> Response:
        if path := self._files.get(request.path_params.get("name", "index.html")):
            return Response(path.read_bytes(), media_type=_TYPES[path.suffix])
        return Response("Not Found", 404, media_type="text/plain")

    def photos(self, request: Request) -> Response:
        cards = account.cards(list(self._gallery.shots().values()))
        return _json({"folder": self._gallery.folder.name, "photos": cards})

    def details(self, request: Request) -> Response:
        return _json(account.details(self._gallery.inspect(request.path_params["id"])))

    async def thumbnail(self, request: Request) -> Response:
        def make(shot: Shot, abandoned: threading.Event) -> bytes:
            status, limit = shot.target.stat(), shot.settings["max_megapixels"]
            key = shot.id, shot.written, status.st_size, status.st_ctime_ns, status.st_mtime_ns
            with self._decoding:
                if abandoned.is_set():  # It was scrolled past.
                    return b""
                return self._thumbnails.get(key, lambda: display.thumbnail(shot.target, _output(shot), limit))

        return await self._picture(request, make)

    async def output(self, request: Request) -> Response:
        return await self._picture(request, lambda shot, _: _whole(shot, shot.target, _output(shot)))

    async def input(self, request: Request) -> Response:
        return await self._picture(request, lambda s, _: _whole(s, Path(s.entry.source), s.read_input()))

    async def version(self, request: Request) -> Response:
        def make(shot: Shot, abandoned: threading.Event) -> bytes:
            strength = request.query_params.get("strength", "100")[:4]
            picked = request.query_params.getlist("step")
            version = Version.of(shot.entry.item, picked, int(strength) if strength.isdecimal() else None)
            return display.whole(*self._renderer.render(shot, version.steps, abandoned))

        return await self._picture(request, make)

    async def choose(self, request: Request) -> Response:
        def act(id: str, body: dict[str, Any], **seen: Any) -> list[str]:
            item = self._gallery.inspect(id).entry.item
            version = Version.of(item, body.get("picked"), body.get("strength", 100))
            return self._choices.choose(id, version, **seen)

        return await self._change(request, act)

    async def undo(self, request: Request) -> Response:
        return await self._change(request, lambda id, _, **seen: self._choices.undo(id, **seen))

    async def _change(self, request: Request, act: Callable[..., list[str]]) -> Response:
        id = request.path_params["id"]
        try:
            body = await request.json()
            seen = {"revision": body["revision"], "over_edit": body.get("over_edit") is True}
        except (ValueError, TypeError, LookupError):
            raise UsageError("the request must be a JSON object with the photo's revision") from None
        said = await run_in_threadpool(act, id, body, **seen)
        photo = await run_in_threadpool(lambda: account.details(self._gallery.inspect(id)))
        return _json({"photo": photo, "said": said})

    async def _picture(self, request: Request, make: Callable[[Shot, threading.Event], bytes]) -> Response:
        """`make` runs in a thread, and its event is set if the browser gives up."""
        id, abandoned = request.path_params["id"], threading.Event()

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            abandoned.set()

        watcher = asyncio.create_task(watch())
        try:
            data = await run_in_threadpool(lambda: make(self._gallery.listed(id), abandoned))
        finally:
            watcher.cancel()
            abandoned.set()
        return Response(data, media_type="image/jpeg" if recognise(data[:HEAD]) == "jpeg" else "image/png")


def _output(shot: Shot) -> bytes:
    return read_file(shot.target, max_megapixels=shot.settings["max_megapixels"])


def _whole(shot: Shot, path: Path, data: bytes) -> bytes:
    return display.whole_file(path, data, shot.settings["max_megapixels"])


def _explain(request: Request, error: Exception) -> Response:
    named = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
    return _json({"error": named + cause(error), "kind": type(error).__name__}, status)


def _json(value: object, status: int = 200) -> Response:
    """In ASCII, which can carry a file name that is not valid Unicode."""
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")
