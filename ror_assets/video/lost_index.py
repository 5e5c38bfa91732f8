"""Reads an MP4 whose recorder lost power before it wrote the index, as one does in a crash.

The frames are all there, but the codec's settings were in the index. The file before it has the same ones.
"""

import io
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.bitstream import BitStreamFilterContext

from ror_assets.video.names import by_value

_START = b"\0\0\0\1"
_NEVER_IN_A_UNIT = re.compile(rb"\x00\x00[\x00-\x02]")
_NEIGHBOURS_TRIED, _PACKETS_STUDIED = 4, 300
_LARGER_THAN_SEEN = 8
_CODECS = ("h264", "hevc")
# H.264's slices, messages, settings and delimiters; and the same of H.265, whose headers have a second byte.
_HEADERS = {
    "h264": rb"[\x01\x21\x41\x61\x25\x45\x65\x06\x27\x47\x67\x28\x48\x68\x09]",
    "hevc": rb"[\x00\x02\x04\x06\x08\x0a\x0c\x0e\x10\x12\x26\x28\x2a\x40\x42\x44\x46\x4e\x50][\x01-\x07]",
}


@dataclass(frozen=True)
class Recorder:
    """How a whole file of the same camera was written."""

    codec: str
    settings: bytes
    rate: Fraction
    largest_unit: int


def frames_start(path: Path) -> int | None:
    """Where the frames begin, if this is an MP4 that has them and no whole index."""
    size, place, start = path.stat().st_size, 0, None
    with path.open("rb") as file:
        while len(head := file.read(16)) == 16 and (place or head[4:8] == b"ftyp"):
            length, header = (int.from_bytes(head[8:]), 16) if head[:4] == _START else (int.from_bytes(head[:4]), 8)
            if head[4:8] == b"moov" and place + length <= size:
                return None
            if head[4:8] == b"mdat" and start is None:
                start = place + header
            if length < header or place + length > size:
                break
            file.seek(place := place + length)
    return start


def neighbours(path: Path) -> list[Path]:
    """The nearest files that are named alike but for their numbers, the one before it first."""

    def pattern(file: Path) -> str:
        return re.sub(r"\d+", "0", file.name)

    alike = [file for file in path.parent.iterdir() if pattern(file) == pattern(path) and file.is_file()]
    alike.sort(key=lambda file: by_value(file.name))
    own = alike.index(path)
    nearest = sorted(range(len(alike)), key=lambda place: abs(place - own))
    return [alike[place] for place in nearest[1 : 1 + _NEIGHBOURS_TRIED]]


def recorder_of(stream: av.VideoStream) -> Recorder | None:
    codec = stream.codec_context
    if codec.name not in _CODECS or not codec.extradata or not stream.average_rate:
        return None
    assert isinstance(stream.container, av.container.InputContainer)
    sizes = [one.size for one, _ in zip(stream.container.demux(stream), range(_PACKETS_STUDIED), strict=False)]
    with av.open(io.BytesIO(), "w", format="null") as nowhere:
        bare = nowhere.add_stream_from_template(stream)
        BitStreamFilterContext(f"{codec.name}_mp4toannexb", stream, bare)
        settings = bare.codec_context.extradata or b""
    return Recorder(codec.name, settings, stream.average_rate, _LARGER_THAN_SEEN * max(sizes, default=0))


class BareStream(io.RawIOBase):
    """The file's frames behind the recorder's settings, as FFmpeg reads them without a container."""

    def __init__(self, path: Path, start: int, recorder: Recorder) -> None:
        self._units, self._left = _units(path, start, recorder), memoryview(recorder.settings)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        left = self._left or memoryview(next(self._units, b""))
        self._left = left[size:]
        return bytes(left[:size])


def _units(path: Path, place: int, recorder: Recorder) -> Iterator[bytes]:
    """Each has its length before it. Sound and GPS data lie between them, with nothing to say how much."""
    unit = re.compile(rb"\x00..." + _HEADERS[recorder.codec], re.DOTALL)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        while found := unit.search(data, place):
            start = found.start() + 4
            end = start + int.from_bytes(data[found.start() : start])
            if start + 1 < end <= min(len(data), start + recorder.largest_unit) and not _NEVER_IN_A_UNIT.search(
                data, start, end
            ):
                yield _START + data[start:end]
                place = end
            else:
                place = found.start() + 1
