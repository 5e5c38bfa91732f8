"""Has the image-text model say how like a crash a place looks."""

from typing import TYPE_CHECKING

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
    "two cars crashing into each other.",
    "the moment of impact in a road accident.",
    "a wrecked car with debris scattered on the road.",
    "a crashed car in a cloud of dust.",
    "a car flipping over.",
    "a motorcyclist lying on the road after a crash.",
    "a truck colliding with a car.",
    "a t-bone collision.",
    "a car that has hit a pole.",
    "a damaged car with a crumpled bonnet.",
    "a car skidding sideways.",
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
    "a car driving at night.",
    "headlights on a road at night.",
    "a blurry photo of a moving car.",
    "a car turning at a junction.",
    "cars passing each other on a street.",
    "a bus driving along a street.",
    "a truck driving on a road.",
    "parked cars.",
    "a low resolution cctv image of a street.",
    "a wet road with reflections.",
    "heavy traffic on a city street.",
    "a cyclist riding in traffic.",
    "cctv footage of a car driving through an intersection.",
    "a close-up of a car.",
    "a traffic light and road signs.",
    "cars stopped at a red light.",
)
# Without these, tail lights that fill the view are more like a crash than like any calm sentence.
_CALM_AHEAD = (
    *_CALM,
    "a dashcam view of following a car.",
    "a dashcam view of tail lights ahead at night.",
    "a dashcam view of a street with parked cars.",
    "a dashcam view of a quiet road.",
)
WRECK_SIZE = 176


def wreck(scene: "Scene", time: float, spot: Spot, side: float) -> float:
    """How much more a square of the picture is like a crash than like calm traffic. A wreck gives about 2."""
    vector = scene.embed(time, square_around(spot.x, spot.y, side, scene.aspect), WRECK_SIZE)
    crash, calm = (
        scene.eyes.likeness(vector, one) for one in (_CRASH, _CALM if scene.camera == "fixed" else _CALM_AHEAD)
    )
    return round(float(crash.mean() - calm.mean()), 3)
