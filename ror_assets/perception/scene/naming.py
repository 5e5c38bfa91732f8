"""Has the models look at a track, or at the road, when a rule needs to know what it is."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.networks.protocols import SURE
from ror_assets.perception.pictures import Vectors, square_around
from ror_assets.perception.records import Box, Detection, PartyKind
from ror_assets.perception.scene.followed import overlap
from ror_assets.perception.scene.points import likeness
from ror_assets.perception.scene.tracks import VEHICLES, road_users

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

MOTORISED = (*VEHICLES, "motorcycle")
_SIZE = 256
_ZOOMS, _SMALLEST_CROP = (4, 7, 2.5), 0.2
"""A detector knows a blurred thing by the road around it. Each attempt shows it another amount."""
_UNDER = 0.5
"""The share of the smaller box that a track and its detection have in common. A track may be on a part alone."""
_MOTORWAY = (
    "a motorway with fast traffic.",
    "cctv footage of a highway.",
    "a dual carriageway with crash barriers.",
    "a highway at night.",
    "a road tunnel.",
)
_STREET = (
    "a city street with pavements.",
    "cctv footage of a crossroads.",
    "a junction with traffic lights.",
    "a street with a pedestrian crossing.",
    "a city street at night.",
    "a parking lot.",
    "a village road.",
)
_CLEAR_LEAD = 1.0
_UNCHANGED = 0.8


def look_at(scene: "Scene", box: Box, time: float, attempt: int = 0) -> tuple[Detection | None, list[Detection]]:
    """What was in a box at a time, and the road users around it."""
    side = _ZOOMS[attempt % len(_ZOOMS)] * max(box.width * scene.aspect**0.5, box.height / scene.aspect**0.5)
    crop = square_around(box.x, box.y, max(_SMALLEST_CROP, side), scene.aspect)
    found = road_users(scene.detect(time, crop, _SIZE))
    under = [one for one in found if box.shared_area(one.box) >= _UNDER * min(box.area, one.box.area)]
    own = max(under, key=lambda one: overlap(box, one.box), default=None)
    return own, [one for one in found if one is not own]


def party_kind(vehicle: Detection) -> PartyKind:
    """Detectors mix up vans, lorries and buses."""
    return vehicle.kind if vehicle.kind == "car" and vehicle.score >= SURE else "vehicle"


def has_stood(scene: "Scene", box: Box) -> bool:
    """Whether the middle of a box has looked the same through the last seconds. Its edges are mostly road."""
    middle = Box(
        box.left + box.width / 6, box.top + box.height / 6, box.right - box.width / 6, box.bottom - box.height / 6
    )
    now, *before = (
        cv2.cvtColor(scene.picture(scene.time - ago, middle), cv2.COLOR_RGB2GRAY).ravel() for ago in (0, 1, 2)
    )
    return all(likeness(then, now) >= _UNCHANGED for then in before)


def is_motorway(scene: "Scene") -> bool:
    """A road on which nobody walks, parks or waits for a light."""
    return scene.glimpse is not None and looks_like_a_motorway(scene.glimpse, scene.eyes)


def looks_like_a_motorway(view: Vectors, eyes: Eyes) -> bool:
    motorway, street = (np.logaddexp.reduce(eyes.likeness(view, one)) for one in (_MOTORWAY, _STREET))
    return bool(motorway - street >= _CLEAR_LEAD)
