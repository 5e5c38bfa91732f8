"""Who took part: the road users at a place, with their kind, their colour and the side they came from."""

import math
from collections.abc import Sequence
from dataclasses import replace

from scipy.special import softmax

from ror_assets.perception.networks.eyes import Eyes, Look
from ror_assets.perception.pictures import Vectors, square_around
from ror_assets.perception.records import Box, Kind, Party, Spot, Track
from ror_assets.perception.scene.tracks import VEHICLES
from ror_assets.video.records import Video

_COLOURS = ("white", "black", "grey", "red", "blue", "green", "yellow", "orange")
_PAINTED = tuple(f"a {colour} vehicle." for colour in _COLOURS)
_BODIES: dict[str, Kind] = {
    **dict.fromkeys(("a car", "a saloon car", "a hatchback", "an suv", "a van", "a pickup"), "car"),
    **dict.fromkeys(("a box truck", "a dump truck", "a tanker truck", "a heavy lorry"), "lorry"),
    **dict.fromkeys(("a bus", "a minibus"), "bus"),
}
_SHAPED = tuple(f"a photo of {body}." for body in _BODIES)
# At 112 pixels the model misnames half of the colours, and cannot tell a lorry from a car.
_SIZE = 176
# A neighbour's paint misleads, while the kind shows in the surroundings: a detector may box a lorry's cab alone.
_FOR_COLOUR, _FOR_KIND = 1.1, 1.5
_SURE_OF_COLOUR, _SURE_OF_PERSON = 0.5, 0.75
_TOUCHING = 0.05


def described(video: Video, tracks: Sequence[Track], eyes: Eyes) -> list[Track]:
    """With each vehicle's colour, and a second opinion on its kind: detectors mix up cars and lorries."""
    vehicles = [one for one in tracks if one.kind in VEHICLES]
    if not vehicles:
        return list(tracks)
    aspect = video.width / video.height
    largest = [max(one.detections, key=lambda sighting: sighting.box.area) for one in vehicles]

    def read(sentences: tuple[str, ...], zoom: float) -> Vectors:
        looks = [Look(one.time, _SIZE, _around(one.box, zoom, aspect)) for one in largest]
        return softmax(eyes.likeness(eyes.embed(video, looks), sentences), 1)

    better = {}
    for one, colour, body in zip(vehicles, read(_PAINTED, _FOR_COLOUR), read(_SHAPED, _FOR_KIND), strict=True):
        chances = {kind: float(body[[kind == its for its in _BODIES.values()]].sum()) for kind in VEHICLES}
        kind = max(VEHICLES, key=lambda kind: chances[kind] + 0.35 * (kind == one.kind) + 0.15 * (kind == "car"))
        better[one] = replace(
            one, kind=kind, colour=_COLOURS[colour.argmax()] if colour.max() > _SURE_OF_COLOUR else None
        )
    return [better.get(one, one) for one in tracks]


def _around(box: Box, zoom: float, aspect: float) -> Box:
    return square_around(box.x, box.y, zoom * max(box.width * aspect**0.5, box.height / aspect**0.5), aspect)


def nearest_two(tracks: Sequence[Track], time: float, spot: Spot) -> list[Track]:
    """The road user at the spot, and the one that it touches."""
    point = Box(spot.x, spot.y, spot.x, spot.y)
    there = [one for one in tracks if one.path[0].time - 0.4 < time < one.path[-1].time + 0.4]
    # Detectors see people in dust and debris, and "a pedestrian was hit" is a grave thing to say wrongly.
    there = [one for one in there if one.kind not in ("pedestrian", "cyclist") or one.score >= _SURE_OF_PERSON]

    def remoteness(one: Track) -> float:
        box = one.at(time).box
        # Of two that are equally near, the one that was moving is the likelier.
        return gap(box, point) + 0.2 * math.dist((box.x, box.y), (spot.x, spot.y)) + (origin(one) is None) * 0.03

    ranked = sorted(there, key=remoteness)
    if not ranked or gap(ranked[0].at(time).box, point) > 2 * _TOUCHING:
        return []
    first = ranked[0]
    touching = [one for one in ranked[1:] if gap(one.at(time).box, first.at(time).box) < _TOUCHING]
    return [first, *[one for one in touching if not _twins(first, one, time)][:1]]


def _twins(one: Track, other: Track, time: float) -> bool:
    """Two tracks of one vehicle, as when its box changed too much between two looks to be matched."""
    first, second = one.at(time).box, other.at(time).box
    shared = first.shared_area(second)
    return {one.kind, other.kind} <= set(VEHICLES) and shared > 0.5 * (first.area + second.area - shared)


def gap(one: Box, other: Box) -> float:
    across = max(0, one.left - other.right, other.left - one.right)
    return math.hypot(across, max(0, one.top - other.bottom, other.top - one.bottom))


def between(one: Box, other: Box) -> Spot:
    """The middle of what two boxes share, or of the gap between them."""
    x = (max(one.left, other.left) + min(one.right, other.right)) / 2
    y = (max(one.top, other.top) + min(one.bottom, other.bottom)) / 2
    return Spot(round(min(max(x, 0), 1), 3), round(min(max(y, 0), 1), 3))


def origin(track: Track) -> str | None:
    """The side of the picture that it came from, with the camera's turning taken out. None if it hardly moved."""
    first, last = track.path[0], track.path[-1]
    right, down = last.box.x - last.heading - first.box.x + first.heading, last.box.y - first.box.y
    if math.hypot(right, down) < 0.15 * max(first.box.width, first.box.height):
        return None
    if abs(right) > abs(down):
        return "left" if right > 0 else "right"
    return "top" if down > 0 else "bottom"


def party(track: Track) -> Party:
    return Party(track.kind, track.colour, origin(track))
