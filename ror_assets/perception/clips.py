"""Watches video files, each once: what was seen is stored by the file's content."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from pydantic import TypeAdapter

from ror_assets.errors import RorError
from ror_assets.files import digest, write_bytes
from ror_assets.perception.account import is_accident
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.journal import Cut, Detail
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.records import (
    FEWEST_FRAMES,
    Camera,
    Condition,
    Frame,
    Manoeuvre,
    Moment,
    Occurrence,
    Seen,
    Spot,
    Track,
)
from ror_assets.perception.rules.rule import LEAST_CONFIDENCE
from ror_assets.perception.scene.conditions import spans
from ror_assets.perception.scene.memory import Memory, ViewMemory
from ror_assets.perception.scene.ride import joined
from ror_assets.perception.sources.files import frames_of, parts_of, streams_of
from ror_assets.perception.sources.parts import spot_within, within
from ror_assets.perception.thresholds import WATCHING
from ror_assets.perception.version import watching_version
from ror_assets.perception.watcher import Part, Watcher
from ror_assets.progress import meter
from ror_assets.project.settings.perception import CameraSetting, PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.video.catalogue import normal
from ror_assets.video.content import VideoChangedError
from ror_assets.video.records import Unreadable, Video

Piece = tuple[Video, float]
"""A file, and when it starts on its recording's clock."""
_RATE_SLACK = 0.95


class DamagedVideoError(RorError):
    """It cannot be read to its end."""


@dataclass(frozen=True)
class _Watched:
    seen: Seen
    views: tuple[str, ...] = ()
    """The camera's memory afterwards, of each view that it showed."""


_WATCHED = TypeAdapter(_Watched)


class ClipWatcher:
    """Carries each camera's memory from clip to clip, so give it a camera's clips in order of time.

    A stored result stands, whatever was known of the camera when it was made. So deleting old clips costs nothing.
    """

    def __init__(self, settings: PerceptionSettings, stores: Stores, eyes: Eyes) -> None:
        self._settings, self._stores, self._eyes = settings, stores, eyes
        self._memories: dict[str, Memory] = defaultdict(Memory)
        self.watched = self.reused = 0

    def watch_all(
        self, videos: Sequence[Video], cameras: Mapping[Path, Camera | CameraSetup] | None = None
    ) -> Iterator[Seen | Unreadable]:
        """A video that cannot be read to its end stops no other. A model that cannot be loaded stops all.

        `cameras` says what filmed the videos at or under some paths.
        """
        with meter("Seconds of video watched", sum(video.duration for video in videos)) as advance:
            for video in videos:
                try:
                    yield self.watch(video, _camera_at(video.path, cameras or {}), advance)
                except (DamagedVideoError, VideoChangedError) as error:
                    yield Unreadable(video.video_id, str(error))

    def watch(
        self, video: Video, camera: CameraSetup | None = None, advance: Callable[[float], object] = lambda seconds: None
    ) -> Seen:
        return self.watch_joined([(video, 0.0)], camera, advance=advance)

    def watch_joined(
        self,
        pieces: Sequence[Piece],
        camera: CameraSetup | None = None,
        until: float | None = None,
        advance: Callable[[float], object] = lambda seconds: None,
    ) -> Seen:
        """Files that follow each other, from 0 to `until` on their clock. It has the first one's id.

        It holds all that the camera looks for, however unlikely. `advance` is given parts of its duration.
        """
        camera = camera or CameraSetup()
        kind = self._settings.camera if camera.kind == "auto" else camera.kind
        end = min(max(offset + video.duration for video, offset in pieces), math.inf if until is None else until)
        networks = [self._eyes.identity(role) for role in ("matcher", "detector")]
        files = [(video.digest, float(offset)) for video, offset in pieces]
        key = digest(watching_version(), networks, self._settings.detect_every, kind, files, end)
        path = self._stores.root / "watched" / f"{key[:32]}.json"
        memory = self._memories[camera.camera_id] if camera.camera_id else Memory()
        if watched := _read(path, memory):
            self.reused += 1
            advance(end)
        else:
            watched = self._watched(pieces, end, kind, memory, advance)
            write_bytes(path, _WATCHED.dump_json(watched))
            self.watched += 1
        seen, name = watched.seen, pieces[0][0].video_id
        moments = (replace(one, video_id=name) for one in seen.moments if not camera.ignores(Spot(one.x, one.y)))
        return replace(
            seen, video_id=name, moments=tuple(moments), occurrences=tuple(filter(camera.wants, seen.occurrences))
        )

    def _watched(
        self,
        pieces: Sequence[Piece],
        end: float,
        kind: CameraSetting,
        memory: Memory,
        advance: Callable[[float], object],
    ) -> _Watched:
        before = {view: view.seconds for view in memory.views}
        with _reading():
            files = [(streams_of(video), offset) for video, offset in pieces]
        parts: list[Part] = []
        found: list[Occurrence] = []
        for number, stream in enumerate(files[0][0]):
            with _reading():
                boxes = parts_of(stream)
            setup = CameraSetup(kind=kind, threshold=LEAST_CONFIDENCE)
            watcher = Watcher(
                setup, self._eyes, memory, detect_every=self._settings.detect_every, boxes=boxes, keep=True
            )
            its = [(streams[number], offset) for streams, offset in files if number < len(streams)]
            events, done = [], 0.0
            for frame in _frames(its, end, watcher, min(box.width for box in boxes)):
                events += watcher.feed(frame)
                advance((frame.time - done) / len(files[0][0]))
                done = frame.time
            found += [replace(one, stream=stream.stream) for one in events + watcher.finish()]
            parts += watcher.parts
            advance((end - done) / len(files[0][0]))
        slow = all(video.frame_count < _RATE_SLACK * FEWEST_FRAMES * video.duration for video, _ in pieces)
        seen = replace(_seen(parts, end), occurrences=_once(found), too_few_frames=slow)
        return _Watched(seen, tuple(view.dumps() for view in memory.views if before.get(view) != view.seconds))


def _read(path: Path, memory: Memory) -> _Watched | None:
    # A damaged file is watched again.
    with suppress(FileNotFoundError, ValueError):
        watched = _WATCHED.validate_json(path.read_bytes())
        for view in map(ViewMemory.loads, watched.views):
            memory.put(view)
        return watched
    return None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except VideoChangedError:
        raise
    except RorError as error:
        raise DamagedVideoError(str(error)) from error


def _frames(pieces: Sequence[Piece], end: float, watcher: Watcher, part: float) -> Iterator[Frame]:
    def of(video: Video, offset: float) -> Iterator[Frame]:
        def wanted(time: float) -> bool:
            return time + offset >= 0 and watcher.wants(time + offset)

        frames = (Frame(round(one.time + offset, 4), one.image) for one in frames_of(video, wanted, part))
        return takewhile(lambda frame: frame.time <= end, frames)

    with _reading():
        for video, offset in pieces:
            yield from of(video, offset)


def _seen(parts: Sequence[Part], duration: float) -> Seen:
    """The scene and the ride are those of the first part."""
    readings = parts[0].journal.of(Condition) if parts else []
    seconds: Counter[Camera] = Counter()
    for one in readings:
        if one.topic == "camera" and one.end > one.start:
            seconds["moving" if one.value == "moving" else "fixed"] += round(1000 * (one.end - one.start))
    camera: Camera = max(seconds, key=seconds.__getitem__, default="fixed")
    tracks, moments = [], []
    for part in parts:
        for track in part.journal.of(Track):
            tracks.append(replace(track, path=tuple(replace(one, box=within(one.box, part.box)) for one in track.path)))
        for moment in part.journal.of(Moment):
            spot = spot_within(Spot(moment.x, moment.y), part.box)
            moments.append(replace(moment, time=round(moment.time, 3), x=spot.x, y=spot.y))
    return Seen(
        video_id="",
        duration=duration,
        camera=camera,
        cuts=tuple(round(one.time, 3) for part in parts[:1] for one in part.journal.of(Cut)),
        conditions=tuple(spans([one for one in readings if one.topic != "camera" or one.value == camera], duration)),
        manoeuvres=tuple(joined([one for part in parts[:1] for one in part.journal.of(Manoeuvre)])),
        tracks=tuple(tracks),
        moments=tuple(sorted(moments, key=lambda one: one.time)),
        occurrences=(),
        blank=not any(part.journal.of(Detail) for part in parts),
    )


def _once(found: Sequence[Occurrence]) -> tuple[Occurrence, ...]:
    """In order of time. A car's front and rear cameras feel the same blow."""
    kept: list[Occurrence] = []
    for one in sorted(found, key=lambda one: -one.confidence):
        felt = (other for other in kept if other.ego and is_accident(other) and other.stream != one.stream)
        if not (
            one.ego and is_accident(one) and any(abs(other.at - one.at) <= WATCHING.same_seconds for other in felt)
        ):
            kept.append(one)
    return tuple(sorted(kept, key=lambda one: one.at))


def _camera_at(path: Path, cameras: Mapping[Path, Camera | CameraSetup]) -> CameraSetup | None:
    path = normal(path)
    camera = next((cameras[place] for place in (path, *path.parents) if place in cameras), None)
    return CameraSetup(kind=camera) if isinstance(camera, str) else camera
