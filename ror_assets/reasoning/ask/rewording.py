"""Puts a question, as people type it, into the words that the facts are read in."""

import re
from collections.abc import Sequence

from ror_assets.dataset.timestamps import spell
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.gist import as_number, gist
from ror_assets.reasoning.claims.own_facts import TOLD
from ror_assets.reasoning.claims.propositions import AFTER, BEFORE
from ror_assets.reasoning.claims.statements import untimed
from ror_assets.reasoning.claims.vocabulary import NUMBERS

# Anything after it, as in "within 2 seconds of the crash", would make it count from somewhere else.
_SECONDS = re.compile(
    r"(?i)\b(?:(?:in|within|during) the (?P<end>first|last|final)|(?P<side>before|after|within|by)(?: the first)?) "
    rf"(?:(?P<count>\d{{1,4}}(?:\.\d+)?|{'|'.join(NUMBERS)}) ?(?:seconds?|secs?|s)|second)"
    r"(?: (?:of|into) (?:the|this) (?:video|clip|footage|recording))?(?=\W*$)"
)
_CAMERA = re.compile(
    r"(?i)\b(?:cctv|dash(?:board)?[- ]?cam(?:era)?|(?:fixed|static|surveillance|security|roadside|traffic) camera)"
    r"(?: camera)?(?: footage| video| clip| recording)?\b(?![- ](?:car|vehicle|driver))"
)


def duration_of(facts: Sequence[Fact]) -> float | None:
    """The setting and the all-clear are measured over the whole video."""
    whole = [fact.end for fact in facts if fact.topic not in (TOLD, "ego", "road user") and not fact.situation]
    return max(whole, default=None)


def reworded(text: str, facts: Sequence[Fact]) -> str:
    return _without_camera(_with_times(text, duration_of(facts)))


def _with_times(text: str, duration: float | None) -> str:
    found = _SECONDS.search(text)
    if not found or gist(text[: found.start()] + "then").about(*BEFORE, *AFTER):
        return text
    count, side = (found["count"] or "one").casefold(), (found["end"] or found["side"]).casefold()
    seconds = as_number(count) or float(count)
    if side in ("last", "final"):
        if duration is None:
            return text
        side, seconds = "after", duration - seconds
    return f"{text[: found.start()]}{'after' if side == 'after' else 'before'} {spell(seconds)}{text[found.end() :]}"


def _without_camera(text: str) -> str:
    """In "Does the CCTV show a bus?" the camera is only a name for the video."""
    plain = _CAMERA.sub("video", text)
    rest = gist(untimed(plain))
    asks_more = rest.subjects - {"in view", "negated", "fixed", "moving"} or any(
        not re.search(rf"(?i)\b(?:in|on|from) an? {re.escape(one.words)}", plain) for one in rest.mentions
    )
    return plain if asks_more else text
