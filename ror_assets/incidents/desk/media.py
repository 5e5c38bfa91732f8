"""What the browser is given to play and to show, whatever the recording's format and length."""

import math
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ror_assets.files import digest, write_bytes
from ror_assets.incidents.log.footage import excerpt_of, excerpts, frames_between, measured, source_of
from ror_assets.incidents.log.records import Entry, Recording
from ror_assets.incidents.log.store import IncidentLog, UnknownEvent
from ror_assets.video.encode import even_size, jpeg, write_video
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

_PART_SECONDS = 15
_PART_SIZE = 1280
_THUMBNAIL_SIZE = 208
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


def pieces(log: IncidentLog, recording: Recording, has_source: bool) -> list[Piece]:
    """The player takes the first that holds the time it wants.

    An event plays at once from its excerpt. The rest of a recording that browsers cannot play is transcoded in parts,
    each when it is reached.
    """
    video, base = recording.video, f"/recordings/{recording.video.digest}"
    if has_source and recording.plays_in_browsers:
        return [Piece(f"{base}/whole", 0, video.duration)]
    kept = [Piece(f"{base}/excerpts/{one.path.name}", one.start, one.end) for one in excerpts(log, video.digest)]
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


def thumbnail(log: IncidentLog, shelf: Shelf, recording: Recording, entry: Entry) -> Path:
    """The frame of the contact."""
    contact = entry.details.contact

    def make(path: Path) -> None:
        kept = excerpt_of(log, recording.video, entry.details)
        video, offset = (measured(log, kept.path, entry.video_id), kept.start) if kept else (source(log, recording), 0)
        frame = frames_between(video, contact - offset, contact - offset).start
        (image,) = stream_images(video, [frame], *fit(video.width, video.height, _THUMBNAIL_SIZE))
        write_bytes(path, jpeg(image))

    return shelf.get(f"{digest(entry.video_digest, contact)[:24]}.jpg", make)


def _edges(video: Video, number: int) -> tuple[float, float]:
    return number * _PART_SECONDS, min((number + 1) * _PART_SECONDS, video.duration)
