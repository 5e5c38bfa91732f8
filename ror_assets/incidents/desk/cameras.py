"""The desk's list of cameras, and its changes to their settings."""

import threading
import time
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from ror_assets.errors import RorError
from ror_assets.incidents.cameras import KnownCamera, known_cameras, save_camera, still_of
from ror_assets.incidents.desk.views import Json
from ror_assets.incidents.log.edits import BadEdit, StaleEdit
from ror_assets.incidents.log.findings import grouped
from ror_assets.incidents.log.store import IncidentLog, UnknownEvent
from ror_assets.incidents.log.watching import Gap, gaps, heard
from ror_assets.project.config import load_project

_MOST_GAPS = 50


class _Change(BaseModel):
    name: str
    is_new: bool = False
    changes: dict[str, Any]
    was: dict[str, Any] = {}
    """The settings as the form showed them."""


def camera_routes(log: IncidentLog) -> APIRouter:
    routes, saving = APIRouter(), threading.Lock()

    @routes.get("/api/cameras")
    def listed() -> list[Json]:
        cameras = known_cameras(load_project(log.root))
        with log.open() as transaction:
            live, unwatched = heard(transaction), grouped(gaps(transaction), "camera_id")
        return [_row(camera, camera.name in live, unwatched[camera.name]) for camera in cameras]

    @routes.post("/api/cameras")
    def save(asked: _Change) -> Json:
        with saving:
            project = load_project(log.root)
            _check(asked, next((one for one in known_cameras(project) if one.name == asked.name), None))
            try:
                save_camera(project, asked.name, asked.changes)
            except RorError as error:
                raise BadEdit(str(error)) from error
        return {}

    @routes.get("/cameras/still")
    def still(name: str) -> Response:
        if picture := still_of(load_project(log.root), name):
            return Response(picture, media_type="image/jpeg")
        raise UnknownEvent("There is no picture of this camera yet.")

    return routes


def _check(asked: _Change, camera: KnownCamera | None) -> None:
    if camera is None:
        return
    if asked.is_new:
        raise BadEdit(f"There is a camera {asked.name} already. Choose it in the list, or give another name.")
    now = camera.settings.model_dump(mode="json")
    if any(
        _plain(now.get(key)) not in (_plain(asked.was.get(key)), _plain(value)) for key, value in asked.changes.items()
    ):
        raise StaleEdit("Someone has changed the same settings since you opened them. Discard yours to see theirs.")


def _plain(value: Any) -> Any:
    """Letter case and the order of names make no setting another."""
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return set(value)
    return value.casefold() if isinstance(value, str) else value


def _row(camera: KnownCamera, is_live: bool, unwatched: list[Gap]) -> Json:
    return vars(camera) | {
        "is_live": is_live,
        "silent_seconds": _seconds_since(camera.heard_at),
        "gap_count": len(unwatched),
        "gaps": [
            vars(gap) | {"seconds": gap.end and (gap.end - gap.start).total_seconds()} for gap in unwatched[:_MOST_GAPS]
        ],
    }


def _seconds_since(moment: datetime | None) -> float | None:
    """A time with no zone could be hours from the same time here."""
    return time.time() - moment.timestamp() if moment and moment.tzinfo else None
