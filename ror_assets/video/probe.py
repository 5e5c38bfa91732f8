"""Measures a video: a file, or a folder of pictures."""

from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.video.container import count_streams
from ror_assets.video.content import content_digest, states_of, verified_states
from ror_assets.video.frame_folder import FOLDER_FPS, read_picture
from ror_assets.video.records import FurtherStream, Video
from ror_assets.video.timeline import even_timeline, read_timeline


def probe(path: Path, video_id: str | None = None, fps: float = FOLDER_FPS) -> Video:
    """The id defaults to the file's stem, and `fps` is for a folder. Raises RorError if it is no readable video."""
    states = states_of(path)
    if path.is_dir():
        first, name = read_picture(next(iter(states))), path.absolute().name
        timeline = even_timeline(len(states), round(len(states) / fps, 6), first.width, first.height)
    else:
        timeline, name = read_timeline(path), path.stem
    return Video(
        video_id=name if video_id is None else video_id,
        path=path.absolute(),
        digest=content_digest(path, states, timeline.duration),
        duration=timeline.duration,
        frame_count=len(timeline.times),
        width=timeline.geometry.width,
        height=timeline.geometry.height,
    )


def probe_stream(video: Video, number: int) -> Video:
    """One of the video streams of the video's file, which can be read like any video. The main one is 0."""
    if number == video.stream:
        return video
    states = verified_states(video)
    if video.path.is_dir() or not 0 < number < count_streams(video.path):
        raise RorError(f"{video.path} has no video stream {number + 1}.")
    timeline = read_timeline(video.path, number)
    return FurtherStream(
        video.video_id,
        video.path,
        content_digest(video.path, states, timeline.duration, number),
        timeline.duration,
        len(timeline.times),
        timeline.geometry.width,
        timeline.geometry.height,
        number,
    )
