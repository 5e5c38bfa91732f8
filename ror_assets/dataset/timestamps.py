"""Video times in the canonical form, `<X.Y seconds>`, and back on the clock that references use."""

import re
from collections.abc import Mapping

from ror_assets.dataset.mentions import CANONICAL
from ror_assets.dataset.timeline import Timeline

_EXACT = re.compile(r"<(\d{1,9}\.\d{1,6}) seconds>")


def spell(seconds: float) -> str:
    # Halves round up. Formatting the float would round 0.25 down and 0.35 down, but 0.45 up.
    tenths = (round(max(seconds, 0.0) * 1000) + 50) // 100
    return f"<{tenths // 10}.{tenths % 10} seconds>"


def clock(seconds: float) -> str:
    """`MM:SS.cc`. Minutes run past 59, since a third field would be ambiguous."""
    minutes, hundredths = divmod(round(max(seconds, 0.0) * 100), 6000)
    return f"{minutes:02}:{hundredths // 100:02}.{hundredths % 100:02}"


def canonical_times(text: str) -> list[float]:
    """The times that a text gives in the canonical form, in order."""
    return [float(seconds) for seconds in _EXACT.findall(text)]


def canonical_text(text: str, duration: float | None = None) -> str:
    """Respell every video time of a text that stands alone."""
    return respell(text, Timeline([text], duration))


def respell(text: str, timeline: Timeline) -> str:
    """Respell every video time of one of the timeline's texts."""
    pieces, done = [], 0
    for mention, reading in timeline.times(text):
        pieces += [text[done : mention.start], spell(reading.seconds)]
        done = mention.end
    return "".join([*pieces, text[done:]])


def to_clock(text: str, question: str = "", settled: Mapping[str, float] | None = None) -> str:
    """Put canonical times on the clock, in the question's own spelling where it names the same time.

    `settled` gives the meaning of the question's spellings, where more evidence than the question has settled them.
    """
    used = {spell(float(seconds)) for seconds in CANONICAL.findall(text)}
    if not used:
        return text
    echoes: dict[str, str] = {}
    for mention, reading in Timeline([question]).times(question):
        if mention.spelling in ("canonical", "words"):
            continue
        meanings = [reading.seconds]
        if settled and mention.written in settled:
            meanings = [settled[mention.written]]
        elif mention.decimal is not None:
            meanings += [other for other in (mention.seconds, mention.decimal) if other >= 0.05]
        if meant := next((form for form in map(spell, meanings) if form in used), None):
            echoes.setdefault(meant, mention.written)

    def on_clock(time: re.Match[str]) -> str:
        seconds = float(time.group(1))
        return echoes.get(spell(seconds)) or clock(seconds).removesuffix(".00")

    return CANONICAL.sub(on_clock, text)
