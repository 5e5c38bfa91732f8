"""Receives an RTSP stream, and connects again whenever it is lost. Nothing here decodes, so it always keeps up."""

import queue
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import av

from ror_assets.errors import RorError
from ror_assets.incidents.live.coverage import Coverage
from ror_assets.video.container import MAX_SIDE

_OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "video", "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls"}
_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE = 10.0, 5.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 5.0
_LONGEST_LEAP = 5.0
_MOST_WAITING = 20_000
"""Packets: over ten minutes, which only a watcher that has hung lets pile up."""


@dataclass(frozen=True, eq=False)
class Connection:
    codec: str
    headers: bytes
    width: int
    height: int


@dataclass(frozen=True)
class Packet:
    connection: Connection
    content: bytes
    seconds: float
    """When it is shown, on its connection's clock."""
    is_keyframe: bool
    arrived: float
    """Unix time."""


class Receiver:
    """`packets` gets each connection's packets from its first keyframe on, and then the reason why it ended."""

    def __init__(self, address: str, coverage: Coverage, stopping: threading.Event) -> None:
        self._address, self._coverage, self._stopping = address, coverage, stopping
        self.packets: queue.SimpleQueue[Packet | str] = queue.SimpleQueue()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        pause = _FIRST_PAUSE
        while not self._stopping.is_set():
            try:
                for packet in self._receive():
                    pause = _FIRST_PAUSE
                    self._coverage.heard()
                    self.packets.put(packet)
                reason = "the stream ended"
            except RorError as error:
                reason = str(error)
            except av.FFmpegError as error:
                reason = _in_words(error)
            except Exception as error:
                # Its text may hold the password, and with this thread the camera would be lost for good.
                reason = f"the connection failed ({type(error).__name__})"
            self.packets.put(reason)
            self._stopping.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _receive(self) -> Iterator[Packet]:
        timeout = (_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE)
        with av.open(self._address, format="rtsp", container_options=_OPTIONS, timeout=timeout) as container:
            if not container.streams.video or (stream := container.streams.video[0]).codec_context is None:
                raise RorError("the stream has no video that can be decoded")
            if max(stream.width, stream.height) > MAX_SIDE:
                raise RorError(f"its frames are over the limit of {MAX_SIDE} pixels a side")
            codec = stream.codec_context
            connection = Connection(codec.name, codec.extradata or b"", stream.width, stream.height)
            last, has_begun = 0.0, False
            for packet in container.demux(stream):
                if self._stopping.is_set():
                    return
                # FFmpeg gives no time to a connection's first packet.
                seconds = last if packet.pts is None else float(packet.pts * packet.time_base)
                if has_begun and abs(seconds - last) > _LONGEST_LEAP:
                    raise RorError("the stream's clock leapt")
                if self.packets.qsize() > _MOST_WAITING:
                    raise RorError("this machine could not keep up")
                last, has_begun = seconds, has_begun or packet.is_keyframe
                if has_begun and packet.size:
                    yield Packet(connection, bytes(packet), seconds, packet.is_keyframe, time.time())


def _in_words(error: av.FFmpegError) -> str:
    """The error's own text holds the address, and so the password."""
    if isinstance(error, av.error.ExitError):
        return "the camera went silent"
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return "the camera refused the user name or the password"
    if isinstance(error, av.error.HTTPNotFoundError):
        return "the server has no stream at that path"
    return f"the connection failed ({error.strerror})"
