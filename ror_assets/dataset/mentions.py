"""Finds the video times in a text, and lists what each spelling could mean. `timeline` chooses among the meanings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ror_assets.dataset.typography import plain_spaces
from ror_assets.dataset.worded_times import worded_times

Spelling = Literal["canonical", "words", "minutes_seconds", "hours_minutes_seconds", "colon_decimal", "ambiguous"]


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    """With `start`, the characters that the canonical form replaces: the time, and any unit or brackets it has."""
    written: str
    spelling: Spelling
    seconds: float
    """For an ambiguous spelling, the reading in which every colon is a clock's: `00:07:46` as 466."""
    decimal: float | None = None
    """For an ambiguous spelling, the reading in which the last colon is a decimal point: 7.46."""
    maybe_time_of_day: bool = False


CANONICAL = re.compile(r"< ?(\d{1,9}(?:\.\d{1,17})?) ?(?:seconds?|secs?|s) ?>", re.IGNORECASE)

# It opens with a digit and looks back from there, which lets the engine skip from one digit to the next.
_CLOCK_TIME = re.compile(
    r"([0-9](?<![\dA-Za-z].)(?<!\d[:.].)\d{0,2}[:：]\d{1,2}"
    r"(?:[:：]\d{2}(?:,\d{3}|:\d{2,3})|[:：]\d{1,3})?(?:\.\d{1,6})?)"
    r"(?!\d|[:.]\d)(?: ?(?:seconds?|secs?|s)\b(?! (?:lane|car|vehicle|truck|collision|impact|camera|scene)))?"
)
_TIME_OF_DAY_AFTER = re.compile(
    r"""["”']?\ ?(?:(?:[ap]\.m\b|[ap]m\b|o['’]clock|hrs\b|local\ time|utc\b|gmt\b|[ecmp][sd]t\b|bst\b|cet\b
        |in\ the\ (?:morning|afternoon|evening)\b(?!\ (?:traffic|rush|light|sun|fog)))
      |(?:-|–|to|and)\ ?\d{1,2}:\d\d\ ?[ap]\.?m\b
      |,?\ ?(?:on\ )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}))""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE_BEFORE = re.compile(
    r"""(?:\b(?:19|20)\d\d(?:\ ?[-/.年]\ ?\d\d?月?){1,2}日?|\b(?:19|20)\d\d\ \d\d\ \d\d
      |(?<![:.\d])\d\d?([-/.])\d\d?\1(?:\d\d){1,2}
      |\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?\ (?:\d\d?,?\ )?(?:19|20)\d\d)
      (?:,?\ +(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\ *星期.)?(?:,?\ {0,3}|,?\ at\ )\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_RATIO_AFTER = re.compile(r" (?:aspect|ratio|scale|split|odds|slope|gradient|chance)\b", re.IGNORECASE)
_RATIO_BEFORE = re.compile(r"\b(?:ratio|scale|odds|slope|gradient|score)(?: (?:of|is))?(?: about)? \Z", re.IGNORECASE)
_ON_SCREEN_BEFORE = re.compile(
    r"""\b(?:overlay|clock|timer|sign|watermark|on-screen\ time(?:\ ?stamp)?)s?\b[^.,;:]{0,40}
        \b(?:read|display|show|say)(?:s|ing)?:?\ ["“']?\Z
      |\b(?:overlay|clock|timer|watermark|time\ ?stamp|reads|reading|displays|displaying|the\ time)s?
        (?:\ of)?\ ["“']\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_TIME_OF_DAY_CUE = re.compile(
    r"\b(?:dusk|dawn|morning|noon|afternoon|evening|night|nighttime|daytime|midnight|sunset|sunrise|rush hour"
    r"|time of day|clock|overlay|time ?stamps?|recorded|filmed)\b",
    re.IGNORECASE,
)
_PLAIN_LEAD_INS = (" at ", "At ", " and ", " to ", "etween ", "rom ", "efore ", "fter ", "By ", " by ", " until ")


def find_mentions(text: str) -> list[Mention]:
    """The video times of a text, in order. Dates, times of day, ratios and lengths of time are not among them."""
    text = plain_spaces(text)
    found = [Mention(*tag.span(), tag.group(), "canonical", float(tag.group(1))) for tag in CANONICAL.finditer(text)]
    found += _clock_times(text)
    found += (Mention(start, end, text[start:end], "words", seconds) for start, end, seconds in worded_times(text))
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda mention: mention.start):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _clock_times(text: str) -> Iterator[Mention]:
    for match in _CLOCK_TIME.finditer(text):
        written, (start, end) = match.group(1), match.span()
        before = text[max(0, start - 70) : start]
        reading = _read_clock(written)
        if reading is None or _is_something_else(before, written, text[match.end(1) : end + 30]):
            continue
        if before.endswith("<") and text.startswith(">", end):
            start, end = start - 1, end + 1
        yield Mention(start, end, written, *reading, _maybe_time_of_day(before, written))


@lru_cache(maxsize=4096)
def _read_clock(written: str) -> tuple[Spelling, float, float | None] | None:
    """A clock spelling's kind, its seconds, and its second reading if it has one."""
    fields = written.replace(",", ".").replace("：", ":").split(":")
    if len(fields) == 4:
        fields[2:] = [f"{fields[2]}.{fields[3]}"]
    *larger, last = fields
    if last.count(".") > 1 or (len(last.partition(".")[0]) == 1 and len(fields) == 2 and int(larger[0]) > 0):
        return None
    on_clock = _on_clock(fields)
    if "." in last or (len(fields) == 2 and int(last) < 60) or on_clock == 0:
        return ("minutes_seconds" if len(fields) == 2 else "hours_minutes_seconds"), on_clock, None
    decimal = _on_clock(larger) + float(f"0.{last}")
    if len(fields) == 2 and int(larger[0]) == 0:
        return "ambiguous", on_clock, decimal
    if len(last) == 3 or any(int(field) >= 60 for field in fields[1:]):
        return "colon_decimal", decimal, None
    return "ambiguous", on_clock, decimal


def _on_clock(fields: list[str]) -> float:
    return sum(float(field) * 60**place for place, field in enumerate(reversed(fields)))


def _is_something_else(before: str, written: str, after: str) -> bool:
    if _TIME_OF_DAY_AFTER.match(after):
        return True
    in_first_minute = written.startswith(("0:", "00:"))
    if in_first_minute and before.endswith(_PLAIN_LEAD_INS):
        return False
    if _ON_SCREEN_BEFORE.search(before) or _DATE_BEFORE.search(before):
        return True
    return not written.startswith("0") and bool(_RATIO_AFTER.match(after) or _RATIO_BEFORE.search(before))


def _maybe_time_of_day(before: str, written: str) -> bool:
    """Whether `19:21` could be the hour. The video's length and its other times decide."""
    if written.startswith("00") or not re.fullmatch(r"(?:[01]?\d|2[0-3])(?::[0-5]\d){1,2}", written):
        return False
    if before.endswith(('": "', '":"')):
        return False
    if written.count(":") == 2 and int(written.partition(":")[0]) >= 10:
        return True
    return bool(_TIME_OF_DAY_CUE.search(before.rpartition(". ")[2]))
