"""The frames of the last half minute, from which every closer look is taken."""

import math

from ror_assets.perception.pictures import Image
from ror_assets.perception.records import Frame

SECONDS = 30
_RATE, _LATELY = 5, 16
"""Frames a second, for so many seconds. Of older ones, one a second is kept."""


class Buffer:
    def __init__(self) -> None:
        self._frames: list[Frame] = []

    def add(self, frame: Frame) -> None:
        if self._frames and math.floor(frame.time * _RATE + 0.01) <= math.floor(self._frames[-1].time * _RATE + 0.01):
            return
        self._frames = [
            one
            for one, later in zip(self._frames, [*self._frames[1:], frame], strict=False)
            if frame.time - one.time <= (SECONDS if int(one.time) < int(later.time) else _LATELY)
        ] + [frame]

    def time(self, near: float) -> float:
        """That of the nearest frame."""
        return self._nearest(near).time

    def image(self, near: float) -> Image:
        return self._nearest(near).image

    def _nearest(self, time: float) -> Frame:
        return min(self._frames, key=lambda frame: abs(frame.time - time))
