"""The desk's web app."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from ror_assets.errors import RorError
from ror_assets.incidents.desk import media, views
from ror_assets.incidents.desk.cameras import camera_routes
from ror_assets.incidents.desk.pack.clip import Spotter
from ror_assets.incidents.desk.previews import Order, Preview, Previews
from ror_assets.incidents.desk.searching import Found, Searches
from ror_assets.incidents.desk.upkeep import Upkeep
from ror_assets.incidents.desk.views import Json
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.footage import excerpts
from ror_assets.incidents.log.hand_edits import edited_copies
from ror_assets.incidents.log.query import Filters, breakdown, by_status
from ror_assets.incidents.log.records import Entry, Recording, Status
from ror_assets.incidents.log.search import FootageSearch
from ror_assets.incidents.log.store import IncidentLog, UnknownEvent
from ror_assets.incidents.pages.paths import drawing
from ror_assets.project.config import load_project
from ror_assets.web.guard import Guard

Chosen = Annotated[Filters, Depends()]
Count = Annotated[int, Query(ge=0, lt=2**53)]

_LONGEST_BODY = 128 * 1024
_STATUS_CODES: dict[type[Exception], int] = {
    UnknownEvent: 404,
    edits.StaleEdit: 409,
    edits.BadEdit: 422,
    edits.Overrules: 428,
}
# A pack's page holds its own style and pictures, runs nothing, and is shown within the desk.
_PACK_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src 'self'; frame-ancestors 'self'"


class _Addition(BaseModel):
    who: str
    values: dict[str, Any]


class _OnRevision(BaseModel):
    who: str
    revision: int
    overrule: bool = False


class _Edit(_OnRevision):
    values: dict[str, Any] = {}
    status: Status | None = None


class _Blurring(BaseModel):
    blur: bool = True


def create_app(log: IncidentLog, spotter: Callable[[], Spotter]) -> FastAPI:
    """`spotter` is called when the first pack is blurred."""
    shelf, upkeep = media.Shelf(log.root / "stores" / "desk"), Upkeep(log)
    previews, searches = Previews(log, shelf, spotter), Searches(lambda: FootageSearch(load_project(log.root)))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        upkeep.start()
        yield
        upkeep.close()
        previews.close()
        searches.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.add_middleware(Guard, name="desk", longest_body=_LONGEST_BODY)
    for routes in (
        _reading(log, upkeep, searches),
        _editing(log),
        camera_routes(log),
        _handing_over(log, previews),
        _playing(log, shelf),
    ):
        app.include_router(routes)
    for kind in (RorError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _reading(log: IncidentLog, upkeep: Upkeep, searches: Searches) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/desk")
    def desk() -> Json:
        with log.open() as transaction:
            about = {"project": log.root.resolve().name, "unreadable": len(transaction.note("unreadable", []))}
            return views.choices(transaction) | about | {"state": views.state(transaction)}

    @routes.get("/events")
    def queue(filters: Chosen, after: str | None = None, urgency: float = 0) -> Json:
        with log.open() as transaction:
            return views.queue(transaction, filters, (urgency, after) if after else None)

    @routes.get("/news")
    def news(filters: Chosen, news: Count | None = None) -> Json:
        """What has changed since the page last asked."""
        with log.open() as transaction:
            return views.news(transaction, filters, news) | {
                "problem": upkeep.problem,
                "edited_copies": edited_copies(log),
            }

    @routes.get("/counts")
    def counts(filters: Chosen) -> Json:
        with log.open() as transaction:
            return {"charts": breakdown(transaction, filters), "statuses": by_status(transaction, filters)}

    @routes.get("/events/{event_id}")
    def event(event_id: str) -> Json:
        return views.event(log, event_id)

    @routes.get("/recordings")
    def recordings(search: str = "", offset: Count = 0) -> Json:
        with log.open() as transaction:
            return views.recordings(transaction, search, offset)

    @routes.get("/footage")
    def footage(description: str, search: str = "") -> Found:
        return searches.ask(description, search)

    @routes.get("/recordings/{digest}")
    def recording(digest: str) -> Json:
        return views.recording(log, digest)

    return routes


def _editing(log: IncidentLog) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.post("/events/{event_id}")
    def edit(event_id: str, asked: _Edit) -> Json:
        edits.edit(log, event_id, asked.revision, asked.who, asked.values, asked.status, asked.overrule)
        return views.event(log, event_id)

    @routes.post("/events/{event_id}/undo")
    def undo(event_id: str, asked: _OnRevision) -> Json:
        edits.undo(log, event_id, asked.revision, asked.who, asked.overrule)
        return views.event(log, event_id)

    @routes.post("/recordings/{digest}/events")
    def add(digest: str, asked: _Addition) -> Json:
        return views.event(log, edits.add(log, digest, asked.who, asked.values).event_id)

    return routes


def _handing_over(log: IncidentLog, previews: Previews) -> APIRouter:
    routes = APIRouter(prefix="/api/events/{event_id}")

    @routes.post("/preview")
    def preview(event_id: str, asked: _Blurring) -> Preview:
        return previews.ask(_entry(log, event_id), asked.blur)

    @routes.get("/page")
    def page(event_id: str, order: Annotated[Order, Depends()]) -> HTMLResponse:
        return HTMLResponse(
            previews.page(_entry(log, event_id), order), headers={"Content-Security-Policy": _PACK_POLICY}
        )

    @routes.post("/hand-over")
    def hand_over(event_id: str, order: Order) -> Json:
        return {"url": previews.hand_over(_entry(log, event_id), order)}

    return routes


def _playing(log: IncidentLog, shelf: media.Shelf) -> APIRouter:
    routes = APIRouter()

    @routes.get("/recordings/{digest}/whole")
    def whole(digest: str) -> FileResponse:
        return FileResponse(media.source(log, _recording(log, digest)).path, media_type="video/mp4")

    @routes.get("/recordings/{digest}/parts/{number}")
    def part(digest: str, number: int) -> FileResponse:
        return FileResponse(media.part(shelf, media.source(log, _recording(log, digest)), number))

    @routes.get("/recordings/{digest}/excerpts/{name}")
    def excerpt(digest: str, name: str) -> FileResponse:
        kept = excerpts(log, _recording(log, digest).video.digest)
        return _file(next((one.path for one in kept if one.path.name == name), None))

    @routes.get("/recordings/{digest}/thumbnail")
    def moment(digest: str, at: Annotated[float, Query(ge=0, allow_inf_nan=False)]) -> FileResponse:
        return FileResponse(media.still(log, shelf, _recording(log, digest), at, media.THUMBNAIL_SIZE))

    @routes.get("/thumbnails/{event_id}")
    def thumbnail(event_id: str, large: bool = False) -> FileResponse:
        entry, size = _entry(log, event_id), media.STILL_SIZE if large else media.THUMBNAIL_SIZE
        if entry.evidence_deleted:
            raise UnknownEvent("This event's pictures were deleted by retention.")
        recording, details = _recording(log, entry.video_digest), entry.details
        return FileResponse(media.still(log, shelf, recording, details.contact, size, details.stream))

    @routes.get("/paths/{event_id}")
    def paths(event_id: str) -> Response:
        entry = _entry(log, event_id)
        shape = media.shape(log, _recording(log, entry.video_digest), entry.details)
        return Response(drawing(entry, *shape), media_type="image/svg+xml")

    @routes.get("/made/{name}")
    def made(name: Annotated[str, InPath(pattern=r"^[0-9a-f]+\.(mp4|zip)$")]) -> FileResponse:
        return _file(shelf.find(name))

    return routes


def _entry(log: IncidentLog, event_id: str) -> Entry:
    with log.open() as transaction:
        return transaction.entry(event_id)


def _recording(log: IncidentLog, digest: str) -> Recording:
    with log.open() as transaction:
        return transaction.recording(digest)


def _file(path: Path | None) -> FileResponse:
    if path is None:
        raise UnknownEvent("That file is no longer kept. Reload the page.")
    return FileResponse(path)


def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        names = dict.fromkeys(str(problem["loc"][-1]).replace("_", " ") for problem in error.errors())
        problems = (f"The desk cannot use the value given for “{name}”. Change it, or clear it." for name in names)
        return JSONResponse({"detail": " ".join(problems)}, 422)
    return JSONResponse({"detail": str(error)}, _STATUS_CODES.get(type(error), 500))
