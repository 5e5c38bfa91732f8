"""How the picture of a camera that stands still changes: what stirs, what has changed for good, and what now stands.

It works on thumbnails, of which each cell is a square of pixels of the scaled frame. Differences are grey levels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.scene.trails import Trails, middle

Mask = NDArray[np.bool_]
_CELL = 4


@dataclass(frozen=True)
class Thresholds:
    """Times are seconds from the moment in question."""

    stirs: float = 10
    stirs_within: float = 0.3
    changed: float = 14
    changed_from: tuple[float, float] = (-0.3, -1.2)
    changed_at: tuple[float, ...] = (0.7, 1.3, 1.9, 2.5)
    least_after: float = 1.6
    upheaval_cells: int = 15
    upheaval_share: float = 0.25
    """So much of a square of so many cells must change."""
    lighting_share: float = 0.3
    """If more of the whole picture does, the light has changed."""
    new: float = 12
    new_since: tuple[float, ...] = (-0.5, -1.2, -2.2, -3.5)
    still_for: tuple[float, ...] = (0.35, 0.7, 1.0)
    still: float = 0.4
    """Of how new it is."""
    detail: float = 1.0
    detail_cells: int = 5


CHANGES = Thresholds()


class Changes:
    def __init__(self, trails: Trails) -> None:
        self._trails = trails
        self._thumbnails: dict[float, NDArray[np.float32]] = {}

    def stirring(self, time: float) -> Mask:
        return self._difference(time, time - CHANGES.stirs_within) > CHANGES.stirs

    def can_tell_after(self, time: float, ending: bool) -> bool:
        return self._trails.times[-1] - time >= (CHANGES.least_after if ending else CHANGES.changed_at[-1])

    def lasting(self, time: float) -> Mask:
        """What is never again as it was just before."""
        pairs = ((time + after, time + before) for after in CHANGES.changed_at for before in CHANGES.changed_from)
        return np.minimum.reduce([self._difference(*pair) for pair in pairs]) > CHANGES.changed

    def upheaval(self, time: float) -> tuple[float, NDArray] | None:
        """Where a quiet place changes for good: the share of it that does, and its middle."""
        changed = self.lasting(time) & (self._difference(*(time + one for one in CHANGES.changed_from)) < CHANGES.stirs)
        share = cv2.blur(changed.astype(np.float32), (CHANGES.upheaval_cells,) * 2, borderType=cv2.BORDER_CONSTANT)
        row, column = np.unravel_index(share.argmax(), share.shape)
        if share[row, column] <= CHANGES.upheaval_share or changed.mean() >= CHANGES.lighting_share:
            return None
        return float(share[row, column]), (np.array([column, row], np.float32) + 0.5) * _CELL

    def standing(self, time: float, later: float) -> Mask:
        """What stands still at the later time, and was not there before the first."""
        new = np.minimum.reduce([self._difference(later, time + before) for before in CHANGES.new_since])
        moves = np.maximum.reduce([self._difference(later, later - before) for before in CHANGES.still_for])
        # The road that a vehicle has left is new and still too, but plainer.
        detail = np.minimum.reduce([self._detail(time + before) for before in CHANGES.new_since])
        return (new > CHANGES.new) & (moves < CHANGES.still * new) & (self._detail(later) > CHANGES.detail * detail)

    def _detail(self, time: float) -> NDArray:
        return cv2.blur(np.abs(cv2.Laplacian(self._thumbnail(time), cv2.CV_32F)), (CHANGES.detail_cells,) * 2)

    def _difference(self, time: float, other: float) -> NDArray:
        return cv2.absdiff(self._thumbnail(time), self._thumbnail(other))

    def _thumbnail(self, time: float) -> NDArray[np.float32]:
        """Less its median, which the camera's exposure moves."""
        step = self._trails.at(time)
        if step.time not in self._thumbnails:
            self._thumbnails = {at: one for at, one in self._thumbnails.items() if at >= self._trails.times[0]}
            small = cv2.resize(step.image, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
            self._thumbnails[step.time] = small.astype(np.float32) - middle(small[::3, ::3].ravel())
        return self._thumbnails[step.time]


def share_around(mask: Mask, places: Sequence[NDArray], reach: float) -> float:
    """The greatest share of the cells around any of the places."""
    centres = np.array(places) / _CELL
    across, down = (
        np.exp((np.arange(cells) - centres[:, [axis]]) ** 2 / (-2 * (reach / _CELL) ** 2))
        for axis, cells in enumerate(mask.shape[::-1])
    )
    return float((((down @ mask) * across).sum(1) / (across.sum(1) * down.sum(1) + 1e-9)).max())
