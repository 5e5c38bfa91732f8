"""The desk's web app."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi import Path as InPath
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from ror_assets.errors import RorError
from ror_assets.incidents.desk import media, views
from ror_assets.incidents.desk.pack.clip import Spotter
from ror_assets.incidents.desk.previews import Preview, Previews
from ror_assets.incidents.desk.upkeep import Upkeep
from ror_assets.incidents.desk.views import Json
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.footage import excerpts
from ror_assets.incidents.log.hand_edits import edited_copies
from ror_assets.incidents.log.query import Filters, breakdown, by_status
from ror_assets.incidents.log.records import Entry, Recording, Status
from ror_assets.incidents.log.store import IncidentLog, UnknownEvent
from ror_assets.web.guard import Guard

Chosen = Annotated[Filters, Depends()]
Count = Annotated[int, Query(ge=0, lt=2**53)]

_LONGEST_BODY = 128 * 1024
_STATUS_CODES: dict[type[Exception], int] = {UnknownEvent: 404, edits.StaleEdit: 409, edits.BadEdit: 422}


class _Addition(BaseModel):
    who: str
    values: dict[str, Any]


class _OnRevision(BaseModel):
    who: str
    revision: int


class _Edit(_OnRevision):
    values: dict[str, Any] = {}
    status: Status | None = None


class _Blurring(BaseModel):
    blur: bool = True


class _HandOver(_OnRevision, _Blurring):
    key: str


def create_app(log: IncidentLog, spotter: Callable[[], Spotter]) -> FastAPI:
    """`spotter` is called when the first pack is blurred."""
    shelf, upkeep = media.Shelf(log.root / "stores" / "desk"), Upkeep(log)
    previews = Previews(log, shelf, spotter)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        upkeep.start()
        yield
        upkeep.close()
        previews.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.add_middleware(Guard, name="desk", longest_body=_LONGEST_BODY)
    for routes in (_reading(log, upkeep), _editing(log), _handing_over(log, previews), _playing(log, shelf)):
        app.include_router(routes)
    for kind in (RorError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _reading(log: IncidentLog, upkeep: Upkeep) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/desk")
    def desk() -> Json:
        with log.open() as transaction:
            about = {"project": log.root.resolve().name, "unreadable": len(transaction.note("unreadable", []))}
            return views.choices(transaction) | about

    @routes.get("/events")
    def queue(filters: Chosen, after: str | None = None, urgency: float = 0) -> Json:
        with log.open() as transaction:
            return views.queue(transaction, filters, (urgency, after) if after else None)

    @routes.get("/news")
    def news(filters: Chosen, change: Count) -> Json:
        """What has changed since the page last asked."""
        with log.open() as transaction:
            return {
                "rows": [views.row(entry) for entry in transaction.changed_since(change)],
                "statuses": by_status(transaction, filters),
                "change": transaction.changes(),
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

    @routes.get("/recordings/{digest}")
    def recording(digest: str) -> Json:
        return views.recording(log, digest)

    return routes


def _editing(log: IncidentLog) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.post("/events/{event_id}")
    def edit(event_id: str, asked: _Edit) -> Json:
        edits.edit(log, event_id, asked.revision, asked.who, asked.values, asked.status)
        return views.event(log, event_id)

    @routes.post("/events/{event_id}/undo")
    def undo(event_id: str, asked: _OnRevision) -> Json:
        edits.undo(log, event_id, asked.revision, asked.who)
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

    @routes.post("/hand-over")
    def hand_over(event_id: str, asked: _HandOver) -> Json:
        return {"url": previews.hand_over(_entry(log, event_id), asked.revision, asked.blur, asked.key, asked.who)}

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

    @routes.get("/thumbnails/{event_id}")
    def thumbnail(event_id: str) -> FileResponse:
        entry = _entry(log, event_id)
        return FileResponse(media.thumbnail(log, shelf, _recording(log, entry.video_digest), entry))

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
        problems = (f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
        return JSONResponse({"detail": " ".join(problems)}, 422)
    return JSONResponse({"detail": str(error)}, _STATUS_CODES.get(type(error), 500))
