"""Joins detections into tracks. Detecting is slow and so done seldom: between, the followed points carry the boxes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ror_assets.perception.networks.protocols import PLAUSIBLE
from ror_assets.perception.records import Box, Detection, Kind, Sighting, Track
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.ride import camera_move
from ror_assets.perception.scene.trails import length, middle

VEHICLES: tuple[Kind, ...] = ("car", "lorry", "bus")
_UNSEEN_FOR, _LONGEST = 2.2, 30.0
_CARRIED_ON_FOR = 0.9
_BETWEEN_SIGHTINGS = 0.19
_WORST_MATCH = 1.3
_SAME_BOX = 0.6
_OWN_PACE, _FASTER_THAN = 0.3, 0.8
"""A box's own points have this share of the pace of one that is faster than so many of them."""


@dataclass(eq=False)
class _Followed:
    box: Box
    path: list[Sighting] = field(default_factory=list)
    votes: Counter[Kind] = field(default_factory=Counter)
    scores: list[float] = field(default_factory=list)
    seen: float = 0.0

    def track(self) -> Track:
        path = tuple(one for one in self.path if one.time <= self.seen + _CARRIED_ON_FOR)
        return Track(self.kind, round(float(np.mean(self.scores)), 3), path)

    @property
    def kind(self) -> Kind:
        return self.votes.most_common(1)[0][0]


class Tracks:
    """The tracks of one shot, from its steps and the detections in some of them."""

    def __init__(self) -> None:
        self._live: list[_Followed] = []
        self._last: Step | None = None
        self._heading = 0.0

    @property
    def live(self) -> list[Track]:
        return [one.track() for one in self._live]

    def update(self, step: Step, detections: Sequence[Detection] | None = None) -> list[Track]:
        """Returns those that have just ended."""
        if self._last and self._live:
            self._heading += camera_move(self._last, step).pan / step.image.shape[1]
            here, there = step.shared(self._last)
            before, after, size = self._last.places[there], step.places[here], np.array(step.image.shape[::-1])
            for one in self._live:
                one.box = carried(one.box, before, after, size)
        ended = [
            one for one in self._live if step.time - one.seen > _UNSEEN_FOR or step.time - one.path[0].time > _LONGEST
        ]
        self._live = [one for one in self._live if one not in ended]
        if detections:
            self._live += _matched(self._live, road_users(detections), step)
        for one in self._live:
            if (detected := one.seen == step.time) or step.time - one.path[-1].time >= _BETWEEN_SIGHTINGS:
                one.path.append(Sighting(step.time, _rounded(one.box), round(self._heading, 4), detected))
        self._last = step
        return [one.track() for one in ended]


def road_users(found: Iterable[Detection]) -> list[Detection]:
    """One detection for each road user: a rider is one with the cycle, and a bicycle without a rider is none."""
    kept: list[Detection] = []
    for one in sorted(found, key=lambda one: -one.score):
        if one.score >= PLAUSIBLE and not any(_same_thing(one, other) for other in kept):
            kept.append(one)
    people = [one for one in kept if one.kind == "pedestrian"]
    for cycle in [one for one in kept if one.kind in ("cyclist", "motorcycle")]:
        riders = [one for one in people if _rides(one.box, cycle.box)]
        kept = [one for one in kept if one is not cycle and one not in riders]
        if riders or cycle.kind == "motorcycle":
            top = min(one.box.top for one in (cycle, *riders))
            kept.append(replace(cycle, box=replace(cycle.box, top=top)))
    return kept


def _same_thing(one: Detection, other: Detection) -> bool:
    shared = one.box.shared_area(other.box)
    return _alike(one.kind, other.kind) and shared > _SAME_BOX * (one.box.area + other.box.area - shared)


def _rides(person: Box, cycle: Box) -> bool:
    return (
        cycle.left < person.x < cycle.right and person.top < cycle.top < person.bottom < cycle.bottom + cycle.height / 4
    )


def _alike(one: Kind, other: Kind) -> bool:
    return one == other or (one in VEHICLES and other in VEHICLES)


def carried(box: Box, before: np.ndarray, after: np.ndarray, size: np.ndarray) -> Box:
    inside = (np.abs(before / size - (box.x, box.y)) <= np.array([box.width, box.height]) / 2).all(1)
    if not inside.any():
        return box
    moves = (after - before)[inside]
    # A box also holds some background, and on a camera that stands still those points would hold it back.
    moving = length(moves) > _OWN_PACE * np.sort(length(moves))[int(_FASTER_THAN * len(moves))]
    right, down = (middle(moves[moving] if moving.any() else moves) / size).tolist()
    return Box(box.left + right, box.top + down, box.right + right, box.bottom + down)


def _matched(live: Sequence[_Followed], found: Sequence[Detection], step: Step) -> list[_Followed]:
    """Give each detection to the track that it continues, and return the tracks that the others start."""
    aspect = step.image.shape[1] / step.image.shape[0]
    costs = np.array([[_cost(one, detection, aspect) for detection in found] for one in live])
    rows, columns = linear_sum_assignment(costs.reshape(len(live), len(found)))
    continued = {
        column: live[row] for row, column in zip(rows, columns, strict=True) if costs[row, column] < _WORST_MATCH
    }
    started = {column: _Followed(one.box) for column, one in enumerate(found) if column not in continued}
    for column, one in (continued | started).items():
        one.box, one.seen = found[column].box, step.time
        one.votes.update({found[column].kind: round(100 * found[column].score)})
        one.scores.append(found[column].score)
    return list(started.values())


def _cost(one: _Followed, found: Detection, aspect: float) -> float:
    """The distance between the boxes in their own sizes, plus their difference in height."""
    if not _alike(one.kind, found.kind):
        return _WORST_MATCH
    first, second = one.box, found.box
    size = max(first.height, second.height, first.width * aspect, second.width * aspect, 1e-3)
    apart = np.hypot((first.x - second.x) * aspect, 2 * (first.y - second.y)) / size
    return min(_WORST_MATCH, float(apart + abs(np.log(max(first.height, 1e-3) / max(second.height, 1e-3)))))


def _rounded(box: Box) -> Box:
    return Box(*(round(edge, 4) for edge in (box.left, box.top, box.right, box.bottom)))


def overlap(one: Box, other: Box) -> float:
    shared = one.shared_area(other)
    return shared and shared / (one.area + other.area - shared)
