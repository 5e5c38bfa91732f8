"""Lists a video's frames from its packets, without decoding, where the packets can be trusted."""

import heapq
from array import array
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

from ror_assets.video.container import decode, packets

# One packet is one frame in these. VP8 hides frames in packets of their own, and MPEG-2 splits them into fields.
_CODECS = frozenset({"h264", "hevc", "vp9", "av1", "libdav1d", "mpeg4", "mjpeg", "prores"})
_FORMATS_WITH_PTS = frozenset({"mov", "matroska", "mpegts", "flv"})
# An MPEG-4 packet this small may say "no change", for which no frame comes out.
_SMALLEST_MPEG4_FRAME = 20


@dataclass(frozen=True)
class PacketIndex:
    """Stamps are in the stream's time base."""

    stamps: NDArray[np.int64]
    """The presentation stamp of each shown frame, rising."""
    keys: NDArray[np.int64]
    """The presentation stamps of the keyframes, rising."""
    seeks: NDArray[np.int64]
    """For each keyframe, a stamp to seek to that does not lie after it."""


def index_packets(stream: av.VideoStream) -> tuple[PacketIndex, av.VideoFrame] | None:
    """The index and the first frame, or None if only decoding can tell which frames there are."""
    codec = stream.codec_context
    container = stream.container.format.name.split(",")[0]
    if codec.name not in _CODECS or not (container in _FORMATS_WITH_PTS or container == "avi"):
        return None
    smallest = _SMALLEST_MPEG4_FRAME if codec.name == "mpeg4" else 1
    sized_units = codec.name in ("h264", "hevc") and (codec.extradata or b"")[:1] == b"\x01"
    codec.thread_count = 1

    first: list[av.VideoFrame] = []
    coded, hidden, keys, seeks = array("q"), array("q"), array("q"), array("q")
    for packet in packets(stream):
        pts, size = packet.pts, packet.size
        if pts is None or packet.is_corrupt or size < smallest:
            return None
        # The length of the first unit shows up the zeros of an unfinished download, and most other damage.
        if sized_units and not 0 < int.from_bytes(memoryview(packet)[:4]) < size:
            return None
        coded.append(pts)
        if packet.is_discard:
            hidden.append(pts)
        elif packet.is_keyframe:
            # A seek could pass over the new codec settings.
            if keys and packet.has_sidedata("new_extradata"):
                return None
            keys.append(pts)
            seeks.append(pts if packet.dts is None else min(pts, packet.dts))
        first = first or decode(stream, packet)
    # The zeros of an unfinished download may also begin inside the last packet.
    if not coded or not any(memoryview(packet)[-8:]):
        return None
    first = first or decode(stream, None)

    depth = codec.reorder_depth
    if not first or first[0].interlaced_frame or (depth and container not in _FORMATS_WITH_PTS):
        return None
    stamps = np.setdiff1d(coded, hidden)
    if not (len(stamps) and first[0].pts == stamps[0] and _displays_in_order(coded, depth)):
        return None
    if any(stamps[0] < pts < stamps[-1] for pts in hidden) or (np.diff(keys) <= 0).any():
        return None
    return PacketIndex(stamps, np.array(keys, np.int64), np.array(seeks, np.int64)), first[0]


def _displays_in_order(coded: "array[int]", depth: int) -> bool:
    """Whether a decoder that holds `depth` frames back would show these stamps rising."""
    if (np.diff(coded) > 0).all():
        # With B-frames, stamps that rise in coding order are decoding times under another name.
        return depth == 0
    held = sorted(coded[:depth])
    shown = [heapq.heappushpop(held, pts) for pts in coded[depth:]]
    return bool((np.diff(shown + sorted(held)) > 0).all())
