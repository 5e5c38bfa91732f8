"""What facts in words settle for `ror ask`: one sentence must speak of all that the question does.

Words that are gathered from several sentences make a good guess, and can tell of what none of them says.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims import prose
from ror_assets.reasoning.claims.gist import Mention, content_words, gist, mentions_in, stem
from ror_assets.reasoning.claims.reader import Reader
from ror_assets.reasoning.claims.statements import Span, period_of, untimed
from ror_assets.reasoning.claims.vocabulary import COLOURS, NUMBERS, STRIKES

_NEAREST = 3
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+")
_GRAMMAR = frozenset(("a", "an", "the", "some", "is", "are", "was", "were", "do", "does", "did", "has", "have"))
_PARTICLES = frozenset(("on", "off", "in", "out", "up", "down", "to", "from"))
_PRONOUN = re.compile(r"(?i)\b(?:it|its|they|their|he|she|both)\b")
_UNIT = re.compile(r"(?i)(\d+) ?(k?mph|kph|km|m\b|met|mil|ft|feet)")
_ASKING = re.compile(
    r"\b(?:how (?:many|much|fast|quickly|long|far)|(?:what|which) (?:time|point|kind|type|sort)s?|colou?rs?"
    r"|(?:(?<=the )|(?<=what )|(?<=its )|(?<='s ))speed(?! (?:limit|bump|camera))"
    r"|what|which|whom?|when|where|why|how|describe|doing)\b"
)
_NUMBER = rf"(?:\d+|{'|'.join(NUMBERS)}|no)"
_COLOUR = rf"(?:{'|'.join(COLOURS)}|amber|pink)"
_WANTED = {
    r"\bwhy\b": r"\b(?:caus|because|due to|result|reason|led to|leading to|fail)",
    r"\bhow (?:fast|quickly)\b|\bwhat\b.*\bspeed\b": r"\d ?(?:km/?h|kph|mph|m/s|kilomet|miles)",
    r"\bhow long\b": rf"\b{_NUMBER} ?(?:s|seconds?|minutes?|hours?)\b",
    r"\bhow far\b": rf"\b{_NUMBER} ?(?:m|km|met\w+|ft|feet|yards?|miles?)\b(?!/)",
    r"\bhow much\b": r"\d",
    r"\bwhere\b": r"\b(?:at|in|into|on|onto|near|beside|behind|from|towards?) (?:the|an?|its)\b",
    r"\bhow (?:is|are|was|were|do|does|did)\b": r"\bby \w+ing\b|\w{3}ly\b",
}
"""What a question asks for, and what its answer must then hold."""
_COUNTED = re.compile(r"\b(?:how many|number of) (\w+)")
_COLOURED = re.compile(r"\bcolou?rs? (?:(?:is|are|was|were|of) )?(?:the |an? )?(?:traffic )?(\w+)|(\w+)['’]s colou?r")
_TRAVELS = frozenset(map(stem, ("travel", "travelling", "drive", "move")))


def read(
    reader: Reader, claim: str, facts: Sequence[Fact], span: Span | None, _: int
) -> tuple[float, Fact, bool] | None:
    """As `prose.read`, but None unless the claim is stated."""
    then = [fact for fact in facts if not span or prose.overlaps(fact, span)]
    if same := next((fact for fact in then if _skeleton(untimed(fact.text)) == _skeleton(claim)), None):
        return 0.5 + same.confidence / 2, same, True
    found = []
    for passage in _passages(reader, claim, then, then):
        said = " ".join(untimed(fact.text) for fact in passage)
        if not _names_all(claim, said) or _differs_in_detail(claim, said):
            continue
        reading = prose.read(reader, claim, passage, span)
        if reading and reading[2] and (reading[0] > 0.5 or len(passage) == 1):
            found.append(reading)
    # That it is so at one time is not undone by another sentence about another.
    return max(found, key=lambda one: one[0], default=None)


def answering(reader: Reader, question: str, facts: Sequence[Fact]) -> list[Fact]:
    """The sentences that answer an open question: each speaks of all that it does, and holds what it asks for."""
    span, question = period_of(question), untimed(question).casefold()
    facts, asked = [fact for fact in facts if not span or prose.overlaps(fact, span)], gist(question)
    if "story" in asked.asking and not (asked.mentions or asked.strange or asked.subjects - {"in view"}):
        is_general = asked.asking <= {"story", "happening", "what"}
        return prose.retold(reader, question, facts, span) if is_general else []
    holding = [fact for fact in facts if _holds_what_is_asked(question, untimed(fact.text).casefold())]
    found: dict[Fact, list[Fact]] = {}
    for passage in _passages(reader, question, holding, facts):
        said = " ".join(untimed(fact.text) for fact in passage).casefold()
        adds = len(passage) == 1 or _is_told_last(question, untimed(passage[-1].text))
        if passage[-1] not in found and adds and _speaks_of(reader, question, said):
            found[passage[-1]] = passage
    return list(dict.fromkeys(fact for passage in found.values() for fact in passage))


def _is_told_last(question: str, last: str) -> bool:
    """The sentence before may only say which vehicle is meant."""
    deeds = {stem(word) for word in content_words(_ASKING.sub(" ", question)) if not mentions_in(word)}
    return bool(deeds) and deeds <= set(map(stem, content_words(last)))


def _passages(reader: Reader, text: str, among: Sequence[Fact], facts: Sequence[Fact]) -> Iterator[list[Fact]]:
    """Each of the nearest sentences, and with it the one before if it goes on about the same vehicle."""
    for _, fact in prose.ranked(reader, text, among)[:_NEAREST]:
        yield [fact]
        goes_on = _PRONOUN.search(fact.text) or all("pedestrian" in one.kinds for one in mentions_in(fact.text))
        if goes_on and (at := facts.index(fact)):
            yield [facts[at - 1], fact]


def _skeleton(text: str) -> list[str]:
    return [stem(word) for word in _WORD.findall(text.casefold()) if word not in _GRAMMAR]


def _is_named(one: Mention, other: Mention) -> bool:
    """A van is no bus, although a detector may take it for one."""
    is_alike = (one.exact and one.kinds >= other.kinds) or stem(one.words.split()[-1]) == stem(other.words.split()[-1])
    return is_alike and one.colour in (None, other.colour)


def _names_all(text: str, said: str) -> bool:
    asked = [one for one in mentions_in(text) if not one.is_general]
    found = [any(_is_named(one, other) for other in mentions_in(said)) for one in asked]
    return not found or (any if gist(text).either else all)(found)


def _differs_in_detail(text: str, said: str) -> bool:
    """In what models overlook: a unit, who strikes whom, or "gets on" for "gets off"."""
    ours, theirs = (dict(_UNIT.findall(one.casefold())) for one in (text, said))
    if ours and theirs and set(ours.values()).isdisjoint(theirs.values()):
        return True
    ours, theirs = (
        {one: other for one, other in pairwise(_WORD.findall(its.casefold())) if other in _PARTICLES}
        for its in (text, said)
    )
    followed = {stem(word): particle for word, particle in theirs.items()}
    if any({particle, followed.get(stem(word))} in ({"on", "off"}, {"in", "out"}) for word, particle in ours.items()):
        return True
    (striker, struck), (its_striker, its_struck) = _roles(text), _roles(said)
    return any(
        any(_is_named(one, other) for other in opposite) and not any(_is_named(one, other) for other in same)
        for named, same, opposite in ((striker, its_striker, its_struck), (struck, its_struck, its_striker))
        for one in named
    )


def _roles(text: str) -> tuple[list[Mention], list[Mention]]:
    """Those that strike, and those that are struck."""
    text = text.casefold()
    if not (verb := re.search(STRIKES, text)):
        return [], []
    before, after = mentions_in(text[: verb.start()]), mentions_in(text[verb.end() :])
    is_passive = text[verb.end() :].startswith(" by ") or not (after or re.search(r"\bd(?:o|oes|id)\b", text))
    return (after, before) if is_passive else (before, after)


def _holds_what_is_asked(question: str, said: str) -> bool:
    if not all(re.search(holds, said) for asks, holds in _WANTED.items() if re.search(asks, question)):
        return False
    if re.search(r"\bwhom?\b", question):
        named = {one.words for one in mentions_in(question)}
        return any(one.words not in named for one in mentions_in(said))
    if counted := _COUNTED.search(question):
        return bool(re.search(rf"\b{_NUMBER} (?:{_COLOUR} )?{re.escape(stem(counted[1]))}", said))
    if coloured := _COLOURED.search(question):
        thing = re.escape(coloured[1] or coloured[2])
        return bool(re.search(rf"\b{_COLOUR} (?:traffic )?{thing}|\b{thing} (?:is|are|was|were|turns) {_COLOUR}", said))
    return not re.search(r"\bcolou?r", question)


def _speaks_of(reader: Reader, question: str, said: str) -> bool:
    if not _names_all(question, said) or _differs_in_detail(question, said):
        return False
    if gist(question).negates != gist(said).negates and not question.startswith("why"):
        return False
    about = content_words(_ASKING.sub(" ", question))
    theirs = {stem(word): word for word in content_words(said)}
    spare = [word for root, word in theirs.items() if root not in map(stem, about)]
    # A sentence that only repeats the question tells nothing, except by its times.
    if not about or not (spare or "when" in gist(question).asking):
        return False
    missing = [word for word in about if stem(word) not in theirs and not (mentions_in(word) and mentions_in(said))]
    missing = [word for word in missing if stem(word) not in _TRAVELS or _TRAVELS.isdisjoint(theirs)]
    return all(_has_synonym(reader, word, spare, said) for word in missing)


def _has_synonym(reader: Reader, word: str, spare: Sequence[str], said: str) -> bool:
    """Opposites are as near as synonyms, so the sentence must still follow with the word in the other's place."""
    nearness, other = max(zip(reader.nearness(word, spare), spare, strict=True)) if spare else (0.0, "")
    if nearness < prose.ALIKE:
        return False
    return reader.entailment([said], re.sub(rf"\b{re.escape(other)}\b", word, said))[0].entails >= prose.SURELY
