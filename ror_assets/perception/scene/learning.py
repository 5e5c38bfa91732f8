"""Teaches a camera's memory from the tracks of one shot."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ror_assets.perception.records import Box, Sighting
from ror_assets.perception.scene.followed import Followed
from ror_assets.perception.scene.memory import COLUMNS, HEADINGS, ROWS, Memory, cells_of, heading_of
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.trails import length
from ror_assets.perception.scene.views import fingerprint

STOP, WALKER = "stop", "walker"
"""The names of the notes that are made here."""
_TURNED, _FEWEST_SCENERY = 6, 12
"""The pixels by which the scenery must slide for the view to be another, and the points that must say so."""
_NEW_LOOK_EVERY = 30
_CORE = 0.25
"""The share of a box's size, each way from its centre, that marks the road. Its edges overhang the next lane."""
_LONGEST_REACH = 0.04
_LEAST_PACE = 0.4
"""Its own sizes a second. Slower, a track's heading is mostly noise."""
_BETWEEN_PASSES = 0.7
"""Seconds. What follows sooner is the same road user, or another part of it."""
_NEIGHBOURS = [(np.arange(-1, 2) + heading) % HEADINGS for heading in range(HEADINGS)]
_STOP_AFTER = 2
_UPRIGHT, _RUNNING = 1.35, 3.5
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
            self._note(one, step.time)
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
        return len(slid) >= _FEWEST_SCENERY and bool(np.median(slid) > _TURNED)

    def _new_moves(self, track: Followed) -> Iterable[tuple[float, Box, tuple[float, float]]]:
        """When, where and how fast it went since it was last learnt from."""
        start = self._learnt.get(track, self.since)
        for before, after in pairwise([one for one in track.path if one.time >= start][::2]):
            if pace(before, after, self._aspect) >= _LEAST_PACE:
                velocity = after.box.x - before.box.x, after.box.y - before.box.y
                yield from ((after.time, box, velocity) for box in _footprints(before.box, after.box))

    def _pass(self, time: float, box: Box, velocity: tuple[float, float]) -> None:
        place = (*cells_of(box), _NEIGHBOURS[heading_of(velocity)])
        self.view.passes[place] += self._passed_at[place] < time - _BETWEEN_PASSES
        self._passed_at[place] = time

    def _note(self, track: Followed, time: float) -> None:
        box = track.box
        if track.resting_since is not None and self._time < track.resting_since + _STOP_AFTER <= time:
            self.view.note(STOP, box.x, box.y, reach=max(box.width, box.height))
        elif may_be_a_person(track, self._aspect):
            self.view.note(WALKER, box.x, box.y, reach=_LONGEST_REACH)


def pace(before: Sighting, after: Sighting, aspect: float) -> float:
    """In its own sizes a second, which perspective changes little."""
    moved = math.hypot((after.box.x - before.box.x) * aspect, after.box.y - before.box.y)
    size = math.sqrt(max(before.box.area, after.box.area) * aspect)
    return size and moved and moved / size / (after.time - before.time)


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
