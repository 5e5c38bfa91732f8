"""Finds what has come to stand before a fixed camera: a place that has changed, and then stays as it is.

It needs no track, as passing traffic often hides a standing vehicle, or carries its box away.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ror_assets.perception.pictures import cropped
from ror_assets.perception.records import Box
from ror_assets.perception.scene.points import Grey, likeness


@dataclass(frozen=True)
class Standing:
    """Counts are of samples, which come twice a second."""

    kept: int = 30
    lately: int = 9
    steady: int = 7
    """Of those, in which a pixel must be the same."""
    arriving: int = 1
    """Between those, and the samples that show what was there before."""
    same: int = 12
    different: int = 20
    """Grey levels."""
    smallest: float = 0.02
    largest: float = 0.4
    """The side of a square of its area, as a share of that of the picture's."""
    filled: float = 0.3
    """Of its box."""
    same_look: float = 0.8
    first_look: float = 0.9
    same_place: float = 0.6
    """Correlations: while it stays; from when it came; and with the place before, which sun and shadow leave alike."""
    more_detail: float = 1.0
    """Than before. The road that a vehicle has left has less."""


STANDING = Standing()
_JOINED = np.ones((3, 3), np.uint8)
_MARGIN = 2


@dataclass(eq=False)
class Stander:
    box: Box
    since: float
    look: Grey


class Standers:
    """For one view."""

    def __init__(self) -> None:
        self.standing: list[Stander] = []
        self._times: deque[float] = deque(maxlen=STANDING.kept)
        self._samples: deque[Grey] = deque(maxlen=STANDING.kept)

    def add(self, time: float, image: Grey) -> None:
        if not self._times or time > self._times[-1]:
            self._times.append(time)
            self._samples.append(np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)))

    def update(self) -> None:
        samples = list(self._samples)
        lately, earlier = samples[-STANDING.lately :], samples[: -STANDING.lately - STANDING.arriving]
        if not earlier:
            return
        now, before = _median(lately), _median(earlier[:: len(earlier) // STANDING.lately + 1])
        self.standing = [one for one in self.standing if _is_like(one.look, cropped(now, one.box))]
        for box in _changed(lately, now, before):
            look, old = cropped(now, box), cropped(before, box)
            if _is_like(look, old, STANDING.same_place) or _detail(look) < STANDING.more_detail * _detail(old):
                continue
            # A vehicle shows piece by piece.
            same = [one for one in self.standing if one.box.shared_area(box) > min(one.box.area, box.area) / 3]
            if not same:
                seen = (
                    time
                    for time, one in zip(self._times, samples, strict=True)
                    if _is_like(look, cropped(one, box), STANDING.first_look)
                )
                # What was there from the first is only being uncovered.
                if (since := next(seen, self._times[0])) > self._times[0]:
                    self.standing.append(Stander(box, since, look))
            elif box.area > same[0].box.area:
                same[0].box, same[0].look = box, look
                self.standing = [one for one in self.standing if one not in same[1:]]


def _changed(lately: Sequence[Grey], now: Grey, before: Grey) -> Iterator[Box]:
    steady = np.sum([cv2.absdiff(one, now) <= STANDING.same for one in lately], 0, np.uint8) >= STANDING.steady
    change = now.astype(np.int16) - before
    # The camera may have changed its exposure.
    different = np.abs(change - int(np.median(change[::4, ::4]))) > STANDING.different
    mask = cv2.morphologyEx((steady & different).astype(np.uint8), cv2.MORPH_CLOSE, _JOINED)
    height, width = mask.shape
    for left, top, across, down, area in cv2.connectedComponentsWithStats(mask)[2][1:].tolist():
        is_solid = area >= STANDING.filled * across * down and min(across, down) > _MARGIN
        if is_solid and STANDING.smallest <= (area / mask.size) ** 0.5 <= STANDING.largest:
            edges = np.array([left - 1, top - 1, left + across + 1, top + down + 1]) / (width, height, width, height)
            yield Box(*edges.clip(0, 1).tolist())


def _median(images: Sequence[Grey]) -> Grey:
    """Half of a bubble sort, on whole pictures. NumPy's own takes twenty times as long on so few."""
    rows = list(images)
    for last in range(len(rows) - 1, len(rows) // 2 - 1, -1):
        for row in range(last):
            rows[row : row + 2] = np.minimum(rows[row], rows[row + 1]), np.maximum(rows[row], rows[row + 1])
    return rows[len(rows) // 2]


def _is_like(one: Grey, other: Grey, least: float = STANDING.same_look) -> bool:
    return bool(likeness(one.ravel(), other.ravel()) >= least)


def _detail(patch: Grey) -> float:
    return float(sum(np.abs(np.diff(patch.astype(np.int16), axis=axis)).mean() for axis in (0, 1)))
