"""People and animals in the path of a dashcam's car."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from ror_assets.perception.networks.protocols import LIKELY
from ror_assets.perception.records import Detection, Kind, Occurrence, Party, Sighting, Spot, Track
from ror_assets.perception.rules.rule import Situation
from ror_assets.perception.scene.appearance import figure

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

# Something of known height shows how far it is beside the car's course: its distance from the middle of the picture,
# in its own heights. Driving towards it does not change that.
_METRES_TALL: dict[Kind, float] = {"pedestrian": 1.7, "cyclist": 1.7, "animal": 0.9}


@dataclass(frozen=True)
class Thresholds:
    road: float = 6.0
    next_lane: float = 4.0
    lane: float = 1.2
    """Metres to either side. Only steps within the next lane count towards a crossing: the pavement may lie beyond."""
    fastest_walk: float = 3.0
    near_height: float = 0.1
    """Heights of the frame for each metre of its own."""
    looks_in_lane: float = 2.5
    doubt: float = 0.5
    steepness: float = 1.5
    score_steepness: float = 20
    worth_a_look: float = 0.25


LIMITS = Thresholds()


def in_the_way(track: Track, aspect: float) -> Occurrence | None:
    """That it crosses in front of the car, or stays in its lane: whichever is likelier."""
    if track.kind not in _METRES_TALL:
        return None

    def aside(sighting: Sighting, slid: float = 0) -> float:
        return _METRES_TALL[track.kind] * aspect * (sighting.box.x - slid - 0.5) / max(sighting.box.height, 1e-3)

    seen = [one for one in track.detections if abs(aside(one)) < 2 * LIMITS.road]
    if len(seen) < 2:
        return None
    nearest = min(seen, key=lambda one: abs(aside(one)))
    gaps = np.diff([one.time for one in seen])
    steps = np.array([aside(now, now.heading - then.heading) - aside(then) for then, now in pairwise(seen)])
    on_road = np.array([min(abs(aside(then)), abs(aside(now))) < LIMITS.next_lane for then, now in pairwise(seen)])
    walked = float(steps.clip(-LIMITS.fastest_walk * gaps, LIMITS.fastest_walk * gaps) @ on_road)
    real = float(expit(LIMITS.score_steepness * (track.score - LIKELY)))
    crosses = real * float(
        expit(LIMITS.steepness * min(abs(walked), LIMITS.next_lane) - abs(aside(nearest)) - LIMITS.doubt)
    )
    # Far ahead, a bend in the road puts the pavement in the middle of the picture.
    close = sum(
        abs(aside(one)) < LIMITS.lane and one.box.height > LIMITS.near_height * _METRES_TALL[track.kind] for one in seen
    )
    stays = real * float(expit(LIMITS.steepness * (close - LIMITS.looks_in_lane)))
    times = [one.time for one in track.path if abs(aside(one)) < LIMITS.road] or [nearest.time]
    side = ("left" if walked > 0 else "right") if crosses >= stays else None
    return Occurrence(
        CROSSES.name if side and track.kind == "pedestrian" else f"{track.kind} in the path",
        start=min(times),
        at=nearest.time,
        end=max(times),
        spot=Spot(round(min(max(nearest.box.x, 0), 1), 3), round(min(max(nearest.box.y, 0), 1), 3)),
        confidence=round(max(crosses, stays), 3),
        parties=(Party(track.kind, origin=side),),
        ego=True,
    )


def _in_the_path(kind: Kind, label: str, rank: int) -> Situation:
    name, path = f"{kind} in the path", "in the path of the ego-car"
    return Situation(
        name, "hazard", name.capitalize(), f"{{who}} is {path}", label, rank, several=f"{{who}} are {path}"
    )


CROSSES = Situation(
    "pedestrian crosses",
    "hazard",
    "Pedestrian crosses",
    "{who} crosses in front of the ego-car {side}",
    "pedestrian is crossing the street",
    20,
    several="{who} cross in front of the ego-car {side}",
)
IN_THE_PATH = (
    _in_the_path("pedestrian", "pedestrian on the road", 26),
    _in_the_path("cyclist", "bicycle on road", 24),
    _in_the_path("animal", "animal on the road", 15),
)


class InThePath:
    situations = (CROSSES, *IN_THE_PATH)
    cameras = ("moving",)
    thresholds = LIMITS

    def check(self, scene: "Scene") -> Iterator[Occurrence]:
        for track in scene.road_users:
            if (found := in_the_way(track, scene.aspect)) and not _rides(scene, track, found):
                yield found


def _rides(scene: "Scene", track: Track, found: Occurrence) -> bool:
    """The detector misses the scooter under a rider who is close by."""
    if track.kind != "pedestrian" or found.confidence < LIMITS.worth_a_look:
        return False
    seen = track.detections[-1]
    return figure(scene, seen.time, Detection(track.kind, track.score, seen.box), 0) == Party("motorcycle")


RULE = InThePath
