"""Brings a run's findings into the log. It changes nothing that a person has entered."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from ror_assets.files import digest
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.log import origin
from ror_assets.incidents.log.footage import plays_in_browsers, relative_path, source_of
from ror_assets.incidents.log.matching import match
from ror_assets.incidents.log.records import Details, Entry, Recording, Workings
from ror_assets.incidents.log.store import IncidentLog, Transaction, now
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.perception.records import Moment
from ror_assets.video.records import Unreadable, Video

ClockReader = Callable[[Video, bool | None], datetime | None]
"""Is given a video and `day_first`."""
_Row = tuple[Recording, Sequence[Moment], Workings]


@dataclass(frozen=True)
class Findings:
    """What one run made of all the clips that the project has now."""

    videos: Sequence[Video]
    results: Sequence[IncidentReport]
    events: Sequence[Event]
    moments: Sequence[Moment] = ()
    candidates: Sequence[CandidateReport] = ()
    onsets: Sequence[Onset] = ()
    captions: Sequence[FrameCaption] = ()
    unreadable: Sequence[Unreadable] = ()
    second_look: bool = False


def take_in(
    log: IncidentLog,
    findings: Findings,
    camera_pattern: str | None = None,
    read_clock: ClockReader | None = None,
    day_first: bool | None = None,
) -> None:
    log.create()
    with log.open() as transaction:
        earlier = transaction.recordings()
    # Whatever opens a video is done before the log is locked, so that people can go on working.
    current = _current(log, findings, earlier, camera_pattern, read_clock, day_first)
    digests = {video.digest for video in findings.videos}
    removed = {one.video.digest for one in earlier if one.video.digest not in digests and source_of(log, one)}

    with log.open(write=True) as transaction:
        logged = _grouped(transaction.entries("TRUE"), "video_digest")
        rows = [*current, *_departed(transaction, current, removed, logged)]
        transaction.replace_recordings(rows)
        transaction.set_note("unreadable", findings.unreadable)
        events = _grouped(findings.events, "video_id")
        examined = {recording.video.video_id for recording, *_ in current if recording.result.report}
        # Copies of one video share their events, which go under the first copy's id.
        for recording in {row[0].video.digest: row[0] for row in reversed(rows)}.values():
            video = recording.video
            if video.video_id in examined or events[video.video_id]:
                _update(transaction, recording, events[video.video_id], logged[video.digest])
                continue
            for entry in logged[video.digest]:
                listed = entry.listed and (recording.listed or entry.is_checked)
                _put_if_changed(transaction, entry, replace(entry, video_id=video.video_id, listed=listed))


def start_afresh(log: IncidentLog) -> None:
    """Take every clip out, until a run brings it in again. Events that people have changed stay."""
    if log.exists():
        with log.open(write=True) as transaction:
            rows = [_stored(transaction, replace(one, listed=False)) for one in transaction.recordings()]
            transaction.replace_recordings(rows)


def new_id(transaction: Transaction, video_digest: str, contact: float) -> str:
    """The prefix keeps a spreadsheet from reading an id such as 12e45678 as a number."""
    ids = (f"ev-{digest(video_digest, round(contact, 1), attempt)[:8]}" for attempt in count())
    return next(event_id for event_id in ids if not transaction.has(event_id))


def time_of(recording: Recording, seconds: float) -> datetime | None:
    return recording.started_at and recording.started_at + timedelta(seconds=int(seconds))


def _grouped(records: Iterable[Any], field: str) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for record in records:
        groups[getattr(record, field)].append(record)
    return groups


def _current(
    log: IncidentLog,
    findings: Findings,
    earlier: Sequence[Recording],
    pattern: str | None,
    read_clock: ClockReader | None,
    day_first: bool | None,
) -> list[_Row]:
    results, events, moments, candidates, onsets, captions = (
        _grouped(getattr(findings, name), "video_id")
        for name in ("results", "events", "moments", "candidates", "onsets", "captions")
    )
    known = {recording.video.digest: recording for recording in earlier}
    rows: list[_Row] = []
    for video in findings.videos:
        name = video.video_id
        before = known.get(video.digest)
        was_read = bool(read_clock and before and before.clock_was_read and before.day_first == day_first)
        # Reading a clock takes a second, so it is done once, and only where there is an event to date.
        reader = read_clock if events[name] and not was_read else None
        still_holds = before and (before.time_source == "file name" or was_read)
        started = _started(video, before if still_holds else None, reader, day_first)
        result = results[name][0] if results[name] else IncidentReport(name, None, 0, failure="it was not examined")
        camera_id = origin.camera_id(video.path, pattern)
        onset = onsets[name][result.incident] if onsets[name] else None
        risks = [moment.risk for moment in moments[name]] + [one.probability for one in (onset.risks if onset else ())]
        recording = Recording(
            video,
            relative_path(log, video.path),
            camera_id,
            *started,
            result,
            clock_was_read=was_read or reader is not None,
            day_first=day_first,
            risk=max(risks, default=None),
            plays_in_browsers=before.plays_in_browsers if before else plays_in_browsers(video),
        )
        voters = tuple(one for one in candidates[name] if one.incident == result.incident)
        workings = Workings(voters, onset, tuple(captions[name]), findings.second_look)
        rows.append((recording, moments[name], workings))
    return rows


def _started(
    video: Video, known: Recording | None, read_clock: ClockReader | None, day_first: bool | None
) -> tuple[datetime | None, str | None]:
    """A file's metadata comes last, as it often gives the time of an export."""
    if named := origin.time_in_name(video.path):
        return named, "file name"
    if known and known.time_source in ("file name", "burned-in clock"):
        return known.started_at, known.time_source
    if read_clock and (shown := read_clock(video, day_first)):
        return shown, "burned-in clock"
    written = origin.time_in_metadata(video.path)
    return written, "file metadata" if written else None


def _stored(transaction: Transaction, recording: Recording) -> _Row:
    video_id = recording.video.video_id
    return recording, transaction.moments(video_id), transaction.workings(video_id)


def _departed(
    transaction: Transaction, current: Sequence[_Row], removed: set[str], logged: Mapping[str, Sequence[Entry]]
) -> list[_Row]:
    """The recordings whose content is not among today's clips.

    One whose file was deleted keeps its report, if it got one, and one that was overwritten does if it has events.
    One that the user took out of the project does not.
    """
    digests, names = {row[0].video.digest for row in current}, {row[0].video.video_id for row in current}
    rows: list[_Row] = []
    for recording in transaction.recordings():
        video = recording.video
        if video.digest in digests:
            continue
        recording, moments, workings = _stored(transaction, recording)
        listed = recording.listed and video.digest not in removed
        if video.video_id in names or recording.result.report is None:
            listed = listed and any(entry.listed for entry in logged[video.digest])
        if video.video_id in names:
            recording = _renamed(recording, f"{video.video_id}~{video.digest[:8]}")
        if listed or logged[video.digest]:
            rows.append((replace(recording, listed=listed), moments, workings))
    return rows


def _renamed(recording: Recording, video_id: str) -> Recording:
    report = recording.result.report and replace(recording.result.report, video_id=video_id)
    result = replace(recording.result, video_id=video_id, report=report)
    return replace(recording, video=replace(recording.video, video_id=video_id), result=result)


def _update(transaction: Transaction, recording: Recording, events: Sequence[Event], logged: Sequence[Entry]) -> None:
    video = recording.video
    found = [_details(event, recording) for event in events]
    matched = match(found, logged)
    for place, (event, details) in enumerate(zip(events, found, strict=True)):
        entry = matched.get(place)
        if entry is None:
            event_id = new_id(transaction, video.digest, event.contact)
            entry = Entry(event_id, video.video_id, video.digest, details, event.confidence, now())
            transaction.put(replace(entry, said=details, latest=details, cues=event.cues))
            continue
        updated = replace(entry, video_id=video.video_id, latest=details, cues=event.cues)
        if not (entry.is_checked and entry.listed):
            updated = replace(updated, details=details, said=details, confidence=event.confidence, listed=True)
            # Also where someone had added it and taken that back: nobody has seen these details.
            updated = replace(updated, changed_by=None, changed_at=None)
        _put_if_changed(transaction, entry, updated)
    kept = {entry.event_id for entry in matched.values()}
    for entry in logged:
        if entry.event_id not in kept:
            listed = entry.listed and entry.is_checked
            _put_if_changed(transaction, entry, replace(entry, video_id=video.video_id, latest=None, listed=listed))


def _put_if_changed(transaction: Transaction, old: Entry, new: Entry) -> None:
    if new != old:
        # Someone who is looking at the old values must not confirm the new ones unseen.
        visible = (new.details, new.listed) != (old.details, old.listed)
        transaction.put(replace(new, revision=old.revision + visible))


def _details(event: Event, recording: Recording) -> Details:
    return Details(
        kind=event.kind,
        label=event.label,
        severity=event.severity,
        start=round(event.start, 3),
        contact=round(event.contact, 3),
        end=round(event.end, 3),
        x=None if event.x is None else round(event.x, 3),
        y=None if event.y is None else round(event.y, 3),
        camera=event.camera,
        ego=event.ego,
        parties=event.parties,
        text=event.text,
        before=event.before,
        camera_id=recording.camera_id,
        occurred_at=time_of(recording, event.contact),
    )
