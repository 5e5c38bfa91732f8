"""What a run found, as the log's records of each file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import Any

from ror_assets.incidents.events.records import Event
from ror_assets.incidents.log.footage import FARTHEST_FROM_CONTACT, plays_in_browsers, relative_path
from ror_assets.incidents.log.records import Neighbour, Recording, Workings
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.recordings.links import Link
from ror_assets.incidents.recordings.origins import Cameras, start_of
from ror_assets.incidents.recordings.times import is_numbered, time_in_metadata, time_in_path
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.perception.records import Condition, Moment
from ror_assets.video.records import Unreadable, Video

ClockReader = Callable[[Video, bool | None], datetime | None]
"""Is given a video and `day_first`."""
Row = tuple[Recording, Sequence[Moment], Workings]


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
    links: Sequence[Link] = ()
    conditions: Mapping[str, Sequence[Condition]] = field(default_factory=dict)


def grouped(records: Iterable[Any], name: str) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for record in records:
        groups[getattr(record, name)].append(record)
    return groups


def rows_of(
    log: IncidentLog, findings: Findings, earlier: Sequence[Recording], cameras: Cameras, read_clock: ClockReader | None
) -> Iterator[Row]:
    """No file that the log knows is opened again, unless a setting asks for its clock anew."""
    results, events, moments, candidates, onsets, captions = (
        grouped(getattr(findings, name), "video_id")
        for name in ("results", "events", "moments", "candidates", "onsets", "captions")
    )
    known, day_first = {one.video.digest: one for one in earlier}, cameras.incidents.log.day_first
    neighbours = _neighbours(findings)
    for video in findings.videos:
        name, before = video.video_id, known.get(video.digest)
        was_read = bool(read_clock and before and before.clock_was_read and before.day_first == day_first)
        # Reading a clock takes a second, so it is done once, and only where there is an event to date.
        reader = read_clock if events[name] and not was_read else None
        stated_at, time_source = _stated(video, before, was_read, reader, day_first)
        result = results[name][0] if results[name] else IncidentReport(name, None, 0, failure="it was not examined")
        camera_id = cameras.id_of(video.path)
        zone = cameras.zone_of(camera_id)
        started_at = stated_at and start_of(video, stated_at, zone)
        if before and zone and (before.stated_at, before.zone) == (stated_at, zone):
            # A copy of the file no longer tells which pass of a repeated hour it shows.
            started_at = max(filter(None, (started_at, before.started_at)), default=None)
        recording = Recording(
            video,
            relative_path(log, video.path),
            camera_id,
            started_at,
            time_source,
            result,
            clock_was_read=was_read or reader is not None,
            day_first=day_first,
            risk=max((moment.risk for moment in moments[name]), default=None),
            plays_in_browsers=before.plays_in_browsers if before else plays_in_browsers(video),
            stated_at=stated_at,
            zone=zone,
            lights=tuple(one for one in findings.conditions.get(name, ()) if one.topic == "light"),
            neighbours=neighbours.get(video.digest, ()),
        )
        voters = tuple(one for one in candidates[name] if one.incident == result.incident)
        onset = onsets[name][result.incident] if onsets[name] else None
        yield recording, moments[name], Workings(voters, onset, tuple(captions[name]), findings.second_look)


def _stated(
    video: Video, known: Recording | None, was_read: bool, read_clock: ClockReader | None, day_first: bool | None
) -> tuple[datetime | None, str | None]:
    """A file's metadata comes last, as it often gives the time of an export."""
    if named := time_in_path(video.path, day_first):
        return named, "file name"
    if known and known.time_source == "file name" and is_numbered(video.path):
        known = None
    if known and (known.time_source == "file name" or (known.time_source == "burned-in clock" and was_read)):
        return known.stated_at, known.time_source
    if read_clock and (shown := read_clock(video, day_first)):
        return shown, "burned-in clock"
    written = known.stated_at if known and known.time_source != "burned-in clock" else time_in_metadata(video.path)
    return written, "file metadata" if written else None


def _neighbours(findings: Findings) -> dict[str, tuple[Neighbour, ...]]:
    videos = {video.video_id: video for video in findings.videos}
    found: dict[str, list[Neighbour]] = defaultdict(list)
    for links in grouped(findings.links, "run").values():
        for place, link in enumerate(links):
            video, later = videos[link.video_id], (links[other] for other in range(place + 1, len(links)))
            reach = link.offset + video.duration + FARTHEST_FROM_CONTACT
            for other in takewhile(lambda one, reach=reach: one.offset < reach, later):  # type: ignore[misc]
                start, theirs = round(other.offset - link.offset, 6), videos[other.video_id]
                found[video.digest].append(Neighbour(theirs.digest, start, start + theirs.duration))
                found[theirs.digest].append(Neighbour(video.digest, -start, video.duration - start))
    return {digest: tuple(theirs) for digest, theirs in found.items()}
