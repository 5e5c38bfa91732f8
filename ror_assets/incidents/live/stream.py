"""The frames of an RTSP stream. Its last minute is kept as it came, so evidence needs no encoding."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av

from ror_assets.incidents.live.coverage import Coverage
from ror_assets.incidents.live.feed import BREAK_SECONDS, Origin, display_for
from ror_assets.incidents.live.rtsp import Connection, Packet, Receiver
from ror_assets.incidents.log.footage import EVIDENCE_SIZE
from ror_assets.incidents.log.watching import Bookmark
from ror_assets.incidents.recordings.growing import decoded
from ror_assets.perception.records import Frame
from ror_assets.video.encode import plays_as_it_is, write_excerpt
from ror_assets.video.geometry import Display, Geometry
from ror_assets.video.probe import probe

SLOW_FROM, SKIP_FROM = 15.0, 45.0
"""Seconds behind the camera at which work is shed: first half of the frames, and then all that is waiting."""
_CAUGHT_UP = 2.0
_SLOW_STEP = 0.19
_KEPT_SECONDS = 60
_LONGEST_STEP = 3.0
"""Between the arrivals of two frames, on a busy network."""
_TICK = Fraction(1, 90_000)


class StreamFeed:
    def __init__(self, address: str, coverage: Coverage, stopping: threading.Event) -> None:
        self._coverage, self._stopping = coverage, stopping
        self._receiver = Receiver(address, coverage, stopping)
        self._recent: deque[Packet] = deque()
        self._offset = self._reached = 0.0
        """From a connection's clock to the feed's, and the latest time on that."""
        self._is_slow = False

    def frames(self, wants: Callable[[float], bool]) -> Iterator[Frame | None]:
        while first := self._next_keyframe():
            self._recent.clear()
            self._offset = self._reached + BREAK_SECONDS * bool(self._reached) - first.seconds
            yield from self._decode(first, wants)
            yield None

    def _next_keyframe(self) -> Packet | None:
        while not self._stopping.is_set():
            packet = self._next()
            if packet and packet.is_keyframe and time.time() - packet.arrived < SLOW_FROM:
                return packet
        return None

    def _next(self) -> Packet | None:
        """None at the end of a connection, and of watching."""
        while not self._stopping.is_set():
            try:
                packet = self._receiver.packets.get(timeout=0.2)
            except queue.Empty:
                continue
            if isinstance(packet, Packet):
                return packet
            self._coverage.lost(packet)
            break
        return None

    def _decode(self, first: Packet, wants: Callable[[float], bool]) -> Iterator[Frame]:
        decoder, shown = _decoder(first.connection), -_SLOW_STEP
        displays: dict[tuple[int, int], Display] = {}
        packet: Packet | None = first
        while packet and self._keeps_up(packet):
            self._remember(packet)
            for frame in decoded(decoder, _as_packet(packet.content, packet.seconds)):
                self._reached = at = float((frame.pts or 0) * _TICK) + self._offset
                self._coverage.watched(packet.arrived, _LONGEST_STEP)
                if wants(at) and not (self._is_slow and at - shown < _SLOW_STEP):
                    size, shown = (frame.width, frame.height), at
                    displays = {size: displays.get(size) or display_for(Geometry(*size))}
                    yield Frame(at, displays[size].image(frame))
            packet = self._next()

    def _keeps_up(self, packet: Packet) -> bool:
        behind = time.time() - packet.arrived
        self._is_slow = behind > (_CAUGHT_UP if self._is_slow else SLOW_FROM)
        self._coverage.warn("this machine is falling behind, and watches 5 frames a second" if self._is_slow else None)
        if behind > SKIP_FROM:
            self._coverage.lost("this machine could not keep up")
        return behind <= SKIP_FROM

    def _remember(self, packet: Packet) -> None:
        self._recent.append(packet)
        if packet.is_keyframe:
            old = [one for one in self._recent if one.is_keyframe and one.seconds < packet.seconds - _KEPT_SECONDS]
            while old and self._recent[0] is not old[-1]:
                self._recent.popleft()

    def is_settled(self, time: float) -> bool:
        return False

    def take_bookmarks(self) -> dict[str, Bookmark | None]:
        return {}

    def origin(self, time: float) -> Origin:
        # The packet that came quickest says best when the camera saw it.
        began = min(one.arrived - one.seconds for one in self._recent)
        return Origin(datetime.fromtimestamp(began + time - self._offset, UTC), "live stream")

    def cut(self, start: float, end: float, path: Path) -> float:
        recent, start, end = list(self._recent), start - self._offset, end - self._offset
        first = max((at for at, one in enumerate(recent) if one.is_keyframe and one.seconds <= start), default=0)
        last = max((at for at, one in enumerate(recent) if one.seconds <= end), default=first)
        packets = recent[first : max(last, first) + 1]
        _write(packets, path)
        if not plays_as_it_is(video := probe(path)):
            write_excerpt(video, range(video.frame_count), path, EVIDENCE_SIZE)
        return packets[0].seconds + self._offset


def _decoder(connection: Connection) -> av.CodecContext:
    decoder = av.CodecContext.create(connection.codec, "r")
    decoder.extradata, decoder.thread_count = connection.headers or None, 1
    return decoder


def _as_packet(content: bytes, seconds: float) -> av.Packet:
    packet = av.Packet(content)
    packet.pts, packet.time_base = round(seconds / _TICK), _TICK
    return packet


def _write(packets: Sequence[Packet], path: Path) -> None:
    """RTSP carries no decoding times, so they are made from the times of display."""
    connection, origin = packets[0].connection, packets[0].seconds
    # Frames that are shown before their keyframe need the one before it.
    packets = [one for one in packets if one.seconds >= origin]
    shown = [round((one.seconds - origin) / _TICK) + order for order, one in enumerate(packets)]
    in_order = sorted(shown)
    delay = max(turn - own for turn, own in zip(in_order, shown, strict=True))
    step = in_order[-1] // max(len(packets) - 1, 1)
    with av.open(f"file:{path.absolute()}", "w", "mp4", container_options={"movflags": "+faststart"}) as container:
        stream = container.add_mux_stream(
            connection.codec, width=connection.width, height=connection.height, time_base=_TICK
        )
        for order, one in enumerate(packets):
            packet = av.Packet(one.content if order else connection.headers + one.content)
            packet.pts, packet.dts, packet.duration = shown[order], in_order[order] - delay, step
            packet.time_base, packet.is_keyframe, packet.stream = _TICK, one.is_keyframe, stream
            container.mux(packet)
