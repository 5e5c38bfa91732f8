"""Teaches a camera's memory from the tracks of one shot."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ror_assets.perception.records import Box
from ror_assets.perception.scene.followed import Followed, apart, pace, size_of
from ror_assets.perception.scene.memory import COLUMNS, HEADINGS, ROWS, Memory, cells_of, heading_of
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.trails import length
from ror_assets.perception.scene.views import fingerprint

SPEED, WALKER = "speed", "walker"
"""The names of the notes that are made here."""
_TURNED, _FEWEST_SCENERY = 6, 12
"""The pixels by which the scenery must slide for the view to be another, and the points that must say so."""
_ON_THE_GROUND = 0.2
"""In dense traffic, all but this share of the scenery's points may lie on vehicles."""
_NEW_LOOK_EVERY = 30
_CORE = 0.25
"""The share of a box's size, each way from its centre, that marks the road. Its edges overhang the next lane."""
_LONGEST_REACH = 0.04
_LEAST_PACE = 0.4
"""Its own sizes a second. Slower, a track's heading is mostly noise."""
_BETWEEN_PASSES = 0.7
"""Seconds. What follows sooner is the same road user, or another part of it."""
_NEIGHBOURS = [(np.arange(-1, 2) + heading) % HEADINGS for heading in range(HEADINGS)]
_UPRIGHT, _RUNNING = 1.2, 3.5
"""Height over width, and own sizes a second."""


class Learner:
    def __init__(self, memory: Memory, first: Step) -> None:
        self._memory = memory
        self._aspect = first.image.shape[1] / first.image.shape[0]
        self._turn_to(first)

    def _turn_to(self, step: Step) -> None:
        self.view = self._memory.view(step.image)
        self.since = self._time = self._looked = step.time
        """From when the camera has had this view. Tracks of before say nothing of it."""
        self._anchor = step
        self._learnt: dict[Followed, float] = {}
        self._passed_at = np.full((ROWS, COLUMNS, HEADINGS), -np.inf)

    def learn(self, step: Step, tracks: Iterable[Followed]) -> None:
        """Called about once a second, with the tracker's recent tracks."""
        if self._has_turned(step):
            self._turn_to(step)
            return
        fresh = [one for one in tracks if one.path[-1].time > self._time - 1]
        moves = [move for one in fresh for move in self._new_moves(one)]
        for move in sorted(moves, key=lambda move: move[0]):
            self._pass(*move)
        for one in fresh:
            self._note(one)
        self._learnt = {one: one.path[-2:][0].time for one in fresh}
        self.view.age(step.time - self._time)
        self._time = step.time
        if step.time - self._looked >= _NEW_LOOK_EVERY:
            self.view.looks_like(fingerprint(step.image))
            self._looked = step.time

    def _has_turned(self, step: Step) -> bool:
        here, there = step.shared(self._anchor)
        slid = length(step.places[here] - self._anchor.places[there])[step.scenery[here]]
        if len(slid) < 2 * _FEWEST_SCENERY:
            self._anchor = step
        return len(slid) >= _FEWEST_SCENERY and bool(np.quantile(slid, _ON_THE_GROUND) > _TURNED)

    def _new_moves(self, track: Followed) -> Iterable[tuple[float, Box, tuple[float, float]]]:
        """When, where and how fast it went since it was last learnt from."""
        start = self._learnt.get(track, self.since)
        for before, after in pairwise(track.since(start)[::2]):
            if pace(before, after, self._aspect) >= _LEAST_PACE:
                velocity = after.box.x - before.box.x, after.box.y - before.box.y
                yield from ((after.time, box, velocity) for box in _footprints(before.box, after.box))

    def _pass(self, time: float, box: Box, velocity: tuple[float, float]) -> None:
        place = (*cells_of(box), _NEIGHBOURS[heading_of(velocity)])
        self.view.passes[place] += self._passed_at[place] < time - _BETWEEN_PASSES
        self._passed_at[place] = time

    def _note(self, track: Followed) -> None:
        box = track.box
        if may_be_a_person(track, self._aspect):
            self.view.note(WALKER, box.x, box.y, reach=_LONGEST_REACH)
        elif (speed := last_speed(track, self._aspect)) >= _LEAST_PACE * size_of(box):
            self.view.note(SPEED, box.x, box.y, round(speed, 2), reach=0)


def last_speed(track: Followed, aspect: float) -> float:
    """Through its last second, in sides of a square as large as the frame."""
    first, last = track.path[-6:][0], track.path[-1]
    return apart(first.box, last.box, aspect) / (last.time - first.time or math.inf)


def may_be_a_person(track: Followed, aspect: float) -> bool:
    """Upright and slow through its last second, as someone on foot or on a bicycle is."""
    last = track.path[-6:]
    upright = sum(one.box.height >= _UPRIGHT * one.box.width * aspect for one in last)
    return upright >= 4 and pace(last[0], last[-1], aspect) < _RUNNING


def _footprints(before: Box, after: Box) -> Iterable[Box]:
    """The road under the middle of a box, along its way."""
    across, down = (min(_CORE * side, _LONGEST_REACH) for side in (after.width, after.height))
    right, lower = after.x - before.x, after.y - before.y
    count = math.ceil(max(abs(right) / (2 * across + 1 / COLUMNS), abs(lower) / (2 * down + 1 / ROWS)))
    for number in range(1, count + 1):
        x, y = before.x + right * number / count, before.y + lower * number / count
        yield Box(x - across, y - down, x + across, y + down)
