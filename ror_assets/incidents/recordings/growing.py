"""Reads a video file that may still be growing, and so can be neither hashed nor indexed."""

import hashlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from pathlib import Path

import av

from ror_assets.errors import RorError
from ror_assets.video.container import open_video, packets
from ror_assets.video.geometry import Geometry, read_geometry
from ror_assets.video.timeline import LONGEST_GAP

_USUAL_RATE = 25
_MOST_REORDERED = 3.0
"""Seconds by which a packet may be shown before an earlier one."""


def opening_of(path: Path) -> str:
    """A hash of its first picture. The packets of an MP4 read otherwise until it has its index."""
    for _, frame, _ in frames_from(path, 0):
        return _hash(frame)
    raise RorError("It has no frame that decodes.")


def marks_at(path: Path, second: float) -> tuple[str, ...]:
    """Hashes of its pictures at the last two whole seconds, so that two looks at one event have one in common."""
    marks = []
    with suppress(RorError, OSError, av.FFmpegError):
        for whole in range(max(int(second) - 1, 0), max(int(second), 0) + 1):
            marks += [f"{whole}:{_hash(frame)}" for _, frame, _ in islice(frames_from(path, whole), 1)]
    return tuple(marks)


def _hash(frame: av.VideoFrame) -> str:
    return hashlib.sha256(frame.to_ndarray(format="gray").tobytes()).hexdigest()[:16]


def length_of(path: Path) -> float:
    """So far."""
    with open_video(path) as stream:
        times = [time for time, _ in _timed(stream)]
    return max(times) * len(times) / (len(times) - 1) if len(times) > 1 else 0


def frames_from(path: Path, start: float, is_whole: bool = True) -> Iterator[tuple[float, av.VideoFrame, Geometry]]:
    """Each frame from this second on, with its time. The last packet of a file that is not whole may be cut short."""
    with open_video(path) as stream:
        stream.codec_context.thread_count, geometry = 1, None
        timed = _timed(stream) if is_whole else (this for this, _ in pairwise(_timed(stream)))
        unstamped: deque[float] = deque()
        for time, packet in chain(_from_keyframe(timed, start), [(0.0, None)] * is_whole):
            if packet is not None and packet.pts is None:
                # Such packets are timed in the order of decoding, which is not that of their frames.
                unstamped.append(time)
            elif packet is not None:
                packet.pts = round(time * 1e6)
            for frame in decoded(stream.codec_context, packet):
                geometry = geometry or read_geometry(stream, frame)
                shown = unstamped.popleft() if frame.pts is None and unstamped else (frame.pts or 0) / 1e6
                if shown >= start:
                    yield shown, frame, geometry


def decoded(decoder: av.CodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    """A damaged packet gives no frame."""
    try:
        return decoder.decode(packet)  # type: ignore[attr-defined]
    except av.FFmpegError:
        return []


def _timed(stream: av.VideoStream) -> Iterator[tuple[float, av.Packet]]:
    """Where the recorder's clock was set, the next frame follows after the usual step."""
    step = 1 / float(stream.codec_context.framerate or stream.guessed_rate or _USUAL_RATE)
    origin, reached = None, -step
    for count, packet in enumerate(packets(stream)):
        stamp = packet.dts if packet.pts is None else packet.pts
        seconds = count * step if stamp is None else float(stamp * packet.time_base)
        if origin is None or not -_MOST_REORDERED <= seconds - origin - reached <= LONGEST_GAP:
            origin = seconds - reached - step
        reached = max(reached, seconds - origin)
        yield round(seconds - origin, 6), packet


def _from_keyframe(timed: Iterator[tuple[float, av.Packet]], start: float) -> Iterator[tuple[float, av.Packet]]:
    """Passing over packets costs little, and unlike seeking it works in a file that has no index yet."""
    needed: list[tuple[float, av.Packet]] = []
    for time, packet in timed:
        if packet.is_keyframe and time <= start:
            needed.clear()
        needed.append((time, packet))
        if time >= start:
            break
    return chain(needed, timed)
