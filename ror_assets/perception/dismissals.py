"""What people's dismissals teach: that one place of a fixed camera's picture keeps giving one false alarm."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ror_assets.perception.records import Occurrence

_SAME_PLACE = 0.1
_FEWEST = 2
"""One false alarm at a place may be chance."""


@dataclass(frozen=True)
class Dismissal:
    situation: str
    x: float
    y: float
    confidence: float
    view: str = ""
    """One folder may hold many cameras, and a camera may be turned."""

    def covers(self, other: "Dismissal") -> bool:
        """Whether that is its like, at its place, and no surer."""
        is_alike = (self.situation, self.view) == (other.situation, other.view) and self.confidence >= other.confidence
        return is_alike and math.dist((self.x, self.y), (other.x, other.y)) <= _SAME_PLACE


def is_dismissed(occurrence: Occurrence, dismissed: Sequence[Dismissal]) -> bool:
    """Whether its like was dismissed twice at its place, while at least as sure. So a surer event is still raised."""
    spot, confidence = occurrence.spot, round(occurrence.confidence, 4)
    its = Dismissal(occurrence.situation, spot.x, spot.y, confidence, occurrence.view)
    return occurrence.camera == "fixed" and sum(one.covers(its) for one in dismissed) >= _FEWEST
