"""Finds the video times in a text, and lists what each spelling could mean. `timeline` chooses among the meanings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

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


_SECOND = r"(?:seconds?|secs?|s)\b"
_NUMBER = r"\d{1,6}(?:\.\d{1,6})?"
_CLOCK = r"\d{1,3}:\d{1,2}(?::\d{2}(?:,\d{3}|:\d{2,3})|:\d{1,3})?(?:\.\d{1,6})?"

CANONICAL = re.compile(rf"< ?({_NUMBER}) ?{_SECOND} ?>", re.IGNORECASE)
_CLOCK_TIME = re.compile(rf"(?<![\dA-Za-z])(?<!\d[:.])({_CLOCK})(?!\d|[:.]\d)(?: ?{_SECOND})?")
_DIGIT = re.compile(r"\d")

_NOT_A_TIME_AFTER = re.compile(
    r"""["”']?\ ?(?:(?:[ap]\.m\b|[ap]m\b|o['’]clock|hrs\b|local\ time|utc\b|gmt\b|[ecmp][sd]t\b|bst\b|cet\b
        |in\ the\ (?:morning|afternoon|evening)\b)
      |(?:-|–|to|and)\ ?\d{1,2}:\d\d\ ?[ap]\.?m\b
      |,?\ ?(?:on\ )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}))""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE_BEFORE = re.compile(
    r"""(?:\b(?:19|20)\d\d(?:\ ?[-/.年]\ ?\d\d?月?){1,2}日?|\b(?:19|20)\d\d\ \d\d\ \d\d
      |\b\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}
      |\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?\ (?:\d\d?,?\ )?(?:19|20)\d\d)
      (?:,?\ +(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\ *星期.)?(?:T|,?\ {0,3})\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_RATIO_AFTER = re.compile(r" (?:aspect|ratio|scale|split|odds|slope|gradient|chance)\b", re.IGNORECASE)
_RATIO_BEFORE = re.compile(r"\b(?:ratio|scale|odds|slope|gradient|score)(?: (?:of|is))?(?: about)? \Z", re.IGNORECASE)
_ON_SCREEN_BEFORE = re.compile(
    r"""\b(?:overlay|clock|timer|sign|watermark|text|on-screen\ time(?:\ ?stamp)?)s?\b[^.,;:]{0,40}
        \b(?:read|display|show|say)(?:s|ing)?:?\ ["“']?\Z
      |\b(?:overlay|clock|timer|watermark|time\ ?stamp|reads|reading|displays|displaying|the\ time)s?
        (?:\ of)?\ ["“']\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_TIME_OF_DAY_CUE = re.compile(
    r"\b(?:dusk|dawn|morning|noon|afternoon|evening|night|nighttime|daytime|midnight|sunset|sunrise|rush hour"
    r"|time of day|clock|overlay|time ?stamps?)\b",
    re.IGNORECASE,
)

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_NUMBER_WORDS = {word: value for value, word in enumerate(["zero", *_UNITS.split(), "eighteen", "nineteen"])} | {
    word: 10 * value for value, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty"], start=2)
}
_AMOUNT = (
    rf"(?:{_NUMBER}|(?:twenty|thirty|forty|fifty)[- ](?:{'|'.join(_UNITS.split()[:9])})|{'|'.join(_NUMBER_WORDS)})"
)
_MINUTE = r"(?:minutes?|mins?)\b"
_SPAN = (
    rf"{_AMOUNT}[- ]?{_MINUTE}(?:(?:,? and |,? |-){_AMOUNT}[- ]?{_SECOND})?"
    rf"|\d{{1,3}}m ?{_NUMBER}s\b|{_AMOUNT}[- ]?{_SECOND}"
)
_WORDED = re.compile(
    rf"(?<![\w.:])(?:(?P<first>{_SPAN}|{_AMOUNT})(?P<join> ?[-–—] ?|-? (?:to|and|until|through) (?:the )?))??"
    rf"(?P<last>{_SPAN})",
    re.IGNORECASE,
)
_HAS_UNIT = re.compile(r"sec|min|\d ?s\b", re.IGNORECASE)
_PART = re.compile(rf"({_AMOUNT})(?![a-ln-rt-z])[- ]?(m?)", re.IGNORECASE)
_ROUGHLY = r"(?:(?:about|around|approximately|roughly|exactly|nearly|just) |~)?"
_MOMENT_BEFORE = re.compile(
    rf"(?:\b(?:at|until|till|by|from|before|since|time(?:stamp)?) {_ROUGHLY}"
    r"|\bt ?= ?|@ ?|\A[\[(]|\n[-*] |[.!?] Around )\Z",
    re.IGNORECASE,
)
_RANGE_BEFORE = re.compile(
    rf"(?:\b(?:between|from|during|in|at|intervals?|segments?|window) (?:the )?{_ROUGHLY}|[\[(])\Z", re.IGNORECASE
)
_SIDE_BEFORE = re.compile(r"\b(?:after|around|near|to|and) \Z", re.IGNORECASE)
_MOMENT_AFTER = re.compile(
    r"[- ](?:marks?|point|timestamp)\b| into\b| in(?=[,.;])| onwards?\b| (?:from|after) the (?:start|beginning)\b",
    re.IGNORECASE,
)
_LENGTH_BEFORE = re.compile(
    r"\b(?:for|lasts?|lasted|lasting|takes?|took|taking|within|every|over|of|delayed|extended|ranges?|ranging|varies)"
    rf"(?: by| between| from)? {_ROUGHLY}\Z",
    re.IGNORECASE,
)
_LENGTH_AFTER = re.compile(
    r"[- ](?:later|earlier|long|apart|ago|each|per|intervals|gaps?|delay|clip|video|duration|of (?:footage|video))\b",
    re.IGNORECASE,
)


def find_mentions(text: str) -> list[Mention]:
    """The video times of a text, in order. Dates, times of day, ratios and lengths of time are not among them."""
    found = [Mention(*tag.span(), tag.group(), "canonical", float(tag.group(1))) for tag in CANONICAL.finditer(text)]
    if ":" in text:
        found += _clock_times(text)
    found += _worded_times(text)
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda mention: mention.start):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _before(text: str, place: int, length: int = 70) -> str:
    return text[max(0, place - length) : place]


def _clock_times(text: str) -> Iterator[Mention]:
    for match in _CLOCK_TIME.finditer(text):
        written, (start, end) = match.group(1), match.span()
        reading = read_clock(written)
        if reading is None or _is_something_else(text, match):
            continue
        if text[start - 1 : start] == "<" and text[end : end + 1] == ">":
            start, end = start - 1, end + 1
        yield Mention(start, end, written, *reading, _maybe_time_of_day(text, match))


def read_clock(written: str) -> tuple[Spelling, float, float | None] | None:
    """A clock spelling's kind, its seconds, and its second reading if it has one."""
    fields = written.replace(",", ".").split(":")
    if len(fields) == 4:
        return read_clock(f"{':'.join(fields[:3])}.{fields[3]}") if "." not in written else None
    *larger, last = fields
    whole = last.partition(".")[0]
    if len(whole) == 1 and len(fields) == 2 and not written.startswith("0"):
        return None
    on_clock = sum(float(field) * 60**place for place, field in enumerate(reversed(fields)))
    if "." in last or (len(fields) == 2 and int(whole) < 60) or on_clock == 0:
        return ("minutes_seconds" if len(fields) == 2 else "hours_minutes_seconds"), on_clock, None
    decimal = sum(int(field) * 60**place for place, field in enumerate(reversed(larger))) + float(f"0.{last}")
    if len(fields) == 2 and int(fields[0]) == 0:
        return "ambiguous", on_clock, decimal
    if len(last) == 3 or any(int(field) >= 60 for field in fields[1:]):
        return "colon_decimal", decimal, None
    return "ambiguous", on_clock, decimal


def _is_something_else(text: str, match: re.Match[str]) -> bool:
    before = _before(text, match.start())
    if _NOT_A_TIME_AFTER.match(text, match.end(1)) or _ON_SCREEN_BEFORE.search(before):
        return True
    if _DATE_BEFORE.search(before[-36:]):
        return True
    could_be_ratio = not match.group().startswith("0")
    return could_be_ratio and bool(_RATIO_AFTER.match(text, match.end()) or _RATIO_BEFORE.search(before))


def _maybe_time_of_day(text: str, match: re.Match[str]) -> bool:
    """Whether `19:21` could be the hour. The video's length and its other times decide."""
    written = match.group(1)
    if written.startswith("00") or not re.fullmatch(r"(?:[01]?\d|2[0-3])(?::[0-5]\d){1,2}", written):
        return False
    if _before(text, match.start(), 4) in ('": "', "': '"):
        return False
    if written.count(":") == 2 and int(written.partition(":")[0]) >= 10:
        return True
    return bool(_TIME_OF_DAY_CUE.search(_before(text, match.start()).rpartition(". ")[2]))


def _worded_times(text: str) -> Iterator[Mention]:
    if not _HAS_UNIT.search(text):
        return
    for match in _WORDED.finditer(text):
        if not _names_moments(text, match):
            continue
        in_minutes = "min" in match["last"].lower()
        for name in ("first", "last"):
            if match[name]:
                yield Mention(*match.span(name), match[name], "words", _worded_seconds(match[name], in_minutes))


def _names_moments(text: str, match: re.Match[str]) -> bool:
    """Tells "at 12 seconds" and "the 30-second mark" from "for 12 seconds" and "the 30-second clip"."""
    before, written = _before(text, match.start(), 40), match.group()
    if re.fullmatch(r"(?:19|20)\d0s", match["last"]):
        return False
    if _MOMENT_AFTER.match(text, match.end()):
        return True
    if _LENGTH_BEFORE.search(before) or _LENGTH_AFTER.match(text, match.end()):
        return False
    if match["first"]:
        compact = re.fullmatch(r"[\d.]+s? ?[-–—] ?[\d.]+s", written)
        return bool(compact or _RANGE_BEFORE.search(before))
    if "-" in written or not _DIGIT.search(written):
        return written.endswith("s") and before.lower().endswith(" at ")
    # Nobody gives a wait to a fraction of a second, so "after 21.7 seconds" is a moment.
    return bool(_MOMENT_BEFORE.search(before) or ("." in written and _SIDE_BEFORE.search(before)))


def _worded_seconds(written: str, bare_is_minutes: bool) -> float:
    total = 0.0
    for amount, minutes in _PART.findall(written):
        words = re.split("[- ]", amount.casefold())
        value = float(amount) if amount[0].isdigit() else sum(_NUMBER_WORDS.get(word, 0) for word in words)
        total += value * (60 if minutes or (bare_is_minutes and amount == written) else 1)
    return total
