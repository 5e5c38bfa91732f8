"""Proposes the moments at which something was hit or braked hard, from the points of a camera that stands still.

A driver changes a vehicle's course smoothly. A blow bends the trails of all its points at once. Distances are pixels
of the scaled frame, and speeds are pixels a second.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.records import Braking, Cue, Impact, Spot
from ror_assets.perception.scene.points import Step, likeness, patches_at
from ror_assets.perception.scene.trails import Trails, length

_SPAN = 0.4
"""The seconds before a moment that are compared with those after it."""
_MOVING = 6
_BORDER = 6
_NEAR = 13
_LEAST_BEND, _LEAST_BRAKING = 0.17, 0.42
_APART_SECONDS, _APART_PIXELS = 1.0, 70


@dataclass(frozen=True)
class _Peak:
    strength: float
    step: Step
    place: NDArray


def find_impacts(trails: Trails) -> list[Impact]:
    """In order of time."""
    peaks = [peak for step in trails.steps for peak in _blows(trails, step)]
    return [_measured(trails, peak) for peak in _strongest(trails, peaks)]


def find_brakings(trails: Trails) -> list[Braking]:
    """In order of time."""
    peaks = [peak for step in trails.steps[::2] for peak in _brakings(trails, step)]
    return [Braking(peak.step.time, _spot(trails, peak.place)) for peak in _strongest(trails, peaks)]


def _strongest(trails: Trails, peaks: list[_Peak]) -> list[_Peak]:
    """Those that no stronger one is near to."""
    kept: list[_Peak] = []
    for peak in sorted(peaks, key=lambda peak: -peak.strength):
        if not any(
            abs(peak.step.time - other.step.time) < _APART_SECONDS and length(peak.place - other.place) < _APART_PIXELS
            for other in kept
        ):
            kept.append(peak)
    own = [peak for peak in kept if trails.start <= peak.step.time < trails.end]
    return sorted(own, key=lambda peak: peak.step.time)


def _spot(trails: Trails, place: NDArray) -> Spot:
    return Spot(*(round(share, 3) for share in (place / trails.size).clip(0, 1).tolist()))


def _bend(before: NDArray, after: NDArray) -> NDArray:
    """The change of velocity across the direction of travel, which perspective and uneven frames leave alone."""
    across = np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
    return np.sqrt(np.minimum(across / np.maximum(length(before), length(after)), 50)) / 5


def _braking(before: NDArray, after: NDArray) -> NDArray:
    return np.maximum(0, length(before) - length(after)) / (length(before) + 15)


def _nearness(offsets: NDArray, reach: float) -> NDArray:
    return np.exp(-(length(offsets) ** 2) / (2 * reach**2))


def _neighbours(places: NDArray) -> NDArray:
    """Weights that average over each point's neighbours. A few count for little: they may have slipped onto a pole."""
    near = _nearness(places[:, None] - places, _NEAR)
    return near / (near.sum(1, keepdims=True) + 8)


def _movers(trails: Trails, step: Step) -> tuple[NDArray, NDArray, NDArray]:
    """The places of the points that move, and their velocities before and after."""
    before, after = (trails.velocity(step, start, start + _SPAN) for start in (step.time - _SPAN, step.time))
    # A point that reaches the border slides along it.
    ahead = step.places + after * _SPAN
    inside = np.minimum.reduce([step.places, trails.size - step.places, ahead, trails.size - ahead]).min(1) > _BORDER
    moving = inside & (np.maximum(length(before), length(after)) > _MOVING)
    return step.places[moving], before[moving], after[moving]


def _blows(trails: Trails, step: Step) -> list[_Peak]:
    places, before, after = _movers(trails, step)
    if len(places) < 3:
        return []
    weights = _neighbours(places)
    bend, braking = weights @ _bend(before, after), weights @ _braking(before, after)
    # A blow from straight ahead or behind bends nothing.
    strength = np.maximum(bend, np.where(braking >= _LEAST_BRAKING, braking * _LEAST_BEND / _LEAST_BRAKING, 0))
    peaks: list[_Peak] = []
    while len(peaks) < 2 and strength.max() >= _LEAST_BEND:
        peaks.append(_Peak(float(strength.max()), step, places[strength.argmax()]))
        strength = strength * (length(places - peaks[-1].place) > 60)
    return peaks


def _brakings(trails: Trails, step: Step) -> list[_Peak]:
    before, after = (trails.velocity(step, start, start + _SPAN) for start in (step.time - 0.6, step.time + 0.2))
    fast = (length(before) > 15) & np.isfinite(after[:, 0])
    lost = _neighbours(step.places[fast]) @ _braking(before[fast], after[fast])
    if not fast.any() or lost.max() < _LEAST_BRAKING:
        return []
    place, course = step.places[fast][lost.argmax()], before[fast][lost.argmax()]
    later = trails.at(step.time + 0.5)
    others, offsets = trails.velocity(later, later.time - 0.2, later.time + 0.2), later.places - place
    across = np.abs(others @ (course[1], -course[0])) / length(course)
    crossing = (across > np.maximum(10, 0.6 * length(others))) & (offsets @ course > 0) & (length(offsets) < 110)
    return [_Peak(float(lost.max()), step, place)] if crossing.sum() >= 6 else []


def _measured(trails: Trails, peak: _Peak) -> Impact:
    time, place = peak.step.time, peak.place
    places, before, after = _movers(trails, peak.step)
    near = _nearness(places - place, _NEAR)
    speed = max(near @ length(before), near @ length(after)) / near.sum()
    closing, meeting = _meeting(trails, time, place)
    path, last_speed = _followed(trails, time, place)
    cues = {
        "bend": near @ _bend(before, after) / (near.sum() + 6),
        # Among many moving points, some bend or meet by chance. At the border, vehicles are cut and distorted.
        "crowd": max(0, np.log1p(_nearness(places - place, 20).sum()) - 2.8),
        "border": max(0, 1 - min(*place, *(trails.size - place)) / 60),
        "closing": np.log1p(closing) / 2,
        "slowing": 0 if last_speed is None else np.log((speed + 8) / (last_speed + 8)),
        "resting": np.log1p(_resting(trails, time, place, speed)),
    }
    return Impact(
        time=time,
        spot=_spot(trails, place),
        meeting=_spot(trails, meeting),
        path=tuple(_spot(trails, one) for one in path),
        cues=tuple(Cue(name, round(float(value), 3)) for name, value in cues.items()),
    )


def _meeting(trails: Trails, time: float, place: NDArray) -> tuple[float, NDArray]:
    """How many pairs of points were about to run into each other near the place, and where."""
    most, meeting = 0.0, place
    for early in (0.5, 0.25, 0.0):
        step = trails.at(time - early)
        velocity = trails.velocity(step, time - early - 0.33, time - early)
        coming = (length(velocity) > 8) & (length(step.places + velocity * early - place) < 55)
        places, velocity = step.places[coming], velocity[coming]
        apart, relative = places[:, None] - places, velocity[:, None] - velocity
        until = (-(apart * relative).sum(-1) / (length(relative) ** 2 + 1e-3)).clip(max=0.5)
        faster = np.maximum.outer(length(velocity), length(velocity))
        crossing = (until > 0) & (length(relative) > np.maximum(15, 0.7 * faster))
        pairs = crossing * _nearness(apart + relative * until[..., None], 10)
        if pairs.sum() > most:
            most = float(pairs.sum())
            meeting = (pairs.sum(1) @ places + (pairs * until).sum(1) @ velocity) / most
    # A few pairs can meet by chance.
    return most, place + (meeting - place) * most / (most + 15)


def _followed(trails: Trails, time: float, place: NDArray) -> tuple[list[NDArray], float | None]:
    """Where the thing goes in steps of 0.3 s, and its last speed, which is None if it leaves the picture or is lost.

    Single points are lost as a vehicle spins, so the crowd of points around it is followed.
    """
    path: list[NDArray] = []
    speed = None
    for start in np.arange(time, min(trails.times[-1] + 0.05, time + 2.45) - 0.3, 0.3):
        step = trails.at(start)
        velocity = trails.velocity(step, start, start + 0.3)
        # Where nothing at all moves, frames are skipped, and none may fall in this time.
        if np.isnan(velocity).all():
            continue
        own = np.isfinite(velocity[:, 0]) & ((trails.travelled(step) > 6) | (length(velocity) > _MOVING))
        near = _nearness(step.places[own] - (path[-1] if path else place), 14)
        if near.sum() < 1:
            return path, None
        path.append(near @ (step.places[own] + velocity[own] * 0.3) / near.sum())
        speed = float(near @ length(velocity[own]) / near.sum())
    return path, speed


def _resting(trails: Trails, time: float, place: NDArray, speed: float) -> float:
    """How many points have come to rest near the place, on something that was not there before."""
    step = trails.at(time + 2.2)
    slow = length(trails.velocity(step, step.time - 0.35, step.time)) < max(_MOVING, 0.3 * speed)
    new = likeness(step.patches, patches_at(trails.at(time - 1).image, step.places)) < 0.5
    return float((slow & new & (trails.travelled(step) > 8)) @ _nearness(step.places - place, 45))
