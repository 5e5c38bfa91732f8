"""One road user on a fixed camera, while it is followed."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field

from ror_assets.perception.records import Box, Course, Sighting, Waypoint


@dataclass(eq=False)
class Followed:
    id: int
    born: float
    path: list[Sighting] = field(default_factory=list)
    """Five a second, of the last half minute."""
    ended: bool = False
    resting_since: float | None = None
    """None while it moves."""

    @property
    def box(self) -> Box:
        return self.path[-1].box

    def covers(self, time: float, margin: float = 0.15) -> bool:
        return self.path[0].time - margin <= time <= self.path[-1].time + margin

    def at(self, time: float) -> Sighting:
        after = bisect_left(self.path, time, key=lambda sighting: sighting.time)
        return min(self.path[max(0, after - 1) : after + 1], key=lambda sighting: abs(sighting.time - time))

    def since(self, time: float) -> list[Sighting]:
        return self.path[bisect_left(self.path, time, key=lambda sighting: sighting.time) :]


def course_of(path: Iterable[Sighting]) -> Course:
    rows = ((one.time, one.box.x, one.box.y, one.box.width, one.box.height) for one in path)
    return Course(tuple(Waypoint(*(round(value, 3) for value in row)) for row in rows))


def size_of(box: Box) -> float:
    """The side of a square of its area. The unit, here and below, is the side of a square as large as the frame."""
    return math.sqrt(box.area)


def shift(start: Box, end: Box, aspect: float) -> complex:
    """From centre to centre. Right is the real part, and down the imaginary."""
    return complex((end.x - start.x) * aspect**0.5, (end.y - start.y) / aspect**0.5)


def in_fractions(move: complex, aspect: float) -> tuple[float, float]:
    """Of the frame's width and height."""
    return move.real / aspect**0.5, move.imag * aspect**0.5


def apart(one: Box, other: Box, aspect: float) -> float:
    return abs(shift(one, other, aspect))


def seen_along(move: complex, heading: complex) -> complex:
    """The real part is how far a move goes forwards, and the imaginary how far to the side."""
    return move * heading.conjugate() / abs(heading)


def pace(before: Sighting, after: Sighting, aspect: float) -> float:
    """In its own sizes a second, which perspective changes little."""
    moved, size = apart(before.box, after.box, aspect), max(size_of(before.box), size_of(after.box))
    return size and moved and moved / size / (after.time - before.time)


def overlap(one: Box, other: Box) -> float:
    """What they share, as a part of what they cover."""
    shared = one.shared_area(other)
    return shared and shared / (one.area + other.area - shared)
