"""How the parties met, what each did before, and what became of it."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.parties.thresholds import PARTIES, around
from ror_assets.perception.pictures import cropped
from ror_assets.perception.records import CollisionType
from ror_assets.perception.scene.bodies import Body, stirs
from ror_assets.perception.scene.tracks import overlap

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene


def _on_the_road(vector: NDArray) -> NDArray:
    """Its direction as seen from above."""
    vector = vector * (1, PARTIES.foreshortening)
    return vector / (math.hypot(*vector) + 1e-9)


def _degrees(one: NDArray, other: NDArray) -> float:
    return math.degrees(math.acos(np.clip(_on_the_road(one) @ _on_the_road(other), -1, 1)))


def type_of(*two: Body, at: float) -> CollisionType | None:
    before = around(at, PARTIES.before)
    slower, faster = sorted(two, key=lambda body: body.pace(*before))
    if faster.pace(*before) < PARTIES.moving:
        return None
    course = faster.velocity(*before)
    in_line = abs(_on_the_road(course) @ _on_the_road(slower.place(before[1]) - faster.place(before[1])))
    # Nothing shows which way one that stands is facing.
    if slower.pace(*before) < PARTIES.creeping:
        return None
    angle = _degrees(course, slower.velocity(*before))
    if PARTIES.across[0] <= angle <= PARTIES.across[1]:
        return "side"
    if PARTIES.alike < angle < PARTIES.opposed:
        return None
    # Two boxes on one vehicle also go the same way, and dust carries one that was seen only once anywhere.
    if any(len(body.detections) < len(PARTIES.looks) for body in two):
        return None
    if overlap(faster.box(before[0]), slower.box(before[0])) > 0:
        return None
    if in_line >= PARTIES.in_line:
        return "rear-end" if angle <= PARTIES.alike else "head-on"
    return "sideswipe" if in_line <= PARTIES.abreast else None


def manoeuvre_of(scene: "Scene", body: Body, at: float) -> Literal["straight", "turning", "stopped"] | None:
    earlier, before = around(at, PARTIES.earlier), around(at, PARTIES.before)
    if earlier[0] < scene.start - PARTIES.touches[-1] or body.detection.kind == "pedestrian":
        return None
    if min(body.pace(*earlier), body.pace(*before)) < PARTIES.moving:
        is_still = not any(stirs(scene, body.box(before[0]), time) for time in (earlier[1], before[0]))
        return "stopped" if is_still and body.pace(earlier[1], before[1]) < PARTIES.moving / 3 else None
    turn = _degrees(body.velocity(*earlier), body.velocity(*before))
    return "straight" if turn <= PARTIES.straight else "turning" if PARTIES.turning <= turn <= 90 else None


def blocks(scene: "Scene", body: Body, took_part: Sequence[Body], at: float) -> bool:
    """It rests where others have driven, or where it met another while both were driving."""
    end, before = at + PARTIES.followed[1], around(at, PARTIES.before)
    drove = [one for one in took_part if one.pace(*before) > PARTIES.moving]
    is_there = len(drove) == 2 and any(body.gap(one.box(at), end) == 0 for one in drove)
    return is_there or scene.memory.traffic(body.box(end)) >= PARTIES.passes


def after_of(scene: "Scene", body: Body, at: float) -> Literal["rests", "drives on"] | None:
    end = min(at + PARTIES.followed[1], scene.time)
    box = body.box(end)
    if end - at < PARTIES.least_aftermath or not 0 < min(box.x, box.y) <= max(box.x, box.y) < 1:
        return None
    stands = cropped(scene.impacts.changes.standing(at, end), box).mean() >= PARTIES.standing_share
    last, earlier = body.pace(end - 1, end), body.pace(end - 2, end - 1)
    if stands and last < PARTIES.moving / 2:
        return "rests"
    # A wreck that still rolls is slowing down.
    return "drives on" if not stands and last >= max(2 * PARTIES.moving, earlier) and earlier > PARTIES.moving else None
