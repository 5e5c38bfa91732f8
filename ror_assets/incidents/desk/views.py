"""What the desk's page is sent."""

from datetime import datetime, time
from typing import Any, get_args

from ror_assets.incidents.desk.media import pieces, shape
from ror_assets.incidents.events.words import HAZARD, heading
from ror_assets.incidents.log.edits import decision_on, undoable
from ror_assets.incidents.log.footage import source_of
from ror_assets.incidents.log.query import Filters, by_status, count_by, find, matching
from ror_assets.incidents.log.ranking import urgency
from ror_assets.incidents.log.records import Change, Details, Entry, Recording
from ror_assets.incidents.log.store import IncidentLog, Transaction
from ror_assets.incidents.log.watching import Gap, gaps_within, heard
from ror_assets.incidents.log.words import recordings_with
from ror_assets.incidents.pages import wording
from ror_assets.incidents.pages.paths import paths_of
from ror_assets.incidents.recordings.origins import on_clock
from ror_assets.perception.records import PartyKind
from ror_assets.perception.rules import situations

Json = dict[str, Any]
PAGE_LENGTH = 40
_MOST_NEWS = 200
_SITUATIONS_IN_USE = "SELECT DISTINCT situation, kind FROM events WHERE listed"


def choices(transaction: Transaction) -> Json:
    """For the filters and the form."""
    rules = situations()
    kinds = {name: one.kind for name, one in rules.items()} | {HAZARD: "hazard"}
    kinds |= {name: kind for name, kind in transaction.database.execute(_SITUATIONS_IN_USE) if name not in kinds}
    return {
        "situations": [
            {"name": name, "heading": heading(name), "kind": kind, "has_rule": name in rules}
            for name, kind in kinds.items()
        ],
        "collision_types": wording.COLLISION_TYPES,
        "outcomes": wording.OUTCOMES,
        "fields": {name: wording.field_name(name) for name in Details.model_fields},
        "parties": get_args(PartyKind),
        "cameras": sorted(count_by(transaction, Filters(), "camera_id")),
    }


def row(entry: Entry) -> Json:
    details = entry.details
    told = ("event_id", "video_id", "status", "listed", "revision", "changed_by", "evidence_deleted")
    return {
        **details.model_dump(include={"kind", "camera_id", "occurred_at", "contact", "start", "end"}),
        **{name: getattr(entry, name) for name in told},
        "title": details.title,
        "parties": ", ".join(map(wording.named, details.parties)),
        "confidence": entry.confidence if entry.said else None,
        "urgency": urgency(entry),
    }


def state(transaction: Transaction) -> str:
    """Changes whenever an event or a recording does."""
    return f"{transaction.news()} {transaction.note('runs', 0)}"


def news(transaction: Transaction, filters: Filters, since: int | None) -> Json:
    """What runs, `ror watch` and people have written. `rows` is None where it is too much to patch a list with."""
    latest = transaction.news()
    rows = None
    if since is not None and 0 <= latest - since <= _MOST_NEWS:
        matches = matching(transaction, filters, since)
        rows = [row(entry) | {"matches": entry.event_id in matches} for entry in transaction.put_since(since)]
    return {
        "rows": rows,
        "news": latest,
        "state": state(transaction),
        "unchecked": by_status(transaction, Filters()).get("new", 0),
        "statuses": by_status(transaction, filters),
        "unwatched": _unwatched(transaction, filters) | {"is_unused": _is_unused(transaction)},
    }


def _is_unused(transaction: Transaction) -> bool:
    """No video has been looked at, and no camera tried."""
    return not (transaction.database.execute("SELECT 1 FROM recordings").fetchone() or heard(transaction))


def _unwatched(transaction: Transaction, filters: Filters) -> Json:
    """Without this, time that nobody watched would read as calm."""
    gaps = gaps_within(transaction, filters.camera_id, filters.since, filters.until)
    cameras = heard(transaction)
    ended = [_seconds_within(gap, filters, cameras[gap.camera_id].zone) for gap in gaps if gap.end]
    return {"lasting": [gap for gap in gaps if not gap.end], "ended": len(ended), "seconds": sum(ended)}


def _seconds_within(gap: Gap, filters: Filters, zone: str | None) -> float:
    """Of an ended gap, the part that lies in the chosen days."""
    start, end = gap.start, gap.end or gap.start
    if filters.since and filters.since > start.date():
        start = on_clock(datetime.combine(filters.since, time.min), zone)
    if filters.until and filters.until < end.date():
        end = on_clock(datetime.combine(filters.until, time.max), zone)
    return max(round(end.timestamp() - start.timestamp()), 0)


def queue(transaction: Transaction, filters: Filters, after: tuple[float, str] | None) -> Json:
    entries = find(transaction, filters, PAGE_LENGTH + 1, after)
    return {
        "rows": [row(entry) for entry in entries[:PAGE_LENGTH]],
        "more": len(entries) > PAGE_LENGTH,
        "statuses": by_status(transaction, filters),
        "news": transaction.news(),
    }


def event(log: IncidentLog, event_id: str) -> Json:
    with log.open() as transaction:
        entry, history = transaction.entry(event_id), transaction.history(event_id)
    details, decision = entry.details, decision_on(entry, history)
    shown = recording(log, entry.video_digest, details)
    return {
        "entry": entry,
        "row": row(entry),
        "when": wording.when(details.occurred_at),
        "collision": wording.worded("collision_type", details.collision_type),
        "form": details.model_dump(mode="json") | {"label": wording.worded("label", details.label)},
        "worded": {name: wording.worded(name, value) for name, value in details},
        "accounts": {name: one and _account(one) for name, one in (("said", entry.said), ("latest", entry.latest))},
        "corrections": wording.corrections(entry),
        "paths": [{"name": path.name, "colour": path.colour} for path in paths_of(entry)],
        "decided_by": decision and decision.who,
        "history": [_change(one) for one in history],
        "can_undo": undoable(history) is not None,
        "recording": shown | {"pieces": [], "deleted": True} if entry.evidence_deleted else shown,
    }


def _account(details: Details) -> str:
    return f"{details.title} at {details.contact:.1f} s. {details.text}"


def _change(change: Change) -> Json:
    before = {name: value for name, value in change.before.items() if name != "status" or change.action == "undid"}
    differences = [] if change.action == "added" else wording.differences(before, change.after)
    return {name: getattr(change, name) for name in ("number", "who", "action", "at", "undone")} | {
        "differences": differences
    }


def recording(log: IncidentLog, digest: str, details: Details | None = None) -> Json:
    """All that the player and its timeline need, for the video stream that shows this event."""
    with log.open() as transaction:
        found = transaction.recording(digest)
        video, entries = found.video, transaction.entries("listed AND digest = ?", [digest])
        moments, workings = transaction.moments(video.video_id), transaction.workings(video.video_id)
    has_source = source_of(log, found) is not None
    width, height = shape(log, found, details) if details else (video.width, video.height)
    stream = details.stream if details else 0
    return _summary(found) | {
        "width": width,
        "height": height,
        "stream": stream,
        "frame_seconds": video.duration / video.frame_count,
        "has_source": has_source,
        "pieces": pieces(log, found, has_source, stream),
        "risks": [(round(moment.time, 2), round(moment.risk, 3)) for moment in moments],
        "unseen": [caption.time for caption in workings.captions if caption.failure],
        "events": [row(entry) for entry in entries],
    }


def recordings(transaction: Transaction, search: str, offset: int) -> Json:
    """Those without an event first, and of them the riskiest: that is where a missed event is likeliest."""
    events = dict(transaction.database.execute("SELECT digest, count(*) FROM events WHERE listed GROUP BY digest"))
    found = recordings_with(search, [one for one in transaction.recordings() if one.listed])
    found.sort(key=lambda one: (one.video.digest in events, one.result.report is not None, -(one.risk or 0)))
    rows = [_summary(one) | {"events": events.get(one.video.digest, 0)} for one in found[offset:][:PAGE_LENGTH]]
    return {"rows": rows, "more": len(found) > offset + PAGE_LENGTH, "total": len(found)}


def _summary(recording: Recording) -> Json:
    return {
        **{name: getattr(recording.video, name) for name in ("digest", "video_id", "duration")},
        **{
            name: getattr(recording, name)
            for name in ("camera_id", "started_at", "time_source", "risk", "zone", "live")
        },
        "failure": recording.result.failure,
    }
