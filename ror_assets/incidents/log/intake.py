"""Brings a run's findings into the log. It changes nothing that a person has entered."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count

from ror_assets.files import digest
from ror_assets.incidents.events import words
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.log.backups import start_log
from ror_assets.incidents.log.findings import ClockReader, Findings, Row, grouped, rows_of
from ror_assets.incidents.log.footage import source_of
from ror_assets.incidents.log.heirs import find_heirs, pass_on_evidence
from ror_assets.incidents.log.matching import match
from ror_assets.incidents.log.placing import follow_zones, place_events, put_if_changed, read_again, time_of
from ror_assets.incidents.log.records import Details, Entry, Recording
from ror_assets.incidents.log.store import IncidentLog, Transaction, now
from ror_assets.incidents.log.twins import cameras_dated_by_arrival, twins_by_marks, twins_of
from ror_assets.incidents.recordings.growing import marks_at
from ror_assets.incidents.recordings.origins import Cameras


def take_in(
    log: IncidentLog, findings: Findings, cameras: Cameras | None = None, read_clock: ClockReader | None = None
) -> None:
    start_log(log)
    follow_zones(log, cameras := cameras or Cameras())
    with log.open() as transaction:
        earlier = transaction.recordings("NOT live")
    # Whatever opens a video is done before the log is locked, so that people can go on working.
    current = list(rows_of(log, findings, earlier, cameras, read_clock))
    events = grouped(_without_live_events(log, findings.events, current), "video_id")
    digests, known = {video.digest for video in findings.videos}, {one.video.digest for one in earlier}
    departed = [one for one in earlier if one.video.digest not in digests]
    removed = {one.video.digest for one in departed if source_of(log, one)}
    heirs = find_heirs(log, departed, [row[0] for row in current if row[0].video.digest not in known])

    with log.open(write=True) as transaction:
        for old, new in heirs.items():
            for entry in transaction.entries("digest = ?", [old]):
                transaction.put(replace(entry, video_digest=new))
        rows = [*current, *_departed(transaction, current, removed | set(heirs), cameras)]
        transaction.replace_recordings(rows)
        transaction.set_note("unreadable", findings.unreadable)
        examined = {recording.video.video_id for recording, *_ in current if recording.result.report}
        # Copies of one video share their events, which go under the first copy's id.
        recordings = {row[0].video.digest: row[0] for row in reversed(rows)}.values()
        before = {heirs.get(one.video.digest, one.video.digest): one for one in reversed(earlier)}
        for recording in (one for one in recordings if one.video.digest in before):
            place_events(transaction, before[recording.video.digest], recording)
        logged = _logged(transaction)
        looked_at = [one for one in recordings if one.video.video_id in examined or events[one.video.video_id]]
        _update(transaction, looked_at, events, logged)
        for recording in recordings:
            if not (recording.video.video_id in examined or events[recording.video.video_id]):
                for entry in logged[recording.video.digest]:
                    listed = entry.listed and (recording.listed or entry.is_checked)
                    put_if_changed(transaction, entry, replace(_under(entry, recording), listed=listed))
    pass_on_evidence(log, heirs)


def start_afresh(log: IncidentLog) -> None:
    """Take every clip out, until a run brings it in again. Events that people have changed stay, and live ones."""
    if log.exists():
        with log.open(write=True) as transaction:
            rows = [_stored(transaction, replace(one, listed=False)) for one in transaction.recordings("NOT live")]
            transaction.replace_recordings(rows)


def new_id(transaction: Transaction, video_digest: str, contact: float) -> str:
    """The prefix keeps a spreadsheet from reading an id such as 12e45678 as a number."""
    ids = (f"ev-{digest(video_digest, round(contact, 1), attempt)[:8]}" for attempt in count())
    return next(event_id for event_id in ids if not transaction.has(event_id))


def new_entry(transaction: Transaction, event: Event, recording: Recording) -> Entry:
    video, details = recording.video, details_of(event, recording)
    event_id = new_id(transaction, video.digest, event.contact)
    return _following(Entry(event_id, video.video_id, video.digest, details, 0, now()), event, recording)


def _without_live_events(log: IncidentLog, events: Sequence[Event], current: Sequence[Row]) -> list[Event]:
    """`ror watch` dates a file with no time in its name by its arrival, so only pictures tell what it has logged."""
    with log.open() as transaction:
        cameras = cameras_dated_by_arrival(transaction)
    watched = {row[0].video.video_id: row[0] for row in current if row[0].camera_id in cameras}

    def is_logged(event: Event, recording: Recording) -> bool:
        marks = marks_at(recording.video.path, event.contact)
        with log.open() as transaction:
            return bool(twins_by_marks(transaction, details_of(event, recording), marks))

    return [one for one in events if not (one.video_id in watched and is_logged(one, watched[one.video_id]))]


def _stored(transaction: Transaction, recording: Recording) -> Row:
    video_id = recording.video.video_id
    return recording, transaction.moments(video_id), transaction.workings(video_id)


def _logged(transaction: Transaction) -> Mapping[str, Sequence[Entry]]:
    return grouped(transaction.entries("digest NOT IN (SELECT digest FROM recordings WHERE live)"), "video_digest")


def _departed(transaction: Transaction, current: Sequence[Row], removed: set[str], cameras: Cameras) -> list[Row]:
    """The recordings whose content is not among today's clips.

    One whose file was deleted keeps its report, if it got one, and one that was overwritten does if it has events.
    One that the user took out of the project does not.
    """
    digests, names = {row[0].video.digest for row in current}, {row[0].video.video_id for row in current}
    logged = _logged(transaction)
    rows: list[Row] = []
    for recording in transaction.recordings("NOT live"):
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
            rows.append((replace(read_again(recording, cameras), listed=listed), moments, workings))
    return rows


def _renamed(recording: Recording, video_id: str) -> Recording:
    report = recording.result.report and replace(recording.result.report, video_id=video_id)
    result = replace(recording.result, video_id=video_id, report=report)
    return replace(recording, video=replace(recording.video, video_id=video_id), result=result)


def _update(
    transaction: Transaction,
    recordings: Sequence[Recording],
    events: Mapping[str, Sequence[Event]],
    logged: Mapping[str, Sequence[Entry]],
) -> None:
    """An event looks for its entry in its own file, then in the files beside that, and then by camera and time."""
    by_digest = {recording.video.digest: recording for recording in recordings}
    unmatched: list[tuple[Event, Recording]] = []
    spare: dict[str, list[Entry]] = {}
    for recording in recordings:
        found, theirs = events[recording.video.video_id], logged[recording.video.digest]
        matched = match([details_of(event, recording) for event in found], theirs)
        for place, entry in matched.items():
            put_if_changed(transaction, entry, _following(entry, found[place], recording))
        unmatched += [(event, recording) for place, event in enumerate(found) if place not in matched]
        spare[recording.video.digest] = [entry for entry in theirs if entry not in matched.values()]
    for event, recording in unmatched:
        if beside := _in_a_neighbour(event, recording, spare):
            entry, start = beside
            spare[entry.video_digest].remove(entry)
            home, on_its_clock = by_digest[entry.video_digest], _shifted(event, -start)
            # What people entered, and its history, counts in the seconds of the file that they saw.
            moved = _following(entry, *((on_its_clock, home) if entry.is_checked else (event, recording)))
            put_if_changed(transaction, entry, moved)
        elif not _is_logged_from_other_footage(transaction, event, recording, by_digest):
            transaction.put(new_entry(transaction, event, recording))
    for digest_, entries in spare.items():
        for entry in entries:
            left = replace(_under(entry, by_digest[digest_]), latest=None, listed=entry.listed and entry.is_checked)
            put_if_changed(transaction, entry, left)


def _is_logged_from_other_footage(
    transaction: Transaction, event: Event, recording: Recording, examined: Collection[str]
) -> bool:
    """By `ror watch`, or from a file that has gone since. One that is about to leave the log does not count."""
    twins = (one for one in twins_of(transaction, details_of(event, recording)) if one.video_digest not in examined)
    return any(twin.is_checked or transaction.recording(twin.video_digest).listed for twin in twins)


def _in_a_neighbour(event: Event, recording: Recording, spare: Mapping[str, list[Entry]]) -> tuple[Entry, float] | None:
    for neighbour in recording.neighbours:
        there = details_of(_shifted(event, -neighbour.start), recording)
        if matched := match([there], spare.get(neighbour.digest, [])):
            return matched[0], neighbour.start
    return None


def _shifted(event: Event, seconds: float) -> Event:
    return replace(event, start=event.start + seconds, contact=event.contact + seconds, end=event.end + seconds)


def _following(entry: Entry, event: Event, recording: Recording) -> Entry:
    """The entry, now that the models say this of it."""
    details = details_of(event, recording)
    entry = replace(_under(entry, recording), latest=details, cues=event.cues, view=event.view)
    if entry.is_checked and entry.listed:
        return entry
    entry = replace(entry, details=details, said=details, confidence=event.confidence, listed=True)
    # Also where someone had added it and taken that back: nobody has seen these details.
    return replace(entry, courses=event.courses, changed_by=None, changed_at=None)


def _under(entry: Entry, recording: Recording) -> Entry:
    """Under the file's present id. It gets a light that it lacked."""

    def renewed(details: Details) -> Details:
        is_unlit = details.light is None and (entry.said is None or entry.said.light is None)
        return details.model_copy(update={"light": recording.light_at(entry.details.contact)}) if is_unlit else details

    video, said = recording.video, entry.said and renewed(entry.said)
    return replace(entry, video_id=video.video_id, video_digest=video.digest, details=renewed(entry.details), said=said)


def details_of(event: Event, recording: Recording) -> Details:
    return Details(
        kind=event.kind,
        label=event.label,
        severity=event.severity,
        situation=event.situation or words.situation_of(event.label, event.kind, event.ego),
        collision_type=event.collision_type,
        light=event.light or recording.light_at(event.contact),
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
        stream=event.stream,
        camera_id=recording.camera_id,
        occurred_at=time_of(recording, round(event.contact, 3)),
    )
