"""Gives a collision its parties, and each party its description."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from ror_assets.perception.parties.movements import after_of, blocks, manoeuvre_of, type_of
from ror_assets.perception.parties.taking_part import (
    first_touch,
    is_alone,
    is_left_unmoved,
    latecomer,
    who_took_part,
    whole_of,
)
from ror_assets.perception.parties.thresholds import PARTIES, around
from ror_assets.perception.pictures import square_around
from ror_assets.perception.records import CollisionType, Occurrence, Party, Spot
from ror_assets.perception.scene.appearance import party_of
from ror_assets.perception.scene.bodies import Body, between, bodies_in

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene


def with_parties(scene: "Scene", collision: Occurrence, side: float, two_meet: bool) -> Occurrence:
    """`side` is the size of what was hit, and `two_meet` whether motion alone shows two things running together."""
    at, spot = collision.at, collision.spot
    crop = square_around(spot.x, spot.y, max(PARTIES.least_crop, PARTIES.zoom * side), scene.aspect)
    bodies = bodies_in(scene, crop, PARTIES.size, around(at, PARTIES.looks), *around(at, PARTIES.followed))
    took_part = who_took_part(scene, bodies, at, spot, two_meet)
    if not took_part:
        return replace(collision, parties=latecomer(scene, crop, at, spot))
    if len(took_part) == 2 and is_left_unmoved(scene, took_part[1], crop, at):
        del took_part[1]
    met = first_touch(*took_part, at=at) if len(took_part) == 2 else at
    wholes = (whole_of(body, bodies, took_part, met) for body in took_part)
    named = [(body, party) for body in wholes if (party := described(scene, body, met))]
    scene.journal.note(*(body.track() for body, _ in named))
    parties = tuple(
        replace(party, manoeuvre=manoeuvre_of(scene, body, at), after=after_of(scene, body, at))
        for body, party in named
    )
    kind: CollisionType | None = None
    if len(named) == 2:
        touching = between(*(body.box(at) for body in took_part))
        spot = Spot(round((spot.x + touching.x) / 2, 3), round((spot.y + touching.y) / 2, 3))
        kind = None if any(party.kind in ("pedestrian", "animal") for party in parties) else type_of(*took_part, at=met)
    elif len(named) == len(took_part) == 1 and not two_meet and is_alone(scene, took_part[0], bodies, at):
        kind = "single"
    resting = [body for (body, _), party in zip(named, parties, strict=True) if party.after == "rests"]
    return replace(
        collision,
        spot=spot,
        parties=parties,
        collision_type=kind,
        blocked=any(blocks(scene, body, took_part, at) for body in resting) or None,
        courses=tuple(body.course(at + PARTIES.followed[0], collision.end) for body, _ in named),
    )


def described(scene: "Scene", body: Body, at: float) -> Party | None:
    """Its kind, its colour and the side of the picture that it came from."""
    time, found = body.best_look
    right, down = body.velocity(*around(at, PARTIES.before)).tolist()
    party = party_of(scene, time, found, math.hypot(right, down) / max(found.box.height, 1e-3))
    if party is None or body.pace(*around(at, PARTIES.before)) < PARTIES.moving:
        return party
    across, along = "left" if right > 0 else "right", "top" if down > 0 else "bottom"
    return replace(party, origin=across if abs(right) > PARTIES.foreshortening * abs(down) else along)
