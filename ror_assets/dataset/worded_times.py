"""Video times in words. "At 12 seconds" and "the 30-second mark" are moments; "for 12 seconds" is a length."""

import re
from collections.abc import Iterator

_ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: value for value, word in enumerate(["zero", *_ONES, *_TEENS])} | {
    word: 10 * value for value, word in enumerate(_TENS, start=2)
}

_NUMBER = r"\d{1,6}(?:\.\d{1,6})?"
_AMOUNT = rf"(?:{_NUMBER}|(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_ONES)})\b|(?:{'|'.join(_VALUES)})\b)"
_SECONDS = rf"(?:{_AMOUNT}[- ]?(?:seconds?|secs?)\b|{_NUMBER} ?(?-i:s)\b)"
# Possessive, so that "1 minute and 35 seconds" cannot be taken apart into a range.
# Atomic, as a possessive group is matched wrongly before Python 3.11.5.
_SPAN = rf"{_AMOUNT}[- ]?(?:minutes?|mins?)\b(?>(?:,? and |,? |-){_SECONDS}|)|\d{{1,3}}m ?{_NUMBER}s\b|{_SECONDS}"
_JOIN = r" ?[-–—] ?|-? (?:to|and|until|through) (?:the |about |around |approximately )?"
_FLAGS = re.IGNORECASE | re.ASCII
_WORDED = re.compile(
    rf"(?<![\w.:])(?<!\d,)(?:(?P<first>{_SPAN}|{_NUMBER}|{_AMOUNT}(?= [tau]))(?:{_JOIN}))?(?P<last>{_SPAN})", _FLAGS
)
_PART = re.compile(rf"({_AMOUNT})[- ]?(m?)", _FLAGS)
_UNITS = tuple(re.compile(unit) for unit in (r"sec(?:ond)?s?\b", r"min(?:ute)?s?\b", r"[0-9] ?s\b"))
_AMOUNT_BEFORE = re.compile(rf"(?:\d|{'|'.join(_VALUES)})[- ]?\Z")

_ROUGHLY = r"(?:(?:about|around|approximately|roughly|exactly|nearly|just) |~){0,2}"
_MOMENT_BEFORE = re.compile(
    rf"(?:\b(?:(?<!runs )at|until|till|by|from|before|since|time(?:stamp)?) {_ROUGHLY}"
    r"|\bt ?= ?|@ ?|(?:\A|\n|[.!?] )(?:[-*] |[\[(]|around ))\Z",
    _FLAGS,
)
_MOMENT_AFTER = re.compile(
    r"[- ](?:marks?|point|timestamp)\b| into\b| in(?=[,.;])| onwards?\b| (?:from|after) the (?:start|beginning)\b",
    _FLAGS,
)
_RANGE_BEFORE = re.compile(
    rf"(?:\b(?:between|from|during|at|around|intervals?|segments?|window) (?:the )?{_ROUGHLY}|[\[(]|\A)\Z", _FLAGS
)
_LOOSELY_BEFORE = re.compile(r"\b(?:after|around|near|to|and) \Z", _FLAGS)
_LENGTH_BEFORE = re.compile(
    r"\b(?:for|lasts?|lasted|lasting|takes?|took|taking|within|every|over|of"
    r"|ranges?|ranging|varies|(?:miss|delay|extend|separat|preced|follow)\w*[^.,]{0,25} by)"
    rf"(?: by| between| from)? {_ROUGHLY}\Z",
    _FLAGS,
)
_LENGTH_AFTER = re.compile(
    r"[- ](?:later|earlier|prior|long|apart|ago|each|per|intervals|gaps?|delay|clip|video|duration"
    r"|of (?:footage|video))\b",
    _FLAGS,
)


def worded_times(text: str) -> Iterator[tuple[int, int, float]]:
    """Where each moment starts and ends in the text, and its seconds."""
    if not _may_have_an_amount(text.lower()):
        return
    for match in _WORDED.finditer(text):
        if _names_moments(text, match):
            in_minutes = "min" in match["last"].lower()
            for name in ("first", "last"):
                if match[name]:
                    yield *match.span(name), _seconds(match[name], in_minutes)


def _may_have_an_amount(lowered: str) -> bool:
    """Few texts do, and this is far quicker than the full search."""
    return any(
        unit.group()[0].isdigit() or _AMOUNT_BEFORE.search(lowered, max(0, unit.start() - 10), unit.start())
        for pattern in _UNITS
        for unit in pattern.finditer(lowered)
    )


def _names_moments(text: str, match: re.Match[str]) -> bool:
    before, written = text[max(0, match.start() - 40) : match.start()], match.group()
    if re.fullmatch(r"(?:19|20)\d0s", match["last"]):
        return False
    if _MOMENT_AFTER.match(text, match.end()):
        return True
    if _LENGTH_BEFORE.search(before) or _LENGTH_AFTER.match(text, match.end()):
        return False
    if match["first"]:
        return bool(re.fullmatch(r"[\d.]+s? ?[-–—] ?[\d.]+s", written) or _RANGE_BEFORE.search(before))
    if "-sec" in written or "-min" in written:
        return False
    if not written[0].isdigit():
        return f" {before}".lower().endswith(" at ")
    # Hardly anyone gives a wait to a fraction of a second, so "after 21.7 seconds" is a moment.
    return bool(_MOMENT_BEFORE.search(before) or ("." in written and _LOOSELY_BEFORE.search(before)))


def _seconds(written: str, bare_is_minutes: bool) -> float:
    total = 0.0
    for amount, minutes in _PART.findall(written.lower()):
        value = float(amount) if amount[0].isdigit() else sum(_VALUES[word] for word in re.split("[- ]", amount))
        total += value * (60 if minutes or (bare_is_minutes and amount == written.lower()) else 1)
    return total
