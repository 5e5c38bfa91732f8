"""Where one file begins on the clock of another. A name gives that to a second, and the pictures to a frame."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ror_assets.errors import RorError
from ror_assets.files import digest, write_json
from ror_assets.incidents.recordings.pictures import Pictures, distance, is_same, pictures
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

CLOCK_ERROR = 2.0
"""Seconds by which the times in two names may be out, as both are cut to a second and recorders are late."""

# Raise this when the same files would get another seam.
_VERSION = 1
_LONGEST_UNTIMED_OVERLAP = 3.0
FRAMES_BESIDE = 5
# Across a true cut the picture changes as much as between other frames, and a new keyframe adds its own noise.
_MOST_STEP_RATIO, _KEYFRAME_NOISE = 2.0, 3.0
# An overlap must fit clearly better than a plain cut: in a still scene every frame fits.
_CLEARLY_BETTER = 0.7


def seam(first: Video, second: Video, by_clock: float | None, store: Path | None) -> float | None:
    """The time in `first` of the first frame of `second`, or None if that neither follows nor overlaps it."""
    if (first.width, first.height) != (second.width, second.height):
        return None
    entry = store and store / f"{digest(_VERSION, first.digest, second.digest, by_clock)[:32]}.json"
    if entry:
        with suppress(FileNotFoundError, ValueError):
            return json.loads(entry.read_bytes())
    try:
        found = _measure(first, second, by_clock)
    except (RorError, OSError):
        # Watching it will say what is wrong.
        return None
    if entry:
        write_json(entry, found)
    return found


def _measure(first: Video, second: Video, by_clock: float | None) -> float | None:
    times, (earliest, latest) = timeline_of(first).times, searched(first.duration, by_clock)
    start = max(min(int(np.searchsorted(times, earliest)), len(times) - FRAMES_BESIDE), 0)
    frames = range(start, max(int(np.searchsorted(times, latest)), start + 1))
    before, after = pictures(first, frames), pictures(second, range(min(FRAMES_BESIDE, second.frame_count)))
    return seam_in(
        before,
        times[start:].tolist(),
        first.duration if latest >= first.duration else None,
        after,
        by_clock is not None,
    )


def searched(duration: float, by_clock: float | None) -> tuple[float, float]:
    """The seconds of a file in which the next may begin."""
    if by_clock is None:
        return duration - _LONGEST_UNTIMED_OVERLAP, duration
    return by_clock - CLOCK_ERROR, by_clock + CLOCK_ERROR


def seam_in(
    before: Pictures, times: Sequence[float], end: float | None, after: Pictures, is_timed: bool
) -> float | None:
    """`before` is the searched part of one file and `after` opens the next. `end` is the first's, if it is searched."""
    distances = distance(before, after[0])
    nearest = int(distances.argmin())
    if is_same(before[nearest], after[0]) and (end is None or distances[nearest] <= _CLEARLY_BETTER * distances[-1]):
        return times[nearest]
    # Where the names say that it follows, something sudden at the cut must not part the two: it may be the crash.
    is_same_view = is_timed and np.median(np.abs(before[-1] - after[0])) <= _KEYFRAME_NOISE
    return end if is_same_view or _goes_on(before[-FRAMES_BESIDE:], after) else None


def _goes_on(before: Pictures, after: Pictures) -> bool:
    steps = [float(step) for side in (before, after) for step in distance(side[1:], side[:-1])]
    # Not the median, as many recorders repeat frames; nor the largest, which may be a flash.
    usual = np.percentile(steps or [0], 75)
    return bool(distance(before[-1], after[0]) <= _MOST_STEP_RATIO * usual + _KEYFRAME_NOISE)
