"""The road users before a dashcam. The detector is its dearest part, so it looks often only while it matters."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ror_assets.perception.networks.protocols import PLAUSIBLE
from ror_assets.perception.records import Box, Detection, Track
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.tracks import VEHICLES, Tracks
from ror_assets.perception.scene.trails import Trails, length

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene


@dataclass(frozen=True)
class Looking:
    band: tuple[float, ...] = (0, 0.3, 1, 0.85)
    """Above it is the sky, and below it the bonnet."""
    size: int = 384
    calm_gap: float = 1.6
    person_gap: float = 0.45
    following_gap: float = 0.9
    looming_gap: float = 0.4
    """Multiples of `perception.detect_every`: as a rule, with someone in view, behind a vehicle, and as that nears."""
    following_width: float = 0.15
    near_width: float = 0.2
    off_centre: float = 0.25
    growth: float = 1.15
    lively_points: int = 3
    lively_speed: float = 4


LOOKING = Looking()


class RoadAhead:
    def __init__(self, detect_every: float) -> None:
        self.tracks = Tracks()
        self._every, self._done, self._due = detect_every, -math.inf, -math.inf
        self._width = 0.0

    def update(self, scene: "Scene") -> list[Track]:
        """Returns the tracks that have ended."""
        ended: list[Track] = []
        for step in [step for step in scene.trails.steps if step.time > self._done]:
            found = None
            if step.time >= self._due and step.time == scene.buffer.time(step.time) and _lively(scene.trails, step):
                found = scene.detect(step.time, Box(*LOOKING.band), LOOKING.size)
                # Frames lie up to a fifth of a second apart, and the next is half of that late on average.
                self._due = step.time + self._every * self._gap(found) - 0.1
            ended += self.tracks.update(step, found)
        self._done = scene.time
        return ended + (self.tracks.live if scene.ending else [])

    def _gap(self, found: list[Detection]) -> float:
        sure = [one for one in found if one.score >= PLAUSIBLE]
        ahead = [one.box.width for one in sure if one.kind in VEHICLES and abs(one.box.x - 0.5) < LOOKING.off_centre]
        before, self._width = self._width, max(ahead, default=0)
        if self._width >= max(LOOKING.near_width, LOOKING.growth * before):
            return LOOKING.looming_gap
        if any(one.kind not in VEHICLES for one in sure):
            return LOOKING.person_gap
        return LOOKING.following_gap if self._width >= LOOKING.following_width else LOOKING.calm_gap


def _lively(trails: Trails, step: Step) -> bool:
    speeds = length(trails.velocity(step, step.time - 0.2, step.time))
    return bool(np.isnan(speeds).all() or np.count_nonzero(speeds > LOOKING.lively_speed) >= LOOKING.lively_points)
