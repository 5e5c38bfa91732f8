"""A dashcam's car brakes from a good pace to a standstill."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ror_assets.perception.records import Occurrence, Spot
from ror_assets.perception.rules.rule import Situation

if TYPE_CHECKING:
    from ror_assets.perception.scene.scene import Scene

BRAKING = Situation("hard braking", "hazard", "Hard braking", "the ego-car brakes hard and stops", "unknown", 10)


@dataclass(frozen=True)
class Thresholds:
    takes: float = 1.5
    waits: float = 8
    """Seconds, in which the stop may prove to be a collision's."""
    confidence: float = 0.6


class HardBraking:
    situations = (BRAKING,)
    cameras = ("moving",)
    thresholds = Thresholds()

    def __init__(self) -> None:
        self._done = -math.inf

    def check(self, scene: "Scene") -> Iterator[Occurrence]:
        limits = self.thresholds
        for one in scene.manoeuvres:
            if (
                one.name == "brakes hard"
                and one.start > self._done
                and (scene.ending or scene.time > one.end + limits.waits)
            ):
                self._done, start = one.start, max(scene.start, one.start - limits.takes)
                yield Occurrence(BRAKING.name, start, one.start, one.end, Spot(0.5, 0.6), limits.confidence, ego=True)


RULE = HardBraking
