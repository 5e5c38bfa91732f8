"""The files of a recorder's folder that are being watched as one recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

import av
import numpy as np

from ror_assets.errors import RorError
from ror_assets.incidents.log.footage import EVIDENCE_SIZE
from ror_assets.incidents.recordings import pictures
from ror_assets.incidents.recordings.growing import frames_from
from ror_assets.incidents.recordings.seams import FRAMES_BESIDE, seam_in, searched
from ror_assets.video.encode import write_video
from ror_assets.video.geometry import Display, Geometry, fit

_SAME_FRAME = 1e-3


@dataclass
class Piece:
    name: str
    path: Path
    opening: str
    started: float
    """Unix time."""
    is_named: bool
    """Whether its name gives that time."""
    offset: float
    """Its first frame on the feed's clock."""
    was_settled: float
    """The seconds of it whose events were logged before."""
    read_to: float
    """The time of the last frame that was read."""
    length: float = 0
    state_read: str = ""
    """Its state when it was last read to its very end."""
    inode: int = 0

    @property
    def end(self) -> float:
        return self.offset + self.length


def seam_after(last: Piece, path: Path, by_clock: float | None) -> float | None:
    """The second of the last file at which this one begins, or None if it does not go on from it."""
    earliest, latest = searched(last.length, by_clock)
    if earliest > last.length or latest < 0:
        return None
    before = _small(takewhile(lambda one: one[0] < latest, frames_from(last.path, min(earliest, last.length - 1))))
    after = _small(islice(frames_from(path, 0), FRAMES_BESIDE))
    if not (before[0] and after[0]):
        return None
    return seam_in(before[1], before[0], last.length if latest >= last.length else None, after[1], by_clock is not None)


def _small(frames: Iterator[tuple[float, av.VideoFrame, Geometry]]) -> tuple[list[float], pictures.Pictures]:
    times, images, display = [], [], None
    for time, frame, geometry in frames:
        display = display or Display(geometry, *pictures.SIZE)
        times.append(time)
        images.append(display.image(frame))
    return times, np.array(images, np.int16)


def write_between(pieces: Sequence[Piece], start: float, end: float, path: Path) -> float:
    """Write what they show in this time as one video, and give the time of its first frame."""
    # The encoder needs the times before the pictures, which together would not fit in memory.
    shown = [(time, geometry) for time, _, geometry in _between(pieces, start, end)]
    if not shown:
        raise RorError("Its files have no frame at that time.")
    times = [time - shown[0][0] for time, _ in shown]
    size = (max(2, side - side % 2) for side in fit(shown[0][1].width, shown[0][1].height, EVIDENCE_SIZE))
    display = Display(shown[0][1], *size)
    images = (display.image(frame) for _, frame, _ in islice(_between(pieces, start, end), len(times)))
    write_video(path, images, [*times, times[-1] + (times[-1] / (len(times) - 1) if len(times) > 1 else 1)])
    return shown[0][0]


def _between(pieces: Sequence[Piece], start: float, end: float) -> Iterator[tuple[float, av.VideoFrame, Geometry]]:
    for piece in (one for one in pieces if one.end > start and one.offset < end and one.path.is_file()):
        for seconds, frame, geometry in frames_from(piece.path, start - piece.offset):
            if seconds > min(piece.read_to, end - piece.offset):
                break
            start = piece.offset + seconds + _SAME_FRAME
            yield piece.offset + seconds, frame, geometry
