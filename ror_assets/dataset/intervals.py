"""The interval that a text means, however it is written, and a spelling that the official parser reads rightly."""

import json
import re
from collections.abc import Mapping

from ror_assets.dataset.timeline import Timeline
from ror_assets.dataset.timestamps import clock

_NUMBER = r"\d{1,6}(?:\.\d{1,6})?"
_KEYED = {
    key: re.compile(
        rf"""\b{key}(?:[_ ]?time(?:stamp)?)?["'”*]{{0,3}}\s{{0,9}}[:=][\s*]{{0,9}}["'“]?(<?\d[^"'”,;}}\n]{{0,40}})""",
        re.IGNORECASE,
    )
    for key in ("start", "end")
}
_BARE_NUMBER = re.compile(rf"({_NUMBER})(?![\d:]|\.\d| ?m)")
_BARE_PAIR = re.compile(rf"[\[(]?({_NUMBER})s? ?(?:,|-|–|to) ?({_NUMBER}) ?(?:s|secs?|seconds)?[\])]?\.?")


def write_interval(start: float, end: float) -> str:
    return json.dumps({"start": clock(start), "end": clock(end)})


def intended_interval(
    text: str, duration: float | None = None, settled: Mapping[str, float] | None = None
) -> tuple[float, float] | None:
    """Start and end in seconds, in the order given: from `start` and `end` keys, or else a text's only two times.

    `settled` gives the meaning of spellings that more evidence than this text has settled.
    """
    keyed = [pattern.search(text) for pattern in _KEYED.values()]
    if keyed[0] and keyed[1]:
        values = [_as_time(keyed[0].group(1)), _as_time(keyed[1].group(1))]
        if None in values:
            return None
        text = f"{values[0]} to {values[1]}"
    elif pair := _BARE_PAIR.fullmatch(text.strip()):
        return float(pair.group(1)), float(pair.group(2))
    times = [
        (settled or {}).get(mention.written, reading.seconds)
        for mention, reading in Timeline([text], duration).times(text)
    ]
    if len(times) > 2:
        times = list(dict.fromkeys(times))
    return (round(times[0], 3), round(times[1], 3)) if len(times) == 2 else None


def _as_time(value: str) -> str | None:
    """A key's value, spelled so that it needs no context to be read as a time."""
    if number := _BARE_NUMBER.match(value):
        return f"<{number.group(1)} seconds>"
    phrase = f"at {value}"
    times = Timeline([phrase]).times(phrase)
    if not times:
        return None
    mention = times[0][0]
    return f"<{mention.seconds:.3f} seconds>" if mention.spelling == "words" else mention.written
