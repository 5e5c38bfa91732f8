"""People and animals in the path of a dashcam's car."""

from itertools import pairwise

import numpy as np
from scipy.special import expit

from ror_assets.perception.records import Kind, Occurrence, Party, Sighting, Spot, Track
from ror_assets.perception.rules.rule import Situation

# Something of known height shows how far it is beside the car's course: its distance from the middle of the picture,
# in its own heights. Driving towards it does not change that.
_METRES_TALL: dict[Kind, float] = {"pedestrian": 1.7, "cyclist": 1.7, "animal": 0.9}
_ROAD, _NEXT_LANE, _LANE = 6.0, 4.0, 1.2
"""Metres to either side. Only steps within the next lane count towards a crossing: the pavement may lie beyond."""
_FASTEST_WALK = 3.0


def in_the_way(track: Track, aspect: float) -> Occurrence | None:
    """That it crosses in front of the car, or stays in its lane: whichever is likelier."""
    if track.kind not in _METRES_TALL:
        return None

    def aside(sighting: Sighting, slid: float = 0) -> float:
        return _METRES_TALL[track.kind] * aspect * (sighting.box.x - slid - 0.5) / max(sighting.box.height, 1e-3)

    seen = [one for one in track.detections if abs(aside(one)) < 2 * _ROAD]
    if len(seen) < 2:
        return None
    nearest = min(seen, key=lambda one: abs(aside(one)))
    gaps = np.diff([one.time for one in seen])
    steps = np.array([aside(now, now.heading - then.heading) - aside(then) for then, now in pairwise(seen)])
    on_road = np.array([min(abs(aside(then)), abs(aside(now))) < _NEXT_LANE for then, now in pairwise(seen)])
    walked = float(steps.clip(-_FASTEST_WALK * gaps, _FASTEST_WALK * gaps) @ on_road)
    real = float(expit(20 * (track.score - 0.75)))
    crosses = real * float(expit(1.5 * min(abs(walked), 4) - abs(aside(nearest)) - 0.5))
    # Far ahead, a bend in the road puts the pavement in the middle of the picture.
    close = sum(abs(aside(one)) < _LANE and one.box.height > 0.1 * _METRES_TALL[track.kind] for one in seen)
    stays = real * float(expit(1.5 * (close - 2.5)))
    times = [one.time for one in track.path if abs(aside(one)) < _ROAD] or [nearest.time]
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


RULE = InThePath
