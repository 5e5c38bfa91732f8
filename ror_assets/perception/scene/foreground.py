"""Outlines what moves before a fixed camera. It finds the near and fast vehicles, on which no point holds."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ror_assets.perception.scene.points import Grey

_SHRINK = 2
_STIRRED, _DIFFERENT = 7, 14
"""Grey levels by which a pixel differs from the last frame, and from the background."""
_SETTLES_IN = 0.65
"""The seconds for which a pixel must be calm to become background."""
_SMALLEST = 6
_LEAST_STIRRED = 0.2
"""Of an outline's pixels. Where a vehicle has left, the road differs from the background too, but is calm."""
_LEAST_FILLED = 0.42
"""Of its box. A string of vehicles fills less, and so do the edges that a change of exposure shows."""
_JOINED = np.ones((3, 3), np.uint8)


class Foreground:
    def __init__(self, time: float, image: Grey) -> None:
        self._last = _shrunk(image)
        self._background = self._last.copy()
        self._stirred_at = np.full(self._last.shape, time)

    def update(self, time: float, image: Grey) -> NDArray[np.float64]:
        """A row for each outline: its left, top, right and bottom, in pixels of the image."""
        small = _shrunk(image)
        stirred = cv2.absdiff(small, self._last) > _STIRRED
        self._last = small
        self._stirred_at[stirred] = time
        np.copyto(self._background, small, where=self._stirred_at < time - _SETTLES_IN)
        _, different = cv2.threshold(cv2.absdiff(small, self._background), _DIFFERENT, 1, cv2.THRESH_BINARY)
        mask = cv2.morphologyEx(cv2.medianBlur(different, 3), cv2.MORPH_CLOSE, _JOINED)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        area = stats[:, cv2.CC_STAT_AREA]
        alive = np.bincount(labels[stirred], minlength=count) >= _LEAST_STIRRED * area
        solid = area >= np.maximum(
            _SMALLEST, _LEAST_FILLED * stats[:, cv2.CC_STAT_WIDTH] * stats[:, cv2.CC_STAT_HEIGHT]
        )
        outlines = (stats[1:][(alive & solid)[1:], :4] * _SHRINK).astype(np.float64)
        outlines[:, 2:] += outlines[:, :2]
        return outlines


def _shrunk(image: Grey) -> Grey:
    return np.asarray(cv2.resize(image, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA))
