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
_Convention = Literal["clock", "decimal"]
_Range = tuple[Mention, Mention]

OVERSHOOT = 1.0
"""Seconds by which a time may pass the clip's end without being a fault: annotations round up."""

_RANGE_JOIN = re.compile(r' ?[-–—] ?| (?:to|and|until|through) | and the situation at |", ?"end": ?"')
_HOUR = 3600
_EARLIEST_TIME_OF_DAY = 300
"""With no clip length, `2:30` beside the word "night" is still taken as a video time."""


@dataclass(frozen=True)
class Reading:
    seconds: float
    rule: Rule
    doubtful: bool = False


@dataclass(frozen=True, order=True)
class _Choice:
    """A spelling and its two readings."""

    on_clock: float
    decimal: float
    written: str


def _hundredths(seconds: float) -> int:
    return round(seconds * 100)


def _far_beyond(seconds: float, latest: float) -> bool:
    return seconds > 2 * latest + 30


class Timeline:
    def __init__(self, texts: Iterable[str], duration: float | None = None) -> None:
        self._duration = duration
        self._readings: dict[str, Reading] = {}
        found = {text: find_mentions(text) for text in set(texts)}
        certain = [
            mention
            for mentions in found.values()
            for mention in mentions
            if mention.decimal is None and not mention.maybe_time_of_day
        ]
        self._certain = {_hundredths(mention.seconds) for mention in certain}
        self._restore_lost_minutes(certain)
        self._latest = max((self._reading(mention).seconds for mention in certain), default=0.0)
        self._mentions = {
            text: [mention for mention in mentions if not self._is_time_of_day(mention)]
            for text, mentions in found.items()
        }
        self._settle(any(mention.spelling == "colon_decimal" for mention in certain))

    def times(self, text: str) -> list[tuple[Mention, Reading]]:
        """The video times of one of the texts that the timeline was made from."""
        return [(mention, self._reading(mention)) for mention in self._mentions[text]]

    def _reading(self, mention: Mention) -> Reading:
        return self._readings.get(mention.written) or Reading(mention.seconds, mention.spelling)

    def _fits(self, seconds: float) -> bool:
        # Annotations overshoot the end a little, and `00:00:12` in a 10-second clip is still not 0.12.
        return self._duration is None or seconds <= 1.25 * self._duration + OVERSHOOT

    def _restore_lost_minutes(self, certain: list[Mention]) -> None:
        """`03:43` is 3.43 s where the video also has `00:03.43`, and nothing else comes near 223 s."""
        twinned = {
            mention.written: decimal
            for mention in certain
            if mention.spelling == "minutes_seconds" and re.fullmatch(r"\d\d:\d\d", mention.written)
            if (decimal := float(mention.written.replace(":", "."))) > 1 and not decimal.is_integer()
            if _hundredths(decimal) in self._certain
        }
        latest = max((mention.seconds for mention in certain if mention.written not in twinned), default=0.0)
        for mention in certain:
            if mention.written in twinned and _far_beyond(mention.seconds, self._duration or latest):
                self._readings[mention.written] = Reading(twinned[mention.written], "same_time")

    def _is_time_of_day(self, mention: Mention) -> bool:
        if not mention.maybe_time_of_day:
            return False
        shortest = mention.seconds if mention.decimal is None else mention.decimal
        if self._duration is not None:
            return not self._fits(shortest)
        return shortest > max(2 * self._latest, _EARLIEST_TIME_OF_DAY)

    def _settle(self, has_colon_decimals: bool) -> None:
        choices = sorted(
            {
                _Choice(mention.seconds, mention.decimal, mention.written)
                for mentions in self._mentions.values()
                for mention in mentions
                if mention.decimal is not None
            }
        )
        direct = self._by_direct_evidence(choices)
        conventions: set[_Convention] = {"decimal"} if has_colon_decimals else set()
        for choice, reading in direct.items():
            self._accept(choice, reading)
            # `00:10:00` for 10 s stands beside `00:00:05` for 5 s, so it shows nothing about the others.
            if reading.seconds == choice.on_clock or not choice.decimal.is_integer():
                conventions.add("clock" if reading.seconds == choice.on_clock else "decimal")
        ranges = self._ranges() if len(direct) < len(choices) else {}
        # Early times come first: `00:00:45` is nearly always 45 s, and then settles the `00:01:10` that follows it.
        for choice in choices:
            if choice not in direct:
                own = ranges.get(choice.written, [])
                inferred = self._by_range(choice, own) or self._by_habit(choice, conventions)
                self._accept(choice, inferred or self._by_usage(choice, own))

    def _accept(self, choice: _Choice, reading: Reading) -> None:
        self._readings[choice.written] = reading
        self._latest = max(self._latest, reading.seconds)

    def _by_direct_evidence(self, choices: list[_Choice]) -> dict[_Choice, Reading]:
        direct = {}
        for choice in choices:
            # The same moment has its hundredths cut in one place and rounded in another.
            slack = (0,) if choice.decimal.is_integer() or choice.decimal < 1 else (0, -1, 1)
            as_decimal = any(_hundredths(choice.decimal) + step in self._certain for step in slack)
            as_clock = _hundredths(choice.on_clock) in self._certain
            if self._fits(choice.decimal) and not self._fits(choice.on_clock):
                direct[choice] = Reading(choice.decimal, "clip_length")
            elif as_decimal != as_clock:
                direct[choice] = Reading(choice.decimal if as_decimal else choice.on_clock, "same_time")
        # A trace that copies `00:00:05` as `00:00.05` is outvoted by those that copy `00:00:10` as `00:10`.
        early = [choice for choice, reading in direct.items() if choice.decimal < 1 and reading.rule == "same_time"]
        if sum(direct[choice].seconds >= 1 for choice in early) >= 2:
            for choice in early:
                if direct[choice].seconds < 1:
                    del direct[choice]
        return direct

    def _ranges(self) -> dict[str, list[_Range]]:
        ranges = defaultdict(list)
        for text, mentions in self._mentions.items():
            for first, last in pairwise(mentions):
                if _RANGE_JOIN.fullmatch(text, first.end, last.start) and first.written != last.written:
                    ranges[first.written].append((first, last))
                    ranges[last.written].append((first, last))
        return ranges

    def _settled(self, mentions: Iterable[Mention]) -> list[Reading]:
        return [
            self._reading(mention)
            for mention in mentions
            if mention.decimal is None or mention.written in self._readings
        ]

    def _by_range(self, choice: _Choice, ranges: list[_Range]) -> Reading | None:
        """A range runs forwards."""
        starts, ends = self._settled(first for first, _ in ranges), self._settled(last for _, last in ranges)
        low = max((start.seconds for start in starts), default=0.0)
        high = min((end.seconds for end in ends), default=float("inf"))
        possible = [seconds for seconds in (choice.on_clock, choice.decimal) if low <= seconds <= high]
        # A range that is simply reversed must not be put in order by stretching it over minutes.
        if len(possible) != 1 or (possible[0] >= 60 and possible[0] == choice.on_clock > 2 * low + 60):
            return None
        return Reading(possible[0], "range_order", any(reading.doubtful for reading in (*starts, *ends)))

    def _by_habit(self, choice: _Choice, conventions: set[_Convention]) -> Reading | None:
        if conventions == {"decimal"}:
            return Reading(choice.decimal, "same_convention")
        far = choice.decimal >= 1 and _far_beyond(choice.on_clock, self._latest)
        if conventions == {"clock"} and self._fits(choice.on_clock) and (self._duration or not far):
            return Reading(choice.on_clock, "same_convention")
        if far and self._latest and self._duration is None:
            return Reading(choice.decimal, "other_times")
        return None

    def _by_usage(self, choice: _Choice, ranges: list[_Range]) -> Reading:
        """With no evidence, `00:00:04` is most often whole seconds, and `00:07:46` most often has hundredths."""
        if choice.decimal < 1:
            on_clock = not any(
                last.decimal is not None and not last.decimal.is_integer() and last.seconds > choice.on_clock + 60
                for _, last in ranges
            )
        else:
            # Unless the video is known to run that long.
            on_clock = choice.on_clock <= (self._duration or 2 * self._latest) and not choice.decimal.is_integer()
        rules_out_hours = choice.on_clock >= _HOUR and self._duration is None
        return Reading(choice.on_clock if on_clock else choice.decimal, "usual_reading", not rules_out_hours)
