"""Which of the followed points move together, and so lie on one road user. Places are pixels of the scaled frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.scene.points import Step

NOBODY = -1
_FEWEST_SCENERY = 6
_NEW_SPEED = 0.7
"""The weight of the last step in a point's velocity."""
_SLACK, _SLACK_SHARE = 4.0, 0.4
"""Velocities are alike if they differ by less than these pixels a second and this share of the speed."""
_MOVING, _TRAVELLED = 2.5, 2.5
_APART = 9
_FEWEST = 3
_MARGIN = 3
_SMALL_SPREAD = 200
"""Square pixels. Points that lie closer together than this say little about growth."""
_FASTEST_GROWTH = 0.25

Vector = NDArray[np.complex128]
"""Right is the real part, and down the imaginary."""


@dataclass(frozen=True)
class Carried:
    """What the points of each road user say of its last step."""

    count: NDArray[np.intp]
    move: Vector
    growth: NDArray[np.float64]
    centre: Vector
    """Of its points, before the step."""
    extent: NDArray[np.float64]
    """The left, top, right and bottom of its points, after the step."""


class Groups:
    """`owner` gives each point of the last step the row of its road user."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self.places = _vectors(step.places)
        self._moves, self.velocity, self._travelled = (np.zeros_like(self.places) for _ in range(3))
        self._age = np.zeros(len(step.ids), int)
        self.owner = np.full(len(step.ids), NOBODY)

    def update(self, step: Step) -> None:
        here, there = step.shared(self._step)

        def kept(values: NDArray, blank: int = 0) -> NDArray:
            new = np.full(len(step.ids), blank, values.dtype)
            new[here] = values
            return new

        places = _vectors(step.places)
        moves = places[here] - self.places[there]
        if len(scenery := moves[step.scenery[here]]) >= _FEWEST_SCENERY:
            # The pole sways.
            moves = moves - complex(*np.sort([scenery.real, scenery.imag])[:, len(scenery) // 2])
        weight = np.where(self._age[there], _NEW_SPEED, 1)
        self.velocity = kept(weight * moves / (step.time - self._step.time) + (1 - weight) * self.velocity[there])
        self._travelled, self._age = kept(self._travelled[there] + moves), kept(self._age[there] + 1)
        self.owner, self._moves = kept(self.owner[there], NOBODY), kept(moves)
        self.places, self._step = places, step

    def carried(self, owners: int) -> Carried:
        rows = np.flatnonzero(self.owner != NOBODY)
        owner, moves = self.owner[rows], self._moves[rows]
        count = np.bincount(owner, minlength=owners)
        before = self.places[rows] - moves
        centre = _sums(owner, before, owners) / np.maximum(count, 1)
        move, offsets = _medians(owner, moves, count), before - centre[owner]
        outward = np.bincount(owner, ((moves - move[owner]) * offsets.conj()).real, owners)
        growth = outward / (np.bincount(owner, np.abs(offsets) ** 2, owners) + _SMALL_SPREAD)
        extent, places = np.zeros((owners, 4)), self._step.places[rows[owner.argsort()]]
        if len(rows):
            first = (count.cumsum() - count)[count > 0]
            extent[count > 0] = np.hstack([np.minimum.reduceat(places, first), np.maximum.reduceat(places, first)])
        return Carried(count, move, growth.clip(-_FASTEST_GROWTH, _FASTEST_GROWTH), centre, extent)

    def assign(self, boxes: NDArray, velocities: Vector) -> None:
        """A point stays with its road user while it fits. A free one that moves joins the one that it fits best."""
        if not len(boxes):
            return
        rows = np.flatnonzero((self.owner != NOBODY) | self._moving())
        x, y = self.places[rows, None].real, self.places[rows, None].imag
        left, top, right, bottom = (boxes + np.array([-1, -1, 1, 1]) * _MARGIN).T
        misfit = unlikeness(self.velocity[rows, None], velocities)
        misfit[(x < left) | (x > right) | (y < top) | (y > bottom)] = np.inf
        own = self.owner[rows]
        stays = (own != NOBODY) & (misfit[np.arange(len(rows)), own] < 1)
        self.owner[rows] = np.where(stays, own, np.where(misfit.min(1) < 1, misfit.argmin(1), NOBODY))

    def newcomers(self) -> list[NDArray[np.intp]]:
        """The rows of each group of free points that lie close and move alike."""
        rows = np.flatnonzero((self.owner == NOBODY) & self._moving() & (np.abs(self._travelled) > _TRAVELLED))
        places, velocity = self.places[rows], self.velocity[rows]
        linked = (np.abs(places[:, None] - places) < _APART) & (unlikeness(velocity[:, None], velocity) < 1)
        if not (linked.sum(1) >= _FEWEST).any():
            return []
        # scipy's connected_components takes several times as long to check so small a graph.
        labels = np.arange(len(rows))
        while ((lowest := np.where(linked, labels, len(rows)).min(1)) < labels).any():
            labels = lowest[lowest]
        return [rows[labels == label] for label in np.flatnonzero(np.bincount(labels) >= _FEWEST)]

    def renumber(self, rows: NDArray[np.intp]) -> None:
        """`rows` gives each road user's new row, or NOBODY."""
        self.owner = np.append(rows, NOBODY)[self.owner]

    def _moving(self) -> NDArray[np.bool_]:
        return np.abs(self.velocity) > _MOVING


def unlikeness(one: Vector, other: Vector) -> NDArray[np.float64]:
    """Below 1, two velocities may be those of one road user."""
    return np.abs(one - other) / (_SLACK + _SLACK_SHARE * np.maximum(np.abs(one), np.abs(other)))


def _vectors(places: NDArray) -> Vector:
    return places @ np.array([1, 1j])


def _sums(owner: NDArray, values: Vector, owners: int) -> Vector:
    return np.bincount(owner, values.real, owners) + 1j * np.bincount(owner, values.imag, owners)


def _medians(owner: NDArray, values: Vector, count: NDArray) -> Vector:
    """0 for an owner with no values."""
    first, some = count.cumsum() - count, count > 0
    low, high = (first + (count - 1) // 2)[some], (first + count // 2)[some]
    medians = np.zeros(len(count), complex)
    for part, unit in ((values.real, 1), (values.imag, 1j)):
        ordered = part[np.lexsort((part, owner))]
        medians[some] += unit * (ordered[low] + ordered[high]) / 2
    return medians
