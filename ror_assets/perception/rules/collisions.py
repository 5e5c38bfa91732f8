"""Collisions that a camera sees: each possible impact gets a risk, and the moments of one crash become one event.

Times are seconds, and distances are shares of the side of a square as large as the frame.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from ror_assets.perception.parties.describing import with_parties
from ror_assets.perception.parties.thresholds import PARTIES
from ror_assets.perception.records import Cue, Impact, Moment, Occurrence
from ror_assets.perception.rules.rule import LEAST_CONFIDENCE, Situation
from ror_assets.perception.scene.cues import PATH_STEP, measured
from ror_assets.perception.scene.wrecks import wreck
from ror_assets.perception.score import FIRST_BLOW, STANDING, TWO_PARTIES, Score, cue_of

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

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
_WRECK = "wreck"


@dataclass(frozen=True)
class Thresholds:
    score: Score = STANDING
    plain_wreck: tuple[float, float] = (3.0, 0.7)
    """What a plain wreck's looks give, and how much of that is new."""
    most_new: float = 1.5
    worth_a_look: float = 0.5
    worth_more_looks: float = 0.115
    worth_naming: float = 0.18
    likely: float = 0.5
    certain: float = 0.99
    sure: float = 0.8
    """Risks. A sure crash spares the looks at what comes too late to be its contact."""
    looks: tuple[tuple[float, float], ...] = ((0.9, 1.6), (1.2, 1), (0.3, 1))
    look_before: tuple[float, float] = (-1.2, 1)
    """Each is its time from the impact, and its side in sizes of the thing. One look varies with the encoding."""
    calm_look: float = 0.5
    usual_after: int = 5
    """So many looks at a place show how it usually looks."""
    waits: tuple[float, float] = (3.0, 1.5)
    """For a surer moment of the same crash: as a rule, and after one that is sure."""
    one_crash: float = 4.0
    same_crash: float = 0.45
    same_place: float = 0.35
    lately: float = 15.0
    wreck_stays: float = 60.0
    wreck_reaches: float = 0.6
    is_new: float = 0.3
    plain_meeting: float = 2.5
    first_blow: tuple[float, float] = (-2.5, 1.5)
    """When it may lie, from a crash's first sure moment."""
    blow: Score = FIRST_BLOW
    earlier_costs: float = 0.89
    later_costs: float = 1.3
    """Log-odds, for each second from the surest moment there."""
    wrecked: float = 2.0
    look_back: tuple[float, float] = (0.4, 5.0)
    """The step, and the limit."""
    lead_in: float = 1.0
    lead_out: float = 1.5
    creeping: float = 7
    """The speed of a dashcam's scenery, in pixels of the scaled frame a second."""
    parties: object = PARTIES


LIMITS = Thresholds()


@dataclass(frozen=True)
class _Scored:
    impact: Impact
    cues: tuple[Cue, ...]

    @property
    def time(self) -> float:
        return self.impact.time

    @property
    def risk(self) -> float:
        return LIMITS.score.risk(self.cues)

    @property
    def two_meet(self) -> bool:
        return cue_of(self.cues, "closing") >= LIMITS.plain_meeting


class Collisions:
    situations = (PERSON_HIT, COLLIDE, UNTOLD, ALONE)
    cameras = ("fixed", "moving")
    thresholds = LIMITS

    def __init__(self) -> None:
        self._open: list[_Scored] = []
        self._told: list[_Scored] = []
        self._lately: list[_Scored] = []

    def check(self, scene: "Scene") -> Iterator[Occurrence]:
        self._told = [one for one in self._told if scene.time - one.time < LIMITS.wreck_stays]
        self._lately = [one for one in self._lately if scene.time - one.time < LIMITS.lately]
        impacts = [
            measured(scene.trails, scene.impacts.changes, peak)
            for peak in scene.impacts.ripe
            if _stands(scene, peak.time)
        ]
        for impact in sorted(impacts, key=lambda one: -LIMITS.score.risk(one.cues)):
            self._lately.append(one := self._scored(scene, impact))
            _note(scene, one)
            if one.risk >= LEAST_CONFIDENCE and not any(_follows(scene, one, told) for told in self._told):
                self._open.append(one)
        # The surest go first, so that a run of faint moments cannot join two crashes.
        waiting, self._open = sorted(self._open, key=lambda one: -one.risk), []
        while waiting:
            surest = waiting[0]
            crash = [one for one in waiting if one is surest or _one_crash(scene, one, surest)]
            waiting = [one for one in waiting if one not in crash]
            if surest.time + LIMITS.waits[surest.risk >= LIMITS.sure] > scene.impacts.until:
                self._open += crash
            elif not any(_follows(scene, surest, told) for told in self._told):
                found = _collision(scene, crash, _first_blow(scene, crash, self._lately))
                self._told.append(told := replace(surest, cues=found.cues))
                if told.risk > surest.risk:
                    _note(scene, told)
                yield found

    def _scored(self, scene: "Scene", impact: Impact) -> _Scored:
        """With what the place looks like afterwards. Only if that is like a wreck is it looked at again."""
        # Where the shot ends first, every look is at one frame, which shows no aftermath. Where it has only
        # begun, nothing shows what is new.
        known_before = min(1, (impact.time - scene.start) / -LIMITS.look_before[0])
        shown = min(1, (scene.time - impact.time) / LIMITS.looks[0][0])

        def scored(wrecked: float, new: float) -> _Scored:
            wrecked, new = wrecked * shown, new * shown
            return _Scored(impact, (*impact.cues, Cue(_WRECK, round(wrecked, 3)), Cue("wreck is new", round(new, 3))))

        def look(after: float, zoom: float) -> float:
            spot = (impact.spot, *impact.path[: max(0, round(after / PATH_STEP))])[-1]
            return wreck(scene, impact.time + after, spot, zoom * impact.side)

        unseen = _Scored(impact, impact.cues)
        before = impact.time - LIMITS.first_blow[1]
        sure = (one for one in self._open + self._told if one.risk >= LIMITS.sure and one.time < before)
        if scored(*LIMITS.plain_wreck).risk < LIMITS.worth_a_look or any(
            _one_crash(scene, unseen, one) for one in sure
        ):
            return unseen
        # A place that looks like a wreck every day must look more so now.
        count, usual = scene.memory.usual(_WRECK, impact.spot.x, impact.spot.y)
        usual = max(usual - LIMITS.calm_look, 0) if count >= LIMITS.usual_after else 0
        late = look(*LIMITS.looks[0])
        found = scored(late - usual, 0)
        if scored(late - usual, min(max(late, 0), LIMITS.most_new)).risk >= LIMITS.worth_more_looks:
            looks = [late, *(look(*one) for one in LIMITS.looks[1:])]
            wrecked = fmean(looks)
            # Below 0 a place looks calm. That an empty road looks calmer than a car does is no news.
            found = scored(wrecked - usual, known_before * (max(wrecked, 0) - max(look(*LIMITS.look_before), 0)))
        if found.risk < LIMITS.sure and all(told.risk < LIMITS.sure for told in self._told):
            scene.memory.note(_WRECK, impact.spot.x, impact.spot.y, late)
        return found


def _note(scene: "Scene", one: _Scored) -> None:
    scene.journal.note(Moment("", one.time, one.impact.spot.x, one.impact.spot.y, scene.camera, one.cues, one.risk))


def _stands(scene: "Scene", time: float) -> bool:
    """A camera of doubtful kind, or a dashcam that waits or creeps, sees others collide as a fixed one does."""
    return not scene.is_in_a_car or scene.ride.speed_at(time) < LIMITS.creeping


def _apart(scene: "Scene", one: _Scored, other: _Scored) -> float:
    """From the later one to the way that the earlier one's thing went."""
    earlier, later = sorted((one.impact, other.impact), key=lambda impact: impact.time)
    scale = scene.aspect**0.5
    spots = (earlier.spot, *earlier.path)
    return min(math.hypot((spot.x - later.spot.x) * scale, (spot.y - later.spot.y) / scale) for spot in spots)


def _one_crash(scene: "Scene", one: _Scored, other: _Scored) -> bool:
    reach = max(LIMITS.same_crash, one.impact.side, other.impact.side)
    return abs(one.time - other.time) < LIMITS.one_crash and _apart(scene, one, other) < reach


def _follows(scene: "Scene", one: _Scored, told: _Scored) -> bool:
    """For a while a wreck makes all that passes it look like a crash, so motion must vouch for a second one."""
    if told.risk < min(one.risk, LIMITS.likely):
        return False
    if _one_crash(scene, one, told):
        return True
    apart = _apart(scene, one, told)
    if told.risk < LIMITS.likely:
        return False
    if apart > LIMITS.wreck_reaches:
        # Debris flies far.
        return one.risk < LIMITS.sure and one.time - told.time < 2 * LIMITS.one_crash
    is_vouched_for = one.two_meet or LIMITS.score.risk(one.impact.cues) >= LIMITS.likely
    return not (is_vouched_for and (apart > LIMITS.same_crash or cue_of(one.cues, "wreck is new") > LIMITS.is_new))


def _first_blow(scene: "Scene", crash: list[_Scored], lately: list[_Scored]) -> _Scored:
    """By motion alone: a look sees the same wreck from a second before the blow until after the last spin."""
    first = min((one for one in crash if one.risk >= LIMITS.sure), key=lambda one: one.time, default=crash[0])

    start, end = (first.time + time for time in LIMITS.first_blow)
    there = [one for one in lately if start < one.time < end and _apart(scene, one, first) < LIMITS.same_place]
    surest = max(there, key=lambda one: (min(one.risk, LIMITS.certain), -one.time), default=first)

    def likelihood(one: _Scored) -> float:
        late = one.time - surest.time
        return LIMITS.blow.log_odds(one.cues) - max(LIMITS.later_costs * late, -LIMITS.earlier_costs * late)

    return max(there, key=likelihood, default=first)


def _collision(scene: "Scene", crash: list[_Scored], first: _Scored) -> Occurrence:
    surest, at = crash[0], _contact(scene, first)
    start, end = (
        max(scene.start, at - LIMITS.lead_in),
        min(scene.time, max(one.time for one in crash) + LIMITS.lead_out),
    )
    found = Occurrence(
        UNTOLD.name, round(start, 3), at, round(end, 3), first.impact.meeting, surest.risk, cues=surest.cues
    )
    if surest.risk < LIMITS.worth_naming:
        return found
    found = with_parties(scene, found, first.impact.side, first.two_meet)
    # The detector may box a near vehicle twice, so motion must agree.
    agrees = first.two_meet or surest.two_meet or LIMITS.score.risk(surest.impact.cues) >= LIMITS.worth_naming
    if agrees and len(found.parties) == 2 and found.collision_type:
        cues = (*surest.cues, Cue(TWO_PARTIES, 1))
        found = replace(found, confidence=LIMITS.score.risk(cues), cues=cues)
    kinds = {party.kind for party in found.parties}
    if len(found.parties) == 2:
        return replace(found, situation=(PERSON_HIT if kinds & {"pedestrian", "cyclist"} else COLLIDE).name)
    return replace(found, situation=ALONE.name) if found.collision_type == "single" else found


def _contact(scene: "Scene", first: _Scored) -> float:
    """The time of a crash's first moment, unless its place was wrecked before: then the time since when it has been.

    A vehicle that crashes alone may bend no trail, so that only its debris and its last roll give moments.
    """
    if first.two_meet or cue_of(first.cues, _WRECK) - cue_of(first.cues, "wreck is new") < LIMITS.wrecked:
        return first.time
    step, limit = LIMITS.look_back
    for back in np.arange(step, min(limit, first.time - scene.start), step).tolist():
        if wreck(scene, first.time - back, first.impact.spot, first.impact.side) < LIMITS.wrecked:
            return round(first.time - back + step, 3)
    # It may be a place that always looks so.
    return first.time


RULE = Collisions
