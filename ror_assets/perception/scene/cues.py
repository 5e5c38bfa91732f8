"""Measures what motion alone can say of a possible impact: the blow, what led to it, and what followed.

Distances are pixels of the scaled frame, speeds are pixels a second, and times are seconds from the impact.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.records import Cue, Impact, Spot
from ror_assets.perception.scene.changes import CHANGES, Changes, share_around
from ror_assets.perception.scene.impacts import IMPACTS, Peak, bend, braking, movers, nearness
from ror_assets.perception.scene.points import SIDE
from ror_assets.perception.scene.trails import Trails, length

PATH_STEP = 0.3


@dataclass(frozen=True)
class Thresholds:
    stray_points: float = 6
    border: float = 60
    crawl: float = 8
    approaches: tuple[float, ...] = (0.5, 0.25, 0.0)
    approach_span: float = 0.33
    approach_reach: float = 55
    meets_within: float = 0.5
    meets_near: float = 10
    least_closing: float = 15
    closing_share: float = 0.7
    """Two points meet if they close in at this share of the faster one's speed."""
    chance_pairs: float = 15
    followed_for: float = 2.45
    body: float = 16
    """The reach of a vehicle's points."""
    holds_for: float = 1.0
    sides: tuple[float, ...] = (0.26, 0.34, 0.44, 0.56, 0.7)
    fills: float = 0.22
    """A thing's size is the least of these shares of the frame's side, of whose square it fills less than so much."""
    faint_share: float = 0.01
    little_stands: float = -2.5
    """The logarithm of a share. Below it, less says more than more does above it."""
    reach: float = 0.2
    """Of a thing's size: how far its own pixels and points lie from its middle."""
    least_aftermath: float = 1.5
    fewest_receding: float = 3
    least_receding_speed: float = 4
    most_receding: float = 1.5
    around: float = 1.3
    elsewhere: float = 2.5
    """Multiples of a thing's reach."""
    still: float = 2
    straight: float = 0.25
    """A bend."""


CUES = Thresholds()


def measured(trails: Trails, changes: Changes, peak: Peak) -> Impact:
    """A cue that the shot is too short to show is left out."""
    time, place = peak.time, peak.place
    places, before, after = movers(trails, peak.step)
    near = nearness(places - place, IMPACTS.near)
    points = near.sum() + 1e-3
    support = points / (points + CUES.stray_points)
    speed = max(near @ length(before), near @ length(after)) / points
    came, went = near @ before / points, near @ after / points
    closing, meeting = _meeting(trails, time, place)
    path, last_speed, is_kept = _followed(trails, time, place)
    side = _side(trails, time, place)
    reach, whole_path = side * SIDE * CUES.reach, [place, *path]
    bent = support * (near @ bend(before, after)) / points
    slowing = np.log((speed + CUES.crawl) / (last_speed + CUES.crawl)) if is_kept and last_speed is not None else 0
    around, whole = nearness(places - place, CUES.around * reach), _share_kept(trails, time, place)
    gained = around @ (braking(after, before) - braking(before, after)) / (around.sum() + CUES.stray_points)
    jerks = _jerk(before, after)[length(places - place) > CUES.elsewhere * reach]
    cues = {
        "bend": bent,
        # Speed that is lost in a straight line, with nothing crumpled, is lost by braking.
        "kick": support * _jerk(came, went) * (1 - whole * math.exp(-((bent / CUES.straight) ** 2))),
        "closing": np.log1p(closing) / 2,
        # A driver who turns hard keeps going, and one who stops keeps straight.
        "wrench": bent * max(slowing, 0),
        # What comes nearer seems to gain speed, which no neighbour has lost.
        "gains": max(0, gained),
        "recedes": _receding(trails, time, whole_path, reach),
        # Where frames were dropped, all that moves jerks at once.
        "all jerk": jerks.sum() / (len(jerks) + 2 * CUES.stray_points),
        "whole": whole,
        "crowd": np.log1p(points) / 2,
        # At the border, vehicles are cut and distorted.
        "border": max(0, 1 - min(*place, *(trails.size - place)) / CUES.border),
    }
    if last_speed is not None:
        cues["goes on"] = math.log(last_speed + CUES.still)
    if (left := trails.times[-1] - time) >= CUES.least_aftermath:
        standing = changes.standing(time, time + min(left, IMPACTS.aftermath))
        cues["stands"] = math.log(share_around(standing, [*whole_path[::2], whole_path[-1]], reach) + CUES.faint_share)
        cues["nothing stays"] = max(0, CUES.little_stands - cues["stands"])
    return Impact(
        time=time,
        spot=spot_of(trails, place),
        meeting=spot_of(trails, meeting),
        path=tuple(spot_of(trails, one) for one in path),
        side=side,
        cues=tuple(Cue(name, round(float(value), 3)) for name, value in cues.items()),
    )


def spot_of(trails: Trails, place: NDArray) -> Spot:
    return Spot(*(round(share, 3) for share in (place / trails.size).clip(0, 1).tolist()))


def _share_kept(trails: Trails, time: float, place: NDArray) -> float:
    """Of the moving points at a place, the share that is still followed a little later. Crumpling loses them."""
    step = trails.at(time)
    moving = length(trails.velocity(step, time - PATH_STEP, time)) > IMPACTS.moving
    near = nearness(step.places - place, CUES.body) * moving
    # One that drives out of the picture is whole too.
    ahead = step.places + trails.velocity(step, time, time + PATH_STEP) * CUES.holds_for
    leaves = ((ahead < 0) | (ahead > trails.size)).any(1)
    return float(near @ (leaves | np.isfinite(trails.places(step, time + CUES.holds_for)[:, 0])) / (near.sum() + 1))


def _jerk(before: NDArray, after: NDArray) -> NDArray:
    return length(after - before) / (np.maximum(length(before), length(after)) + IMPACTS.slow)


def _receding(trails: Trails, time: float, path: list[NDArray], reach: float) -> float:
    """How much the thing shrinks along its path. One that drives away from the camera seems to slow, and to bend."""
    growth = 0.0
    for number, place in enumerate(path):
        step = trails.at(start := time + number * PATH_STEP)
        velocity = trails.velocity(step, start, start + PATH_STEP)
        own = length(velocity) > CUES.least_receding_speed
        near = nearness(step.places[own] - place, reach)
        if near.sum() >= CUES.fewest_receding:
            places, speeds = (one - near @ one / near.sum() for one in (step.places[own], velocity[own]))
            growth += PATH_STEP * near @ (places * speeds).sum(1) / (near @ (places**2).sum(1) + 1e-6)
    return min(max(-growth, 0), CUES.most_receding)


def _side(trails: Trails, time: float, place: NDArray) -> float:
    half = IMPACTS.span / 2
    changed = cv2.absdiff(trails.at(time - half).image, trails.at(time + half).image) > CHANGES.changed
    for side in CUES.sides:
        (left, top), (right, bottom) = (place + np.array([[-1], [1]]) * side * SIDE / 2).clip(0).astype(int)
        if changed[top:bottom, left:right].mean() < CUES.fills:
            break
    return side


def _meeting(trails: Trails, time: float, place: NDArray) -> tuple[float, NDArray]:
    """How many pairs of points were about to run into each other near the place, and where."""
    most, meeting = 0.0, place
    for early in CUES.approaches:
        step = trails.at(time - early)
        velocity = trails.velocity(step, time - early - CUES.approach_span, time - early)
        coming = (length(velocity) > CUES.crawl) & (
            length(step.places + velocity * early - place) < CUES.approach_reach
        )
        places, velocity = step.places[coming], velocity[coming]
        # Few pairs close in fast, so only those are followed up.
        across, down = (np.subtract.outer(part, part) for part in velocity.T)
        faster = np.maximum.outer(length(velocity), length(velocity))
        one, other = np.nonzero(across**2 + down**2 > np.maximum(CUES.least_closing, CUES.closing_share * faster) ** 2)
        apart, relative = places[one] - places[other], velocity[one] - velocity[other]
        until = (-(apart * relative).sum(-1) / length(relative) ** 2).clip(max=CUES.meets_within)
        pairs = (until > 0) * nearness(apart + relative * until[:, None], CUES.meets_near)
        if pairs.sum() > most:
            most = float(pairs.sum())
            meeting = pairs @ (places[one] + velocity[one] * until[:, None]) / most
    return most, place + (meeting - place) * most / (most + CUES.chance_pairs)


def _followed(trails: Trails, time: float, place: NDArray) -> tuple[list[NDArray], float | None, bool]:
    """Where the thing goes, step by step; its last known speed; and whether it neither left the picture nor was lost.

    Single points are lost as a vehicle spins, so the crowd of points around it is followed.
    """
    path: list[NDArray] = []
    speed = None
    for start in np.arange(time, min(trails.times[-1] + 0.05, time + CUES.followed_for) - PATH_STEP, PATH_STEP):
        step = trails.at(start)
        velocity = trails.velocity(step, start, start + PATH_STEP)
        # Where nothing at all moves, frames are skipped, and none may fall in this time.
        if np.isnan(velocity).all():
            continue
        own = np.isfinite(velocity[:, 0]) & (np.maximum(trails.travelled(step), length(velocity)) > IMPACTS.moving)
        near = nearness(step.places[own] - (path[-1] if path else place), IMPACTS.near + 1)
        if near.sum() < 1:
            return path, speed, False
        path.append(near @ (step.places[own] + velocity[own] * PATH_STEP) / near.sum())
        speed = float(near @ length(velocity[own]) / near.sum())
    return path, speed, True
