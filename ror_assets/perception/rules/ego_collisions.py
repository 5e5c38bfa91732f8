"""Collisions on a dashcam's way: the car is jolted, or a vehicle ahead comes very near or lies wrecked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from ror_assets.perception.networks.protocols import SURE
from ror_assets.perception.records import Cue, Detection, Moment, Occurrence, Sighting, Spot, Track
from ror_assets.perception.rules.collisions import UNTOLD
from ror_assets.perception.rules.rule import LEAST_CONFIDENCE, Situation
from ror_assets.perception.scene.appearance import party_of
from ror_assets.perception.scene.tracks import VEHICLES
from ror_assets.perception.scene.wrecks import wreck
from ror_assets.perception.score import DRIVING, Score, cue_of

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene


def _hits(whom: str, label: str, rank: int) -> Situation:
    heading = f"Camera car hits {'an' if whom == 'animal' else 'a'} {whom}"
    return Situation(f"ego hits {whom}", "accident", heading, "the ego-car collides with {who}", label, rank)


HITS = {
    "pedestrian": _hits("pedestrian", "ego-car hits a pedestrian", 99),
    "cyclist": _hits("cyclist", "ego-car hits a crossing cyclist", 98),
    "vehicle": _hits("vehicle", "ego-car hits a vehicle", 80),
    "animal": _hits("animal", "ego-car hit an animal", 55),
}
IS_HIT = Situation(
    "ego is hit", "accident", "Camera car is hit", "the ego-car is jolted by a collision", "vehicle hits ego-car", 78
)


@dataclass(frozen=True)
class Thresholds:
    """Times are seconds, and sizes are shares of the frame."""

    score: Score = DRIVING
    waits: float = 3.0
    one_crash: float = 4.0
    together: float = 1.0
    road_ahead: tuple[float, float] = (0.5, 0.55)
    crop: float = 0.55
    looks: tuple[float, float] = (-1, 0.5)
    usual_jolt: float = 15
    plain_touch: float = 1.5
    widths: tuple[float, float] = (0.22, 0.78)
    """Wider, or lower than `bonnet`, a box is the car's own bonnet."""
    bonnet: float = 0.6
    off_centre: float = 0.2
    touching_width: float = 0.3
    width_spread: float = 0.15
    looming: float = 1.25
    """The growth in a second of what comes near fast."""
    near_height: float = 0.25
    worth_naming: float = 0.25
    lead_in: float = 1.0
    lead_out: float = 1.5


LIMITS = Thresholds()


@dataclass(frozen=True)
class _Sign:
    time: float
    spot: Spot
    touch: float
    """0 in ordinary driving, and above 1 when the car all but surely touched something."""


class EgoCollisions:
    situations = (*HITS.values(), IS_HIT)
    cameras = ("moving",)
    thresholds = LIMITS

    def __init__(self) -> None:
        self._done = -math.inf
        self._ended: list[Track] = []
        self._open: list[Moment] = []

    def check(self, scene: "Scene") -> Iterator[Occurrence]:
        since, self._done = self._done, math.inf if scene.ending else scene.time - LIMITS.waits
        self._ended = [
            one for one in self._ended + scene.road_users if scene.time - one.path[-1].time < 4 * LIMITS.waits
        ]
        tracks = self._ended + ([] if scene.ending else scene.road_ahead.tracks.live)
        signs = [
            _Sign(one.time, Spot(*LIMITS.road_ahead), math.log(one.force / LIMITS.usual_jolt))
            for one in scene.ride.jolts()
        ]
        signs += [sign for track in tracks for sign in _loomings(track)]
        moments = [_moment(scene, one, signs) for one in signs if since <= one.time < self._done]
        scene.journal.note(*moments)
        self._open += [one for one in moments if one.risk >= LEAST_CONFIDENCE]
        while self._open and (first := min(one.time for one in self._open)) + LIMITS.one_crash / 2 < self._done:
            crash = [one for one in self._open if one.time - first < LIMITS.one_crash]
            self._open = [one for one in self._open if one not in crash]
            surest = max(crash, key=lambda one: one.risk)
            told = (one for one in scene.raised if one.cues and abs(one.at - surest.time) < LIMITS.one_crash)
            if all(one.confidence < min(surest.risk, 0.5) for one in told):
                yield _collision(scene, surest, tracks)


def _loomings(track: Track) -> Iterator[_Sign]:
    """When and where a vehicle ahead was at its nearest. Only one that came so near fast may have been touched."""
    if track.kind not in VEHICLES or track.score < SURE:
        return
    narrowest, widest = LIMITS.widths
    near = [
        (then, now)
        for then, now in pairwise(track.detections)
        if narrowest <= now.box.width < widest
        and abs(now.box.x - 0.5) < LIMITS.off_centre
        and now.box.top < LIMITS.bonnet
    ]
    if near:
        touch, _, now = max(((_touch(then, now), now.box.width, now) for then, now in near), key=lambda one: one[:2])
        yield _Sign(now.time, Spot(round(now.box.x, 3), round(now.box.y, 3)), touch)


def _touch(then: Sighting, now: Sighting) -> float:
    fast = now.box.width >= then.box.width * LIMITS.looming ** (now.time - then.time)
    return fast * max(0, now.box.width - LIMITS.touching_width) / LIMITS.width_spread


def _moment(scene: "Scene", sign: _Sign, signs: list[_Sign]) -> Moment:
    touch = max(one.touch for one in signs if abs(one.time - sign.time) <= LIMITS.together)
    # A blow from the side leaves the road ahead looking calm, so calm counts for nothing.
    ahead = max(
        0, sum(wreck(scene, sign.time + after, sign.spot, LIMITS.crop) for after in LIMITS.looks) / len(LIMITS.looks)
    )
    # Where the camera may not be in a car, a jolt is a gust, and what looms is passing traffic.
    cues = Cue("touch", round(touch, 3) if scene.is_in_a_car else 0), Cue("wreck ahead", round(ahead, 3))
    return Moment("", sign.time, sign.spot.x, sign.spot.y, "moving", cues, LIMITS.score.risk(cues))


def _collision(scene: "Scene", moment: Moment, tracks: list[Track]) -> Occurrence:
    at = moment.time
    start, end = max(scene.start, at - LIMITS.lead_in), min(scene.time, at + LIMITS.lead_out)
    found = Occurrence(
        UNTOLD.name, round(start, 3), at, round(end, 3), Spot(moment.x, moment.y), moment.risk, cues=moment.cues
    )
    if cue_of(moment.cues, "touch") <= min(LIMITS.plain_touch, cue_of(moment.cues, "wreck ahead")):
        return found
    # What the car touches is near. A jolt from behind must not blame someone far ahead.
    seen = [(one, track) for track in tracks for one in track.detections if abs(one.time - at) <= LIMITS.together / 2]
    near = [(one, track) for one, track in seen if one.box.height > LIMITS.near_height and one.box.top < LIMITS.bonnet]
    ahead = [(one, track) for one, track in near if one.box.left < moment.x < one.box.right and track.score >= SURE]
    if ahead and moment.risk >= LIMITS.worth_naming:
        one, track = max(ahead, key=lambda pair: pair[0].box.area)
        if party := party_of(scene, one.time, Detection(track.kind, track.score, one.box)):
            return replace(found, situation=HITS.get(party.kind, HITS["vehicle"]).name, parties=(party,), ego=True)
    return replace(found, situation=IS_HIT.name, ego=True)


RULE = EgoCollisions
