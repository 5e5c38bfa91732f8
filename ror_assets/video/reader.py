"""Fetches chosen frames of one video with as little decoding as is safe."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.frame import PictureType

from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.video.container import all_frames, decode, open_video, packets
from ror_assets.video.packet_index import PacketIndex
from ror_assets.video.timeline import Timeline

# In HEVC a "non-reference" frame may still serve a higher temporal layer.
_CODECS_THAT_SKIP = ("h264", "mpeg4")
# A frame thread often waits for the frames that it refers to, so it takes several to keep a core busy.
_THREADS = min(8, 3 * (os.cpu_count() or 1))


class Reader:
    """It stays where the last read ended, so that reading on from there costs only the frames in between."""

    def __init__(self, path: Path, timeline: Timeline, number: int = 0) -> None:
        self._path, self._number = path, number
        self._index = timeline.index
        self._may_seek = timeline.index is not None
        self._file = ExitStack()
        self._stream: av.VideoStream | None = None
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._position = -1
        """The index of the last frame that came out."""
        self._wanted: frozenset[int] = frozenset()
        self._last_wanted = -1
        self._counted: av.VideoFrame | None = None
        self._last_counted_for = -1

    def close(self) -> None:
        self._frames, self._stream = iter(()), None
        self._file.close()

    def read(self, indices: Sequence[int]) -> Iterator[av.VideoFrame]:
        """One frame for each index. The indices must rise."""
        self._wanted, self._last_wanted = frozenset(indices), indices[-1]
        for index in indices:
            frame = self._by_seeking(index) if self._may_seek else None
            yield self._by_counting(index) if frame is None else frame

    def _open(self) -> av.VideoStream:
        self.close()
        self._stream, self._position = self._file.enter_context(open_video(self._path, self._number)), -1
        return self._stream

    def _by_seeking(self, wanted: int) -> av.VideoFrame | None:
        """None if the file does not decode as its packets promised. From then on it is read the plain way."""
        assert self._index is not None
        key = int(np.searchsorted(self._index.keys, self._index.stamps[wanted], "right")) - 1
        start = _place(self._index, self._index.keys[key]) if key >= 0 else 0
        if self._stream is None or not start - 1 <= self._position < wanted:
            self._frames = self._skipping(self._index, key if start else None)
        for position, frame in self._frames:
            if position == wanted:
                self._position = position
                return frame
            if position > wanted:
                break
        self._may_seek = False
        self.close()
        return None

    def _skipping(self, index: PacketIndex, key: int | None) -> Iterator[tuple[int, av.VideoFrame]]:
        """Frames from a keyframe on, or from the file's start."""
        stream = self._stream
        if stream is None or key is None:
            stream = self._open()
            stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", _THREADS
        if key is None:
            return _numbered(index, self._decode_needed(index, stream, packets(stream)))
        frames = self._decode_needed(index, stream, _packets_from(stream, index, key))
        first = next(frames, None)
        # Some files flag every frame as a keyframe, or refresh the picture in stripes and have none.
        if first is None or first.pts != index.keys[key] or first.pict_type != PictureType.I:
            return iter(())
        return _numbered(index, chain([first], frames))

    def _decode_needed(
        self, index: PacketIndex, stream: av.VideoStream, source: Iterator[av.Packet]
    ) -> Iterator[av.VideoFrame]:
        codec = stream.codec_context
        skips = codec.name in _CODECS_THAT_SKIP and codec.has_b_frames
        for packet in source:
            if skips:
                place = _place(index, packet.pts)
                # Frames past the last one wanted are kept whole, as the next read may ask for them.
                needed = place in self._wanted or place > self._last_wanted
                codec.skip_frame = "DEFAULT" if needed else "NONREF"
            yield from decode(stream, packet)
        yield from decode(stream, None)

    def _by_counting(self, wanted: int) -> av.VideoFrame:
        if self._stream is None or wanted < self._last_counted_for:
            frames = all_frames(self._open())
            self._frames = enumerate(frames) if self._index is None else _numbered(self._index, frames)
        self._last_counted_for = wanted
        while self._position < wanted and (following := next(self._frames, None)):
            self._position, self._counted = following
        if self._counted is None:
            raise RorError(f"{self._path} is damaged: frame {wanted} does not decode. Download or export it again.")
        if self._position != wanted:
            notice(f"{self._path} is damaged: frame {self._position} stands in for frame {wanted}.")
        return self._counted


def _place(index: PacketIndex, stamp: int | None) -> int:
    return int(index.stamps.searchsorted(stamp or 0))


def _numbered(index: PacketIndex, frames: Iterator[av.VideoFrame]) -> Iterator[tuple[int, av.VideoFrame]]:
    return ((_place(index, frame.pts), frame) for frame in frames)


def _packets_from(stream: av.VideoStream, index: PacketIndex, key: int) -> Iterator[av.Packet]:
    """Packets from this keyframe on; none if the file cannot seek to it."""
    assert isinstance(stream.container, av.container.InputContainer)
    # A seek may land after its target, as in transport streams. Passing over earlier packets costs little.
    for earlier in dict.fromkeys((key, max(key - 1, 0), 0)):
        with suppress(av.FFmpegError):
            stream.container.seek(int(index.seeks[earlier]), stream=stream)
            source = packets(stream)
            for packet in source:
                if packet.pts == index.keys[key]:
                    yield packet
                    yield from source
                    return
                if packet.is_keyframe and (packet.pts or 0) > index.keys[key]:
                    break
