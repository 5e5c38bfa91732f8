"""The followed points of the last seconds of one shot, which can be read forwards and backwards in time."""

from bisect import bisect_left
from collections import deque

import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.scene.points import Places, Step, rows_of

SECONDS = 16.0
_FEWEST_SCENERY = 6
_KEPT_FITS = 64


def length(vectors: NDArray) -> NDArray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def middle(values: NDArray) -> NDArray:
    """The median along the first axis, or the upper of the two. NumPy's own takes ten times as long on so few."""
    return np.partition(values, len(values) // 2, axis=0)[len(values) // 2]


class Trails:
    """Speeds and distances are in pixels of the scaled frame, less the shift of the whole picture."""

    def __init__(self) -> None:
        self.steps: deque[Step] = deque()
        self.times: list[float] = []
        self._steady: list[Places] = []
        self._first: list[Places] = []
        self._shift = np.zeros(2, np.float32)
        self._fits: dict[tuple[float, float], tuple[NDArray, NDArray]] = {}

    @property
    def size(self) -> NDArray:
        return np.array(self.steps[0].image.shape[::-1])

    def add(self, step: Step) -> None:
        here = there = np.empty(0, np.intp)
        if self.steps:
            here, there = step.shared(self.steps[-1])
            moved = (step.places[here] - self.steps[-1].places[there])[step.scenery[here]]
            self._shift = self._shift + (middle(moved) if len(moved) >= _FEWEST_SCENERY else 0)
        steady = step.places - self._shift
        first = steady.copy()
        if len(here):
            first[here] = self._first[-1][there]
        self.steps.append(step)
        self.times.append(step.time)
        self._steady.append(steady)
        self._first.append(first)
        while step.time - self.times[0] > SECONDS:
            self.steps.popleft()
            del self.times[0], self._steady[0], self._first[0]

    def row(self, time: float) -> int:
        after = min(bisect_left(self.times, time), len(self.times) - 1)
        return after - 1 if after and time - self.times[after - 1] <= self.times[after] - time else after

    def at(self, time: float) -> Step:
        return self.steps[self.row(time)]

    def between(self, start: float, end: float) -> list[Step]:
        """From `start`, up to but without `end`."""
        return [self.steps[row] for row in range(bisect_left(self.times, start), bisect_left(self.times, end))]

    def velocity(self, step: Step, start: float, end: float) -> NDArray[np.float32]:
        """Of the step's points, in pixels a second. A fitted line, since the frames of many cameras come unevenly.

        NaN for a point that was not followed throughout, and for all if the shot holds less than half of the time.
        """
        first, last = self.row(start), self.row(end)
        velocity = np.full(step.places.shape, np.nan, np.float32)
        if self.times[last] - self.times[first] >= (end - start) / 2:
            ids, fitted = self._fit(first, last)
            here, there = rows_of(step.ids, ids)
            velocity[here] = fitted[there]
        return velocity

    def places(self, step: Step, time: float) -> Places:
        """Where in the picture the step's points are at another time. NaN for those that are not followed then."""
        other, places = self.at(time), np.full(step.places.shape, np.nan, np.float32)
        here, there = step.shared(other)
        places[here] = other.places[there]
        return places

    def travelled(self, step: Step) -> NDArray[np.float32]:
        """How far each of the step's points is from where it was first seen."""
        row = self.row(step.time)
        return length(self._steady[row] - self._first[row])

    def _fit(self, first: int, last: int) -> tuple[NDArray, NDArray]:
        key = self.times[first], self.times[last]
        if key not in self._fits:
            ids = self.steps[last].ids[rows_of(self.steps[last].ids, self.steps[first].ids)[0]]
            times = np.array(self.times[first : last + 1])
            times -= times.sum() / len(times)
            places = [
                self._steady[row].take(self.steps[row].ids.searchsorted(ids), 0) for row in range(first, last + 1)
            ]
            if len(self._fits) >= _KEPT_FITS:
                del self._fits[next(iter(self._fits))]
            self._fits[key] = ids, (times / (times @ times) @ np.reshape(places, (len(times), -1))).reshape(-1, 2)
        return self._fits[key]
