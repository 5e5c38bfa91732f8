"""When each frame of a video is shown. The header's count, rate and duration play no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path

import av
import numpy as np

from ror_assets.errors import RorError
from ror_assets.video.clock import Seconds, steady_times
from ror_assets.video.container import MAX_SIDE, all_frames, check_size, open_video
from ror_assets.video.content import FileState, changed, state_of, states_of, verified_states
from ror_assets.video.geometry import Geometry, read_geometry
from ror_assets.video.packet_index import PacketIndex, index_packets
from ror_assets.video.records import Video

_USUAL_RATE = 25
# Broadcast streams are joined end to end, clocks and all. FFmpeg too takes a leap this long for a joint.
_JOINABLE_FORMATS = ("mpegts", "mpeg")
_LONGEST_GAP_IF_JOINABLE = 10.0
LONGEST_GAP = 3600.0
"""Seconds. A recorder may pause while nothing moves, but a longer leap is its clock being set, and is closed."""
_SPARSEST = 60.0
"""Seconds for each frame. Much work grows with a video's duration, so a few frames must not claim days."""


@dataclass(frozen=True)
class Timeline:
    times: Seconds
    """Rising, from 0."""
    duration: float
    geometry: Geometry
    index: PacketIndex | None
    """None if frames can be found only by counting them from the start."""


def frame_times(video: Video) -> Sequence[float]:
    """The time of every frame, in seconds since the first."""
    return timeline_of(video).times.tolist()


def timeline_of(video: Video) -> Timeline:
    if video.path.is_dir():
        return even_timeline(video.frame_count, video.duration, video.width, video.height)
    states = verified_states(video)
    timeline = read_timeline(video.path, video.stream)
    if states_of(video.path) != states or (len(timeline.times), timeline.duration) != (
        video.frame_count,
        video.duration,
    ):
        raise changed(video.path)
    return timeline


def even_timeline(count: int, duration: float, width: int, height: int) -> Timeline:
    """Of a folder of pictures."""
    return Timeline((np.arange(count) * duration / count).round(6), duration, Geometry(width, height), None)


def read_timeline(path: Path, number: int = 0) -> Timeline:
    return _measure(path.absolute(), number, state_of(path))


@lru_cache(maxsize=64)
def _measure(path: Path, number: int, _state: FileState | None) -> Timeline:
    return _from_packets(path, number) or decoded_timeline(path, number)


def _from_packets(path: Path, number: int) -> Timeline | None:
    with open_video(path, number) as stream:
        found = index_packets(stream)
        if found is None:
            return None
        index, first = found
        times = (index.stamps - index.stamps[0]) * float(stream.time_base or 0)
        if (np.diff(times) > _longest_gap(stream)).any():
            return None
        return _timeline(path, stream, times, read_geometry(stream, first), index)


def decoded_timeline(path: Path, number: int = 0) -> Timeline:
    """The plain way: decode every frame."""
    with open_video(path, number) as stream:
        frames = all_frames(stream)
        first = next(frames, None)
        if first is None:
            raise RorError(
                f"{path} has no frame that decodes. It is damaged, or its frames are over the limit of {MAX_SIDE} "
                "pixels a side. Download it again, or export it at a smaller size."
            )
        geometry = read_geometry(stream, first)
        check_size(path, geometry.width, geometry.height)
        stamps = np.fromiter((np.nan if frame.pts is None else frame.pts for frame in chain([first], frames)), float)
        times = steady_times(stamps * float(stream.time_base or 0), _stated_gap(stream), _longest_gap(stream))
        return _timeline(path, stream, times, geometry, None)


def _timeline(
    path: Path, stream: av.VideoStream, times: Seconds, geometry: Geometry, index: PacketIndex | None
) -> Timeline:
    check_size(path, geometry.width, geometry.height)
    if len(times) == 1 and stream.container.format.name == "mjpeg":
        raise RorError(f"{path} is a still picture. Give a video, or a folder of numbered pictures.")
    if times[-1] > max(LONGEST_GAP, _SPARSEST * len(times)):
        raise RorError(
            f"{path} has {len(times)} frames in {times[-1] / 3600:,.1f} hours, and the limit is one a minute. "
            "Its clock leaps, or it is a time-lapse. Export it at a steady frame rate."
        )
    last_shown_for = np.median(np.diff(times)) if len(times) > 1 else _stated_gap(stream)
    return Timeline(times.round(6), round(float(times[-1] + last_shown_for), 6), geometry, index)


def _stated_gap(stream: av.VideoStream) -> float:
    """All there is to go by in a bare stream, which has no timestamps, and in a video of one frame."""
    return 1 / float(stream.codec_context.framerate or stream.guessed_rate or _USUAL_RATE)


def _longest_gap(stream: av.VideoStream) -> float:
    return _LONGEST_GAP_IF_JOINABLE if stream.container.format.name in _JOINABLE_FORMATS else LONGEST_GAP
