"""Follows small textured points from frame to frame, in one pass and in constant memory.

Everything that perception knows about movement comes from these points: the camera's, and the road users'.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.pictures import Image
from ror_assets.perception.scene.leaps import leaps

Grey = NDArray[np.uint8]
Places = NDArray[np.float32]
"""Rows of x and y, in pixels of the scaled frame."""

SIDE = 277
"""Frames are scaled to the area of a square of this side, which is that of 320x240."""
RATE = 10
_LONGEST_STEP, _SEED_EVERY = 0.35, 0.15
_CHANGED, _STIRRED = 12, 9
"""Grey levels by which a pixel must differ to start a point, and to have one followed. Noise stays below them."""
_FEWEST_CHANGED = 12
_SCENERY, _MOVERS = 100, 300
_SCENERY_CELL, _MOVER_CELL = 24, 5
_WEAKEST_CORNER = 3e-4
_MOVING, _CREEPING = 3, 0.15
"""Pixels a second, and pixels a step."""
_RESTS_FOR, _MUST_MOVE_WITHIN = 2.5, 0.3
_SLIP, _SLIP_PER_PIXEL, _SAME_PATCH = 0.7, 0.1, 0.4
_SURVIVE_A_CUT, _SAME_LAYOUT = 0.1, 0.7
_REACH, _NOISE = 3, 4
_PATCH = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1)
_LEVELS, _LEVELS_AFTER_A_LEAP = 3, 1
_MOST_SLIPPING = 15
_FLOW = {
    "winSize": (9, 9),
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05),
    "flags": cv2.OPTFLOW_USE_INITIAL_FLOW,
}


@dataclass(frozen=True)
class Step:
    """The points of one frame."""

    time: float
    ids: NDArray[np.int64]
    """Rising. A point keeps its id for as long as it is followed."""
    places: Places
    scenery: NDArray[np.bool_]
    """Spread over the whole frame, to measure the camera by. The others began where something moved."""
    patches: Grey
    """The pixels around each point, which tell whether it is still on the same thing."""
    image: Grey
    cut: bool
    """Another shot starts here, so nothing was followed into this frame."""

    def shared(self, other: "Step") -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows, here and there, of the points that both have."""
        return rows_of(self.ids, other.ids)


def rows_of(ids: NDArray[np.int64], others: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows, in each, of the ids that both have. Both rise."""
    if not len(others):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    there = others.searchsorted(ids)
    here = np.flatnonzero(others.take(there, mode="clip") == ids)
    return here, there[here]


def scaled_size(width: int, height: int) -> tuple[int, int]:
    scale = SIDE / (width * height) ** 0.5
    return max(16, round(width * scale / 4) * 4), max(16, round(height * scale / 4) * 4)


def grey_of(image: Image) -> Grey:
    """The frame as the points see it."""
    grey, size = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), scaled_size(image.shape[1], image.shape[0])
    # Averaging areas is slow unless it halves, and below twice the size a linear filter leaves out no pixel.
    while grey.shape[1] >= 2 * size[0] and grey.shape[0] >= 2 * size[1]:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_LINEAR))


class Points:
    def __init__(self) -> None:
        self._last: Step | None = None
        self._moved_at, self._speeds = np.empty(0), np.empty((0, 2), np.float32)
        self._next_id, self._seeded_at = 0, -np.inf

    def wants(self, time: float) -> bool:
        """At most one frame in each tenth of a second, whatever the video's rate."""
        return self._last is None or tick(time) > tick(self._last.time)

    def update(self, time: float, image: Grey) -> Step | None:
        """None for a frame that comes too soon, or repeats the last."""
        last = self._last
        if not self.wants(time):
            return None
        difference = cv2.absdiff(image, image if last is None else last.image)
        changed = difference > _CHANGED
        # Slow cameras are often saved at a higher rate. Their repeated frames would read as stops and starts.
        if last and time - last.time < _LONGEST_STEP and np.count_nonzero(changed) < _FEWEST_CHANGED:
            return None
        ids, places, scenery, cut = np.empty(0, np.int64), np.empty((0, 2), np.float32), np.empty(0, bool), False
        patches = np.empty((0, _PATCH.shape[1]), np.uint8)
        if last and len(last.ids):
            gap = time - last.time
            places, patches, kept = _carried(last, image, self._speeds * gap)
            cut = bool(kept[last.scenery].sum() < _SURVIVE_A_CUT * last.scenery.sum()) and _unlike(last.image, image)
            speeds = (places - last.places) / gap
            moved_at = np.where(np.hypot(*speeds.T) > _MOVING, time, self._moved_at)
            kept &= (last.scenery | (time - moved_at < _RESTS_FOR)) & (not cut)
            ids, places, scenery, patches = last.ids[kept], places[kept], last.scenery[kept], patches[kept]
            self._moved_at, self._speeds = moved_at[kept], speeds[kept]
        if cut or time - self._seeded_at >= _SEED_EVERY:
            new, is_scenery = _seeds(image, changed & (not cut), places, scenery)
            ids = np.concatenate([ids, self._next_id + np.arange(len(new))])
            places, scenery = np.concatenate([places, new]), np.concatenate([scenery, is_scenery])
            patches = np.concatenate([patches, patches_at(image, new)])
            # A new point that never moves was seeded on the road that a vehicle had just left.
            self._moved_at = np.concatenate([self._moved_at, np.full(len(new), time - _RESTS_FOR + _MUST_MOVE_WITHIN)])
            self._speeds = np.concatenate([self._speeds, np.zeros_like(new)])
            self._next_id, self._seeded_at = self._next_id + len(new), time
        self._last = Step(time, ids, places, scenery, patches, image, cut)
        return self._last


def tick(time: float) -> int:
    # Times that are rounded to a millisecond must not fall just short of their tick.
    return math.floor(time * RATE + 0.02)


def patches_at(image: Grey, places: Places) -> Grey:
    height, width = image.shape
    x, y = (places + 0.5).astype(np.intp).T
    centres = y.clip(_REACH, height - 1 - _REACH) * width + x.clip(_REACH, width - 1 - _REACH)
    return image.take(centres[:, None] + (_PATCH[0] * width + _PATCH[1]))


def likeness(first: NDArray, second: NDArray) -> NDArray[np.float32]:
    """The correlation of each pair of rows, which a change of brightness leaves alone. Flat rows are like nothing."""
    a, b, mean = (
        first.astype(np.float32),
        second.astype(np.float32),
        np.full(first.shape[-1], 1 / first.shape[-1], "f4"),
    )
    a, b = a - (a @ mean)[..., None], b - (b @ mean)[..., None]
    return (a * b) @ mean / np.sqrt(((a * a) @ mean + _NOISE) * ((b * b) @ mean + _NOISE))


def _carried(last: Step, image: Grey, expected: Places) -> tuple[Places, Grey, NDArray[np.bool_]]:
    """Where each point went, its patch there, and whether following it back led to where it came from."""

    def flow(source: Grey, target: Grey, places: Places, guess: Places, levels: int) -> tuple[Places, NDArray]:
        found, status, _ = cv2.calcOpticalFlowPyrLK(  # type: ignore[call-overload]
            source, target, places, guess.astype(np.float32), maxLevel=levels, **_FLOW
        )
        return found, status.ravel() > 0

    places, patches, kept = last.places.copy(), patches_at(image, last.places), np.ones(len(last.ids), bool)

    def follow(rows: NDArray[np.intp], guess: Places, levels: int) -> None:
        if not len(rows):
            return
        here = last.places[rows]
        there, went = flow(last.image, image, here, here + guess, levels)
        back, came = flow(image, last.image, there, there - guess, levels - 1)
        allowed = _SLIP + _SLIP_PER_PIXEL * np.hypot(*(there - here).T).clip(max=_MOST_SLIPPING)
        inside = ((there >= 1) & (there <= np.array(image.shape[::-1]) - 2)).all(1)
        places[rows], patches[rows] = there, patches_at(image, there)
        same = likeness(last.patches[rows], patches[rows]) > _SAME_PATCH
        kept[rows] = went & came & inside & same & (np.hypot(*(back - here).T) < allowed)

    # Most points of a fixed camera stand still, and following is the dearest thing that it does.
    stirred = np.abs(patches.astype(np.int16) - last.patches).max(1) > _STIRRED
    rows = np.flatnonzero(stirred | (np.hypot(*expected.T) > _CREEPING))
    follow(rows, expected[rows], _LEVELS)
    lost = np.flatnonzero(~kept & ~last.scenery)
    rows, guess = leaps(last.image, image, last.places[lost], expected[lost])
    follow(lost[rows], guess, _LEVELS_AFTER_A_LEAP)
    return places, patches, kept


def _unlike(first: Grey, second: Grey) -> bool:
    """A jolt or a wiper loses the points too, but leaves the picture's coarse layout."""
    coarse = [cv2.resize(image, (16, 12), interpolation=cv2.INTER_AREA).ravel() for image in (first, second)]
    return bool(likeness(*coarse) < _SAME_LAYOUT)


def _seeds(
    image: Grey, changed: NDArray[np.bool_], places: Places, scenery: NDArray[np.bool_]
) -> tuple[Places, NDArray[np.bool_]]:
    """The strongest corner of each free cell: small cells where something moves, and large ones for the scenery."""
    strength = cv2.cornerMinEigenVal(image, 3)
    movers = _best_of_free_cells(strength * changed, _MOVER_CELL, places[~scenery], _MOVERS - int((~scenery).sum()))
    still = _best_of_free_cells(strength, _SCENERY_CELL, places[scenery], _SCENERY - int(scenery.sum()))
    return np.concatenate([movers, still]), np.arange(len(movers) + len(still)) >= len(movers)


def _best_of_free_cells(strength: NDArray, cell: int, taken: Places, most: int) -> Places:
    rows, columns = max(1, strength.shape[0] // cell), max(1, strength.shape[1] // cell)
    cell = min(cell, *strength.shape)
    blocks = strength[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell).swapaxes(1, 2)
    cells = blocks.reshape(rows, columns, -1)
    best = cells.max(-1)
    x, y = (taken // cell).astype(int).T
    best[y.clip(0, rows - 1), x.clip(0, columns - 1)] = 0
    order = np.argsort(-best, axis=None)[: max(0, most)]
    row, column = np.unravel_index(order[best.ravel()[order] > _WEAKEST_CORNER], best.shape)
    down, across = np.divmod(cells[row, column].argmax(-1), cell)
    return np.stack([column * cell + across, row * cell + down], 1).astype(np.float32)
