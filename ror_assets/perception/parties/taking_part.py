"""Which of the road users around a collision took part in it."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from ror_assets.perception.networks.protocols import LIKELY, SURE
from ror_assets.perception.parties.thresholds import PARTIES, around
from ror_assets.perception.pictures import cropped
from ror_assets.perception.records import Box, Party, Spot
from ror_assets.perception.scene.appearance import vehicle
from ror_assets.perception.scene.bodies import Body, bodies_in, stirs
from ror_assets.perception.scene.changes import CHANGES
from ror_assets.perception.scene.tracks import VEHICLES, overlap

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene


_LEAST_SCORE = dict.fromkeys(VEHICLES, 0.0) | {"animal": SURE}
"""No second model checks an animal, and a wreck's shape passes for one."""


def who_took_part(scene: "Scene", bodies: Sequence[Body], at: float, spot: Spot, two_meet: bool) -> list[Body]:
    """The road user that moved at the spot, and the one that it ran together with."""
    point, before = Box(spot.x, spot.y, spot.x, spot.y), around(at, PARTIES.before)
    bodies = [one for one in bodies if one.detection.score >= _LEAST_SCORE.get(one.detection.kind, LIKELY)]

    def remoteness(body: Body) -> float:
        centre = math.dist(body.place(at), (spot.x * scene.aspect, spot.y))
        doubt = 1 - sum(one.score for _, one in body.detections) / len(PARTIES.looks)
        return body.gap(point, at) + centre / 5 + doubt * body.size / 2

    def moves(body: Body) -> bool:
        if body.detection.kind == "pedestrian":
            return body.pace(*before) > PARTIES.riding
        return body.pace(*before) > PARTIES.moving or stirs(scene, body.box(at), before[1])

    there = [one for one in bodies if one.gap(point, at) <= PARTIES.at_the_spot * one.size and moves(one)]
    if not (first := min(there, key=remoteness, default=None)):
        return []
    others = (one for one in bodies if one is not first and _meet(first, one, at, two_meet))
    return [first, *sorted(others, key=remoteness)[:1]]


def first_touch(*two: Body, at: float) -> float:
    """The trails bend most just after the blow, and by then the two no longer keep their courses."""
    one, other = two
    times = (time for time in around(at, PARTIES.first_touches) if one.gap(other.box(time), time) == 0)
    return next(times, at)


def whole_of(body: Body, bodies: Sequence[Body], took_part: Sequence[Body], at: float) -> Body:
    """The detector often boxes a lorry's cab as a car too."""
    before = around(at, PARTIES.before)

    def holds_it(other: Body) -> bool:
        part, whole = body.box(before[1]), other.box(before[1])
        speed = math.hypot(*body.velocity(*before))
        is_together = math.dist(body.velocity(*before), other.velocity(*before)) < PARTIES.together * speed
        return is_together and whole.area > part.area and whole.shared_area(part) > PARTIES.inside * part.area

    large = (one for one in bodies if one not in took_part and one.detection.kind in ("lorry", "bus"))
    return next(filter(holds_it, large), body) if body.detection.kind == "car" else body


def latecomer(scene: "Scene", crop: Box, at: float, spot: Spot) -> tuple[Party, ...]:
    """The one vehicle that moves at the spot just afterwards."""
    point, (time,) = Box(spot.x, spot.y, spot.x, spot.y), around(at, PARTIES.late_looks)
    there = [
        one
        for one in bodies_in(scene, crop, PARTIES.size, (time,), at, time + 1)
        if one.detection.kind in VEHICLES and one.detection.score >= LIKELY
        if one.gap(point, time) <= PARTIES.at_the_spot * one.size and stirs(scene, one.box(time), time)
    ]
    return (vehicle(scene, *there[0].detections[0]),) if len(there) == 1 else ()


def is_left_unmoved(scene: "Scene", body: Body, crop: Box, at: float) -> bool:
    """A vehicle seems to carry off whoever it passes closely, but they are there again afterwards."""
    later, kind, (*_, (_, seen)) = at + PARTIES.still_there, body.detection.kind, body.detections
    if kind == "pedestrian":
        people = (one for one in scene.detect(later, crop, PARTIES.size) if one.kind == kind)
        return scene.time < later or any(overlap(one.box, body.detection.box) > PARTIES.walked for one in people)
    stood = len(body.detections) > 1 and overlap(body.detections[0][1].box, seen.box) > PARTIES.unmoved
    # One that creeps up and stops at the blow is no bystander.
    if not stood or stirs(scene, seen.box, at + PARTIES.earlier[1]):
        return False
    return any(overlap(one.box, seen.box) > PARTIES.unmoved for one in scene.detect(later, crop, PARTIES.size))


def _gap(one: Body, other: Body, at: float) -> float:
    return min(one.gap(other.box(time), time) for time in around(at, PARTIES.touches)) / max(one.size, other.size)


def _are_twins(one: Body, other: Body) -> bool:
    """Two boxes of one road user, such as a lorry and its cab, or a car and its driver."""
    if not one.is_seen_with(other):
        return True
    time, found = other.detections[0]
    box = one.box(time)
    inside = box.shared_area(found.box) / max(min(box.area, found.box.area), 1e-9)
    return overlap(box, found.box) > PARTIES.twins or inside > PARTIES.inside


def _meet(first: Body, other: Body, at: float, two_meet: bool) -> bool:
    """They close in and touch, and the other shows it: being near in the picture is not enough."""
    if _gap(first, other, at) > PARTIES.touching or _are_twins(first, other):
        return False
    # Someone on foot is too small and slow to show as a second thing that runs in.
    walks = other.detection.kind == "pedestrian" and other.pace(*around(at, PARTIES.before)) <= PARTIES.riding
    if walks and (two_meet or other.detection.score < SURE or len(other.detections) < len(PARTIES.looks)):
        return False
    before = around(at, PARTIES.before)
    speeds = [math.hypot(*body.velocity(*before)) for body in (first, other)]
    if math.dist(first.velocity(*before), other.velocity(*before)) < PARTIES.together * max(speeds):
        return False
    apart = other.place(before[0]) - first.place(before[0])
    closing = (first.velocity(*before) - other.velocity(*before)) @ apart / (math.hypot(*apart) + 1e-9)
    is_knocked = _is_knocked(other, at)
    is_moving = other.pace(*before) > PARTIES.moving and other.detection.kind != "pedestrian"
    closes_in = closing / min(first.size, other.size) > PARTIES.closing
    return bool((closes_in and is_knocked) or (two_meet and is_moving and (closes_in or is_knocked)))


def _is_knocked(body: Body, at: float) -> bool:
    before, after = around(at, PARTIES.before), around(at, PARTIES.after)
    change = math.dist(body.velocity(*after), body.velocity(*before)) / body.size
    return change > max(PARTIES.shoved, PARTIES.knocked * body.pace(*before))


def is_alone(scene: "Scene", body: Body, bodies: Sequence[Body], at: float) -> bool:
    others = [
        one for one in bodies if one.detection.kind != "pedestrian" and not (one is body or _are_twins(body, one))
    ]
    apart = all(_gap(body, one, at) > (PARTIES.clear if _is_knocked(one, at) else PARTIES.touching) for one in others)
    # The detector misses some, so nothing else may have stirred around it either.
    time = at + PARTIES.before[1]
    stirring = scene.impacts.changes.stirring(time).copy()
    for known in (body, *others):
        # A wake reaches further back than points could follow it.
        right, down = known.velocity(*around(at, PARTIES.before)) * CHANGES.stirs_within / (scene.aspect, 1)
        wake = (astuple(known.box(time)) - back * np.array([right, down, right, down]) for back in (0, 0.5, 1, 1.5))
        for box in (known.box(time - CHANGES.stirs_within), *(Box(*edges) for edges in wake)):
            cropped(stirring, _grown(box, PARTIES.own_reach))[:] = False
    is_quiet = cropped(stirring, _grown(body.box(at), PARTIES.quiet_reach)).mean() < PARTIES.quiet
    return apart and is_quiet and body.detection.kind in (*VEHICLES, "motorcycle")


def _grown(box: Box, times: float) -> Box:
    across, down = times * box.width / 2, times * box.height / 2
    return Box(box.x - across, box.y - down, box.x + across, box.y + down)
