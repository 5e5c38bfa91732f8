"""Who took part in a collision, how they met, and what became of them. What is not sure is left out.

Times are seconds from the contact, and paces are a road user's own sizes a second.
"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.networks.protocols import LIKELY, SURE
from ror_assets.perception.pictures import cropped, square_around
from ror_assets.perception.records import Box, CollisionType, Occurrence, Party, Spot
from ror_assets.perception.scene.appearance import party_of, vehicle
from ror_assets.perception.scene.bodies import Body, between, bodies_in, stirs
from ror_assets.perception.scene.changes import CHANGES
from ror_assets.perception.scene.tracks import VEHICLES, overlap

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene


@dataclass(frozen=True)
class Thresholds:
    looks: tuple[float, ...] = (-0.25, -0.6)
    late_looks: tuple[float, ...] = (0.4,)
    """For one that is not yet in the picture before."""
    still_there: tuple[float, float] = (1.4, 0.25)
    """A person who then overlaps their earlier box by so much was not hit."""
    size: int = 384
    zoom: float = 1.7
    least_crop: float = 0.5
    followed: tuple[float, float] = (-2.0, 4.0)
    before: tuple[float, float] = (-0.65, -0.15)
    earlier: tuple[float, float] = (-1.9, -1.2)
    after: tuple[float, float] = (0.1, 0.7)
    touches: tuple[float, ...] = (-0.2, 0.0, 0.2)
    first_touches: tuple[float, ...] = (-0.3, -0.15)
    inside: float = 0.75
    at_the_spot: float = 0.6
    touching: float = 0.2
    clear: float = 0.6
    """Gaps, in a road user's own sizes."""
    own_reach: float = 1.5
    quiet_reach: float = 3.0
    quiet: float = 0.04
    """Around one that crashes alone, less than this share of so many times its box stirs, but for its own place."""
    twins: float = 0.5
    moving: float = 0.3
    creeping: float = 0.18
    riding: float = 4
    closing: float = 0.4
    together: float = 0.35
    """Two whose velocities differ by less than this share only follow each other, or are one."""
    shoved: float = 0.25
    knocked: float = 0.3
    """The share of its speed by which a party's velocity changes."""
    foreshortening: float = 1.8
    """A camera on a pole sees distances down the picture shortened about so much."""
    alike: float = 15
    across: tuple[float, float] = (30, 140)
    opposed: float = 150
    straight: float = 12
    turning: float = 35
    """Degrees."""
    in_line: float = 0.8
    abreast: float = 0.4
    """Cosines, between their course and the line from one to the other."""
    least_aftermath: float = 2.5
    standing_share: float = 0.25
    passes: float = 3
    """So many road users have driven where a wreck blocks the way."""


PARTIES = Thresholds()
_LEAST_SCORE = dict.fromkeys(VEHICLES, 0.0) | {"animal": SURE}
"""No second model checks an animal, and a wreck's shape passes for one."""


def with_parties(scene: "Scene", collision: Occurrence, side: float, two_meet: bool) -> Occurrence:
    """`side` is the size of what was hit, and `two_meet` whether motion alone shows two things running together."""
    at, spot = collision.at, collision.spot
    crop = square_around(spot.x, spot.y, max(PARTIES.least_crop, PARTIES.zoom * side), scene.aspect)
    bodies = bodies_in(scene, crop, PARTIES.size, _from(at, PARTIES.looks), *_from(at, PARTIES.followed))
    took_part = _took_part(scene, bodies, at, spot, two_meet)
    if not took_part:
        return replace(collision, parties=_latecomer(scene, crop, at, spot))
    if len(took_part) == 2 and _walks_on(scene, took_part[1], crop, at):
        del took_part[1]
    met = _first_touch(*took_part, at=at) if len(took_part) == 2 else at
    wholes = (_whole_of(body, bodies, took_part, met) for body in took_part)
    named = [(body, party) for body in wholes if (party := described(scene, body, met))]
    scene.journal.note(*(body.track() for body, _ in named))
    parties = tuple(
        replace(party, manoeuvre=_manoeuvre(scene, body, at), after=_after(scene, body, at)) for body, party in named
    )
    kind: CollisionType | None = None
    if len(named) == 2:
        touching = between(*(body.box(at) for body in took_part))
        spot = Spot(round((spot.x + touching.x) / 2, 3), round((spot.y + touching.y) / 2, 3))
        kind = None if any(party.kind in ("pedestrian", "animal") for party in parties) else _type(*took_part, at=met)
    elif len(named) == len(took_part) == 1 and not two_meet and _is_alone(scene, took_part[0], bodies, at):
        kind = "single"
    resting = (
        body.box(at + PARTIES.followed[1])
        for (body, _), party in zip(named, parties, strict=True)
        if party.after == "rests"
    )
    return replace(
        collision,
        spot=spot,
        parties=parties,
        collision_type=kind,
        blocked=any(scene.memory.traffic(box) >= PARTIES.passes for box in resting) or None,
        courses=tuple(body.course(at + PARTIES.followed[0], collision.end) for body, _ in named),
    )


def described(scene: "Scene", body: Body, at: float) -> Party | None:
    """Its kind, its colour and the side of the picture that it came from."""
    time, found = body.best_look
    right, down = body.velocity(*_from(at, PARTIES.before)).tolist()
    party = party_of(scene, time, found, math.hypot(right, down) / max(found.box.height, 1e-3))
    if party is None or body.pace(*_from(at, PARTIES.before)) < PARTIES.moving:
        return party
    across, along = "left" if right > 0 else "right", "top" if down > 0 else "bottom"
    return replace(party, origin=across if abs(right) > PARTIES.foreshortening * abs(down) else along)


def _from(at: float, times: Sequence[float]) -> tuple[float, ...]:
    return tuple(at + time for time in times)


def _took_part(scene: "Scene", bodies: Sequence[Body], at: float, spot: Spot, two_meet: bool) -> list[Body]:
    """The road user that moved at the spot, and the one that it ran together with."""
    point, before = Box(spot.x, spot.y, spot.x, spot.y), _from(at, PARTIES.before)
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


def _first_touch(*two: Body, at: float) -> float:
    """The trails bend most just after the blow, and by then the two no longer keep their courses."""
    one, other = two
    times = (time for time in _from(at, PARTIES.first_touches) if one.gap(other.box(time), time) == 0)
    return next(times, at)


def _whole_of(body: Body, bodies: Sequence[Body], took_part: Sequence[Body], at: float) -> Body:
    """The detector often boxes a lorry's cab as a car too."""
    before = _from(at, PARTIES.before)

    def holds_it(other: Body) -> bool:
        part, whole = body.box(before[1]), other.box(before[1])
        speed = math.hypot(*body.velocity(*before))
        is_together = math.dist(body.velocity(*before), other.velocity(*before)) < PARTIES.together * speed
        return is_together and whole.area > part.area and whole.shared_area(part) > PARTIES.inside * part.area

    large = (one for one in bodies if one not in took_part and one.detection.kind in ("lorry", "bus"))
    return next(filter(holds_it, large), body) if body.detection.kind == "car" else body


def _latecomer(scene: "Scene", crop: Box, at: float, spot: Spot) -> tuple[Party, ...]:
    """The one vehicle that moves at the spot just afterwards."""
    point, (time,) = Box(spot.x, spot.y, spot.x, spot.y), _from(at, PARTIES.late_looks)
    there = [
        one
        for one in bodies_in(scene, crop, PARTIES.size, (time,), at, time + 1)
        if one.detection.kind in VEHICLES and one.detection.score >= LIKELY
        if one.gap(point, time) <= PARTIES.at_the_spot * one.size and stirs(scene, one.box(time), time)
    ]
    return (vehicle(scene, *there[0].detections[0]),) if len(there) == 1 else ()


def _walks_on(scene: "Scene", body: Body, crop: Box, at: float) -> bool:
    """A vehicle that passes in front of someone seems to carry them off, but they are there again afterwards."""
    later, least = PARTIES.still_there
    if body.detection.kind != "pedestrian":
        return False
    people = (one for one in scene.detect(at + later, crop, PARTIES.size) if one.kind == "pedestrian")
    return scene.time < at + later or any(overlap(one.box, body.detection.box) > least for one in people)


def _gap(one: Body, other: Body, at: float) -> float:
    return min(one.gap(other.box(time), time) for time in _from(at, PARTIES.touches)) / max(one.size, other.size)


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
    walks = other.detection.kind == "pedestrian" and other.pace(*_from(at, PARTIES.before)) <= PARTIES.riding
    if walks and (two_meet or other.detection.score < SURE or len(other.detections) < len(PARTIES.looks)):
        return False
    before = _from(at, PARTIES.before)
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
    before, after = _from(at, PARTIES.before), _from(at, PARTIES.after)
    change = math.dist(body.velocity(*after), body.velocity(*before)) / body.size
    return change > max(PARTIES.shoved, PARTIES.knocked * body.pace(*before))


def _is_alone(scene: "Scene", body: Body, bodies: Sequence[Body], at: float) -> bool:
    others = [
        one for one in bodies if one.detection.kind != "pedestrian" and not (one is body or _are_twins(body, one))
    ]
    apart = all(_gap(body, one, at) > (PARTIES.clear if _is_knocked(one, at) else PARTIES.touching) for one in others)
    # The detector misses some, so nothing else may have stirred around it either.
    time = at + PARTIES.before[1]
    stirring = scene.impacts.changes.stirring(time).copy()
    for known in (body, *others):
        # A wake reaches further back than points could follow it.
        right, down = known.velocity(*_from(at, PARTIES.before)) * CHANGES.stirs_within / (scene.aspect, 1)
        wake = (astuple(known.box(time)) - back * np.array([right, down, right, down]) for back in (0, 0.5, 1, 1.5))
        for box in (known.box(time - CHANGES.stirs_within), *(Box(*edges) for edges in wake)):
            cropped(stirring, _grown(box, PARTIES.own_reach))[:] = False
    is_quiet = cropped(stirring, _grown(body.box(at), PARTIES.quiet_reach)).mean() < PARTIES.quiet
    return apart and is_quiet and body.detection.kind in (*VEHICLES, "motorcycle")


def _grown(box: Box, times: float) -> Box:
    across, down = times * box.width / 2, times * box.height / 2
    return Box(box.x - across, box.y - down, box.x + across, box.y + down)


def _on_the_road(vector: NDArray) -> NDArray:
    """Its direction as seen from above."""
    vector = vector * (1, PARTIES.foreshortening)
    return vector / (math.hypot(*vector) + 1e-9)


def _degrees(one: NDArray, other: NDArray) -> float:
    return math.degrees(math.acos(np.clip(_on_the_road(one) @ _on_the_road(other), -1, 1)))


def _type(*two: Body, at: float) -> CollisionType | None:
    before = _from(at, PARTIES.before)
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


def _manoeuvre(scene: "Scene", body: Body, at: float) -> Literal["straight", "turning", "stopped"] | None:
    earlier, before = _from(at, PARTIES.earlier), _from(at, PARTIES.before)
    if earlier[0] < scene.start - PARTIES.touches[-1] or body.detection.kind == "pedestrian":
        return None
    if min(body.pace(*earlier), body.pace(*before)) < PARTIES.moving:
        is_still = not any(stirs(scene, body.box(before[0]), time) for time in (earlier[1], before[0]))
        return "stopped" if is_still and body.pace(earlier[1], before[1]) < PARTIES.moving / 3 else None
    turn = _degrees(body.velocity(*earlier), body.velocity(*before))
    return "straight" if turn <= PARTIES.straight else "turning" if PARTIES.turning <= turn <= 90 else None


def _after(scene: "Scene", body: Body, at: float) -> Literal["rests", "drives on"] | None:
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
