"""Has the image-text model say how like a crash a place looks."""

from typing import TYPE_CHECKING

from scipy.special import logsumexp

from ror_assets.perception.pictures import square_around
from ror_assets.perception.records import Spot

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

_CRASH = (
    "a car crash.",
    "two cars colliding at an intersection.",
    "a traffic accident with a wrecked car.",
    "a car spinning out of control, with smoke and debris.",
    "an overturned vehicle on the road.",
    "a motorcycle crash, with the rider falling on the road.",
    "cctv footage of a car accident.",
    "a car hitting the side of another car.",
)
_CALM = (
    "cars driving normally on a road.",
    "ordinary traffic at an intersection.",
    "a car driving along a street.",
    "an empty road.",
    "people walking on the pavement.",
    "cars waiting in a queue.",
    "cctv footage of normal traffic.",
    "a motorcycle riding along the road.",
)
# Without these, tail lights that fill the view are more like a crash than like any calm sentence.
_CALM_AHEAD = (
    *_CALM,
    "a dashcam view of following a car.",
    "a dashcam view of tail lights ahead at night.",
    "a dashcam view of a street with parked cars.",
    "a dashcam view of a quiet road.",
)
_SIZE = 176


def wreck(scene: "Scene", time: float, spot: Spot, side: float) -> float:
    """The log-odds that a square of the picture shows a crash, and not calm traffic."""
    vector = scene.embed(time, square_around(spot.x, spot.y, side, scene.aspect), _SIZE)
    crash, calm = (
        scene.eyes.likeness(vector, one) for one in (_CRASH, _CALM if scene.camera == "fixed" else _CALM_AHEAD)
    )
    return round(float(logsumexp(crash) - logsumexp(calm)), 3)
