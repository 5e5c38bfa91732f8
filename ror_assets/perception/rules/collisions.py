"""Makes one collision of the moments of one crash: the first blow, the spin, and whatever is hit next."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from ror_assets.perception.records import Moment
from ror_assets.perception.rules.rule import Situation

LEAST_RISK = 0.1
"""Moments below it belong to no collision, so no threshold can be lower."""
_AFTERMATH_SECONDS = 4
_PLAIN_MEETING = 2.5
_WRECK_STAYS_SECONDS, _WRECK_STAYS_WITHIN = 15, 0.25


def crashes(moments: Sequence[Moment], cuts: Sequence[float]) -> list[list[Moment]]:
    """The moments of each, from its first contact on."""
    groups: list[list[Moment]] = []
    # The surest go first, so that a run of faint moments cannot join two crashes.
    for moment in sorted((one for one in moments if one.risk >= LEAST_RISK), key=lambda one: -one.risk):
        if group := next((group for group in groups if _belongs(moment, group[0], cuts)), None):
            group.append(moment)
        else:
            groups.append([moment])
    return sorted(map(_from_contact, groups), key=lambda group: group[0].time)


def one_crash(time: float, other: float, cuts: Sequence[float], within: float = _AFTERMATH_SECONDS) -> bool:
    """Whether two times are so close, and in one shot, that they count as one crash."""
    return abs(time - other) < within and bisect_right(cuts, time) == bisect_right(cuts, other)


def _belongs(moment: Moment, surest: Moment, cuts: Sequence[float]) -> bool:
    """For a while a wreck makes all that passes it look like a crash. A second crash is sure, and its wreck is new."""
    is_new = cue_of(moment, "wreck is new") > 0.3
    stands_out = is_new and (moment.risk >= 0.9 or _apart(moment, surest) > _WRECK_STAYS_WITHIN)
    at_the_wreck = moment.time > surest.time and moment.camera == "fixed" and not stands_out
    return one_crash(moment.time, surest.time, cuts, _WRECK_STAYS_SECONDS if at_the_wreck else _AFTERMATH_SECONDS)


def _from_contact(group: Sequence[Moment]) -> list[Moment]:
    """The surest moment is the contact if two things meet in it. If not, it may be the spin after an earlier blow."""
    surest = group[0]
    just_before = [
        one
        for one in group
        if 0 <= surest.time - one.time <= 1.5 and one.risk >= 0.25 and _apart(one, surest) < 2 * _WRECK_STAYS_WITHIN
    ]
    contact = surest if two_meet(surest) else min(just_before, key=lambda one: one.time, default=surest)
    return [
        contact,
        *sorted((one for one in group if one is not contact and one.time >= contact.time), key=lambda one: one.time),
    ]


def two_meet(moment: Moment) -> bool:
    return cue_of(moment, "closing") >= _PLAIN_MEETING


def cue_of(moment: Moment, name: str) -> float:
    return next((cue.value for cue in moment.cues if cue.name == name), 0)


def _apart(one: Moment, other: Moment) -> float:
    return math.dist((one.x, one.y), (other.x, other.y))


_VEHICLE_HIT, _MANY = "vehicle drives into another vehicle", "many cars/pedestrians/cyclists collided"
COLLIDE = Situation(
    "vehicles collide", "accident", "Vehicles collide", "{coming} collide {where}", _VEHICLE_HIT, 70, "two vehicles"
)
ALONE = Situation(
    "vehicle crashes alone", "accident", "One vehicle crashes", "{coming} crashes alone {where}", "car hits barrier", 60
)
UNTOLD = Situation("collision", "accident", "Collision", "{coming} crashes {where}", _VEHICLE_HIT, 65)
PERSON_HIT = Situation(
    "pedestrian or cyclist hit",
    "accident",
    "Pedestrian or cyclist hit",
    "{coming} collide {where}",
    _MANY,
    95,
    "a vehicle and a person",
)


class Collisions:
    situations = (PERSON_HIT, COLLIDE, UNTOLD, ALONE)


RULE = Collisions
