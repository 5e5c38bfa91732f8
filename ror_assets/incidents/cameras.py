"""The cameras of a project: those that ror.yaml names, and those that the log has heard of."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.incidents.log.footage import excerpts, measured, source_of
from ror_assets.incidents.log.placing import time_of
from ror_assets.incidents.log.records import Recording
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.log.watching import Heard, heard, shown
from ror_assets.incidents.recordings.origins import Cameras, check_events
from ror_assets.project.config import change_settings, load_project
from ror_assets.project.editing import REMOVE
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.settings.camera import CameraSettings, without_password
from ror_assets.video.encode import jpeg
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit

STILL_SIZE = 960
_LONGEST_NAME = 80


@dataclass(frozen=True)
class KnownCamera:
    name: str
    settings: CameraSettings
    """With the password hidden in its `source`."""
    source: str
    heard_at: datetime | None
    """Its latest frame, on its own clock."""
    watching: bool
    problem: str | None
    """Why `ror watch` does not watch it now, or does so less well."""
    events: int


def known_cameras(project: Project) -> list[KnownCamera]:
    """By name, as ror.yaml is now."""
    cameras, log = Cameras.of(load_project(project.root)), IncidentLog(project.root)
    live: dict[str, Heard] = {}
    events: Counter[str] = Counter()
    newest: dict[str, Recording] = {}
    if log.exists():
        with log.open() as transaction:
            query = "SELECT camera_id, count(*) FROM events WHERE listed GROUP BY 1"
            live, events = heard(transaction), Counter(dict(transaction.database.execute(query).fetchall()))
            newest = {one.camera_id: one for one in _oldest_first(transaction.recordings())}

    def known(name: str) -> KnownCamera:
        settings, last, file = cameras.settings.get(name, CameraSettings()), live.get(name), newest.get(name)
        hidden = settings.source and without_password(settings.source)
        heard_at = shown(last.heard_at, cameras.zone_of(name)) if last and last.heard_at else None
        running = last if last and last.is_running else None
        return KnownCamera(
            name,
            settings.model_copy(update={"source": hidden}),
            (running and running.source) or hidden or (last.source if last else ""),
            heard_at or (time_of(file, file.video.duration) if file else None),
            watching=running is not None and running.problem is None,
            problem=(running.problem or running.warning) if running else None,
            events=events[name],
        )

    return [known(name) for name in sorted({*cameras.settings, *live, *newest}, key=str.casefold)]


def _oldest_first(recordings: list[Recording]) -> list[Recording]:
    return sorted(
        (one for one in recordings if one.listed), key=lambda one: one.started_at.timestamp() if one.started_at else 0
    )


def save_camera(project: Project, name: str, changes: Mapping[str, Any]) -> None:
    """Add a camera to ror.yaml, or change it. An empty value goes back to its default."""
    if not 0 < len(name) <= _LONGEST_NAME or name != name.strip() or not name.isprintable():
        raise RorError(f"Give the camera a name of at most {_LONGEST_NAME} characters, with no space at either end.")
    if not os.access(project.root / CONFIG_FILE, os.W_OK):
        raise RorError(f"{project.root / CONFIG_FILE} is read-only.")
    earlier = load_project(project.root).inputs.cameras.get(name)
    if earlier and earlier.source and changes.get("source") == without_password(earlier.source):
        # It is what a form was shown, and would overwrite the password.
        changes = {key: value for key, value in changes.items() if key != "source"}
    elif "***" in str(changes.get("source")):
        raise RorError("The address has *** in place of its password. Type the whole address again.")
    check_events(changes.get("events") or (), "events")
    values = {key: value for key, value in changes.items() if value not in (None, "", [], ())}
    edits: dict[tuple[str, ...], Any] = {("cameras", name, key): values.get(key, REMOVE) for key in changes}
    left = earlier and earlier.model_fields_set - changes.keys()
    change_settings(project.root, edits if values or left else {("cameras", name): {}})


def still_path(root: Path, name: str) -> Path:
    """Where `ror watch` keeps a recent frame."""
    return root / "stores" / "cameras" / f"{digest(name)[:16]}.jpg"


def still_of(project: Project, name: str) -> bytes | None:
    """A recent frame as JPEG: from `ror watch`, or else from the newest footage that is left."""
    with suppress(FileNotFoundError):
        return still_path(project.root, name).read_bytes()
    log = IncidentLog(project.root)
    with log.open() as transaction:
        recordings = _oldest_first([one for one in transaction.recordings() if one.camera_id == name])
    for recording in reversed(recordings):
        kept = (measured(log, one.path, "") for one in excerpts(log, recording.video.digest))
        if video := source_of(log, recording) or next(kept, None):
            (image,) = stream_images(video, [0], *fit(video.width, video.height, STILL_SIZE))
            return jpeg(image)
    return None
