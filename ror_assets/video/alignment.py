"""Whether one video is a stretch of another, seen through a box: the same pictures, changing in the same way.

Likeness alone would not do, as all clips of a fixed camera look alike. What changes between frames tells them apart.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ror_assets.video.thumbnails import RATE, WHOLE, Pictures, Span, Thumbnails, boxed, grey, unit

_Placing = NDArray[np.float64]
"""Where a copy lies in its source: the box's left, right, top and bottom, and the thumbnail at which it starts."""

_CELLS = 12
_LAG = 2
"""A change is the difference between thumbnails so far apart."""
_LEAST_CHANGE = 0.5
"""In levels. Less is the encoder's noise, which proves nothing."""
_LEAST_SECONDS = 1.5
_LEAST_SHARE = 0.3
"""Of the shorter video. Two videos may share a title or a logo."""
_LEAST_MOMENTS, _MOST_MOMENTS = 3, 24
_LONGEST_PART = 120 * RATE
_WORTH_REFINING = 0.1
_STEPS = {0.04: 0.35, 0.02: 0.55, 0.01: 0.7, 0.005: 0}
"""Each step of the search, with the likeness of changes below which no finer one is tried."""
# Each edge, the start, whose steps are larger, and each pair of edges.
_MOVES = np.vstack([np.diag([1, 1, 1, 1, 12]), [[1, 1, 0, 0, 0], [0, 0, 1, 1, 0]]])
_NARROWEST = 0.25
_ALIKE_CHANGES, _ALIKE_COLOURS = 0.85, 0.5
_LEVELS_APART = 4
_ALIKE_PICTURES = 0.99
"""At some shift, two cars that take one lane of a junction change its picture alike, so little else may differ."""
_ALIKE_PICTURES_IN_STEP = 0.9
"""Videos that move alike from first frame to last are no such chance, and one of them may carry a logo."""


@dataclass(frozen=True)
class _Likeness:
    """Correlations, at the moments when either video changes."""

    changes: float
    pictures: float

    def is_enough(self, pictures: float = _ALIKE_PICTURES) -> bool:
        return self.changes >= _ALIKE_CHANGES and self.pictures >= pictures


def is_copy(copy: Thumbnails, source: Thumbnails, across: Span, down: Span) -> bool:
    """At the best shift in time, and through the best box of `source` near the one given."""
    first = max(0, len(copy) - _LONGEST_PART) // 2
    part, theirs = copy[first : first + _LONGEST_PART], grey(source)
    ours = boxed(grey(part), WHOLE, WHOLE, _CELLS)
    if min(len(ours), len(theirs)) < _LAG + _LEAST_MOMENTS:
        return False
    # A better box may show a better shift.
    for _ in range(2):
        shift, score = _shift(_changes(ours), _changes(boxed(theirs, across, down, _CELLS)))
        if score < _WORTH_REFINING:
            break
        moments = np.arange(max(0, -shift), min(len(ours), len(theirs) - shift) - _LAG)
        moments = moments[np.unique(np.linspace(0, len(moments) - 1, _MOST_MOMENTS).round().astype(int))]
        found, placing = _refined(ours, theirs, moments, np.array([*across, *down, shift]))
        in_step = abs(shift - first) <= 1 and abs(len(copy) - len(source)) <= 1
        if found.is_enough(_ALIKE_PICTURES_IN_STEP if in_step else _ALIKE_PICTURES):
            return _colours_agree(part, source, moments, placing)
        across, down = _box(placing)
    return False


def _changes(rows: Pictures) -> Pictures:
    """A change of the whole picture is the camera's exposure, or a fade, and does not count."""
    return unit(rows[_LAG:] - rows[:-_LAG], _LEAST_CHANGE)


def _shift(ours: Pictures, theirs: Pictures) -> tuple[int, float]:
    """The place in `theirs` of our first change, and the mean correlation there."""
    shifts = np.arange(len(theirs)) - np.arange(len(ours))[:, None] + len(ours) - 1
    sums, counts = np.bincount(shifts.ravel(), (ours @ theirs.T).ravel()), np.bincount(shifts.ravel())
    shorter = min(len(ours), len(theirs))
    enough = counts >= min(shorter, max(_LEAST_SECONDS * RATE - _LAG, _LEAST_SHARE * shorter))
    # By the root, so that a chance likeness over a moment does not beat a fainter one that lasts.
    best = int(np.where(enough, sums / np.sqrt(counts), -np.inf).argmax())
    moving = np.square(ours).sum(axis=1).mean()
    return best - len(ours) + 1, float(sums[best] / counts[best] / max(moving, 1e-6))


def _refined(rows: Pictures, source: Pictures, moments: np.ndarray, guess: _Placing) -> tuple[_Likeness, _Placing]:
    """Makes one move at a time, in ever smaller steps, while that helps."""
    both = np.concatenate([moments, moments + _LAG])
    ours, our_changes = unit(rows[moments], 1), unit(rows[moments + _LAG] - rows[moments], _LEAST_CHANGE)

    def measured(at: _Placing) -> _Likeness:
        if at[:4].min() < 0 or at[:4].max() > 1 or min(at[1] - at[0], at[3] - at[2]) < _NARROWEST:
            return _Likeness(-1, -1)
        before, after = np.split(_seen(source, both, at), 2)
        changes = unit(after - before, _LEAST_CHANGE)
        moving = (np.square(our_changes).sum() + np.square(changes).sum()) / 2
        agreed = (our_changes * changes).sum() / max(moving, _LEAST_MOMENTS)
        return _Likeness(float(agreed), float(np.median((ours * unit(before, 1)).sum(axis=1))))

    best = measured(guess)
    for step, hopeless in _STEPS.items():
        before = None
        while best != before and not best.is_enough():
            before = best
            for move, sign in product(_MOVES, (step, -step)):
                tried = measured(at := (guess + sign * move).round(3))
                if tried.changes + tried.pictures > best.changes + best.pictures:
                    best, guess = tried, at
        if best.changes < hopeless:
            break
    return best, guess


def _colours_agree(copy: Thumbnails, source: Thumbnails, moments: np.ndarray, placing: _Placing) -> bool:
    """On average, and in what moves: a red car and a blue one can be the same grey."""
    ours, theirs = (
        np.stack([_seen(film[..., channel], moments, at) for channel in range(3)])
        for film, at in ((copy, np.array([*WHOLE, *WHOLE, 0])), (source, placing))
    )
    if np.abs((ours - theirs).mean(axis=(1, 2))).max() > _LEVELS_APART:
        return False
    tints = (colours - colours.mean(axis=0) for colours in (ours, theirs))
    ours, theirs = (tint - tint.mean(axis=1, keepdims=True) for tint in tints)
    # The 1 is the encoder's noise.
    return bool((ours * theirs).mean() + 1 >= _ALIKE_COLOURS * (ours.std() * theirs.std() + 1))


def _seen(source: Pictures | Thumbnails, moments: np.ndarray, at: _Placing) -> Pictures:
    """What a copy that is placed so would show at these moments."""
    places = (moments + at[4]).clip(0, len(source) - 1)
    later = (places % 1).astype(np.float32)[:, None, None]
    between = source[np.floor(places).astype(int)] * (1 - later) + source[np.ceil(places).astype(int)] * later
    return boxed(between, *_box(at), _CELLS)


def _box(at: _Placing) -> tuple[Span, Span]:
    return (float(at[0]), float(at[1])), (float(at[2]), float(at[3]))
