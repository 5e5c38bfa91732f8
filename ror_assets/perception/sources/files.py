"""The frames of a video file, for each camera that it holds."""

from collections.abc import Callable, Iterator

import numpy as np

from ror_assets.errors import RorError
from ror_assets.perception.records import Box, Frame
from ror_assets.perception.scene.points import grey_of
from ror_assets.perception.scene.views import Fingerprint, fingerprint, sameness
from ror_assets.perception.sources.parts import find_parts
from ror_assets.progress import notice
from ror_assets.video.container import count_streams
from ror_assets.video.frames import stream_images, wanted_images
from ror_assets.video.geometry import fit
from ror_assets.video.probe import probe_stream
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

LONGEST_SIDE = 1280
_SAMPLES = 3
_FADED_IN = 0.5
_COPY = 0.9
"""Two streams whose first frames are so alike are one camera in two qualities."""


def streams_of(video: Video) -> list[Video]:
    """The video, and each further camera of its file, such as a dashcam's rear one. `stream` says which it is."""
    count = 1 if video.path.is_dir() else count_streams(video.path)
    if count == 1:
        return [video]
    streams, looks = [video], [_first_look(video)]
    for number in range(1, count):
        try:
            look = _first_look(stream := probe_stream(video, number))
        except RorError as error:
            notice(f"Video stream {number + 1} is not watched. {error}")
            continue
        if all(sameness(look, other) < _COPY for other in looks):
            streams.append(stream)
            looks.append(look)
    return streams


def parts_of(video: Video) -> list[Box]:
    """Judged by frames from all along it, as a clip may fade in or change its bars. Keyframes cost least."""
    timeline = timeline_of(video)
    keys = np.zeros(1, int) if timeline.index is None else timeline.index.stamps.searchsorted(timeline.index.keys)
    spread = keys[np.linspace(0, len(keys) - 1, _SAMPLES).round().astype(int)]
    early = timeline.times.searchsorted(_FADED_IN)
    indices = np.unique(np.append(spread, early).clip(max=video.frame_count - 1)).tolist()
    return find_parts(list(stream_images(video, indices, *fit(video.width, video.height, LONGEST_SIDE))))


def frames_of(video: Video, wanted: Callable[[float], bool], part: float = 1) -> Iterator[Frame]:
    """Those whose time is wanted. `part` is the share of the frame's side that keeps up to `LONGEST_SIDE` pixels."""
    size = fit(video.width, video.height, round(LONGEST_SIDE / part))
    return (Frame(time, image) for time, image in wanted_images(video, wanted, *size))


def _first_look(video: Video) -> Fingerprint:
    (image,) = stream_images(video, [0], *fit(video.width, video.height, LONGEST_SIDE))
    return fingerprint(grey_of(np.ascontiguousarray(image)))
