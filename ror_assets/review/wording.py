"""An answer in one wording, whichever system wrote it, so that no habit of a system gives it away."""

import re
from functools import lru_cache
from string import ascii_uppercase

from ror_assets.dataset.answers import final_answer, outcome, plain_words
from ror_assets.dataset.intervals import intended_interval
from ror_assets.dataset.items import RawItem
from ror_assets.dataset.questions import parse_question
from ror_assets.dataset.timestamps import canonical_text, spell

_TIME = re.compile(r"<(\d{1,9}\.\d) seconds>")
_MARKUP = re.compile(r"```\w*|\*\*|__")
_LEAD_IN = r"\A\W*(?:(?:the )?(?:correct )?(?:answer|option)(?: is)?\W+)?"
_YES_OR_NO = re.compile(rf"{_LEAD_IN}(yes|no)(?:\s*[.,:;!–—]+|\s+-|\s*\Z)\s*", re.IGNORECASE)
_JSON = re.compile(r"\[?\s*\{[^{}]*\}\s*\]?")
_AROUND_TWO_TIMES = {"from", "to", "between", "and", "until", "start", "end", "time", "s", "sec", "seconds"}


@lru_cache(maxsize=100_000)
def worded(question: str, has_options: bool, answer: str) -> str:
    """Its times are in the canonical form."""
    answer = _MARKUP.sub("", final_answer(answer)).strip()
    if has_options:
        return canonical_text(_spelt_out(question, answer))
    if verdict := _YES_OR_NO.match(answer):
        more = answer[verdict.end() :]
        answer = f"{verdict[1].capitalize()}\n\n{more[:1].upper()}{more[1:]}".strip()
    return canonical_text(_JSON.sub(lambda found: _interval(found[0]) or found[0], _bare_interval(answer) or answer))


def meaning(text: str) -> str:
    """Equal for worded answers that differ only in case, spacing or punctuation. A number keeps its sign and point."""
    return " ".join(re.findall(r"-?\d+(?:\.\d+)?|\w+", text.casefold())) or text


def with_times(text: str) -> tuple[str, tuple[tuple[str, float | None], ...]]:
    """A worded answer as it is shown, and the same in pieces, each with the time that it names, if any."""
    parts = _TIME.split(text)
    pieces = tuple(
        (f"{part} s", float(part)) if place % 2 else (part, None) for place, part in enumerate(parts) if part
    )
    return "".join(words for words, _ in pieces), pieces if len(parts) > 1 else ()


def _bare_interval(answer: str) -> str | None:
    words = set(re.findall(r"[^\W\d_]+", answer.casefold()))
    return _interval(answer) if words <= _AROUND_TWO_TIMES else None


def _interval(text: str) -> str | None:
    found = intended_interval(text)
    return found and f"{spell(found[0])} to {spell(found[1])}"


def _spelt_out(question: str, answer: str) -> str:
    """The chosen option in its own words, and then whatever more the answer says."""
    letter = outcome(RawItem("", "", "mcq", question), answer)
    if letter is None:
        return f"Chooses no option. It says: {answer}" if answer else ""
    option = parse_question("mcq", question)[1][ascii_uppercase.index(letter)]
    more = re.sub(rf"(?i){_LEAD_IN}{letter}(?:[.,:)*]+|\s*\Z)", "", answer).strip()
    more = re.sub(rf"(?i)\A{re.escape(option.rstrip('.'))}(?:[.:;]\s*|\s*\n|\Z)", "", more)
    return option if plain_words(more) in ("", plain_words(option)) else f"{option}\n\n{more.strip()}"
