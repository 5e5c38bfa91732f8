"""The pictures behind an entry: its video while that lasts, and an excerpt that the log keeps as evidence."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ror_assets.errors import RorError
from ror_assets.files import atomic_file
from ror_assets.incidents.log.records import Details, Entry, Recording
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.progress import notice, track
from ror_assets.video.catalogue import normal
from ror_assets.video.clock import Seconds
from ror_assets.video.encode import even_size, plays_as_it_is, write_video
from ror_assets.video.frame_folder import FOLDER_FPS
from ror_assets.video.frames import stream_images
from ror_assets.video.library import cached_probe
from ror_assets.video.probe import probe_stream
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

MARGIN_SECONDS = 3.0
FARTHEST_FROM_CONTACT = 30.0
EVIDENCE_SIZE = 1280
# The log rounds times to a millisecond.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class Excerpt:
    """A file that a browser plays, and the part of the recording that it shows."""

    path: Path
    start: float
    end: float
    stream: int = 0


@dataclass(frozen=True)
class Cutting:
    """The frames that show an event, in the best file that is left."""

    video: Video
    is_source: bool
    """False where `video` is an excerpt: the source has gone, or the event spans several files."""
    offset: float
    """The recording's time at the first frame of `video`."""
    frames: range

    @property
    def span(self) -> tuple[float, float]:
        """In the recording."""
        start, end = edges_of(self.video, self.frames)
        return start + self.offset, end + self.offset


def relative_path(log: IncidentLog, path: Path) -> str:
    # On Windows there is no way from one drive to another.
    with suppress(ValueError):
        return Path(os.path.relpath(path, log.root)).as_posix()
    return path.as_posix()


def measured(log: IncidentLog, path: Path, video_id: str, fps: float = FOLDER_FPS) -> Video:
    return cached_probe(path, video_id, log.root / "stores" / "probes", fps)


def source_of(log: IncidentLog, recording: Recording) -> Video | None:
    """The video, if its file is still there and still has the same content."""
    known = recording.video
    for path in (normal(log.root / recording.relative_path), known.path):
        with suppress(RorError, OSError):
            # A folder of pictures is another video at another rate.
            video = measured(log, path, known.video_id, known.frame_count / known.duration)
            if video.digest == known.digest:
                return video
    return None


def plays_in_browsers(video: Video) -> bool:
    with suppress(RorError, OSError):
        return plays_as_it_is(video)
    return False


def kept_times(log: IncidentLog, video: Video) -> Seconds:
    """The time of each frame. Reading them takes a pass over the file, and the outputs are written after every edit."""
    path = log.root / "stores" / "frame_times" / f"{video.digest}.npy"
    with suppress(FileNotFoundError, EOFError, ValueError):
        return np.load(path)
    times = timeline_of(video).times
    with atomic_file(path) as draft, draft.open("wb") as file:
        np.save(file, times)
    return times


def frame_number(times: Seconds, seconds: float) -> int:
    """Of the frame on show, counted from 1. The log rounds times to a millisecond, perhaps to just before a frame."""
    return max(int(np.searchsorted(times, seconds + 1e-3)), 1)


def reach_of(recording: Recording) -> tuple[float, float]:
    """The earliest and the latest time that an event of this file may have."""
    edges = [edge for one in recording.neighbours for edge in (one.start, one.end)]
    return min([0.0, *edges]), max([recording.video.duration, *edges])


def span_of(details: Details, reach: tuple[float, float] = (-np.inf, np.inf)) -> tuple[float, float]:
    """The event, with the seconds that lead up to it and follow it."""
    start = max(details.start - MARGIN_SECONDS, details.contact - FARTHEST_FROM_CONTACT, reach[0])
    return start, min(details.end + MARGIN_SECONDS, details.contact + FARTHEST_FROM_CONTACT, reach[1])


def frames_between(video: Video, start: float, end: float) -> range:
    """Every frame that is on show at some time from `start` up to `end`, and at least one."""
    times = timeline_of(video).times
    first = max(int(np.searchsorted(times, start + 1e-6, "right")) - 1, 0)
    return range(first, max(int(np.searchsorted(times, end - 1e-6)), first + 1))


def edges_of(video: Video, frames: range) -> tuple[float, float]:
    times = timeline_of(video).times
    return float(times[frames.start]), float(times[frames.stop]) if frames.stop < len(times) else video.duration


def evidence_folder(log: IncidentLog, digest: str) -> Path:
    return log.folder / "evidence" / digest


def excerpt_path(log: IncidentLog, digest: str, start: float, end: float, stream: int = 0) -> Path:
    """Its name is its start and end in microseconds, with m for minus, so no second record can fall out of step."""
    edges = (str(round(edge * 1e6)).replace("-", "m") for edge in (start, end))
    return evidence_folder(log, digest) / f"{'-'.join(edges)}{f'-{stream}' * bool(stream)}.mp4"


def excerpts(log: IncidentLog, digest: str) -> list[Excerpt]:
    paths = sorted(evidence_folder(log, digest).glob("[m0-9]*-[m0-9]*.mp4"))
    numbers = ([int(part.replace("m", "-")) for part in path.stem.split("-")] for path in paths)
    return [
        Excerpt(path, start / 1e6, end / 1e6, *more) for path, (start, end, *more) in zip(paths, numbers, strict=True)
    ]


def excerpt_of(log: IncidentLog, video: Video, details: Details) -> Excerpt | None:
    """Of those that show the contact, the one that shows most of the event."""
    start, end = span_of(details)
    kept = excerpts(log, video.digest)
    showing = [one for one in kept if one.stream == details.stream and one.start <= details.contact <= one.end]
    return max(showing, key=lambda one: (min(one.end, end) - max(one.start, start), one.end), default=None)


def cutting_of(log: IncidentLog, entry: Entry) -> Cutting:
    if entry.evidence_deleted:
        raise RorError(f"The evidence of {entry.event_id} was deleted by retention.")
    with log.open() as transaction:
        recording = transaction.recording(entry.video_digest)
    source, kept = source_of(log, recording), excerpt_of(log, recording.video, entry.details)
    spans_files = kept and (kept.start < -_ROUNDING or kept.end > recording.video.duration + _ROUNDING)
    if source and not spans_files:
        video, offset = probe_stream(source, entry.details.stream), 0.0
    elif kept:
        video, offset = measured(log, kept.path, entry.video_id), kept.start
    else:
        raise RorError(
            f"The video {entry.video_id} is gone, and the log kept no excerpt of this moment. Put the file back at "
            f"{recording.video.path}, or run `ror report` on its new place."
        )
    start, end = span_of(entry.details)
    return Cutting(
        video, source is not None and not spans_files, offset, frames_between(video, start - offset, end - offset)
    )


def keep_excerpt(log: IncidentLog, recording: Recording, details: Details) -> Excerpt | None:
    """The evidence for an event, cut now if there is none yet. If that fails, the best that there is."""
    kept = excerpt_of(log, recording.video, details)

    def suffices(start: float, end: float) -> bool:
        return kept is not None and kept.start <= start + _ROUNDING and kept.end >= end - _ROUNDING

    start, end = span_of(details, reach_of(recording))
    if recording.live or suffices(start, end) or not (pieces := _pieces(log, recording, start, end)):
        return kept
    start, end = max(start, pieces[0][1]), min(end, max(offset + video.duration for video, offset in pieces))
    if suffices(start, end):
        return kept
    try:
        return _cut_excerpt(
            log, recording, [(probe_stream(video, details.stream), at) for video, at in pieces], start, end
        )
    except RorError as error:
        notice(f"No evidence of {recording.video.video_id} at {details.contact:.1f} s could be kept. {error}")
        return kept


def _pieces(log: IncidentLog, recording: Recording, start: float, end: float) -> list[tuple[Video, float]]:
    """The file and those of its neighbours that show this time, each with its start. None if it has gone itself."""
    if not (own := source_of(log, recording)):
        return []
    before = [one for one in recording.neighbours if start < min(one.end, 0) and one.start < 0]
    near = before + [one for one in recording.neighbours if end > max(one.start, own.duration) and one.start >= 0]
    with log.open() as transaction:
        others = [(transaction.recording(one.digest), one.start) for one in near if transaction.shows(one.digest)]
    pieces = [(video, offset) for other, offset in others if (video := source_of(log, other))]
    return sorted([(own, 0.0), *pieces], key=lambda piece: piece[1])


def _cut_excerpt(
    log: IncidentLog, recording: Recording, pieces: Sequence[tuple[Video, float]], start: float, end: float
) -> Excerpt:
    video = pieces[0][0]
    # Copying a short video costs no encoding, and keeps it exact.
    is_short = len(pieces) == 1 and video.duration <= 3 * (end - start)
    if is_short and recording.plays_in_browsers and not video.stream:
        whole = Excerpt(excerpt_path(log, video.digest, 0, video.duration), 0, video.duration)
        with atomic_file(whole.path) as draft:
            shutil.copyfile(video.path, draft)
        return whole
    images, edges = joined_frames(pieces, start, end)
    path = excerpt_path(log, recording.video.digest, edges[0], edges[-1], video.stream)
    write_video(path, images, [edge - edges[0] for edge in edges])
    return Excerpt(path, edges[0], edges[-1], video.stream)


def joined_frames(
    pieces: Sequence[tuple[Video, float]], start: float, end: float
) -> tuple[Iterator[NDArray[np.uint8]], list[float]]:
    """The images that files of one run show from `start` to `end`; each one's start, and then the last one's end."""
    parts: list[tuple[Video, range]] = []
    edges, reached = [], start
    for video, offset in pieces:
        if reached < min(end, offset + video.duration) - _ROUNDING or (not parts and video is pieces[-1][0]):
            frames = frames_between(video, reached - offset + _ROUNDING * bool(parts), end - offset)
            parts.append((video, frames))
            edges += (timeline_of(video).times[frames.start : frames.stop] + offset).tolist()
            reached = edges_of(video, frames)[1] + offset
    size = even_size(pieces[0][0], EVIDENCE_SIZE)
    return (image for video, frames in parts for image in stream_images(video, frames, *size)), [*edges, reached]


def keep_evidence(log: IncidentLog) -> None:
    """Cut the excerpts that are missing, and drop those that no event needs and that could be cut again."""
    # In this order, so that the excerpt of an event that someone adds meanwhile is not taken for spare.
    earlier = {folder.name: excerpts(log, folder.name) for folder in (log.folder / "evidence").glob("*")}
    with log.open() as transaction:
        recordings = {one.video.digest: one for one in reversed(transaction.recordings("NOT live"))}
        entries: dict[str, list[Entry]] = {digest: [] for digest in earlier}
        for entry in transaction.entries():
            entries.setdefault(entry.video_digest, []).append(entry)
    concerned = [recordings[digest] for digest in entries if digest in recordings]
    for recording in track(concerned, "Keeping evidence", len(concerned)):
        theirs = (entry.details for entry in entries[recording.video.digest] if not entry.evidence_deleted)
        needed = {kept.path for details in theirs if (kept := keep_excerpt(log, recording, details))}
        spare = [one.path for one in earlier.get(recording.video.digest, []) if one.path not in needed]
        if spare and source_of(log, recording):
            for path in spare:
                path.unlink(missing_ok=True)
