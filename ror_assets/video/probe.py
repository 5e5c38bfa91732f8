"""Measures a video file."""

from pathlib import Path

from ror_assets.files import file_digest
from ror_assets.video.records import Video
from ror_assets.video.timeline import read_timeline


def probe(path: Path, video_id: str | None = None) -> Video:
    """The id defaults to the file's stem. Raises RorError if the file is no readable video."""
    timeline = read_timeline(path)
    return Video(
        video_id=path.stem if video_id is None else video_id,
        path=path.absolute(),
        digest=file_digest(path),
        duration=timeline.duration,
        frame_count=len(timeline.times),
        width=timeline.geometry.width,
        height=timeline.geometry.height,
    )
