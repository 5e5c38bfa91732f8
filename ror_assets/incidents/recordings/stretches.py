"""Watches the files of a run as one recording, and hands what was seen back to each file.

A run may go on for ever, so it is watched in stretches. A new file then costs its own stretch, however long the run.
"""

import dataclasses
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, TypeVar

from ror_assets.incidents.recordings.links import Link
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.perception.account import is_accident
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.clips import ClipWatcher, DamagedVideoError
from ror_assets.perception.records import Occurrence, Seen
from ror_assets.progress import meter
from ror_assets.video.content import VideoChangedError
from ror_assets.video.records import Unreadable, Video

Record = TypeVar("Record")

_STRETCH_SECONDS = 120
_LEAD_IN, _LEAD_OUT = 15.0, 10.0
"""Seconds of the files before and after a stretch that are watched with it."""
_AT_THE_EDGE = 1.5
"""Two stretches both see an event so near their edge, and each may put it on the other's side."""
_SAME_PLACE = 0.3
_VIDEO_ERRORS = (DamagedVideoError, VideoChangedError)
_TIMES = ("start", "end", "at", "time")


@dataclass(frozen=True)
class Piece:
    video: Video
    offset: float
    """Its first frame on the run's clock."""
    owns_from: float
    """Before this, an earlier file shows the same."""
    clock: float

    @property
    def end(self) -> float:
        return self.offset + self.video.duration


def watch_recordings(
    watcher: ClipWatcher,
    videos: Sequence[Video],
    links: Sequence[Link],
    cameras: Cameras,
    is_mine: Callable[[str], bool] = lambda video_id: True,
) -> list[Seen | Unreadable]:
    """One result for each video, in their order. `is_mine` chooses the runs of a shard, by their first file."""
    runs = [run for run in _runs(videos, links) if is_mine(run[0].video.video_id)]
    results: dict[str, Seen | Unreadable] = {}
    with meter("Seconds of video watched", sum(run[-1].end for run in runs)) as advance:
        for run in runs:
            setup = cameras.setup_for(run[0].video.path)
            results |= {one.video_id: one for one in _watch_run(watcher, run, setup, advance)}
    first_copies = {video.digest: results[video.video_id] for video in reversed(videos) if video.video_id in results}
    for video in videos:
        if video.video_id not in results and (same := first_copies.get(video.digest)):
            results[video.video_id] = (
                _named(same, video.video_id) if isinstance(same, Seen) else replace(same, video_id=video.video_id)
            )
    return [results[video.video_id] for video in videos if video.video_id in results]


def _runs(videos: Sequence[Video], links: Sequence[Link]) -> list[list[Piece]]:
    """Where a run's first file stands among the videos. A copy of one of its files is not watched again."""
    by_id = {video.video_id: video for video in videos}
    linked: dict[str, list[Piece]] = defaultdict(list)
    for link in links:
        run = linked[link.run]
        reached = max(run[-1].end, run[-1].owns_from, link.offset) if run else 0
        run.append(Piece(by_id[link.video_id], link.offset, reached, link.clock))
    taken = {piece.video.digest for run in linked.values() for piece in run}
    alone = {video.video_id: [Piece(video, 0, 0, 0)] for video in videos if video.digest not in taken}
    runs = alone | linked
    return [runs[video_id] for video_id in by_id if video_id in runs]


def _watch_run(
    watcher: ClipWatcher, run: Sequence[Piece], setup: CameraSetup, advance: Callable[[float], None]
) -> list[Seen | Unreadable]:
    parts: dict[Piece, Seen] = {}
    alone: list[Seen | Unreadable] = []
    found: list[Occurrence] = []
    latest: list[Occurrence] = []
    owners = [piece for piece in run if piece.end > piece.owns_from]
    for _, stretch in groupby(run, lambda piece: piece.clock // _STRETCH_SECONDS):
        pieces = list(stretch)
        start, end = pieces[0].owns_from, max(piece.end for piece in pieces)
        if len(run) > 1 and (watched := _watch_stretch(watcher, owners, pieces, setup)):
            seen, origin = watched
            parts |= {piece: _part(seen, origin, piece) for piece in pieces}
            theirs = (one.shifted(origin) for one in seen.occurrences)
            found += [one for one in latest if one.at < start - 2 * _AT_THE_EDGE]
            latest = [one for one in latest if one.at >= start - 2 * _AT_THE_EDGE]
            _merge(latest, [one for one in theirs if start - _AT_THE_EDGE <= one.at < end + _AT_THE_EDGE])
            advance(max(end - start, 0))
        else:
            alone += [_alone(watcher, piece.video, setup, advance) for piece in pieces]
    owned = _by_owner(found + latest, list(parts))
    return [*alone, *(replace(part, occurrences=tuple(owned[piece])) for piece, part in parts.items())]


def _watch_stretch(
    watcher: ClipWatcher, owners: Sequence[Piece], pieces: Sequence[Piece], setup: CameraSetup
) -> tuple[Seen, float] | None:
    """What was seen, and the time on the run's clock that it counts from. None if one of its files is damaged."""
    start = max(pieces[0].offset - _LEAD_IN, 0)
    end = max(piece.end for piece in pieces) + _LEAD_OUT
    first = bisect_right(owners, start, key=lambda piece: piece.end)
    shown = owners[first : bisect_left(owners, end, key=lambda piece: piece.owns_from)]
    until = round(end - start, 6) if shown[-1].end > end else None
    try:
        return watcher.watch_joined([(one.video, round(one.offset - start, 6)) for one in shown], setup, until), start
    except _VIDEO_ERRORS:
        return None


def _alone(
    watcher: ClipWatcher, video: Video, setup: CameraSetup, advance: Callable[[float], None]
) -> Seen | Unreadable:
    try:
        return watcher.watch(video, setup, advance)
    except _VIDEO_ERRORS as error:
        return Unreadable(video.video_id, str(error))


def _merge(earlier: list[Occurrence], later: Sequence[Occurrence]) -> None:
    """Add the next stretch's to those at its edge. Of two sightings of one event, the surer stays."""
    at_the_edge = list(earlier)
    for one in later:
        twin = next((other for other in at_the_edge if _is_same(one, other)), None)
        if twin and twin.confidence < one.confidence:
            at_the_edge.remove(twin)
            earlier.remove(twin)
        if twin is None or twin.confidence < one.confidence:
            earlier.append(one)


def _is_same(a: Occurrence, b: Occurrence) -> bool:
    is_alike = a.stream == b.stream and (a.situation == b.situation or (is_accident(a) and is_accident(b)))
    is_near = math.dist((a.spot.x, a.spot.y), (b.spot.x, b.spot.y)) <= _SAME_PLACE
    return is_alike and is_near and abs(a.at - b.at) <= _AT_THE_EDGE


def _by_owner(occurrences: Sequence[Occurrence], pieces: Sequence[Piece]) -> Mapping[Piece, list[Occurrence]]:
    """Each goes to the first file that shows its contact, on that file's clock."""
    owners, theirs = [piece for piece in pieces if piece.end > piece.owns_from] or pieces, defaultdict(list)
    for one in sorted(occurrences, key=lambda one: one.at):
        owner = owners[min(bisect_right(owners, one.at, key=lambda piece: piece.end), len(owners) - 1)]
        theirs[owner].append(one.shifted(-owner.offset))
    return theirs


def _part(seen: Seen, origin: float, piece: Piece) -> Seen:
    """What was seen in one file, on its own clock."""
    video, shift = piece.video, origin - piece.offset
    start, end = -shift, video.duration - shift

    def during(records: Sequence[Record]) -> tuple[Record, ...]:
        return tuple(_shifted(one, shift, video.duration) for one in records if _is_during(one, start, end))

    tracks = (replace(track, path=during(track.path)) for track in seen.tracks)
    part = replace(
        seen,
        duration=video.duration,
        cuts=tuple(cut + shift for cut in seen.cuts if start < cut < end),
        conditions=during(seen.conditions),
        manoeuvres=during(seen.manoeuvres),
        tracks=tuple(track for track in tracks if track.detections),
        moments=during([one for one in seen.moments if one.time + origin >= piece.owns_from]),
    )
    return _named(part, video.video_id)


def _is_during(record: Any, start: float, end: float) -> bool:
    return start <= record.time < end if hasattr(record, "time") else record.start < end and record.end > start


def _shifted(record: Any, seconds: float, duration: float) -> Any:
    times = (field.name for field in dataclasses.fields(record) if field.name in _TIMES)
    return replace(record, **{name: round(min(max(getattr(record, name) + seconds, 0), duration), 3) for name in times})


def _named(seen: Seen, video_id: str) -> Seen:
    return replace(seen, video_id=video_id, moments=tuple(replace(one, video_id=video_id) for one in seen.moments))
