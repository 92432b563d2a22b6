"""The addresses that the page uses. A request names a photo by its id, and never a path."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sear.batch.record import Busy
from sear.errors import SearError, UsageError
from sear.files.formats import HEAD, recognise
from sear.files.reading import cause
from sear.review import display, teaching, toolbox
from sear.review.choices import Edited, Outdated, Seen
from sear.review.gallery import Shot, UnknownPhoto
from sear.review.guard import Guard
from sear.review.renderer import Order
from sear.review.session import Json, Session
from sear.review.versions import Version

_PAGE = Path(__file__).with_name("page")
# Not `mimetypes`: on Windows it asks the registry, which can call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUSES = {UnknownPhoto: 404, UsageError: 400, Busy: 409, Edited: 409, Outdated: 409}
_OBJECT, _LARGEST_REQUEST = TypeAdapter(Json), 32 << 20


def application(session: Session, secret: str) -> Guard:
    handlers: dict[Any, Any] = dict.fromkeys((SearError, OSError, MemoryError), _explain)
    return Guard(Starlette(routes=routes(_Site(session)), exception_handlers=handlers), secret)


def routes(site: "_Site") -> list[Route]:
    pictures = [site.thumbnail, site.output, site.input]
    versions = [site.version, site.sketch, site.glimpse, site.window, site.mask]
    changes = [site.choose, site.keep, site.undo, site.cancel, site.search]
    return [
        Route("/", site.page),
        Route("/{name}", site.page),
        *(Route(f"/api/{get.__name__}", get) for get in (site.photos, site.status, site.tools, site.rules)),
        Route("/api/photos/{id}", site.details),
        *(Route(f"/api/photos/{{id}}/{get.__name__}", get) for get in pictures),
        *(Route(f"/api/photos/{{id}}/{get.__name__}", get, methods=["GET", "POST"]) for get in versions),
        *(Route(f"/api/photos/{{id}}/{post.__name__}", post, methods=["POST"]) for post in changes),
        Route("/api/choices", site.choices, methods=["POST"]),
        Route("/api/rules/retract", site.retract, methods=["POST"]),
    ]


class _Site:
    def __init__(self, session: Session) -> None:
        self._session, self._renderer = session, session.renderer
        self._files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}

    def page(self, request: Request) -> Response:
        if path := self._files.get(request.path_params.get("name", "index.html")):
            return Response(path.read_bytes(), media_type=_TYPES[path.suffix])
        return Response("Not Found", 404, media_type="text/plain")

    def photos(self, request: Request) -> Response:
        return _json(self._session.photos())

    def status(self, request: Request) -> Response:
        return _json(self._session.status())

    def tools(self, request: Request) -> Response:
        return _json({"degradations": toolbox.listing()})

    def rules(self, request: Request) -> Response:
        return _json({"rules": teaching.rules(self._session.gallery)})

    def details(self, request: Request) -> Response:
        return _json(self._session.details(request.path_params["id"]))

    async def thumbnail(self, request: Request) -> Response:
        thumbnails = self._session.thumbnails
        make = thumbnails.of_input if request.query_params.get("of") == "input" else thumbnails.of
        return await self._picture(request, lambda shot, order: make(shot, order.abandoned))

    async def output(self, request: Request) -> Response:
        return await self._picture(request, lambda shot, _: _whole(shot, shot.target, shot.read_output()))

    async def input(self, request: Request) -> Response:
        return await self._picture(request, lambda s, _: _whole(s, Path(s.entry.source), s.read_input()))

    async def version(self, request: Request) -> Response:
        version, render = await _version(request), self._renderer.render
        return await self._picture(request, lambda shot, order: display.whole(*render(shot, version, order)))

    async def sketch(self, request: Request) -> Response:
        version = await _version(request)
        return await self._picture(request, lambda s, _: display.compact(*self._renderer.sketch(s, version)))

    async def glimpse(self, request: Request) -> Response:
        version = await _version(request)
        return await self._picture(request, lambda s, _: display.compact(*self._renderer.glimpse(s, version)))

    async def window(self, request: Request) -> Response:
        try:
            left, top, right, bottom = map(int, request.query_params.get("box", "").split(","))
        except ValueError:
            raise UsageError("the box must be LEFT,TOP,RIGHT,BOTTOM, in pixels of the input") from None
        version, box, render = await _version(request), (left, top, right, bottom), self._renderer.window
        return await self._picture(request, lambda s, order: display.whole(*render(s, version, box, order)))

    async def mask(self, request: Request) -> Response:
        """Its header gives the `turn` for new strokes."""
        version = await _version(request)

        def respond() -> Response:
            photo, mask = self._renderer.mask(
                self._session.gallery.listed(request.path_params["id"]), version
            )
            return Response(
                display.overlay(mask), media_type="image/png", headers={"sear-turn": str(photo.turn)}
            )

        return await run_in_threadpool(respond)

    async def choose(self, request: Request) -> Response:
        def act(body: Json) -> Json:
            seen, version = _seen(request, body), Version.of(body)
            return self._session.choose(seen, version, background=body.get("background") is True)

        return await _post(request, act)

    async def keep(self, request: Request) -> Response:
        return await self._change(request, self._session.keep)

    async def undo(self, request: Request) -> Response:
        return await self._change(request, self._session.undo)

    async def cancel(self, request: Request) -> Response:
        return await _post(request, lambda _: self._session.cancel(request.path_params["id"]))

    async def search(self, request: Request) -> Response:
        def act(body: Json) -> Json:
            present = Version.of(body) if "picked" in body else None
            return self._session.search(request.path_params["id"], body.get("assume", []), present)

        return await _post(request, act)

    async def choices(self, request: Request) -> Response:
        return await _post(request, lambda b: self._session.choose_many(b.get("action"), b.get("ids")))

    async def retract(self, request: Request) -> Response:
        def act(body: Json) -> Json:
            teaching.retract(self._session.gallery, body.get("name"))
            return {"rules": teaching.rules(self._session.gallery)}

        return await _post(request, act)

    async def _change(self, request: Request, act: Callable[..., Json]) -> Response:
        return await _post(request, lambda b: act(_seen(request, b), background=b.get("background") is True))

    async def _picture(self, request: Request, make: Callable[[Shot, Order], bytes]) -> Response:
        """`make` runs in a thread, and its order is abandoned if the browser gives up."""
        id, order = request.path_params["id"], Order()

        async def watch() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass
            order.abandoned.set()

        watcher = asyncio.create_task(watch())
        try:
            data = await run_in_threadpool(lambda: make(self._session.gallery.listed(id), order))
        finally:
            watcher.cancel()
            order.abandoned.set()
        return Response(data, media_type="image/jpeg" if recognise(data[:HEAD]) == "jpeg" else "image/png")


async def _post(request: Request, act: Callable[[Json], Json]) -> Response:
    return _json(await run_in_threadpool(act, await _body(request)))


async def _body(request: Request) -> Json:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > _LARGEST_REQUEST:
            raise UsageError(f"the request must be under {_LARGEST_REQUEST >> 20} MB")
    try:
        return _OBJECT.validate_json(data)  # Unlike `json`, it has a limit on nesting.
    except ValidationError as error:
        raise UsageError(f"the request must be a JSON object: {error.errors()[0]['msg']}") from None


def _seen(request: Request, body: Json) -> Seen:
    if "revision" not in body:
        raise UsageError("the request must give the photo's revision")
    return Seen(request.path_params["id"], body["revision"], body.get("over_edit") is True)


async def _version(request: Request) -> Version:
    """From the query; or from the body, since strokes are too long for an address."""
    if request.method == "POST":
        return Version.of(await _body(request))
    picked, strength = request.query_params.getlist("step"), request.query_params.get("strength", "100")[:4]
    return Version.of({"picked": picked, "strength": int(strength) if strength.isdecimal() else None})


def _whole(shot: Shot, path: Path, data: bytes) -> bytes:
    return display.whole_file(path, data, shot.settings["max_megapixels"])


def _explain(request: Request, error: Exception) -> Response:
    named = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
    return _json({"error": named + cause(error), "kind": type(error).__name__}, status)


def _json(value: object, status: int = 200) -> Response:
    """In ASCII, which can carry a file name that is not valid Unicode."""
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")
