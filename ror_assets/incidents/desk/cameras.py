"""The desk's list of cameras, and its changes to their settings."""

import re
import threading
import time
from dataclasses import replace
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from ror_assets.errors import RorError
from ror_assets.incidents.cameras import KnownCamera, known_cameras, save_camera, still_of
from ror_assets.incidents.desk.snapshot import take_snapshot
from ror_assets.incidents.desk.views import Json
from ror_assets.incidents.live.sources import sources_of
from ror_assets.incidents.log.edits import BadEdit, StaleEdit
from ror_assets.incidents.log.findings import grouped
from ror_assets.incidents.log.placing import follow_zones
from ror_assets.incidents.log.store import IncidentLog, UnknownEvent
from ror_assets.incidents.log.watching import Gap, gaps, heard, report_on
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.project.config import load_project
from ror_assets.project.settings.camera import CameraSettings, without_password

_MOST_GAPS = 50
_VARIABLE = re.compile(r"\$\{\w+\}")


class _Named(BaseModel):
    name: str


class _Change(_Named):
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
                _check_source(log, asked)
                save_camera(project, asked.name, asked.changes)
            except RorError as error:
                raise BadEdit(str(error)) from error
            project = load_project(log.root)
            if "time_zone" in asked.changes:
                _follow_zone(log, Cameras.of(project), asked.name)
        source = project.inputs.cameras[asked.name].source
        return {"source": source and without_password(source)}

    @routes.post("/api/cameras/snapshot")
    def snapshot(asked: _Named) -> Json:
        try:
            take_snapshot(load_project(log.root), asked.name)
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


def _check_source(log: IncidentLog, asked: _Change) -> None:
    """One wrong source would keep `ror watch` from starting any camera, and hides no password that it holds."""
    if source := asked.changes.get("source"):
        # `ror watch` may have variables that the desk lacks.
        settings = CameraSettings(source=_VARIABLE.sub("1", str(source)))
        sources_of([asked.name], {asked.name: settings}, log.root)


def _follow_zone(log: IncidentLog, cameras: Cameras, name: str) -> None:
    """Live events and gaps would keep the old clock until `ror watch` next ran."""
    follow_zones(log, cameras)
    with log.open(write=True) as transaction:
        if last := heard(transaction).get(name):
            report_on(transaction, replace(last, zone=cameras.zone_of(name)))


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
