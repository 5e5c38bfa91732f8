"""What the browser is given to play and to show, whatever the recording's format and length."""

import math
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ror_assets.errors import RorError
from ror_assets.files import digest, write_bytes
from ror_assets.incidents.log.footage import excerpts, frames_between, measured, source_of
from ror_assets.incidents.log.records import Details, Recording
from ror_assets.incidents.log.store import IncidentLog, UnknownEvent
from ror_assets.video.encode import even_size, jpeg, write_video
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.probe import probe_stream
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

_PART_SECONDS = 15
_PART_SIZE = 1280
_ROUNDING = 1e-3
THUMBNAIL_SIZE, STILL_SIZE = 208, 960
_MOST_KEPT = {".mp4": 100, ".zip": 20, ".jpg": 2000}


class Shelf:
    """Files that the desk makes on demand. Only the newest are kept, as all can be made again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: dict[str, threading.Lock] = {}

    def find(self, name: str) -> Path | None:
        path = self._folder / name
        return path if path.is_file() else None

    def get(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self._folder / name
        # A browser asks for several ranges at once, and one transcoding should serve them all.
        with self._locks.setdefault(name, threading.Lock()):
            if not path.exists():
                self._make_room(path.suffix)
                make(path)
        return path

    def add(self, suffix: str, make: Callable[[Path], object]) -> str:
        return self.get(uuid.uuid4().hex + suffix, make).name

    def _make_room(self, suffix: str) -> None:
        with self._locks.setdefault(suffix, threading.Lock()):
            files = list(self._folder.glob(f"[!.]*{suffix}"))
            if len(files) >= _MOST_KEPT[suffix]:
                for path in sorted(files, key=lambda path: path.stat().st_mtime)[: len(files) // 4]:
                    path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Piece:
    """A stretch of a recording, at an address that a browser can play."""

    url: str
    start: float
    end: float


def pieces(log: IncidentLog, recording: Recording, has_source: bool, stream: int = 0) -> list[Piece]:
    """The player takes the first that holds the time it wants.

    An event plays at once from its excerpt. The rest of a recording that browsers cannot play is transcoded in parts,
    each when it is reached. An excerpt that spans files is the only way to see past the file's ends.
    """
    video, base = recording.video, f"/recordings/{recording.video.digest}"
    its = (one for one in excerpts(log, video.digest) if one.stream == stream)
    kept = [Piece(f"{base}/excerpts/{one.path.name}", one.start, one.end) for one in its]
    if stream:
        return kept
    if has_source and recording.plays_in_browsers:
        joined = [one for one in kept if one.start < -_ROUNDING or one.end > video.duration + _ROUNDING]
        return [*joined, Piece(f"{base}/whole", 0, video.duration)]
    count = math.ceil(video.duration / _PART_SECONDS) if has_source else 0
    return kept + [Piece(f"{base}/parts/{number}", *_edges(video, number)) for number in range(count)]


def source(log: IncidentLog, recording: Recording) -> Video:
    if video := source_of(log, recording):
        return video
    raise UnknownEvent(f"The video {recording.video.video_id} has been moved, overwritten or deleted.")


def part(shelf: Shelf, video: Video, number: int) -> Path:
    start, end = _edges(video, number)
    if not 0 <= start < end:
        raise UnknownEvent("The recording has no such part.")

    def make(path: Path) -> None:
        frames = frames_between(video, start, end)
        edges = np.append(timeline_of(video).times, video.duration)[frames.start : frames.stop + 1]
        images = stream_images(video, frames, *even_size(video, _PART_SIZE))
        write_video(path, images, (edges.clip(start, end) - start).tolist())

    return shelf.get(f"{video.digest[:24]}-{number}.mp4", make)


def showing(log: IncidentLog, recording: Recording, time: float, stream: int) -> tuple[Video, float]:
    """An excerpt with this time, which is quicker and may be all that is left, or else the video. And its start."""
    for kept in excerpts(log, recording.video.digest):
        if kept.stream == stream and kept.start <= time <= kept.end:
            return measured(log, kept.path, recording.video.video_id), kept.start
    return probe_stream(source(log, recording), stream), 0


def shape(log: IncidentLog, recording: Recording, details: Details) -> tuple[int, int]:
    """Of the picture that shows an event. A dashcam's rear camera need not have that of its front one."""
    video = recording.video
    if details.stream:
        with suppress(RorError):
            video, _ = showing(log, recording, details.contact, details.stream)
    return video.width, video.height


def still(log: IncidentLog, shelf: Shelf, recording: Recording, time: float, size: int, stream: int = 0) -> Path:
    def make(path: Path) -> None:
        video, offset = showing(log, recording, time, stream)
        frame = frames_between(video, time - offset, time - offset).start
        (image,) = stream_images(video, [frame], *fit(video.width, video.height, size))
        write_bytes(path, jpeg(image))

    return shelf.get(f"{digest(recording.video.digest, time, size, stream)[:24]}.jpg", make)


def _edges(video: Video, number: int) -> tuple[float, float]:
    return number * _PART_SECONDS, min((number + 1) * _PART_SECONDS, video.duration)
