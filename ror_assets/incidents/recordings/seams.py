"""Where one file begins on the clock of another. A name gives that to a second, and the pictures to a frame."""

import json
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
_FRAMES_BESIDE = 5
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
    times = timeline_of(first).times
    earliest = first.duration - _LONGEST_UNTIMED_OVERLAP if by_clock is None else by_clock - CLOCK_ERROR
    latest = first.duration if by_clock is None else by_clock + CLOCK_ERROR
    start = max(min(int(np.searchsorted(times, earliest)), len(times) - _FRAMES_BESIDE), 0)
    before = pictures(first, range(start, max(int(np.searchsorted(times, latest)), start + 1)))
    after = pictures(second, range(min(_FRAMES_BESIDE, second.frame_count)))
    distances = distance(before, after[0])
    nearest = int(distances.argmin())
    overlaps = is_same(before[nearest], after[0])
    may_follow = latest >= first.duration
    if overlaps and not (may_follow and distances[nearest] > _CLEARLY_BETTER * distances[-1]):
        return float(times[start + nearest])
    return first.duration if may_follow and _goes_on(before[-_FRAMES_BESIDE:], after) else None


def _goes_on(before: Pictures, after: Pictures) -> bool:
    steps = [float(step) for side in (before, after) for step in distance(side[1:], side[:-1])]
    # Not the median, as many recorders repeat frames; nor the largest, which may be a flash.
    usual = np.percentile(steps or [0], 75)
    return bool(distance(before[-1], after[0]) <= _MOST_STEP_RATIO * usual + _KEYFRAME_NOISE)
