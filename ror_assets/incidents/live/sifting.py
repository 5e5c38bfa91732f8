"""Makes of a stream's occurrences the events that `ror report` makes of a file's."""

from collections.abc import Sequence

from ror_assets.perception.account import is_accident, notable
from ror_assets.perception.records import Occurrence
from ror_assets.perception.rules import situations

_HAZARD_WAITS = 10.0
"""Seconds, in which an accident that it led into becomes known."""
_URGENT_RANK = 45
"""A hazard so grave, such as a wrong-way vehicle, does not wait: someone may still prevent the accident."""
_REMEMBERED = 60.0


class Sieve:
    """An accident passes at once. A hazard passes unless it led into one, or joins a like one that has passed."""

    def __init__(self) -> None:
        self._waiting: list[Occurrence] = []
        self._passed: list[Occurrence] = []

    def sift(self, found: Sequence[Occurrence], now: float | None) -> list[Occurrence]:
        """`now` is None where the video ends, and then nothing waits."""
        passing = list(filter(is_accident, found))
        hazards = [*self._waiting, *(one for one in found if not is_accident(one))]
        self._waiting = [one for one in hazards if now is not None and now < one.at + _wait_of(one)]
        for hazard in sorted((one for one in hazards if one not in self._waiting), key=lambda one: -one.confidence):
            others = [*self._passed, *passing]
            if hazard in notable([*others, hazard], 0) and not any(_joins(hazard, other) for other in others):
                passing.append(hazard)
        self._passed = [one for one in (*self._passed, *passing) if now is not None and now < one.end + _REMEMBERED]
        return passing


def _wait_of(hazard: Occurrence) -> float:
    return 0 if situations()[hazard.situation].rank >= _URGENT_RANK and not hazard.ego else _HAZARD_WAITS


def _joins(one: Occurrence, first: Occurrence) -> bool:
    is_alike = one.situation == first.situation and bool(situations()[one.situation].several)
    return is_alike and one.start <= first.end and first.start <= one.end
