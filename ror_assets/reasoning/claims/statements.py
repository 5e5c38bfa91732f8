"""Turns questions, options and answers into the plain statements that an entailment model was trained on.

The rules are English grammar. None knows what a question is about.
"""

import math
import re

from ror_assets.dataset.timestamps import canonical_times

Span = tuple[float, float]

_TIME = r"<\d+\.\d+ seconds>"
_TIME_PHRASE = re.compile(
    rf"(?:\b(?:at|from|to|between|and|by|around|about|until|approximately|before|after) +){{0,2}}{_TIME},?",
    re.IGNORECASE,
)
_ONE_SIDED = re.compile(rf"\b(before|by|until|after) (?:\w+ )?{_TIME}", re.IGNORECASE)
_ABOUT_THE_VIDEO = re.compile(
    r",? ?\b(?:(?:anywhere |at any (?:point|time) )?(?:in|during|based on|according to) "
    r"(?:this|the) (?:traffic )?(?:video|clip|footage|recording)\b(?: clip)?|at any (?:point|time)\b|or not\b"
    r"|(?<=, )(?:right|correct)(?=\?)),?",
    re.IGNORECASE,
)
ASKING_WHETHER = re.compile(
    r"^(?:please )?(?:is it (?:true|correct|the case) that|would you say(?: that)?|do you think(?: that)?"
    r"|(?:(?:can|could|do) you |i(?: would|['’]d)? (?:want|need|like) to |i )?(?:please )?"
    r"(?:tell(?: me)?|say|confirm|check|know|wonder) (?:whether|if|that)|(?:true or false|yes or no)\W+) ?",
    re.IGNORECASE,
)
_SEEING = re.compile(
    r"^(?:(?:do|did|can|could) (?:you|we|one) (?:see|spot|notice|observe)"
    r"|(?:does|did) (?:this|the) (?:video|clip|footage|recording) (?:show|contain|capture|include|depict))\b",
    re.IGNORECASE,
)
_AUXILIARY = re.compile(
    r"^(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)(?:n['’]t)? (\S+) ?(.*)", re.IGNORECASE
)
_PRONOUNS = ("there", "it", "they", "he", "she", "someone", "somebody", "something", "everyone", "everything")
_MODALS = ("can", "could", "will", "would", "should")
_WHOLE_SENTENCE = 4
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\s*\n\s*")


def untimed(text: str) -> str:
    """A sentence without its times, which text models cannot compare."""
    text = re.sub(r"\s*\([ –-]*\)|\s+(?=[.,?!])", "", " ".join(_TIME_PHRASE.sub(" ", text).split()))
    return text[:1].upper() + text[1:]


def span_of(text: str) -> Span | None:
    """From the first to the last canonical time that a text names."""
    times = canonical_times(text)
    return (min(times), max(times)) if times else None


def period_of(text: str) -> Span | None:
    """As `span_of`, but "before" a time is all from the start, and "after" it all to the end."""
    span = span_of(text)
    if not span or span[0] < span[1] or not (side := _ONE_SIDED.search(text)):
        return span
    return (span[0], math.inf) if side[1].lower() == "after" else (0.0, span[0])


def statement(question: str) -> str:
    """What the answer Yes asserts.

    Where the subject ends cannot be told without a parser, so the auxiliary is dropped and not moved: entailment
    models read "The weather clear" as they read "The weather is clear".
    """
    text = ASKING_WHETHER.sub("", _ABOUT_THE_VIDEO.sub("", untimed(question)).strip()).rstrip("?. ")
    text = _SEEING.sub("Is there", text)
    # Outside a question, "any" reads as "every".
    text = re.sub(r"(?i)\bany(?=(?:one|body|thing)?\b)", "some", text)
    if found := _AUXILIARY.match(text):
        auxiliary, subject, rest = found.groups()
        keeps = subject.lower() in _PRONOUNS and not auxiliary.lower().startswith("d")
        text = f"{subject} {auxiliary.lower()} {rest}" if keeps else f"{subject} {rest}"
        # "Can a bus be seen?" asks what is so, and "Can the bus move?" what is possible.
        if not keeps and auxiliary.lower() in _MODALS and not re.search(r"\bbe seen\b", rest):
            text = f"It {auxiliary.lower().replace('can', 'could')} be that {text}"
    return f"{text[:1].upper()}{text[1:]}".strip() + "."


def option_statement(question: str, option: str) -> str:
    """What choosing the option asserts. A phrase such as "On the left" needs its question."""
    option = untimed(option)
    is_sentence = len(option.split()) >= _WHOLE_SENTENCE and (
        option.endswith(".") or re.search(r"\b(?:is|are)\b", option)
    )
    return option if is_sentence else f"{untimed(question)} {option}"


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text.strip()) if sentence]
