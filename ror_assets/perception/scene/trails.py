"""The followed points of some seconds of one shot, as arrays that can be read forwards and backwards in time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.scene.points import Step

_CORE, _LEAD, _TAIL = 10.0, 2.0, 3.0
_FEWEST_SCENERY = 6


def length(vectors: NDArray) -> NDArray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


class Trails:
    """`start` to `end` is the time that it stands for. Its steps reach further on both sides, for context."""

    def __init__(self, steps: Sequence[Step], start: float = -math.inf, end: float = math.inf) -> None:
        self.steps, self.start, self.end = steps, start, end
        self.times = np.array([step.time for step in steps])
        self.size = np.array(steps[0].image.shape[::-1])
        self._ids = np.unique(np.concatenate([step.ids for step in steps]))

    @cached_property
    def _places(self) -> NDArray[np.float32]:
        """Shaped (steps, points, 2), less the shift of the whole picture. NaN where a point is not followed."""
        places = np.full((len(self.steps), len(self._ids), 2), np.nan, np.float32)
        shift = np.zeros(2, np.float32)
        for row, step in enumerate(self.steps):
            if row:
                here, there = step.shared(self.steps[row - 1])
                moved = (step.places[here] - self.steps[row - 1].places[there])[step.scenery[here]]
                shift += np.median(moved, 0) if len(moved) >= _FEWEST_SCENERY else 0
            places[row, np.searchsorted(self._ids, step.ids)] = step.places - shift
        return places

    @cached_property
    def _first_places(self) -> NDArray[np.float32]:
        return self._places[np.isfinite(self._places[..., 0]).argmax(0), np.arange(len(self._ids))]

    def row(self, time: float) -> int:
        return int(np.abs(self.times - time).argmin())

    def at(self, time: float) -> Step:
        return self.steps[self.row(time)]

    def velocity(self, step: Step, start: float, end: float) -> NDArray[np.float32]:
        """Of the step's points, in pixels a second. A fitted line, since the frames of many cameras come unevenly.

        NaN for a point that was not followed throughout, and for all if the shot holds less than half of the time.
        """
        first, last = self.row(start), self.row(end)
        if self.times[last] - self.times[first] < (end - start) / 2:
            return np.full(step.places.shape, np.nan, np.float32)
        times = self.times[first : last + 1] - self.times[first : last + 1].mean()
        return np.einsum("t,tnk->nk", times / (times @ times), self._places[first : last + 1, self._columns(step)])

    def travelled(self, step: Step) -> NDArray[np.float32]:
        """How far each of the step's points is from where it was first seen."""
        columns = self._columns(step)
        return length(self._places[self.row(step.time), columns] - self._first_places[columns])

    def _columns(self, step: Step) -> NDArray[np.intp]:
        return np.searchsorted(self._ids, step.ids)


def stretches(steps: Iterable[Step]) -> Iterator[Trails]:
    """Trails that stand for each moment once, and never reach across a cut."""
    held: list[Step] = []
    start = -math.inf
    for step in steps:
        if step.cut and held:
            yield Trails(held, start)
            held, start = [], -math.inf
        held.append(step)
        end = max(start, held[0].time) + _CORE
        if step.time >= end + _TAIL:
            yield Trails(held, start, end)
            held, start = [one for one in held if one.time >= end - _LEAD], end
    if held:
        yield Trails(held, start)
