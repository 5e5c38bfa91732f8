"""Lasting tracks of all that moves before a fixed camera, with no model.

Points that move together carry a road user's box, and tell it from a neighbour. The outline of what moves gives the
box its size, and carries it where no point holds. One that stops is kept for as long as its place looks the same.
"""

from collections import deque
from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.pictures import cropped
from ror_assets.perception.records import Box, Sighting
from ror_assets.perception.scene.followed import Followed
from ror_assets.perception.scene.foreground import Foreground
from ror_assets.perception.scene.groups import NOBODY, Groups, unlikeness
from ror_assets.perception.scene.points import Grey, Step, likeness


@dataclass(frozen=True)
class Tracking:
    """Lengths are pixels of the scaled frame, and times are seconds."""

    shortest_step: float = 0.15
    """Every other step of the points is enough, and halves the cost."""
    kept_for: float = 30
    fewest_points: int = 2
    """That carry a box."""
    padding: float = 3
    """Around a new group's points."""
    tightening: float = 0.1
    """The share of the way by which a box closes in on its points at each step. An outline opens it again."""
    coasts_for: float = 0.7
    """With neither points nor an outline."""
    proves_in: float = 0.3
    proving_travel: float = 4
    proving_straightness: float = 0.7
    """A track counts once it is so old, and has gone so far and so straight. Leaves and glitter do not."""
    unproven_for: float = 2.5
    overlaps: float = 0.35
    """The share of the smaller of a box and an outline that the other must cover."""
    larger_outline: float = 2.5
    larger_if_young: float = 6
    young_for: float = 1
    largest_outline: float = 0.2
    """An outline of so many times a box's area, or of this share of the frame, holds more than one road user."""
    outline_weight: float = 0.5
    speed_weight: float = 0.7
    twins: float = 0.65
    """Two boxes that move alike are one road user, if one covers this share of the other."""
    rests_after: float = 1.0
    rest_travel: float = 0.1
    """It rests once it has moved less than this share of its size, and a pixel, in that time."""
    too_fast_to_rest: float = 8
    same_look: float = 0.6
    empty_look: float = 0.8
    """Correlations: with how it looked when it came to rest, and with its place before it came."""
    hidden_for: float = 4
    """While it rests."""


TRACKING = Tracking()
_LOOK_SIDE = 12
_OUTWARD = np.array([-1, -1, 1, 1])


@dataclass(eq=False)
class _Object:
    """What the tracker alone needs of a track."""

    followed: Followed
    edges: NDArray[np.float64]
    velocity: complex
    seen: float
    """When points, an outline or its look last bore it out."""
    travelled: complex = 0
    wandered: float = 0
    proven: bool = False
    look: Grey | None = None
    """From when it came to rest."""


class Tracker:
    """For one shot."""

    def __init__(self) -> None:
        self._objects: list[_Object] = []
        self._ended: deque[Followed] = deque()
        self._ids = count()
        self._past: deque[tuple[float, Grey]] = deque(maxlen=int(TRACKING.kept_for))
        """A frame of each second."""
        self._step: Step | None = None

    @property
    def live(self) -> list[Followed]:
        return [one.followed for one in self._objects if one.proven]

    @property
    def recent(self) -> list[Followed]:
        """With those that ended in the last half minute."""
        return [*self._ended, *self.live]

    def update(self, step: Step) -> None:
        last = self._step
        if last and step.time - last.time < TRACKING.shortest_step:
            return
        self._step = step
        if not self._past or step.time - self._past[-1][0] >= 1:
            self._past.append((step.time, step.image))
        if last is None:
            self._groups, self._foreground = Groups(step), Foreground(step.time, step.image)
            return
        self._groups.update(step)
        held = self._carry(step.time, step.time - last.time)
        unclaimed = self._fit(self._foreground.update(step.time, step.image), held, step, step.time - last.time)
        self._groups.assign(self._edges(), self._velocities())
        self._start(unclaimed, step.time)
        self._record(step)
        self._retire(step.time)

    def _edges(self) -> NDArray[np.float64]:
        return np.array([one.edges for one in self._objects]).reshape(-1, 4)

    def _velocities(self) -> NDArray[np.complex128]:
        return np.array([one.velocity for one in self._objects], complex)

    def _carry(self, time: float, gap: float) -> NDArray[np.bool_]:
        """Move each box with its points, or else as it moved before. Gives which had points."""
        carried, velocities = self._groups.carried(len(self._objects)), self._velocities()
        held = carried.count >= TRACKING.fewest_points
        moves = np.where(held, carried.move, velocities * gap)
        edges = self._edges()
        edges += _twice(moves) + (held * carried.growth)[:, None] * (edges - _twice(carried.centre))
        spare = (edges - carried.extent) * _OUTWARD - TRACKING.padding
        edges -= _OUTWARD * spare.clip(min=0) * (held * TRACKING.tightening)[:, None]
        velocities += TRACKING.speed_weight * (moves / gap - velocities)
        for one, box, velocity, by_points in zip(self._objects, edges, velocities.tolist(), held.tolist(), strict=True):
            one.edges, one.velocity = box, velocity
            if by_points:
                one.seen = time
        return held

    def _fit(self, outlines: NDArray, held: NDArray[np.bool_], step: Step, gap: float) -> NDArray:
        """Draw each box towards the outline that it has to itself. Gives the outlines that nobody is in."""
        outlines = outlines[_areas(outlines) < TRACKING.largest_outline * step.image.size]
        edges = self._edges()
        if not (len(edges) and len(outlines)):
            return outlines
        shared, areas, sizes = _shared(edges, outlines), _areas(edges), _areas(outlines)
        inside = shared >= TRACKING.overlaps * np.minimum(areas[:, None], sizes)
        best = shared.argmax(1)
        # A far smaller box in the same outline is on a part of the vehicle, or on its shadow.
        alone = (inside[:, best] & (areas[:, None] * TRACKING.larger_outline >= areas)).sum(0) == 1
        for row in np.flatnonzero(inside[np.arange(len(edges)), best] & alone).tolist():
            one, column = self._objects[row], best[row]
            if one.look is not None:
                continue
            outline, ratio = outlines[column], sizes[column] / areas[row]
            # A new track may have begun on one corner of its vehicle.
            young = step.time - one.followed.born < TRACKING.young_for
            if 1 / TRACKING.larger_outline < ratio < (TRACKING.larger_if_young if young else TRACKING.larger_outline):
                error = outline - one.edges
                if not held[row]:
                    one.velocity += TRACKING.speed_weight * complex(*(error[:2] + error[2:]) / 2) / gap
                one.edges = one.edges + error * (TRACKING.outline_weight if held[row] else 1)
                one.seen = step.time
        return outlines[~inside.any(0)]

    def _start(self, outlines: NDArray, time: float) -> None:
        for rows in self._groups.newcomers():
            places = self._groups.places[rows]
            edges = np.array([places.real.min(), places.imag.min(), places.real.max(), places.imag.max()])
            edges += _OUTWARD * TRACKING.padding
            self._groups.owner[rows] = len(self._objects)
            velocity = complex(self._groups.velocity[rows].mean())
            self._objects.append(_Object(Followed(next(self._ids), time), edges, velocity, time))
            outlines = outlines[_shared(edges[None], outlines)[0] == 0]
        self._objects += [_Object(Followed(next(self._ids), time), edges, 0, time) for edges in outlines]

    def _record(self, step: Step) -> None:
        height, width = step.image.shape
        boxes = (self._edges() / (width, height, width, height)).clip(0, 1).round(4).tolist()
        for one, edges in zip(self._objects, boxes, strict=True):
            path, box = one.followed.path, Box(*edges)
            if not one.proven and path:
                move = complex((box.x - path[-1].box.x) * width, (box.y - path[-1].box.y) * height)
                one.travelled, one.wandered = one.travelled + move, one.wandered + abs(move)
                one.proven = one.seen - one.followed.born >= TRACKING.proves_in and abs(one.travelled) >= max(
                    TRACKING.proving_travel, TRACKING.proving_straightness * one.wandered
                )
            path.append(Sighting(step.time, box, 0, detected=False))
            if path[0].time < step.time - TRACKING.kept_for:
                del path[0]
            if one.proven and (one.look is not None or abs(one.velocity) < TRACKING.too_fast_to_rest):
                self._rest(one, step)

    def _rest(self, one: _Object, step: Step) -> None:
        followed, (height, width) = one.followed, step.image.shape
        box, then = followed.box, followed.at(step.time - TRACKING.rests_after)
        size = (box.area * width * height) ** 0.5
        moved = abs(complex((box.x - then.box.x) * width, (box.y - then.box.y) * height))
        if moved > 1 + TRACKING.rest_travel * size or step.time - followed.born < TRACKING.rests_after:
            followed.resting_since = one.look = None
        elif one.look is None:
            look = _look(step.image, box)
            if one.seen == step.time and not self._was_there_before(followed, look):
                followed.resting_since, one.look, one.velocity = then.time, look, 0
            elif one.seen == step.time:
                one.seen = -np.inf
        else:
            one.velocity *= one.seen == step.time
            if one.seen < step.time and likeness(one.look, _look(step.image, box)) >= TRACKING.same_look:
                one.seen = step.time

    def _was_there_before(self, followed: Followed, look: Grey) -> bool:
        """A box may slip off its vehicle, and stay on the road or on a pole."""
        box = followed.box
        away = (image for time, image in reversed(self._past) if not followed.at(time).box.shared_area(box))
        before = next(away, None)
        return before is not None and bool(likeness(look, _look(before, box)) >= TRACKING.empty_look)

    def _retire(self, time: float) -> None:
        edges, velocities = self._edges(), self._velocities()
        areas = _areas(edges)
        twins = _shared(edges, edges) >= TRACKING.twins * np.minimum(areas[:, None], areas)
        unproven = np.array([not one.proven and not one.velocity for one in self._objects], bool)
        twins &= (unlikeness(velocities[:, None], velocities) < 1) | unproven
        # A far larger box must not swallow a track that has stood on its own.
        settled = np.array([time - one.followed.born > TRACKING.young_for for one in self._objects], bool)
        twins &= ~settled | (areas[:, None] < TRACKING.larger_if_young * areas)
        elder = {younger: older for older, younger in np.argwhere(np.triu(twins, 1)).tolist()[::-1]}
        rows, kept = np.full(len(edges), NOBODY), list[_Object]()
        for row, one in enumerate(self._objects):
            if row in elder and rows[elder[row]] != NOBODY:
                rows[row] = rows[elder[row]]
                if 1 < areas[row] / areas[elder[row]] < TRACKING.larger_outline:
                    self._objects[elder[row]].edges = one.edges
            elif _lasts(one, time):
                rows[row] = len(kept)
                kept.append(one)
            elif one.proven:
                self._end(one)
        self._objects = kept
        self._groups.renumber(rows)
        while self._ended and self._ended[0].path[-1].time < time - TRACKING.kept_for:
            self._ended.popleft()

    def _end(self, one: _Object) -> None:
        followed = one.followed
        followed.path = [sighting for sighting in followed.path if sighting.time <= one.seen] or followed.path
        followed.ended = True
        self._ended.append(followed)


def _lasts(one: _Object, time: float) -> bool:
    if not one.followed.box.area:
        return False
    if one.proven:
        return time - one.seen <= (TRACKING.coasts_for if one.look is None else TRACKING.hidden_for)
    return time - one.seen <= TRACKING.proves_in and time - one.followed.born <= TRACKING.unproven_for


def _look(image: Grey, box: Box) -> Grey:
    look = cv2.resize(cropped(image, box), (_LOOK_SIDE, _LOOK_SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(look, np.uint8).ravel()


def _twice(vectors: NDArray[np.complex128]) -> NDArray[np.float64]:
    """As rows that can be added to a box's edges."""
    return np.repeat(vectors, 2).view(float).reshape(-1, 4)


def _areas(edges: NDArray) -> NDArray:
    return (edges[:, 2] - edges[:, 0]) * (edges[:, 3] - edges[:, 1])


def _shared(some: NDArray, others: NDArray) -> NDArray:
    """The area that each of some boxes shares with each of the others."""
    sides = np.minimum(some[:, None, 2:], others[:, 2:]) - np.maximum(some[:, None, :2], others[:, :2])
    sides = np.maximum(sides, 0)
    return sides[..., 0] * sides[..., 1]
