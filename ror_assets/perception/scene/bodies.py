"""Follows a detected road user backwards and forwards in time, by the points inside its box."""

import math
from dataclasses import astuple, dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ror_assets.perception.pictures import cropped
from ror_assets.perception.records import Box, Course, Detection, Sighting, Spot, Track, Waypoint
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.tracks import VEHICLES, carried, overlap, road_users

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

_SAME_BODY, _AT_THE_EDGE = 0.45, 0.005
_FASTEST, _SAME_PAINT, _MOST_GROWTH = 8, 55, 1.2
"""Its own sizes a second, levels of colour, and the logarithm of its area."""
_MIDDLE = Box(0.2, 0.2, 0.8, 0.8)
_STIRRED = 0.12
"""The share of its box that changes while something moves."""


@dataclass(eq=False)
class Body:
    """Lengths are heights of the frame."""

    detections: list[tuple[float, Detection]]
    path: list[tuple[float, Box]]
    aspect: float

    @property
    def best_look(self) -> tuple[float, Detection]:
        """The surest of those that the picture's edge does not cut."""
        return max(self.detections, key=lambda one: (_is_whole(one[1].box), one[1].score))

    @property
    def detection(self) -> Detection:
        return self.best_look[1]

    def is_seen_with(self, other: "Body") -> bool:
        """If no frame shows both, they may be one."""
        return bool({time for time, _ in self.detections} & {time for time, _ in other.detections})

    def box(self, time: float) -> Box:
        return min(self.path, key=lambda one: abs(one[0] - time))[1]

    def place(self, time: float) -> NDArray:
        box = self.box(time)
        return np.array([box.x * self.aspect, box.y])

    @property
    def size(self) -> float:
        return max(math.sqrt(self.detection.box.area * self.aspect), 1e-3)

    def velocity(self, start: float, end: float) -> NDArray:
        start, end = (min(self.path, key=lambda one: abs(one[0] - time))[0] for time in (start, end))
        return (self.place(end) - self.place(start)) / (end - start or math.inf)

    def pace(self, start: float, end: float) -> float:
        """In its own sizes a second, which holds at any distance from the camera."""
        return math.hypot(*self.velocity(start, end)) / self.size

    def gap(self, other: Box, time: float) -> float:
        box = self.box(time)
        across = max(0, box.left - other.right, other.left - box.right) * self.aspect
        return math.hypot(across, max(0, box.top - other.bottom, other.top - box.bottom))

    def course(self, start: float, end: float) -> Course:
        rows = [(time, box.x, box.y, box.width, box.height) for time, box in self.path if start <= time <= end]
        inside = (row for row in rows[::2] if 0 <= min(row[1:3]) <= max(row[1:3]) <= 1)
        return Course(tuple(Waypoint(*(round(value, 3) for value in row)) for row in inside))

    def track(self) -> Track:
        seen = sorted(self.detections, key=lambda one: one[0])
        return Track(
            self.detection.kind, self.detection.score, tuple(Sighting(time, one.box, 0, True) for time, one in seen)
        )


def _is_whole(box: Box) -> bool:
    return min(box.left, box.top, 1 - box.right, 1 - box.bottom) > _AT_THE_EDGE


def bodies_in(scene: "Scene", crop: Box, size: int, times: tuple[float, ...], start: float, end: float) -> list[Body]:
    """The road users that the detector finds at some times, the most telling time first."""
    bodies: list[Body] = []
    for time in dict.fromkeys(map(scene.buffer.time, times)):
        found = road_users(scene.detect(time, crop, size))
        costs = np.array([[_cost(scene, body, time, one) for one in found] for body in bodies])
        costs = costs.reshape(len(bodies), len(found))
        rows, columns = linear_sum_assignment(costs)
        same = {column: bodies[row] for row, column in zip(rows, columns, strict=True) if costs[row, column] < 1}
        for column, one in enumerate(found):
            if body := same.get(column):
                body.detections.append((time, one))
                body.path = _through(body)
            else:
                back = _path(one.box, scene.trails.between(start, time + 1e-6)[::-1])
                path = back[:0:-1] + _path(one.box, scene.trails.between(time, end))
                bodies.append(Body([(time, one)], path or [(time, one.box)], scene.aspect))
    return bodies


def _cost(scene: "Scene", body: Body, time: float, found: Detection) -> float:
    """Below 1, they are one road user: its points lead there, or it is too fast for them and looks the same."""
    if (shared := overlap(body.box(time), found.box)) >= _SAME_BODY:
        return (1 - shared) / 2
    then, known = min(body.detections, key=lambda one: abs(one[0] - time))
    if (known.kind in VEHICLES) != (found.kind in VEHICLES):
        return 1
    apart = math.dist(body.place(time), (found.box.x * scene.aspect, found.box.y)) / body.size
    paint = math.dist(_paint(scene, then, known.box), _paint(scene, time, found.box))
    growth = abs(math.log((found.box.area + 1e-9) / (known.box.area + 1e-9)))
    unlike = max(apart / (_FASTEST * abs(time - then)), paint / _SAME_PAINT, growth / _MOST_GROWTH)
    return min(1, (1 + unlike) / 2)


def _paint(scene: "Scene", time: float, box: Box) -> list[float]:
    return list(cv2.mean(cropped(scene.picture(time, box), _MIDDLE))[:3])


def _through(body: Body) -> list[tuple[float, Box]]:
    """Its path, bent so that it passes through every detection."""
    seen = sorted(body.detections, key=lambda one: one[0])
    errors = np.array([np.subtract(astuple(one.box), astuple(body.box(time))) for time, one in seen])
    times = [time for time, _ in body.path]
    shifts = np.array([np.interp(times, [time for time, _ in seen], edge) for edge in errors.T]).T
    return [(time, Box(*(astuple(box) + shift).tolist())) for (time, box), shift in zip(body.path, shifts, strict=True)]


def _path(box: Box, steps: list[Step]) -> list[tuple[float, Box]]:
    path = [(step.time, box) for step in steps[:1]]
    for last, step in pairwise(steps):
        here, there = step.shared(last)
        box = carried(box, last.places[there], step.places[here], np.array(step.image.shape[::-1]))
        path.append((step.time, box))
    return path


def stirs(scene: "Scene", box: Box, time: float) -> bool:
    """By its pixels, which also show what is too fast for its points to be followed."""
    return bool(cropped(scene.impacts.changes.stirring(time), box).mean() > _STIRRED)


def between(one: Box, other: Box) -> Spot:
    """The middle of what two boxes share, or of the gap between them."""
    x = (max(one.left, other.left) + min(one.right, other.right)) / 2
    y = (max(one.top, other.top) + min(one.bottom, other.bottom)) / 2
    return Spot(round(min(max(x, 0), 1), 3), round(min(max(y, 0), 1), 3))
