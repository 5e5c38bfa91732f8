"""What the desk's page is sent."""

from typing import Any, get_args

from ror_assets.incidents.desk.media import pieces
from ror_assets.incidents.log.edits import undoable
from ror_assets.incidents.log.footage import source_of
from ror_assets.incidents.log.query import Filters, by_status, count_by, find
from ror_assets.incidents.log.ranking import urgency
from ror_assets.incidents.log.records import Entry, Recording
from ror_assets.incidents.log.store import IncidentLog, Transaction
from ror_assets.incidents.vocabulary import LABELS, SEVERITIES
from ror_assets.perception.records import Kind

Json = dict[str, Any]
PAGE_LENGTH = 40


def choices(transaction: Transaction) -> Json:
    """For the filters and the form."""
    labels = dict.fromkeys([*LABELS, *count_by(transaction, Filters(), "label")])
    cameras = sorted(count_by(transaction, Filters(), "camera_id"))
    return {"labels": list(labels), "severities": SEVERITIES, "parties": get_args(Kind), "cameras": cameras}


def row(entry: Entry) -> Json:
    details = entry.details
    return {
        **details.model_dump(include={"kind", "parties", "camera_id", "occurred_at", "contact", "start", "end"}),
        **{name: getattr(entry, name) for name in ("event_id", "video_id", "status", "listed", "revision")},
        "title": details.title,
        "confidence": entry.confidence if entry.said else None,
        "urgency": urgency(entry),
    }


def queue(transaction: Transaction, filters: Filters, after: tuple[float, str] | None) -> Json:
    entries = find(transaction, filters, PAGE_LENGTH + 1, after)
    return {
        "rows": [row(entry) for entry in entries[:PAGE_LENGTH]],
        "more": len(entries) > PAGE_LENGTH,
        "statuses": by_status(transaction, filters),
        "change": transaction.changes(),
    }


def event(log: IncidentLog, event_id: str) -> Json:
    with log.open() as transaction:
        entry, history = transaction.entry(event_id), transaction.history(event_id)
    return {
        "entry": entry,
        "row": row(entry),
        "corrected": entry.corrected,
        "history": history,
        "can_undo": undoable(history) is not None,
        "recording": recording(log, entry.video_digest),
    }


def recording(log: IncidentLog, digest: str) -> Json:
    """All that the player and its timeline need."""
    with log.open() as transaction:
        found = transaction.recording(digest)
        video, entries = found.video, transaction.entries("listed AND digest = ?", [digest])
        moments, workings = transaction.moments(video.video_id), transaction.workings(video.video_id)
    times = {caption.frame: caption.time for caption in workings.captions}
    rated = workings.onset.risks if workings.onset else ()
    risks = [(moment.time, moment.risk) for moment in moments]
    risks += [(times[risk.frame], risk.probability) for risk in rated if risk.frame in times]
    has_source = source_of(log, found) is not None
    return _summary(found) | {
        "width": video.width,
        "height": video.height,
        "frame_seconds": video.duration / video.frame_count,
        "has_source": has_source,
        "pieces": pieces(log, found, has_source),
        "risks": [(round(time, 2), round(risk, 3)) for time, risk in risks],
        "unseen": [caption.time for caption in workings.captions if caption.failure],
        "events": [row(entry) for entry in entries],
    }


def recordings(transaction: Transaction, search: str, offset: int) -> Json:
    """Those without an event first, and of them the riskiest: that is where a missed event is likeliest."""
    events = dict(transaction.database.execute("SELECT digest, count(*) FROM events WHERE listed GROUP BY digest"))
    words = search.casefold().split()
    found = [one for one in transaction.recordings() if one.listed and all(word in _words(one) for word in words)]
    found.sort(key=lambda one: (one.video.digest in events, one.result.report is not None, -(one.risk or 0)))
    rows = [_summary(one) | {"events": events.get(one.video.digest, 0)} for one in found[offset:][:PAGE_LENGTH]]
    return {"rows": rows, "more": len(found) > offset + PAGE_LENGTH, "total": len(found)}


def _words(recording: Recording) -> str:
    return f"{recording.video.video_id} {recording.camera_id} {recording.started_at or ''}".casefold()


def _summary(recording: Recording) -> Json:
    return {
        **{name: getattr(recording.video, name) for name in ("digest", "video_id", "duration")},
        **{name: getattr(recording, name) for name in ("camera_id", "started_at", "time_source", "risk")},
        "failure": recording.result.failure,
    }
