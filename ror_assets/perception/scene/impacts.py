"""Proposes the moments at which something was hit or braked hard, from a camera that stands still.

A driver changes a vehicle's course smoothly, while a blow bends the trails of all its points at once. Dust or speed may
leave no trail to bend, so a place that changes suddenly and for good is proposed too.
Distances are pixels of the scaled frame, and speeds are pixels a second.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ror_assets.perception.scene.changes import Changes
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.trails import SECONDS, Trails, length


@dataclass(frozen=True)
class Thresholds:
    span: float = 0.4
    """The seconds before a moment that are compared with those after it."""
    aftermath: float = 4.0
    """The seconds after it for which it waits."""
    moving: float = 6
    border: float = 6
    near: float = 13
    stray_points: float = 8
    """So few count for little: they may have slipped onto a pole."""
    least_bend: float = 0.16
    least_braking: float = 0.4
    greatest_bend: float = 50
    slow: float = 15
    most_at_once: int = 3
    apart_at_once: float = 60
    apart_seconds: float = 1.0
    apart: float = 70
    upheaval_every: float = 0.4
    upheaval_strength: float = 0.1
    """Below that of any bend, which tells the time better."""


IMPACTS = Thresholds()


@dataclass(frozen=True, eq=False)
class Peak:
    strength: float
    step: Step
    place: NDArray

    @property
    def time(self) -> float:
        return self.step.time


class Impacts:
    def __init__(self, trails: Trails) -> None:
        self.changes = Changes(trails)
        self.peaks: list[Peak] = []
        """All of the trails' seconds."""
        self.ripe: list[Peak] = []
        """The strongest of their time and place, whose aftermath has been seen since the last update."""
        self.until = -math.inf
        """The time before which all have ripened."""
        self._trails = trails
        self._bent = self._heaved = -math.inf
        self._kept: list[Peak] = []

    def update(self, ending: bool) -> None:
        trails, now = self._trails, self._trails.times[-1]
        self.peaks = [peak for peak in self.peaks if now - peak.time < SECONDS]
        bent = math.inf if ending else now - IMPACTS.span
        self.peaks += [peak for step in trails.between(self._bent, bent) for peak in _blows(trails, step)]
        self._bent, self._heaved = bent, max(self._heaved, trails.times[0] - IMPACTS.upheaval_every / 4)
        while self.changes.can_tell_after(self._heaved + IMPACTS.upheaval_every, ending):
            self._heaved += IMPACTS.upheaval_every
            if found := self.changes.upheaval(self._heaved):
                self.peaks.append(Peak(found[0] * IMPACTS.upheaval_strength, trails.at(self._heaved), found[1]))
        since, self.until = self.until, math.inf if ending else now - IMPACTS.aftermath
        # Those that are not ripe yet can still outdo a neighbour.
        self._kept = [peak for peak in self._kept if peak.time >= since - IMPACTS.apart_seconds]
        new = strongest(
            [peak for peak in self.peaks if since <= peak.time < self.until + IMPACTS.apart_seconds], self._kept
        )
        self.ripe = [peak for peak in new if peak.time < self.until]
        self._kept += self.ripe


def strongest(peaks: list[Peak], taken: list[Peak]) -> list[Peak]:
    """Those that are near to no stronger one and to none that is taken, in order of time."""
    kept = list(taken)
    for peak in sorted(peaks, key=lambda peak: -peak.strength):
        if not any(
            abs(peak.time - other.time) < IMPACTS.apart_seconds and math.dist(peak.place, other.place) < IMPACTS.apart
            for other in kept
        ):
            kept.append(peak)
    return sorted(kept[len(taken) :], key=lambda peak: peak.time)


def bend(before: NDArray, after: NDArray) -> NDArray:
    """The change of velocity across the direction of travel, which perspective and uneven frames leave alone."""
    across = np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
    return np.sqrt(np.minimum(across / np.maximum(length(before), length(after)), IMPACTS.greatest_bend)) / 5


def braking(before: NDArray, after: NDArray) -> NDArray:
    return np.maximum(0, length(before) - length(after)) / (length(before) + IMPACTS.slow)


def nearness(offsets: NDArray, reach: float) -> NDArray:
    return np.exp((offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / (-2 * reach**2))


def neighbours(centres: NDArray, places: NDArray) -> NDArray:
    """For each centre, weights that average over the places near it."""
    near = np.exp(cdist(centres, places, "sqeuclidean").astype(np.float32) / (-2 * IMPACTS.near**2))
    return near / (near.sum(1, keepdims=True) + IMPACTS.stray_points)


def movers(trails: Trails, step: Step) -> tuple[NDArray, NDArray, NDArray]:
    """The places of the points that move, and their velocities before and after."""
    before = trails.velocity(step, step.time - IMPACTS.span, step.time)
    after = trails.velocity(step, step.time, step.time + IMPACTS.span)
    # A point that reaches the border slides along it.
    ahead = step.places + after * IMPACTS.span
    inside = np.minimum(np.minimum(step.places, ahead), trails.size - np.maximum(step.places, ahead)) > IMPACTS.border
    moving = inside[:, 0] & inside[:, 1] & (np.maximum(length(before), length(after)) > IMPACTS.moving)
    return step.places[moving], before[moving], after[moving]


def _blows(trails: Trails, step: Step) -> list[Peak]:
    places, before, after = movers(trails, step)
    bent, braked = bend(before, after), braking(before, after)
    centres = places[(bent > IMPACTS.least_bend) | (braked > IMPACTS.least_braking)]
    if not len(centres):
        return []
    weights = neighbours(centres, places)
    bent, braked = weights @ bent, weights @ braked / IMPACTS.least_braking
    # A blow from straight ahead or behind bends nothing.
    strength = np.maximum(bent, np.where(braked >= 1, braked * IMPACTS.least_bend, 0))
    peaks: list[Peak] = []
    while len(peaks) < IMPACTS.most_at_once and strength.max() >= IMPACTS.least_bend:
        peaks.append(Peak(float(strength.max()), step, centres[strength.argmax()]))
        strength = strength * (length(centres - peaks[-1].place) > IMPACTS.apart_at_once)
    return peaks
