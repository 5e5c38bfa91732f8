"""The camera's own movement: whether it travels, and its stops, turns and jolts."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d

from ror_assets.perception.records import Jolt, Manoeuvre
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.trails import Trails, length

RATE = 6
"""Samples a second. It is the rate of the slowest dashcams, so that all give like figures."""
STILL = 2.5
"""The speed below which the camera stands still."""
_TURNING = 30
_LEAST_JOLT = 25
_SHORTEST = 0.5


class Ride:
    """The camera's movement through some trails, in pixels of the scaled frame a second."""

    def __init__(self, trails: Trails) -> None:
        self._trails = trails
        times = trails.times
        moves = _moves(trails)
        edges = np.arange(np.ceil(times[0] * RATE), times[-1] * RATE + 1e-6) / RATE
        self.times = (edges[1:] + edges[:-1]) / 2
        pan, speed, parting = (np.diff(np.interp(edges, times, total)) * RATE for total in np.cumsum(moves, 0).T)
        self._travels = median_filter(parting, 3, mode="nearest") > 2 * STILL
        self.pan = pan
        """How fast the picture slides to the right, which it does when the camera turns left."""
        self.speed = median_filter(speed, 5, mode="nearest")
        """How fast the scenery streams past. It also grows with the scenery's nearness, so it is no speedometer."""

    def seconds_travelled(self) -> float:
        own = (self.times >= self._trails.start) & (self.times < self._trails.end)
        return float((own & self._travels).sum()) / RATE

    def manoeuvres(self) -> Iterator[Manoeuvre]:
        """What the speed does, back to back, and then the turns."""
        if len(self.times) < 2:
            return
        growth = uniform_filter1d(np.gradient(np.log(self.speed + STILL)) * RATE, RATE + 1, mode="nearest")
        tests = [self.speed < STILL, growth < -0.1, growth > 0.1]
        yield from self._runs(np.select(tests, ["stops", "slows", "speeds up"], "moves"), 0)
        turn = np.select([self.pan > _TURNING, self.pan < -_TURNING], ["turns left", "turns right"], "")
        yield from self._runs(turn, 2 * _SHORTEST)
        # From a good pace to a standstill within a second and a half.
        earlier = np.concatenate([np.zeros(9), self.speed])[: len(self.speed)]
        yield from self._runs(np.where((self.speed < STILL) & (earlier > 25), "brakes hard", ""), 0)

    def jolts(self) -> list[Jolt]:
        """Sudden sideways movements. A bump in the road moves the picture up and down, so that is not counted."""
        force = np.abs(np.diff(self.pan))
        jolts: list[Jolt] = []
        for row in np.argsort(-force):
            time = float(self.times[row] + 0.5 / RATE)
            if force[row] >= _LEAST_JOLT and all(abs(time - jolt.time) > 2 for jolt in jolts):
                jolts.append(Jolt(round(time, 3), round(float(force[row]), 1)))
        return [jolt for jolt in jolts if self._trails.start <= jolt.time < self._trails.end]

    def _runs(self, states: NDArray, shortest: float) -> Iterator[Manoeuvre]:
        for state, run in groupby(zip(states.tolist(), self.times.tolist(), strict=True), lambda pair: pair[0]):
            times = [time for _, time in run]
            start, end = times[0] - 0.5 / RATE, times[-1] + 0.5 / RATE
            if state and end - start >= shortest and start < self._trails.end and end > self._trails.start:
                yield Manoeuvre(state, round(max(start, self._trails.start), 3), round(min(end, self._trails.end), 3))


def _moves(trails: Trails) -> NDArray:
    """For each step. Where glare or darkness hides the scenery, the car is taken to go on as before."""
    moves = np.array([(0, 0, 0), *(camera_move(*pair) for pair in pairwise(trails.steps))], float)
    gaps = np.diff(trails.times, prepend=trails.times[0] - 1)
    for row in np.flatnonzero(np.isnan(moves[:, 1])):
        moves[row, 1] = moves[row - 1, 1] / gaps[row - 1] * gaps[row]
    return moves


def camera_move(last: Step, step: Step) -> tuple[float, float, float]:
    """How far the picture slid sideways, how far the scenery moved besides, and how far its two sides parted.

    The second is NaN where too little scenery can be seen.
    """
    here, there = step.shared(last)
    places = step.places[here][step.scenery[here]]
    moved = places - last.places[there][step.scenery[here]]
    x, y = (places / step.image.shape[::-1]).T
    # The bonnet, low in the picture, never moves. Driving forwards moves the far scenery ahead least.
    upper = y < 0.65
    if upper.sum() < 6:
        return 0.0, np.nan, 0.0
    ahead = upper & (np.abs(x - 0.5) < 0.25)
    pan = np.median(moved[ahead if ahead.sum() >= 6 else upper, 0])
    # A lorry that fills half the picture moves one side alone, and a shaking pole moves both alike.
    left, right = (
        np.median(moved[side, 0]) if side.sum() >= 3 else 0 for side in (upper & (x < 1 / 3), upper & (x > 2 / 3))
    )
    parted = right - left if min(abs(left), abs(right)) > step.time - last.time else 0
    return float(pan), float(np.percentile(length(moved - np.median(moved[upper], 0)), 60)), float(parted)


def joined(manoeuvres: Sequence[Manoeuvre]) -> list[Manoeuvre]:
    """In order of time, with those of one kind made one where only a blink parts them."""
    whole: list[Manoeuvre] = []
    for one in sorted(manoeuvres, key=lambda one: (one.name, one.start)):
        if whole and whole[-1].name == one.name and one.start - whole[-1].end < _SHORTEST:
            whole[-1] = Manoeuvre(one.name, whole[-1].start, one.end)
        else:
            whole.append(one)
    return sorted(whole, key=lambda one: one.start)
