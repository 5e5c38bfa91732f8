"""The log as rows: one for each event in `events.csv`, and one for each clip in `reports.csv`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ror_assets.errors import RorError
from ror_assets.incidents.log.footage import frame_number, kept_times, source_of
from ror_assets.incidents.log.ranking import harm, severity_rank
from ror_assets.incidents.log.records import Details, Entry, Recording
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.records import IncidentReport, Report
from ror_assets.incidents.vocabulary import ACCIDENT, HAZARD, NO_CRASH, NO_INCIDENT, UNKNOWN


@dataclass(frozen=True)
class EventRow:
    event_id: str
    video: str
    kind: str
    label: str
    confidence: float
    start_seconds: float
    contact_seconds: float
    end_seconds: float
    x: float | None
    y: float | None
    camera: str
    camera_id: str
    ego: int
    parties: str
    status: str
    text: str
    severity: str
    occurred_at: str | None
    day: str
    note: str
    found_by: str
    corrected: str
    """The fields in which people differ from the models."""
    changed_by: str | None
    changed_at: str | None
    video_sha256: str
    situation: str
    collision_type: str | None
    light: str | None
    title: str


EVENT_COLUMNS = tuple(field.name for field in fields(EventRow))


def event_row(entry: Entry) -> EventRow:
    details = entry.details
    return EventRow(
        **details.model_dump(include=set(EVENT_COLUMNS) - {"ego", "parties", "occurred_at"}),
        title=details.title,
        event_id=entry.event_id,
        video=entry.video_id,
        confidence=round(entry.confidence, 4),
        start_seconds=details.start,
        contact_seconds=details.contact,
        end_seconds=details.end,
        ego=int(details.ego),
        parties=" ".join(party.kind for party in details.parties),
        status=entry.status,
        occurred_at=details.occurred_at.isoformat() if details.occurred_at else None,
        day=entry.day,
        found_by="models" if entry.said else "person",
        corrected=" ".join(entry.corrected),
        changed_by=entry.changed_by,
        changed_at=entry.changed_at.isoformat() if entry.changed_at else None,
        video_sha256=entry.video_digest,
    )


def gravest(entries: Sequence[Entry], report: Report | None) -> Entry | None:
    """Of the events that were not dismissed. What a person has confirmed goes before the models' guesses."""
    standing = (entry for entry in entries if entry.status != "dismissed")
    return max(
        standing,
        key=lambda one: (one.details.kind == "accident", one.status != "new", _gravity(one, report)),
        default=None,
    )


def _gravity(entry: Entry, report: Report | None) -> tuple[bool, int, bool, int, float]:
    """Among events of one severity, the one that `report` tells of stays first."""
    details = entry.details
    is_reported = report is not None and details.text == report.reason.strip()
    return details.kind == "accident", severity_rank(details), is_reported, harm(details), entry.confidence


def checked_result(log: IncidentLog, recording: Recording, entries: Sequence[Entry]) -> IncidentReport:
    """The models' report on a clip or, where people's entries differ from it, one made from its gravest event."""
    result = recording.result
    entry = gravest(entries, result.report)
    models_choice = max(entries, key=lambda one: _gravity(one, result.report), default=None)
    if entry is models_choice and all(one.status != "dismissed" and not _differs(one) for one in entries):
        return result
    scene = result.report.caption_before if result.report else ""
    if entry:
        report = report_from(log, recording, entry.details, scene)
    else:
        report = Report(
            result.video_id, 1, NO_INCIDENT, NO_CRASH, 0, UNKNOWN, 0, 0, 0, 0, scene, "No incident observed."
        )
    return replace(result, report=report, failure=None)


def _differs(entry: Entry) -> bool:
    reported = {"kind", "label", "severity", "start", "contact", "ego", "parties", "text", "before"}
    return entry.latest is None or any(getattr(entry.details, name) != getattr(entry.latest, name) for name in reported)


def report_from(log: IncidentLog, recording: Recording, details: Details, scene: str) -> Report:
    video, kinds = recording.video, Counter(party.kind for party in details.parties)
    try:
        times = kept_times(log, source_of(log, recording) or video)
    except RorError:
        times = np.arange(video.frame_count) * video.duration / video.frame_count
    return Report(
        video_id=video.video_id,
        onset_frame=frame_number(times, details.start),
        detection=ACCIDENT if details.kind == "accident" else HAZARD,
        severity=details.severity,
        ego_involved=int(details.ego),
        label=details.label,
        cyclists=kinds["cyclist"] + kinds["motorcycle"],
        animals=kinds["animal"],
        pedestrians=kinds["pedestrian"],
        vehicles=kinds["car"] + kinds["lorry"] + kinds["bus"] + kinds["vehicle"],
        caption_before=details.before or scene,
        reason=details.text,
    )
