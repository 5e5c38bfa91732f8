"""Makes a clock that only runs forward from timestamps that are missing, shuffled, repeated or reset."""

import numpy as np
from numpy.typing import NDArray

Seconds = NDArray[np.float64]

# Codecs reorder at most 16 frames, so a longer step back is a new recording.
_LONGEST_SHUFFLE = 16


def steady_times(stamps: Seconds, default_gap: float, longest_gap: float = np.inf) -> Seconds:
    """Rising times from 0 for frames in the decoder's order, which is always the order of display.

    `stamps` is NaN where a frame has none. Sound stretches keep their spacing. Where the clock is reset, or
    leaps more than `longest_gap`, the next frame follows after the usual gap.
    """
    places = np.flatnonzero(~np.isnan(stamps))
    known = stamps[places]
    distinct = np.unique(known)
    if len(distinct) < 2:
        return np.arange(len(stamps), dtype=np.float64) * default_gap
    places, known = _without_strays(places, _unshuffled(known))

    frames, gaps = np.diff(places), np.diff(known)
    usual = float(np.median((gaps / frames)[gaps > 0])) if (gaps > 0).any() else default_gap
    gaps = np.where((gaps > 0) & (gaps <= longest_gap), gaps, frames * usual)
    every_gap = np.full(len(stamps) - 1, usual)
    every_gap[places[0] : places[-1]] = np.repeat(gaps / frames, frames)
    return np.concatenate([[0.0], np.cumsum(every_gap)])


def _unshuffled(stamps: Seconds) -> Seconds:
    """Sort stamps that were handed out in coding order, as in AVI files with B-frames."""
    steps = np.diff(stamps)
    usual = np.median(np.abs(steps[steps != 0]))
    runs = np.split(stamps, np.flatnonzero(np.abs(steps) > _LONGEST_SHUFFLE * usual) + 1)
    return np.concatenate([np.sort(run) if len(np.unique(run)) == len(run) else run for run in runs])


def _without_strays(places: NDArray[np.intp], stamps: Seconds) -> tuple[NDArray[np.intp], Seconds]:
    """Forget repeated stamps, and a lone stamp that does not lie between two sound neighbours."""
    kept = [0]
    for at in range(1, len(stamps)):
        before = stamps[kept[-1]]
        stray = at + 1 < len(stamps) and before < stamps[at + 1] and not before < stamps[at] <= stamps[at + 1]
        if not stray and stamps[at] != before:
            kept.append(at)
    return places[kept], stamps[kept]
