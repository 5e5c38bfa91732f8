"""Opens a video file, and nothing that the file names."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import av
from av.stream import Disposition

from ror_assets.errors import RorError
from ror_assets.video.lost_index import BareStream, Recorder, frames_start, neighbours, recorder_of
from ror_assets.video.names import PICTURE_SUFFIXES

MAX_SIDE = 8192
"""The widest and the tallest frame that is read, in pixels."""

# FFmpeg picks a format by content, and its playlists (HLS, DASH, concat) and image patterns open other files and URLs.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,nut,mxf,rm,dv,dhav,gif,ivf,yuv4mpegpipe,h264,hevc,m4v,mpegvideo,mjpeg,"
    "mpjpeg,apng,obu,av1,vvc,h263,vc1,wtv,swf"
)
_FRAMES_TRIED = 3
_JPEG_START = b"\xff\xd8\xff"
# Decoders count their padding towards this.
_PIXEL_LIMIT = {"max_pixels": str((MAX_SIDE + 64) ** 2)}
_PICTURES = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


@contextmanager
def open_video(path: Path, number: int = 0) -> Iterator[av.VideoStream]:
    """Yield one of the file's video streams. The main one is 0, and the others follow in the file's order."""
    with _open(path) as container:
        stream = _streams(path, container)[number]
        check_size(path, stream.width, stream.height)
        stream.codec_context.options = dict(_PIXEL_LIMIT)
        yield stream


def count_streams(path: Path) -> int:
    with _open(path) as container:
        return len(_streams(path, container))


def _open(path: Path, recover: bool = True) -> av.container.InputContainer:
    if not path.is_file():
        raise RorError(f"{path} is not a file. Give the path of a video.")
    with path.open("rb") as file:
        # FFmpeg takes bare Motion JPEG for a series of still pictures. A photo may hold a second JPEG too.
        is_motion_jpeg = file.read(3) == _JPEG_START and path.suffix.lower() not in PICTURE_SUFFIXES
    try:
        return av.open(
            # Without the prefix, a name such as `12:30.mp4` is read as a protocol.
            f"file:{path.absolute()}",
            format="mjpeg" if is_motion_jpeg else None,
            options=_PIXEL_LIMIT,
            container_options={"protocol_whitelist": "file", "format_whitelist": _FORMATS},
            metadata_errors="ignore",
        )
    except av.FFmpegError as error:
        if recover and (start := frames_start(path)):
            return _recovered(path, start)
        raise RorError(
            f"{path} cannot be read as a video ({error.strerror}). It may be empty, cut short, a playlist or "
            "another kind of file. Download or export it again."
        ) from error


def _recovered(path: Path, start: int) -> av.container.InputContainer:
    def bare(recorder: Recorder) -> av.container.InputContainer:
        source = BareStream(path, start, recorder)
        options = {"framerate": str(recorder.rate)}
        return av.open(source, "r", format=recorder.codec, options=_PIXEL_LIMIT, container_options=options)

    for neighbour in neighbours(path):
        with suppress(RorError, OSError, av.FFmpegError):
            with _open(neighbour, recover=False) as whole:
                recorder = recorder_of(_streams(neighbour, whole)[0])
            if recorder and _decodes_cleanly(bare(recorder)):
                return bare(recorder)
    raise RorError(
        f"{path} has lost its index: it was cut short, as when a recorder loses power. Put a whole recording of the "
        "same camera beside it, named alike but for its numbers, and it is read with that one's settings. Or repair "
        "it with untrunc. If it was downloaded, download it again."
    )


def _decodes_cleanly(container: av.container.InputContainer) -> bool:
    """With another camera's settings, frames may come out too, but as noise."""
    with container:
        container.streams.video[0].codec_context.options = {**_PIXEL_LIMIT, "err_detect": "explode"}
        frames = list(islice(container.decode(video=0), _FRAMES_TRIED))
        return bool(frames) and not any(frame.is_corrupt for frame in frames)


def _streams(path: Path, container: av.container.InputContainer) -> list[av.VideoStream]:
    streams = [stream for stream in container.streams.video if not stream.disposition & _PICTURES]
    if not streams:
        raise RorError(f"{path} has no video stream, only sound or cover art. Give a file with moving pictures.")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise RorError(f"{path} uses a video codec that FFmpeg cannot decode. Export it as H.264.")
    main = max(streams, key=lambda stream: (Disposition.default in stream.disposition, stream.width * stream.height))
    return [main, *(stream for stream in streams if stream is not main)]


def check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise RorError(
            f"{path} has frames of {width}x{height}, and the limit is {MAX_SIDE} pixels a side. Scale the video down."
        )


def packets(stream: av.VideoStream) -> Iterator[av.Packet]:
    """The stream's packets from where the file stands, up to its end or to the place where it breaks off."""
    assert isinstance(stream.container, av.container.InputContainer)
    with suppress(av.FFmpegError):
        yield from (packet for packet in stream.container.demux(stream) if packet.size)


def decode(stream: av.VideoStream, packet: av.Packet | None) -> list[av.VideoFrame]:
    """The frames that a packet completes: none if it is damaged, and all that are left if it is None."""
    try:
        return stream.codec_context.decode(packet)
    except av.FFmpegError:
        return []


def all_frames(stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """The plain way: decode every packet in turn."""
    # With frame threads, how many frames a damaged packet costs would depend on the number of cores.
    stream.codec_context.thread_type = "SLICE"
    for packet in packets(stream):
        yield from decode(stream, packet)
    yield from decode(stream, None)
