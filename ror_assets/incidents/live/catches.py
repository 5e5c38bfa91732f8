"""A live event with its evidence, and its way into the log. Each gets a short clip of its own as its recording."""

import uuid
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import av

from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.incidents.events.measured import event_of
from ror_assets.incidents.live.feed import Feed, Origin
from ror_assets.incidents.log.footage import FARTHEST_FROM_CONTACT, MARGIN_SECONDS, excerpt_path, relative_path
from ror_assets.incidents.log.incoming import drafts, receipt
from ror_assets.incidents.log.intake import new_entry
from ror_assets.incidents.log.records import Details, Entry, Recording, Workings
from ror_assets.incidents.log.reporting import report_from
from ror_assets.incidents.log.store import IncidentLog, Transaction
from ror_assets.incidents.log.twins import ARRIVAL, twins_by_marks, twins_in_file, twins_of
from ror_assets.incidents.recordings.origins import Cameras, on_clock
from ror_assets.incidents.recordings.times import time_in_path
from ror_assets.incidents.records import IncidentReport
from ror_assets.perception.records import Occurrence
from ror_assets.progress import notice
from ror_assets.video.probe import probe
from ror_assets.video.records import Video

_BOX_HEADER_BYTES = 8


@dataclass(frozen=True)
class Catch:
    camera_id: str
    occurrence: Occurrence
    """On the clock of `video`."""
    video: Video
    origin: Origin
    """Of the contact, but with the time of the video's first frame."""


def catch(log: IncidentLog, camera_id: str, feed: Feed, occurrence: Occurrence) -> Catch:
    """If no clip can be cut, the event is still logged."""
    start = max(occurrence.start - MARGIN_SECONDS, occurrence.at - FARTHEST_FROM_CONTACT)
    end = min(occurrence.end + MARGIN_SECONDS, occurrence.at + FARTHEST_FROM_CONTACT)
    origin, path = feed.origin(occurrence.at), drafts(log) / f"{uuid.uuid4().hex}.mp4"
    try:
        path.parent.mkdir(exist_ok=True)
        start = feed.cut(start, end, path)
        _sign(path, f"{camera_id} {origin.stated_at.isoformat()}")
        video = probe(path)
    except (RorError, OSError, av.FFmpegError) as error:
        notice(f"{camera_id}: no evidence of an event could be kept. {error}")
        video = Video("", path, digest(path), end - start, 1, 1, 1)
    began = origin.stated_at - timedelta(seconds=occurrence.at - start)
    return Catch(camera_id, occurrence.shifted(-start), video, replace(origin, stated_at=began))


def _sign(path: Path, text: str) -> None:
    """In a box that players pass over. The log knows a clip by its hash, and two cameras may show the same."""
    content = text.encode()
    with path.open("ab") as file:
        file.write((len(content) + _BOX_HEADER_BYTES).to_bytes(4) + b"free" + content)


def log_catch(log: IncidentLog, transaction: Transaction, caught: Catch, cameras: Cameras) -> Entry | None:
    """None if the log has the event already. May be called again if the transaction fails."""
    origin, zone = caught.origin, cameras.zone_of(caught.camera_id)
    started_at, draft = on_clock(origin.stated_at, zone), caught.video
    named = origin.file and time_in_path(origin.file, cameras.incidents.log.day_first)
    # A wall clock's reading stays the same when its zone is corrected.
    stated_at = started_at.replace(tzinfo=None) if named and named.tzinfo is None else origin.stated_at
    path = excerpt_path(log, draft.digest, 0, draft.duration)
    video = replace(draft, video_id=f"{caught.camera_id}/{started_at:%Y%m%d_%H%M%S}_{draft.digest[:8]}", path=path)
    recording = Recording(
        video,
        relative_path(log, path),
        caught.camera_id,
        started_at,
        origin.time_source,
        IncidentReport(video.video_id, None, 0),
        risk=caught.occurrence.confidence,
        plays_in_browsers=True,
        stated_at=stated_at,
        zone=zone,
        lights=tuple(one for one in caught.occurrence.conditions if one.topic == "light"),
        live=True,
        marks=origin.marks,
    )
    entry = new_entry(
        transaction, event_of(caught.occurrence, video.video_id, video.digest, cameras.incidents), recording
    )
    if _is_logged(log, transaction, entry.details, origin):
        draft.path.unlink(missing_ok=True)
        return None
    if draft.path.exists():
        receipt(log, draft.digest).touch()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.path.replace(path)
    result = IncidentReport(video.video_id, report_from(log, recording, entry.details, ""), 0)
    transaction.add_recordings([(replace(recording, result=result), (), Workings())])
    transaction.put(entry)
    return entry


def _is_logged(log: IncidentLog, transaction: Transaction, details: Details, origin: Origin) -> bool:
    """A stream shows nothing twice. Files do: after a restart, as copies, under a new name, and to `ror report`."""
    if origin.file is None:
        return False
    if origin.time_source == ARRIVAL:
        # Two files may arrive together, and hold two events.
        twins = twins_in_file(log, transaction, details, origin.file, origin.second)
    else:
        twins = twins_of(transaction, details)
    by_marks = twins_by_marks(transaction, details, origin.marks)
    # Where both have a time in their names, equal pictures at another time are another event.
    sources = (transaction.recording(twin.video_digest).time_source for twin in by_marks)
    return bool(twins) or any(ARRIVAL in (source, origin.time_source) for source in sources)
