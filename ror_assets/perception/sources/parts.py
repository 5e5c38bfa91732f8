"""Finds the parts of a frame that are watched apart. What is small in the whole frame would be missed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.pictures import WHOLE, Image, cropped
from ror_assets.perception.records import Box, Course, Occurrence, Spot


@dataclass(frozen=True)
class Layout:
    """Lengths are pixels, and differences are grey levels."""

    detail: int = 6
    """A pixel shows something if it differs so much from the next."""
    blank: float = 0.03
    """The share of a bar's pixels that may show something, such as a logo."""
    narrowest_bar: float = 0.04
    least_picture: float = 0.2
    """Shares of the frame's side."""
    black: int = 24
    written_on: float = 0.1
    """The share of a black bar, or of a camera without a signal, that words may take."""
    seam: float = 6
    seam_contrast: float = 3
    """Along most of a seam, the two sides differ by so much, and so many times as much as nearby pixels do."""
    only_seam: float = 12
    """Where one seam alone parts the frame, it may be a stop line or a kerb, so its sides must differ more."""
    seam_slack: int = 3
    nearby: int = 10
    most_across: int = 4
    smallest_tile: int = 96
    tile_shapes: tuple[float, float] = (1.15, 2.4)
    """Width over height. A pole or the horizon in the middle of one picture would part it into other shapes."""
    very_wide: float = 2.6
    window_shape: float = 1.6
    window_overlap: float = 0.2


LAYOUT = Layout()


@dataclass(frozen=True)
class _Picture:
    """For each pixel, the most in any frame: its difference from the pixels above and to the left, and its light."""

    above: NDArray[np.uint8]
    left: NDArray[np.uint8]
    light: NDArray[np.uint8]

    @classmethod
    def of(cls, images: Sequence[Image]) -> "_Picture":
        greys = np.array([cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2GRAY) for image in images], np.int16)
        above = np.abs(np.diff(greys, axis=1, prepend=greys[:, :1]))
        left = np.abs(np.diff(greys, axis=2, prepend=greys[:, :, :1]))
        return cls(*(values.max(0).astype(np.uint8) for values in (above, left, greys)))

    def __getitem__(self, box: Box) -> "_Picture":
        return _Picture(cropped(self.above, box), cropped(self.left, box), cropped(self.light, box))

    @property
    def transposed(self) -> "_Picture":
        return _Picture(self.left.T, self.above.T, self.light.T)

    @property
    def shape(self) -> float:
        return self.light.shape[1] / self.light.shape[0]

    @property
    def is_blank(self) -> bool:
        """As a camera without a signal is."""
        return bool((self.left[::2, ::2] > LAYOUT.detail).mean() <= LAYOUT.blank)


def find_parts(images: Sequence[Image]) -> list[Box]:
    """From a few frames of one size: each camera of a grid, without bars, and in windows if it is very wide.

    Only windows overlap.
    """
    frame = _Picture.of(images)
    inner = _without_bars(frame, WHOLE)
    # A grid whose outer cameras are dark must be found before they are taken for bars.
    tiles = _tiles(frame, WHOLE) or (_tiles(frame, inner) if inner != WHOLE else [])
    pictures = [_without_bars(frame, tile) for tile in tiles] or [inner]
    return [window for one in pictures for window in _windows(one, frame[one].shape)]


def within(box: Box, part: Box) -> Box:
    """A box of a part, in fractions of the whole frame."""
    left, right = (round(part.left + edge * part.width, 4) for edge in (box.left, box.right))
    top, bottom = (round(part.top + edge * part.height, 4) for edge in (box.top, box.bottom))
    return Box(left, top, right, bottom)


def spot_within(spot: Spot, part: Box) -> Spot:
    return Spot(round(part.left + spot.x * part.width, 3), round(part.top + spot.y * part.height, 3))


def occurrence_within(occurrence: Occurrence, part: Box) -> Occurrence:
    def moved(course: Course) -> Course:
        spots = [spot_within(Spot(one.x, one.y), part) for one in course.points]
        return Course(
            tuple(
                replace(
                    one,
                    x=at.x,
                    y=at.y,
                    width=round(one.width * part.width, 3),
                    height=round(one.height * part.height, 3),
                )
                for one, at in zip(course.points, spots, strict=True)
            )
        )

    return replace(occurrence, spot=spot_within(occurrence.spot, part), courses=tuple(map(moved, occurrence.courses)))


def _without_bars(frame: _Picture, box: Box) -> Box:
    top, bottom = _between_bars(frame[box])
    box = within(Box(0, top, 1, bottom), box)
    left, right = _between_bars(frame[box].transposed)
    return within(Box(left, 0, right, 1), box)


def _between_bars(picture: _Picture) -> tuple[float, float]:
    """Where the picture starts and ends, as shares of the height. Bars may be of any colour, blurred or written on."""
    height = len(picture.light)
    if min(picture.light.shape) < LAYOUT.smallest_tile:
        return 0, 1
    shows, dark = (
        (picture.left > LAYOUT.detail).mean(1),
        ((picture.light <= LAYOUT.black) & (picture.left == 0)).mean(1),
    )
    edges = np.flatnonzero((picture.above >= LAYOUT.seam).mean(1) > 0.5).tolist()
    seams = [row for row in edges if _is_seam(picture, row, slack=0)]
    narrowest = LAYOUT.narrowest_bar * height
    tops = [row for row in seams if row >= narrowest and np.median(shows[:row]) <= LAYOUT.blank]
    bottoms = [row for row in seams if height - row >= narrowest and np.median(shows[row:]) <= LAYOUT.blank]

    def are_bars(top: int, bottom: int) -> bool:
        # A sky is blank too, and a horizon straight. But only bars come in pairs, or are black throughout.
        paired = abs(top + bottom - height) <= 2 * LAYOUT.seam_slack
        return paired or np.concatenate([dark[:top], dark[bottom:]]).mean() >= 1 - LAYOUT.written_on

    pairs = [(top, bottom) for top, bottom in product([0, *tops], [*bottoms, height]) if top < bottom]
    pairs = [
        (top, bottom) for top, bottom in pairs if are_bars(top, bottom) and shows[top:bottom].mean() > LAYOUT.blank
    ]
    # A picture at night may be too dark for its edges to show.
    flat = dark == 1
    if (bar := int(min(flat.argmin(), flat[::-1].argmin()))) >= narrowest:
        pairs.append((bar, height - bar))
    pairs = [(top, bottom) for top, bottom in pairs if bottom - top >= LAYOUT.least_picture * height]
    top, bottom = min(pairs, key=lambda pair: pair[1] - pair[0], default=(0, height))
    return top / height, bottom / height


def _is_seam(picture: _Picture, row: int, slack: int = LAYOUT.seam_slack, least: float = LAYOUT.seam) -> bool:
    """Whether another picture starts at this row, or a ruled line runs near it."""
    first = max(0, row - LAYOUT.nearby)
    near = picture.above[first : row + LAYOUT.nearby + 1]
    steps = np.sort(near, kind="stable")[:, near.shape[1] // 2]
    step = steps[max(0, row - first - slack) : row - first + slack + 1].max()
    return bool(step >= least and step >= LAYOUT.seam_contrast * np.median(steps))


def _tiles(frame: _Picture, box: Box) -> list[Box]:
    """Those of the coarsest grid that parts the most pictures, or none."""

    def shown(tiles: list[Box]) -> int:
        return sum(not frame[box][tile].is_blank for tile in tiles)

    counts = range(1, LAYOUT.most_across + 1)
    grids = (_tiles_of(frame[box], columns, rows) for columns, rows in product(counts, counts))
    tiles = max(grids, key=lambda tiles: (shown(tiles), -len(tiles)))
    return [within(tile, box) for tile in tiles] if shown(tiles) > 1 else []


def _tiles_of(picture: _Picture, columns: int, rows: int) -> list[Box]:
    """Cells that no seam parts are one tile, as where one camera is shown larger than the others."""
    height, width = picture.light.shape
    if min(width / columns, height / rows) < LAYOUT.smallest_tile or not _is_a_tile(1 / columns, 1 / rows, picture):
        return []
    # Cells lie at even places, and what joins two of them lies between.
    joined = np.zeros((2 * rows - 1, 2 * columns - 1), np.uint8)
    joined[::2, ::2] = 1
    joined[1::2, ::2] = ~_seams(picture, columns, rows)
    joined[::2, 1::2] = ~_seams(picture.transposed, rows, columns).T
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined, connectivity=4)
    tiles = []
    for label, (left, top, across, down, _) in enumerate(stats[1:].tolist(), 1):
        tile = Box(left / 2 / columns, top / 2 / rows, (left + across + 1) / 2 / columns, (top + down + 1) / 2 / rows)
        whole = (labels[top : top + down : 2, left : left + across : 2] == label).all()
        if not (whole and _is_a_tile(tile.width, tile.height, picture)):
            return []
        tiles.append(tile)
    # Two halves are for the coarsest grid to find, which asks more of their seam.
    return tiles if len(tiles) > 2 or columns * rows == 2 else []


def _is_a_tile(width: float, height: float, of: _Picture) -> bool:
    return math.isclose(width, height) or LAYOUT.tile_shapes[0] <= width / height * of.shape <= LAYOUT.tile_shapes[1]


def _seams(picture: _Picture, columns: int, rows: int) -> NDArray[np.bool_]:
    """For each cell but the last row's, whether it is parted from the one below."""
    found = np.zeros((rows - 1, columns), bool)
    least = LAYOUT.only_seam if found.size == 1 else LAYOUT.seam
    for row, column in product(range(1, rows), range(columns)):
        both = picture[Box(column / columns, (row - 1) / rows, (column + 1) / columns, (row + 1) / rows)]
        found[row - 1, column] = _is_seam(both, len(both.light) // 2, least=least) or bool(
            (both.light <= LAYOUT.black).mean() >= 1 - LAYOUT.written_on
        )
    return found


def _windows(box: Box, shape: float) -> Iterator[Box]:
    count = math.ceil(shape / LAYOUT.window_shape) if shape > LAYOUT.very_wide else 1
    width = 1 / (count - (count - 1) * LAYOUT.window_overlap)
    for left in np.linspace(0, 1 - width, count).tolist():
        yield within(Box(left, 0, left + width, 1), box)
