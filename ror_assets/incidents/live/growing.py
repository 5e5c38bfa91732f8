"""Reads a video file that may still be growing, and so can be neither hashed nor indexed."""

import hashlib
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import av

from ror_assets.incidents.live.feed import decoded
from ror_assets.video.container import open_video, packets
from ror_assets.video.geometry import Geometry, read_geometry

_USUAL_RATE = 25


def opening_of(path: Path) -> str:
    with open_video(path) as stream:
        return hashlib.sha256(bytes(next(packets(stream), b""))).hexdigest()[:16]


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
        for time, packet in chain(_from_keyframe(timed, start), [(0.0, None)] * is_whole):
            if packet is not None:
                # A bare stream has no stamps, and a decoder hands on whatever it is given.
                packet.pts = round(time * 1e6)
            for frame in decoded(stream.codec_context, packet):
                geometry = geometry or read_geometry(stream, frame)
                if (shown := (frame.pts or 0) / 1e6) >= start:
                    yield shown, frame, geometry


def _timed(stream: av.VideoStream) -> Iterator[tuple[float, av.Packet]]:
    rate, origin = float(stream.codec_context.framerate or stream.guessed_rate or _USUAL_RATE), None
    for count, packet in enumerate(packets(stream)):
        stamp = packet.dts if packet.pts is None else packet.pts
        seconds = count / rate if stamp is None else float(stamp * packet.time_base)
        origin = seconds if origin is None else origin
        yield seconds - origin, packet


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
