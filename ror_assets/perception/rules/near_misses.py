"""A near miss before a fixed camera: a vehicle brakes hard, and another road user passes close across its course."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ror_assets.perception.parties import between, gap
from ror_assets.perception.records import Box, Braking, Occurrence, Track
from ror_assets.perception.rules.collisions import LEAST_RISK
from ror_assets.perception.rules.rule import Situation
from ror_assets.perception.scene.tracks import VEHICLES

BEFORE, AFTER = 0.9, 1.1
"""The seconds around the braking in which road users are tracked."""


def near_miss(lead: Braking, tracks: Sequence[Track], aspect: float) -> tuple[Occurrence, list[Track]] | None:
    """The likeliest, and its two road users, who are not yet named in it."""
    time, spot = lead.time, Box(lead.spot.x, lead.spot.y, lead.spot.x, lead.spot.y)
    found = []
    for braking, other in permutations(tracks, 2):
        box = braking.at(time).box
        if braking.kind not in VEHICLES or gap(box, spot) > 0.02:
            continue
        # In the vehicle's own lengths, which holds at any distance from the camera.
        size = max(box.width * aspect, box.height)
        before = _velocity(braking, time - BEFORE, time - 0.3, aspect) / size
        after = _velocity(braking, time + 0.3, time + AFTER, aspect) / size
        crossing = _velocity(other, time - 0.3, time + AFTER, aspect) / size
        across = abs(before[0] * crossing[1] - before[1] * crossing[0]) / max(np.hypot(*before), 1e-3)
        closest = min(
            (one for one in braking.path if one.time >= time),
            default=None,
            key=lambda one: gap(one.box, other.at(one.time).box),
        )
        if closest is None:
            continue
        passing = other.at(closest.time).box
        is_ahead = before @ ((passing.x - box.x) * aspect, passing.y - box.y) > 0
        lost, room = np.hypot(*before) - np.hypot(*after), gap(closest.box, passing) / size
        confidence = is_ahead * expit(8 * (lost - 0.7)) * expit(12 * (across - 0.3)) * expit(8 * (0.6 - room))
        occurrence = Occurrence(
            "near miss",
            start=max(0, round(time - BEFORE, 3)),
            at=closest.time,
            end=braking.path[-1].time,
            spot=between(closest.box, passing),
            confidence=round(0.9 * float(confidence), 3),
        )
        if occurrence.confidence >= LEAST_RISK:
            found.append((occurrence, [braking, other]))
    return max(found, key=lambda one: one[0].confidence, default=None)


def _velocity(track: Track, start: float, end: float, aspect: float) -> NDArray:
    """In heights of the frame a second."""
    first, last = track.at(start), track.at(end)
    moved = np.array([(last.box.x - first.box.x) * aspect, last.box.y - first.box.y])
    return moved / max(last.time - first.time, 0.2)


NEAR_MISS = Situation(
    "near miss",
    "hazard",
    "Near miss",
    "{first} brakes hard and narrowly misses {second}",
    "vehicle drives into another vehicle",
    30,
)


class NearMisses:
    situations = (NEAR_MISS,)


RULE = NearMisses
