"""Writes images and videos that any browser shows."""

import io
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from ror_assets.files import atomic_file, write_bytes
from ror_assets.video.container import MAX_SIDE, open_video
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import Geometry, fit
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

_TICKS_A_SECOND = 90_000
_BT709 = 1
_PLAYBACK_SIZE = 1920


def jpeg(image: NDArray[np.uint8], size: int | None = None) -> bytes:
    """An RGB image as JPEG, shrunk so that its longer side is at most `size`."""
    picture = Image.fromarray(image)
    if size is not None:
        picture = picture.resize(fit(picture.width, picture.height, size), Image.Resampling.LANCZOS)
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=90)
    return content.getvalue()


def save_frames(video: Video, indices: Sequence[int], folder: Path, size: int | None = None) -> list[Path]:
    """Write frames as JPEG files whose names hold their index and time, and sort in that order."""
    times = timeline_of(video).times
    paths = [folder / f"frame_{index:06d}_{times[index]:.3f}s.jpg" for index in indices]
    images = stream_images(video, indices, *fit(video.width, video.height, size or MAX_SIDE))
    for path, image in zip(paths, images, strict=True):
        write_bytes(path, jpeg(image))
    return paths


def playable(video: Video, folder: Path) -> Path:
    """An MP4 file whose clock in a browser is this product's clock: the video itself, or a copy kept in `folder`."""
    if plays_as_it_is(video):
        return video.path
    copy = folder / f"{video.digest}.mp4"
    if not copy.exists():
        write_excerpt(video, range(video.frame_count), copy, _PLAYBACK_SIZE)
    return copy


def plays_as_it_is(video: Video) -> bool:
    timeline = timeline_of(video)
    if video.stream or video.path.suffix.lower() != ".mp4" or timeline.index is None or timeline.index.stamps[0] != 0:
        return False
    with open_video(video.path) as stream:
        return (
            "mp4" in stream.container.format.name
            and stream.codec_context.name == "h264"
            and stream.pix_fmt in ("yuv420p", "yuvj420p")
            and timeline.geometry == Geometry(stream.width, stream.height)
        )


def write_excerpt(video: Video, indices: range, path: Path, size: int = MAX_SIDE) -> None:
    """Write these frames, upright, with their spacing in time and without sound."""
    edges = np.append(timeline_of(video).times, video.duration)[indices.start : indices.stop + 1]
    write_video(path, stream_images(video, indices, *even_size(video, size)), (edges - edges[0]).tolist())


def even_size(video: Video, size: int) -> tuple[int, int]:
    """A width and a height of at most `size`. H.264 in 4:2:0 needs even sides."""
    width, height = fit(video.width, video.height, size)
    return max(2, width - width % 2), max(2, height - height % 2)


def write_video(path: Path, images: Iterable[NDArray[np.uint8]], edges: list[float]) -> None:
    """Write RGB images with even sides as H.264 in MP4. `edges` has each image's start, then the last one's end."""
    order = np.arange(len(edges))
    # Frames closer than one tick still need stamps of their own.
    ticks = (np.maximum.accumulate(np.round(np.array(edges) * _TICKS_A_SECOND).astype(int) - order) + order).tolist()
    lengths = dict(zip(ticks, np.diff(ticks).tolist(), strict=False))
    rate = Fraction(len(lengths) * _TICKS_A_SECOND, ticks[-1]).limit_denominator(1001)
    converter = VideoReformatter()
    with (
        atomic_file(path) as draft,
        av.open(f"file:{draft.absolute()}", "w", "mp4", container_options={"movflags": "+faststart"}) as container,
    ):
        stream = container.add_stream("libx264", rate or 1, {"crf": "18", "preset": "veryfast"})
        codec = stream.codec_context
        codec.time_base = stream.time_base = Fraction(1, _TICKS_A_SECOND)
        codec.pix_fmt, codec.colorspace, codec.color_range = "yuv420p", _BT709, ColorRange.MPEG
        # The encoder's output depends on its thread count, which would otherwise follow the machine.
        codec.thread_type, codec.thread_count = "FRAME", 4

        def mux(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = lengths[packet.pts or 0]
                container.mux(packet)

        for tick, image in zip(lengths, images, strict=True):
            if tick == 0:
                codec.height, codec.width = image.shape[:2]
            frame = converter.reformat(
                av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts, frame.time_base = tick, codec.time_base
            mux(frame)
        mux(None)
