"""Decodes a clip into the images that a model is shown."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ror_assets.errors import RorError
from ror_assets.video.geometry import Display, fit
from ror_assets.video.records import Clip, Frames, Mark, Video
from ror_assets.video.sampling import clip_indices, nearest
from ror_assets.video.source import FrameSource
from ror_assets.video.timeline import timeline_of

# Captions walk through a video one frame a clip. Starting each at a keyframe would cost the square of its length.
_PAUSED_READERS = 2
_paused: dict[Video, FrameSource] = {}
_lock = threading.Lock()
# No road user has this colour, so a model does not take a box's for a vehicle's.
_BOX_COLOUR, _LINE_SHARE = (255, 0, 255), 0.005


def decode_clip(clip: Clip) -> Frames:
    video, indices = clip.video, clip_indices(clip)
    times = timeline_of(video).times[list(indices)]
    rows = 1 if clip.beneath is None else 2
    width, height = fit(video.width, video.height * rows, clip.frames.size)
    height = max(1, height // rows)

    images = np.empty((len(indices), height * rows, width, 3), np.uint8)
    more_to_come = clip.indices is not None
    _fill(images[:, :height], video, indices, more_to_come)
    for mark in clip.marks:
        _draw(images[indices.index(mark.index), :height], mark)
    if clip.beneath is not None:
        same_times = nearest(timeline_of(clip.beneath).times, times).tolist()
        _fill(images[:, height:], clip.beneath, same_times, more_to_come)
    return Frames(images, tuple(times.tolist()), indices)


def stream_images(video: Video, indices: Sequence[int], width: int, height: int) -> Iterator[NDArray[np.uint8]]:
    """The images of rising indices, one at a time, for more frames than memory would hold."""
    display = Display(timeline_of(video).geometry, width, height)
    with closing(FrameSource(video)) as reader, _naming(video):
        yield from map(display.image, reader.read(indices))


def _draw(image: NDArray[np.uint8], mark: Mark) -> None:
    picture = Image.fromarray(image)
    centre, half = np.array([mark.x, mark.y]), np.array([mark.width, mark.height]) / 2
    corners = np.array([centre - half, centre + half]).clip(0, 1) * np.subtract(picture.size, 1)
    line = max(1, round(_LINE_SHARE * max(picture.size)))
    ImageDraw.Draw(picture).rectangle(corners.round().ravel().tolist(), outline=_BOX_COLOUR, width=line)
    image[:] = np.asarray(picture)


def wanted_images(
    video: Video, wanted: Callable[[float], bool], width: int, height: int
) -> Iterator[tuple[float, NDArray[np.uint8]]]:
    """Each time and its image. `wanted` is asked just before each frame, and the others are not converted."""
    timeline = timeline_of(video)
    display = Display(timeline.geometry, width, height)
    with closing(FrameSource(video)) as reader, _naming(video):
        frames = zip(map(float, timeline.times), reader.read(range(video.frame_count)), strict=True)
        yield from ((time, display.image(frame)) for time, frame in frames if wanted(time))


def _fill(images: NDArray[np.uint8], video: Video, indices: Sequence[int], more_to_come: bool) -> None:
    display = Display(timeline_of(video).geometry, images.shape[2], images.shape[1])
    rising, order = sorted(set(indices)), np.array(indices)
    with _reader(video, more_to_come) as reader, _naming(video):
        for index, frame in zip(rising, reader.read(rising), strict=True):
            images[order == index] = display.image(frame)


@contextmanager
def _naming(video: Video) -> Iterator[None]:
    """FFmpeg's own errors name no file, and would stop a whole run."""
    try:
        yield
    except av.FFmpegError as error:
        raise RorError(
            f"{video.path} has frames that cannot be shown ({error.strerror}). Export it as H.264."
        ) from error


@contextmanager
def _reader(video: Video, more_to_come: bool) -> Iterator[FrameSource]:
    with _lock:
        paused = _paused.pop(video, None)
    reader = paused or FrameSource(video)
    spare: FrameSource | None = reader
    try:
        yield reader
        if more_to_come:
            with _lock:
                spare = _paused.pop(video, None)
                if len(_paused) >= _PAUSED_READERS:
                    spare = _paused.pop(next(iter(_paused)))
                _paused[video] = reader
    finally:
        if spare is not None:
            spare.close()
