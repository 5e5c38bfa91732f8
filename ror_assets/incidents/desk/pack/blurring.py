"""Blurs a picture so that faces and number plates cannot be read, and a collision can still be followed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2

from ror_assets.incidents.log.records import Region
from ror_assets.perception.networks.protocols import SURE
from ror_assets.perception.pictures import Image, resized
from ror_assets.perception.records import Box, Camera, Detection, Kind
from ror_assets.video.geometry import fit
from ror_assets.video.ocr import lettering

# How many cells of one colour remain along a box's longer side. No detector here knows plates, so all of a vehicle is
# blurred: with its margin, a car 1.8 m wide gets cells of 10 cm, and a plate's letters are 8 cm high. A standing
# person gets cells the size of a face. Riders are often found only as their vehicle.
_CELLS: dict[Kind, int] = {"car": 22, "lorry": 26, "bus": 26, "motorcycle": 10, "cyclist": 10, "pedestrian": 10}
_REGION_CELLS = 4
_SMALLEST_CELL = 3
_ALL_OF_IT = 0.95
_HIGHEST_BONNET = 0.7
# The plate of a car that fills the picture's width is over a tenth of its height, and a burned-in clock half of that.
_LARGE_LETTERING = 0.08
# The largest letters are found only in the smaller picture.
_LETTERING_SIZES = (320, 160)
_MARGIN, _LEAST_MARGIN = 0.12, 0.006


@dataclass(frozen=True)
class Patch:
    box: Box
    cells: int


def patches_over(users: Sequence[Detection], camera: Camera = "fixed") -> list[Patch]:
    """With a margin, as boxes are tight and drift between key frames."""
    hidden = (user for user in users if user.kind in _CELLS and not (camera == "moving" and _is_own_car(user, users)))
    return [Patch(_grown(user.box), _CELLS[user.kind]) for user in hidden]


def patches_over_lettering(image: Image) -> list[Patch]:
    """Detectors miss a vehicle that is too close to be seen whole, and then its plate is large."""
    height, width = image.shape[:2]
    lines = (line for size in _LETTERING_SIZES for line in lettering(resized(image, *fit(width, height, size))))
    boxes = (Box(line.left, line.top, line.right, line.bottom) for line in lines)
    # Grown twice, as a line's box may leave out a plate's first or last letters.
    return [Patch(_grown(_grown(box)), _REGION_CELLS) for box in boxes if box.height >= _LARGE_LETTERING]


def _is_own_car(user: Detection, users: Sequence[Detection]) -> bool:
    """A dashcam's bonnet or windscreen is found as a car in half of all frames, which would blur the whole road.

    A bonnet lies low, and through a windscreen other vehicles are seen. Anything else as wide is a car close ahead.
    """
    if not (user.kind == "car" and user.box.width > _ALL_OF_IT and user.box.bottom > _ALL_OF_IT):
        return False
    others = (one for one in users if one.kind in ("car", "lorry", "bus") and one.box.width <= _ALL_OF_IT)
    return user.box.top >= _HIGHEST_BONNET or any(one.score >= SURE for one in others)


def drawn_patches(regions: Sequence[Region], start: float, end: float) -> list[Patch]:
    """The regions that hold for any part of the time that a frame is on show."""
    return [
        Patch(Box(region.left, region.top, region.right, region.bottom), _REGION_CELLS)
        for region in regions
        if (region.start is None or region.start < end) and (region.end is None or region.end >= start)
    ]


def blurred(image: Image, patches: Sequence[Patch]) -> Image:
    """Each patch is averaged into cells, which throws the detail away. A Gaussian blur could be partly undone."""
    result, (height, width) = image.copy(), image.shape[:2]

    def cell_of(patch: Patch) -> float:
        return max(max(patch.box.width * width, patch.box.height * height) / patch.cells, _SMALLEST_CELL)

    # Where patches overlap the coarsest stands. Blurring the blurred would leave a smudge in place of a collision.
    for patch in sorted(patches, key=cell_of):
        box = patch.box
        rows = slice(max(0, math.floor(box.top * height)), max(0, math.ceil(box.bottom * height)))
        columns = slice(max(0, math.floor(box.left * width)), max(0, math.ceil(box.right * width)))
        if (part := image[rows, columns]).size:
            size = (part.shape[1], part.shape[0])
            counts = [max(1, round(side / cell_of(patch))) for side in size]
            result[rows, columns] = cv2.resize(cv2.resize(part, counts, interpolation=cv2.INTER_AREA), size)
    return result


def _grown(box: Box) -> Box:
    across, down = (max(side * _MARGIN, _LEAST_MARGIN) for side in (box.width, box.height))
    return Box(box.left - across, box.top - down, box.right + across, box.bottom + down)
