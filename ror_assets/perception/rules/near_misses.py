"""A near miss before a fixed camera: a vehicle brakes hard, and another road user passes close across its course."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from ror_assets.perception.account import is_accident
from ror_assets.perception.parties.describing import described
from ror_assets.perception.pictures import square_around
from ror_assets.perception.records import Box, Occurrence, Spot
from ror_assets.perception.rules.rule import LEAST_CONFIDENCE, Situation
from ror_assets.perception.scene.bodies import Body, between, bodies_in
from ror_assets.perception.scene.cues import spot_of
from ror_assets.perception.scene.impacts import IMPACTS, Peak, braking, neighbours, strongest
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.tracks import VEHICLES
from ror_assets.perception.scene.trails import Trails, length

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

NEAR_MISS = Situation(
    "near miss",
    "hazard",
    "Near miss",
    "{first} brakes hard and narrowly misses {second}",
    "vehicle drives into another vehicle",
    30,
)


@dataclass(frozen=True)
class Thresholds:
    """Times are seconds from the braking."""

    waits: float = 10
    """Until a collision there would have been told."""
    every: int = 2
    before: tuple[float, float] = (-0.9, -0.3)
    after: tuple[float, float] = (0.3, 1.1)
    points_before: float = -0.6
    points_after: float = 0.2
    least_braking: float = 0.42
    fast: float = 15
    crossing_speed: float = 10
    reach: float = 110
    """Pixels of the scaled frame, and pixels a second."""
    crossing_share: float = 0.6
    crossing_points: int = 6
    clear_of_a_crash: float = 3
    crop: float = 0.9
    size: int = 352
    lost: tuple[float, float] = (0.7, 8)
    across: tuple[float, float] = (0.3, 12)
    room: tuple[float, float] = (0.6, 8)
    """Each is a limit in the vehicle's own lengths, and how steeply the confidence falls past it."""
    surest: float = 0.9


LIMITS = Thresholds()


class NearMisses:
    situations = (NEAR_MISS,)
    cameras = ("fixed",)
    thresholds = LIMITS

    def __init__(self) -> None:
        self._done = -math.inf
        self._peaks: list[Peak] = []
        self._taken: list[Peak] = []
        self._told = -math.inf

    def check(self, scene: "Scene") -> Iterator[Occurrence]:
        since, self._done = self._done, math.inf if scene.ending else scene.time - LIMITS.after[1]
        steps = scene.trails.between(since, self._done)[:: LIMITS.every]
        self._peaks += [peak for step in steps for peak in _brakings(scene.trails, step)]
        until = math.inf if scene.ending else scene.time - LIMITS.waits
        ripe = [peak for peak in strongest(self._peaks, self._taken) if peak.time < until]
        self._peaks = [peak for peak in self._peaks if peak.time >= until]
        self._taken = [peak for peak in self._taken + ripe if peak.time >= until - IMPACTS.apart_seconds]
        for peak in ripe:
            crashes = (one.at for one in scene.raised if is_accident(one) and one.confidence >= 0.5)
            if any(abs(peak.time - time) <= LIMITS.clear_of_a_crash for time in (*crashes, self._told)):
                continue
            if found := _near_miss(scene, peak.time, spot_of(scene.trails, peak.place)):
                self._told = peak.time if found.confidence >= 0.5 else self._told
                yield found


def _brakings(trails: Trails, step: Step) -> Iterator[Peak]:
    """Something loses most of its speed within a second, while something else crosses ahead of it."""
    starts = step.time + LIMITS.points_before, step.time + LIMITS.points_after
    before, after = (trails.velocity(step, start, start + IMPACTS.span) for start in starts)
    fast = (length(before) > LIMITS.fast) & np.isfinite(after[:, 0])
    places, before, braked = step.places[fast], before[fast], braking(before[fast], after[fast])
    if not len(rows := np.flatnonzero(braked >= LIMITS.least_braking)):
        return
    lost = neighbours(places[rows], places) @ braked
    if lost.max() < LIMITS.least_braking:
        return
    place, course = places[rows[lost.argmax()]], before[rows[lost.argmax()]]
    later = trails.at(starts[1] + LIMITS.after[0])
    others, offsets = (
        trails.velocity(later, later.time - IMPACTS.span / 2, later.time + IMPACTS.span / 2),
        later.places - place,
    )
    across = np.abs(others @ (course[1], -course[0])) / length(course)
    crossing = across > np.maximum(LIMITS.crossing_speed, LIMITS.crossing_share * length(others))
    if (crossing & (offsets @ course > 0) & (length(offsets) < LIMITS.reach)).sum() >= LIMITS.crossing_points:
        yield Peak(float(lost.max()), step, place)


def _near_miss(scene: "Scene", time: float, spot: Spot) -> Occurrence | None:
    start, end = max(scene.start, time + LIMITS.before[0]), min(scene.time, time + LIMITS.after[1])
    crop = square_around(spot.x, spot.y, LIMITS.crop, scene.aspect)
    bodies = bodies_in(scene, crop, LIMITS.size, (time + LIMITS.after[0], time + LIMITS.before[1]), start, end)
    pairs = [
        (*_closest(one, other, time), one, other)
        for one, other in permutations([body for body in bodies if len(body.detections) > 1], 2)
        if one.detection.kind in VEHICLES and one.gap(Box(spot.x, spot.y, spot.x, spot.y), time) < one.size / 10
    ]
    if not pairs or max(pair[0] for pair in pairs) < LEAST_CONFIDENCE:
        return None
    confidence, at, *two = max(pairs, key=lambda pair: pair[0])
    parties = [party for body in two if (party := described(scene, body, time))]
    if len(parties) < 2:
        return None
    scene.journal.note(*(body.track() for body in two))
    place, courses = between(*(body.box(at) for body in two)), tuple(body.course(start, end) for body in two)
    return Occurrence(
        NEAR_MISS.name, round(start, 3), at, round(end, 3), place, confidence, tuple(parties), courses=courses
    )


def _closest(one: Body, other: Body, time: float) -> tuple[float, float]:
    """How likely it is that the first braked for the other, and when they were closest."""
    size = max(one.box(time).width * one.aspect, one.box(time).height)
    before, after = (one.velocity(time + start, time + end) / size for start, end in (LIMITS.before, LIMITS.after))
    crossing = other.velocity(time + LIMITS.before[1], time + LIMITS.after[1]) / size
    across = abs(before[0] * crossing[1] - before[1] * crossing[0]) / max(math.hypot(*before), 1e-3)
    room, at = min(
        ((one.gap(other.box(at), at) / size, at) for at, _ in one.path if at >= time), default=(math.inf, time)
    )
    is_ahead = before @ (other.place(at) - one.place(time)) > 0
    margins = (
        (math.hypot(*before) - math.hypot(*after) - LIMITS.lost[0]) * LIMITS.lost[1],
        (across - LIMITS.across[0]) * LIMITS.across[1],
        (LIMITS.room[0] - room) * LIMITS.room[1],
    )
    return round(float(is_ahead * LIMITS.surest * expit(margins).prod()), 3), at


RULE = NearMisses
