"""The camera's own movement: whether it travels, and its stops, turns and jolts.

Distances are pixels of the scaled frame, and speeds are pixels a second.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d

from ror_assets.perception.records import Jolt, Manoeuvre
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.trails import length, middle

RATE = 6
"""Samples a second. It is the rate of the slowest dashcams, so that all give like figures."""
STILL = 2.5
"""The speed below which the camera stands still."""
_TURNING, _CHANGING = 30, 0.1
_GOOD_PACE, _STOPS_WITHIN = 25, 1.5
_LEAST_JOLT, _JOLTS_APART = 25, 2
_SHORTEST = 0.5
_BONNET, _AHEAD = 0.65, 0.25
"""Shares of the frame: the bonnet lies below the first, and the road ahead within the second of the middle."""
_FEWEST_POINTS = 6
_PARALLAX, _FELT_AT_THE_SIDES = 0.25, 0.2
_STREAMING = 0.6
"""The scenery's speed is that of a point which is faster than this share of them."""


class Move(NamedTuple):
    """From one step to the next."""

    time: float
    pan: float
    """How far the picture slid to the right, which it does when the camera turns left."""
    streamed: float
    """How far the scenery moved besides. NaN where too little of it can be seen."""
    parted: float
    """How far its two sides moved apart, as they do when driving into it."""
    still: float
    """The share of the scenery that stayed where it was."""
    left: float = 0
    right: float = 0
    """How far each side of the picture slid to the right."""


def camera_move(last: Step, step: Step) -> Move:
    here, there = step.shared(last)
    # The bonnet never moves.
    upper = step.scenery[here] & (step.places[here, 1] < _BONNET * step.image.shape[0])
    places, gap = step.places[here[upper]], step.time - last.time
    if len(places) < _FEWEST_POINTS:
        return Move(step.time, 0.0, np.nan, 0.0, 0.0)
    moved, x = places - last.places[there[upper]], places[:, 0] / step.image.shape[1]
    # Driving forwards moves the far scenery ahead least.
    ahead = moved[np.abs(x - 0.5) < _AHEAD, 0]
    pan = middle(ahead if len(ahead) >= _FEWEST_POINTS else moved[:, 0])
    # A lorry that fills half the picture moves one side alone, and a shaking pole moves both alike.
    sides = moved[x < 1 / 3, 0], moved[x > 2 / 3, 0]
    left, right = (float(middle(side)) if len(side) >= _FEWEST_POINTS / 2 else 0.0 for side in sides)
    parted = right - left if min(abs(left), abs(right)) > gap and not _is_a_zoom(places, moved) else 0
    streamed = np.sort(length(moved - middle(moved)))[int(_STREAMING * len(moved))]
    slid = (float(middle(side) if len(side) >= _FEWEST_POINTS / 2 else pan) for side in sides)
    still = np.count_nonzero(length(moved) < gap) / len(moved)
    return Move(step.time, float(pan), float(streamed), float(parted), still, *slid)


def _is_a_zoom(places: NDArray, moved: NDArray) -> bool:
    """A zoom moves each point by its distance from the middle. Driving also moves what is near more than the rest."""
    at, by = (one - one.mean() for one in (places @ (1, 1j), moved @ (1, 1j)))
    rest = by - at * np.vdot(at, by) / (np.vdot(at, at) + 1e-9)
    return bool(middle(abs(rest)) < _PARALLAX * middle(abs(by)))


class Ride:
    """The camera's movement through some moves, of which the first only gives the starting time."""

    def __init__(self, moves: Sequence[Move]) -> None:
        times, pans, streamed, _, _, lefts, rights = np.array(moves).T
        gaps = np.diff(times, prepend=times[0] - 1)
        # Where glare or darkness hides the scenery, the car is taken to go on as before.
        streamed[0] = np.nan_to_num(streamed[0])
        for row in np.flatnonzero(np.isnan(streamed)):
            streamed[row] = streamed[row - 1] / gaps[row - 1] * gaps[row]
        edges = np.arange(np.ceil(times[0] * RATE), times[-1] * RATE + 1e-6) / RATE
        self.times = (edges[1:] + edges[:-1]) / 2
        self.pan, speed, *self._sides = (
            np.diff(np.interp(edges, times, each.cumsum())) * RATE for each in (pans, streamed, lefts, rights)
        )
        self.speed = median_filter(speed, RATE - 1, mode="nearest")
        """How fast the scenery streams past. It also grows with the scenery's nearness, so it is no speedometer."""

    def manoeuvres(self, start: float, end: float) -> Iterator[Manoeuvre]:
        """Cut to these times: what the speed does, back to back, and then the turns."""
        if len(self.times) < 2:
            return
        growth = uniform_filter1d(np.gradient(np.log(self.speed + STILL)) * RATE, RATE + 1, mode="nearest")
        pace = np.select(
            [self.speed < STILL, growth < -_CHANGING, growth > _CHANGING], ["stops", "slows", "speeds up"], "moves"
        )
        turn = np.select([self.pan > _TURNING, self.pan < -_TURNING], ["turns left", "turns right"], "")
        earlier = np.concatenate([np.zeros(round(_STOPS_WITHIN * RATE)), self.speed])[: len(self.speed)]
        braking = np.where((self.speed < STILL) & (earlier > _GOOD_PACE), "brakes hard", "")
        for states, shortest in ((pace, 0), (turn, 2 * _SHORTEST), (braking, 0)):
            for name, first, last in self._runs(states):
                if last - first >= shortest and first < end and last > start:
                    yield Manoeuvre(name, round(max(first, start), 3), round(min(last, end), 3))

    def speed_at(self, time: float) -> float:
        return float(np.interp(time, self.times, self.speed)) if len(self.times) else 0

    def jolts(self) -> list[Jolt]:
        """Sudden sideways movements. A bump in the road moves the picture up and down, so that is not counted."""
        # A vehicle that crosses close ahead moves the middle, and at most one side at a time.
        force = np.diff(self.pan)
        felt = (np.diff(self._sides) * np.sign(force)).min(0)
        force = np.abs(force) * (felt >= _FELT_AT_THE_SIDES * np.abs(force))
        jolts: list[Jolt] = []
        for row in np.argsort(-force)[: np.count_nonzero(force >= _LEAST_JOLT)]:
            time = float(self.times[row] + 0.5 / RATE)
            if all(abs(time - jolt.time) > _JOLTS_APART for jolt in jolts):
                jolts.append(Jolt(round(time, 3), round(float(force[row]), 1)))
        return sorted(jolts, key=lambda jolt: jolt.time)

    def _runs(self, states: NDArray) -> Iterator[tuple[str, float, float]]:
        for state, run in groupby(zip(states.tolist(), self.times.tolist(), strict=True), lambda pair: pair[0]):
            if state:
                times = [time for _, time in run]
                yield state, times[0] - 0.5 / RATE, times[-1] + 0.5 / RATE


def joined(manoeuvres: Sequence[Manoeuvre]) -> list[Manoeuvre]:
    """In order of time, with those of one kind made one where only a blink parts them."""
    whole: list[Manoeuvre] = []
    for one in sorted(manoeuvres, key=lambda one: (one.name, one.start)):
        if whole and whole[-1].name == one.name and one.start - whole[-1].end < _SHORTEST:
            whole[-1] = Manoeuvre(one.name, whole[-1].start, max(one.end, whole[-1].end))
        else:
            whole.append(one)
    return sorted(whole, key=lambda one: one.start)
