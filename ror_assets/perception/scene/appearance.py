"""A road user's kind and colour. The detector's word is checked by the image-text model, and doubt is not named."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from ror_assets.perception.networks.protocols import SURE
from ror_assets.perception.pictures import Vectors, square_around
from ror_assets.perception.records import Box, Detection, Kind, Party, PartyKind
from ror_assets.perception.scene.tracks import VEHICLES

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

_COLOURS = ("white", "black", "grey", "red", "blue", "green", "yellow", "orange")
_PAINTED = tuple(f"a {colour} vehicle." for colour in _COLOURS)
_BODIES: dict[str, Kind] = {
    **dict.fromkeys(("a car", "a saloon car", "a hatchback", "an suv", "a van", "a pickup"), "car"),
    **dict.fromkeys(("a box truck", "a dump truck", "a tanker truck", "a heavy lorry"), "lorry"),
    **dict.fromkeys(("a bus", "a minibus"), "bus"),
}
_SHAPED = tuple(f"a photo of {body}." for body in _BODIES)
_FIGURES: dict[str, Kind | None] = {
    **dict.fromkeys(
        ("a person riding a motorcycle.", "a person riding a scooter.", "a motorbike on the road."), "motorcycle"
    ),
    "a person riding a bicycle.": "cyclist",
    **dict.fromkeys(("a person walking.", "a pedestrian crossing the street."), "pedestrian"),
    **dict.fromkeys(("a pole by the road.", "a cloud of dust.", "a photo of a car.", "an empty road."), None),
}
_FIGURED = tuple(_FIGURES)
# At 112 pixels the model misnames half of the colours, and cannot tell a lorry from a car.
_SIZE = 176
# A neighbour's paint misleads, while the kind shows in the surroundings: a detector may box a lorry's cab alone.
_FOR_COLOUR, _FOR_KIND, _FOR_FIGURE = 1.1, 1.5, 1.8
_DETECTORS_VOTE, _CARS_ARE_COMMON, _CLEAR_LEAD = 0.35, 0.15, 0.25
_AGREES, _SURE_OF_COLOUR = 0.25, 0.5
_SAMPLED, _COLOURLESS, _DARK = 4, 12, 45
"""Every so many pixels, and levels of colour."""
_RIDES = 4
"""So many times likelier on wheels than on foot, a person rides."""
_RUNNING = 2.5
"""A person's own heights a second. Faster, they ride."""


def vehicle(scene: "Scene", time: float, found: Detection) -> Party:
    body = _chances(scene, time, found.box, _FOR_KIND, _SHAPED)
    shares = {kind: float(body[[kind == its for its in _BODIES.values()]].sum()) for kind in VEHICLES}
    votes = {
        kind: share + _DETECTORS_VOTE * (kind == found.kind) + _CARS_ARE_COMMON * (kind == "car")
        for kind, share in shares.items()
    }
    best, second, _ = sorted(votes, key=lambda kind: -votes[kind])
    kind: PartyKind = best if votes[best] - votes[second] >= _CLEAR_LEAD else "vehicle"
    # The detector takes some cars for lorries, but then the image-text model sees almost nothing of one.
    if found.kind != "car" and found.score >= SURE and shares[found.kind] >= _AGREES:
        kind = found.kind
    if not _shows_colour(scene, time):
        return Party(kind)
    paint = _chances(scene, time, found.box, _FOR_COLOUR, _PAINTED)
    return Party(kind, _COLOURS[paint.argmax()] if paint.max() > _SURE_OF_COLOUR else None)


def _shows_colour(scene: "Scene", time: float) -> bool:
    """An infrared camera shows none, and in the dark every car is black."""
    pixels = scene.picture(time)[::_SAMPLED, ::_SAMPLED].reshape(-1, 3)
    return bool(np.percentile(np.ptp(pixels, axis=1), 99) > _COLOURLESS and np.median(pixels) > _DARK)


def figure(scene: "Scene", time: float, found: Detection, pace: float) -> Party | None:
    """Of a person or a two-wheeler, at so many of its own heights a second. None if it may be nobody.

    Detectors miss the cycle under a rider and see people in dust, and "a pedestrian was hit" is grave to say wrongly.
    """
    chances = _chances(scene, time, found.box, _FOR_FIGURE, _FIGURED)
    votes: dict[Kind | None, float] = dict.fromkeys(_FIGURES.values(), 0.0)
    for kind, chance in zip(_FIGURES.values(), chances.tolist(), strict=True):
        votes[kind] += chance
    on_wheels = votes["motorcycle"] + votes["cyclist"]
    if found.kind == "pedestrian" and on_wheels > max(_RIDES * votes["pedestrian"], votes[None]):
        # To the detector a rider is a person too.
        for kind in ("motorcycle", "cyclist"):
            votes[kind] *= 1 + _DETECTORS_VOTE / on_wheels
    else:
        votes[found.kind] += _DETECTORS_VOTE * (1 if found.kind == "pedestrian" else 2)
    if pace > _RUNNING:
        votes["motorcycle"] += votes.pop("pedestrian")
    best, second, *_ = sorted(votes, key=lambda kind: -votes[kind])
    return Party(best) if best and votes[best] - votes[second] >= _CLEAR_LEAD else None


def party_of(scene: "Scene", time: float, found: Detection, pace: float = 0) -> Party | None:
    if found.kind == "animal":
        return Party("animal")
    return vehicle(scene, time, found) if found.kind in VEHICLES else figure(scene, time, found, pace)


def _chances(scene: "Scene", time: float, box: Box, zoom: float, sentences: tuple[str, ...]) -> Vectors:
    side = zoom * max(box.width * scene.aspect**0.5, box.height / scene.aspect**0.5)
    vector = scene.embed(time, square_around(box.x, box.y, side, scene.aspect), _SIZE)
    return softmax(scene.eyes.likeness(vector, sentences))
