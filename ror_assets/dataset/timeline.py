"""Settles what each time means, from the clip's length and from all that is written about the same video.

`00:07:46` is 7.46 seconds in one video and 7 minutes 46 in another. A spelling has one meaning throughout a video,
and the order of the texts does not matter.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from ror_assets.dataset.mentions import Mention, Spelling, find_mentions

Evidence = Literal["clip_length", "same_time", "range_order", "same_convention", "other_times", "usual_reading"]
Rule = Spelling | Evidence

OVERSHOOT = 1.0
"""Seconds by which a time may pass the clip's end without being a fault: annotations round up."""

_RANGE_JOIN = re.compile(r' ?[-–—] ?| (?:to|and|until|through) | and the situation at |", ?"end": ?"')
_HOUR = 3600
_SHORTEST_TIME_OF_DAY = 300
"""With no clip length, `2:30` beside the word "night" is still taken as a video time."""


@dataclass(frozen=True)
class Reading:
    seconds: float
    rule: Rule
    doubtful: bool = False


def _hundredths(seconds: float) -> int:
    return round(seconds * 100)


class Timeline:
    def __init__(self, texts: Iterable[str], duration: float | None = None) -> None:
        self._duration = duration
        self._mentions = {text: find_mentions(text) for text in set(texts)}
        spellings = {mention.written: mention for mentions in self._mentions.values() for mention in mentions}
        self._readings = {
            written: Reading(mention.seconds, mention.spelling)
            for written, mention in spellings.items()
            if mention.decimal is None
        }
        certain = [
            mention.seconds
            for mentions in self._mentions.values()
            for mention in mentions
            if mention.decimal is None and not mention.maybe_time_of_day
        ]
        self._certain = {_hundredths(seconds) for seconds in certain}
        self._latest = max(certain, default=0.0)
        self._mentions = {
            text: [mention for mention in mentions if not self._is_time_of_day(mention)]
            for text, mentions in self._mentions.items()
        }
        self._settle({mention.written: mention for mentions in self._mentions.values() for mention in mentions})

    def times(self, text: str) -> list[tuple[Mention, Reading]]:
        """The video times of one of the texts that the timeline was made from."""
        return [
            (mention, Reading(mention.seconds, mention.spelling))
            if mention.decimal is None
            else (mention, self._readings[mention.written])
            for mention in self._mentions[text]
        ]

    def _fits(self, seconds: float) -> bool:
        # Annotations overshoot the end a little, and `00:00:12` in an 11-second clip is still not 0.12.
        return self._duration is None or seconds <= 1.25 * self._duration + OVERSHOOT

    def _is_time_of_day(self, mention: Mention) -> bool:
        if not mention.maybe_time_of_day:
            return False
        shortest = mention.seconds if mention.decimal is None else mention.decimal
        if self._duration is not None:
            return not self._fits(shortest)
        return shortest > max(2 * self._latest, _SHORTEST_TIME_OF_DAY)

    def _settle(self, spellings: dict[str, Mention]) -> None:
        undecided = []
        for mention in spellings.values():
            if mention.decimal is not None:
                if reading := self._by_direct_evidence(mention.seconds, mention.decimal):
                    self._readings[mention.written] = reading
                else:
                    undecided.append(mention)
        if not undecided:
            return
        conventions = {self._convention(mention) for mention in spellings.values()} - {None}
        self._latest = max(
            (self._readings[written].seconds for written in spellings if written in self._readings), default=0.0
        )
        ranges = self._ranges()
        # Early times come first: `00:00:45` is nearly always 45 s, and then settles the `00:01:10` that follows it.
        for mention in sorted(undecided, key=lambda mention: (mention.seconds, mention.written)):
            self._readings[mention.written] = (
                self._by_range(mention, ranges[mention.written])
                or self._by_habit(mention, conventions)
                or self._by_usage(mention, ranges[mention.written])
            )

    def _by_direct_evidence(self, on_clock: float, decimal: float) -> Reading | None:
        if self._fits(decimal) and not self._fits(on_clock):
            return Reading(decimal, "clip_length")
        # Hundredths come first, as they are the less likely to agree by chance. They are cut or rounded at random.
        near = (0,) if decimal.is_integer() or decimal < 1 else (0, -1, 1)
        if any(_hundredths(decimal) + step in self._certain for step in near):
            return Reading(decimal, "same_time")
        if _hundredths(on_clock) in self._certain:
            return Reading(on_clock, "same_time")
        return None

    def _convention(self, mention: Mention) -> Literal["clock", "decimal"] | None:
        """What a settled time shows about the others. `00:10:00` for 10 s stands beside `00:00:05` for 5 s."""
        reading = self._readings.get(mention.written)
        if reading is None or mention.spelling not in ("ambiguous", "colon_decimal"):
            return None
        if mention.spelling == "ambiguous" and reading.seconds == mention.seconds:
            return "clock"
        return None if reading.seconds.is_integer() else "decimal"

    def _ranges(self) -> dict[str, list[tuple[Mention, Mention]]]:
        ranges = defaultdict(list)
        for text, mentions in self._mentions.items():
            for first, last in pairwise(mentions):
                if _RANGE_JOIN.fullmatch(text, first.end, last.start) and first.written != last.written:
                    ranges[first.written].append((first, last))
                    ranges[last.written].append((first, last))
        return ranges

    def _by_range(self, mention: Mention, ranges: list[tuple[Mention, Mention]]) -> Reading | None:
        """A range runs forwards."""
        assert mention.decimal is not None
        starts = [self._readings[first.written] for first, _ in ranges if first.written in self._readings]
        ends = [self._readings[last.written] for _, last in ranges if last.written in self._readings]
        low = max((start.seconds for start in starts), default=0.0)
        high = min((end.seconds for end in ends), default=float("inf"))
        possible = [seconds for seconds in (mention.seconds, mention.decimal) if low <= seconds <= high]
        if len(possible) != 1 or (possible[0] == mention.seconds and mention.seconds > 2 * low + 60):
            return None
        return Reading(possible[0], "range_order", any(reading.doubtful for reading in (*starts, *ends)))

    def _by_habit(self, mention: Mention, conventions: set[Literal["clock", "decimal"] | None]) -> Reading | None:
        assert mention.decimal is not None
        if conventions == {"decimal"}:
            return Reading(mention.decimal, "same_convention")
        far_beyond = mention.seconds > 2 * self._latest + 60
        if far_beyond and self._latest and self._duration is None:
            return Reading(mention.decimal, "other_times")
        if conventions == {"clock"} and not far_beyond and self._fits(mention.seconds):
            return Reading(mention.seconds, "same_convention")
        return None

    def _by_usage(self, mention: Mention, ranges: list[tuple[Mention, Mention]]) -> Reading:
        """With no evidence, `00:00:04` is most often whole seconds, and `00:07:46` most often has hundredths."""
        assert mention.decimal is not None
        if self._duration is not None and self._duration >= _HOUR:
            return Reading(mention.seconds, "usual_reading", doubtful=True)
        ends_in_hundredths = any(
            last.decimal is not None and not last.decimal.is_integer() and last.seconds > mention.seconds + 60
            for _, last in ranges
        )
        whole = mention.decimal < 1 and not ends_in_hundredths
        return Reading(mention.seconds if whole else mention.decimal, "usual_reading", mention.seconds < _HOUR)
