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


def is_dismissed(occurrence: Occurrence, dismissed: Sequence[Dismissal]) -> bool:
    """Whether its like was dismissed twice at its place, while at least as sure. So a surer event is still raised."""
    alike = sum(
        one.situation == occurrence.situation
        and one.confidence >= occurrence.confidence
        and math.dist((one.x, one.y), (occurrence.spot.x, occurrence.spot.y)) <= _SAME_PLACE
        for one in dismissed
    )
    return occurrence.camera == "fixed" and alike >= _FEWEST
