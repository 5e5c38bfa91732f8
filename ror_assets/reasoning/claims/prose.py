"""Reads facts that were given in words, whatever they are about.

An entailment model reads a claim against the sentences that are nearest to it. Such a model calls most unrelated
sentences contradictions, and overlooks a changed colour or number. So its verdict counts as stated only where each word
of the claim has a counterpart in those sentences, and support needs the very road users, numbers and times.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from scipy.special import expit, logit

from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.gist import Mention, content_words, gist, mentions_in, numbers_in, stem
from ror_assets.reasoning.claims.own_facts import TIMED
from ror_assets.reasoning.claims.propositions import is_about_a_crash
from ror_assets.reasoning.claims.reader import Reader
from ror_assets.reasoning.claims.statements import Span, span_of, untimed

PASSAGE_WORDS, _RETOLD_WORDS = 90, 70
_LEAST_NEARNESS, _NEARLY_AS_NEAR = 0.3, 0.08
_WORDING_WEIGHT = 0.5
# A logistic regression on TAR's descriptions gave the claim's log-odds: see docs/facts.md.
_BASE, _PER_ENTAILED, _PER_CONTRADICTED, _PER_SHARED, _IF_OTHERS = -2.8, 0.24, -0.24, 2.8, -2.0
_LEAST_DOUBT = 1e-4
SURELY = 0.9
# The cosine from which two words are of one kind, as "red" and "green" are; and from which they may mean the same.
_AKIN, ALIKE = 0.4, 0.5
_MOSTLY_SHARED = 0.75
_ABOUT_THEN = 1.0
REPLY_IS_RIGHT = 0.75

_REFERS_BACK = re.compile(
    r"(?i)\b(?:it|they|both|the (?:two )?(?:vehicle|car|sedan|suv|truck|van|bus|motorcycle|rider)s?)\b"
)


def read(
    reader: Reader, claim: str, facts: Sequence[Fact], span: Span | None, words: int = PASSAGE_WORDS
) -> tuple[float, Fact, bool] | None:
    """The claim's probability, the sentence nearest to it, and whether that is stated. None if none is near it."""
    facts = [fact for fact in facts if overlaps(fact, span) is not False]
    if same := next((fact for fact in facts if untimed(fact.text) == claim and (not span or _times(fact))), None):
        return same.confidence, same, True
    if not (nearest_first := _passage(reader, claim, facts, words)):
        return None
    best, said = nearest_first[0], [untimed(fact.text) for fact in facts]
    passage = " ".join(text for fact, text in zip(facts, said, strict=True) if fact in nearest_first)
    shared = max(_shared(claim, text) for text in said)
    if not shared and reader.nearness(claim, [untimed(best.text)])[0] < _LEAST_NEARNESS:
        return None
    (found,) = reader.entailment([passage], claim)
    differs = _names_others(claim, said) or not numbers_in(claim) <= numbers_in(passage) | {2}
    entailed, contradicted = (float(logit(min(max(one, _LEAST_DOUBT), 1 - _LEAST_DOUBT))) for one in found)
    odds = _BASE + _PER_ENTAILED * entailed + _PER_CONTRADICTED * contradicted + _PER_SHARED * shared
    chance, stated = float(expit(odds + _IF_OTHERS * differs)), False
    if not span or overlaps(best, span):
        if found.entails >= SURELY and not differs:
            stated = shared >= _MOSTLY_SHARED or _has_counterparts(reader, claim, passage, ALIKE)
            chance = max(chance, SURELY) if stated else chance
        elif found.contradicts >= SURELY:
            stated = _has_counterparts(reader, claim, passage, _AKIN)
            chance = min(chance, 1 - SURELY) if stated else chance
    return 0.5 + (chance - 0.5) * best.confidence, best, stated


def retold(reader: Reader, question: str, facts: Sequence[Fact], span: Span | None) -> list[Fact]:
    """An open question's best sentences in their own order, whether or not they settle it."""
    then = [fact for fact in facts if span and overlaps(fact, span)]
    chosen = _passage(reader, question, then, _RETOLD_WORDS)
    if (left := _RETOLD_WORDS - sum(len(fact.text.split()) for fact in chosen)) > _RETOLD_WORDS / 2:
        chosen += _passage(reader, question, [fact for fact in facts if overlaps(fact, span) is None], left)
    return [fact for fact in facts if fact in chosen]


def when(reader: Reader, question: str, facts: Sequence[Fact]) -> list[Fact]:
    """The sentence with times that the question is about, as a fact that has those times. Empty if there is none."""
    timed = {fact: span for fact in facts if (span := _times(fact))}
    found = []
    for fact in nearest(reader, question, list(timed))[:1]:
        start, end = timed[fact]
        if start == end:
            fact, start, end = replace(fact, at=start), max(0.0, start - _ABOUT_THEN / 2), end + _ABOUT_THEN
        found.append(replace(fact, value=fact.value or TIMED, start=start, end=end, text=untimed(fact.text)))
    return found


def nearest(reader: Reader, text: str, facts: Sequence[Fact]) -> list[Fact]:
    """The fact that a text is about, and those that are nearly as near in meaning."""
    scored = ranked(reader, text, facts)
    return [fact for score, fact in scored if score >= max(_LEAST_NEARNESS, scored[0][0] - _NEARLY_AS_NEAR)]


def ranked(reader: Reader, text: str, facts: Sequence[Fact]) -> list[tuple[float, Fact]]:
    near = reader.nearness(text, [untimed(fact.text) for fact in facts]) if facts else []
    scores = [one + _WORDING_WEIGHT * _shared(text, fact.text) for one, fact in zip(near, facts, strict=True)]
    return sorted(zip(scores, facts, strict=True), key=lambda one: -one[0])


def _passage(reader: Reader, text: str, facts: Sequence[Fact], words: int) -> list[Fact]:
    """The nearest sentence, and the next for as long as there are `words` left."""
    taken: list[Fact] = []
    for _, fact in ranked(reader, text, facts):
        words -= len(fact.text.split())
        if taken and words < 0:
            break
        taken.append(fact)
    return taken


def _times(fact: Fact) -> Span | None:
    return span_of(fact.text) or ((fact.start, fact.end) if fact.value else None)


def overlaps(fact: Fact, span: Span | None) -> bool | None:
    """None if either has no times."""
    if not span or not (own := _times(fact)):
        return None
    slack = 0 if math.isinf(span[1]) or (span[0] == 0 < span[1]) else _ABOUT_THEN
    return own[0] - slack <= span[1] and own[1] + slack >= span[0]


def _shared(claim: str, text: str) -> float:
    """The share of the claim's words that the text has."""
    has = set(map(stem, content_words(text)))
    return fmean([stem(word) in has for word in content_words(claim)] or [0])


def _has_counterparts(reader: Reader, claim: str, passage: str, least: float) -> bool:
    """Whether each word of the claim is in the passage, or is near a word there that the claim does not have itself."""
    ours, theirs = ({stem(word): word for word in content_words(text)} for text in (claim, passage))
    spare = [word for root, word in theirs.items() if root not in ours]
    missing = [word for root, word in ours.items() if root not in theirs and not gist(word).negates]
    return all(spare and max(reader.nearness(word, spare)) >= least for word in missing)


def _names_others(claim: str, said: Sequence[str]) -> bool:
    """Whether it names a road user that no sentence does. A party to a crash must be named beside a crash."""
    about = gist(claim)
    if about.negates:
        return False
    if is_about_a_crash(about) or about.about("involved"):
        crashes = [at for at, its in enumerate(map(gist, said)) if is_about_a_crash(its) and not its.negates]
        earlier = [at - 1 for at in crashes if at and _REFERS_BACK.search(said[at])]
        said = [said[at] for at in (*crashes, *earlier)]
    named = [one for text in said for one in mentions_in(text)]
    found = [any(_is_the_same(one, other) for other in named) for one in about.mentions if not one.is_general]
    return bool(found) and not (any if about.either else all)(found)


def _is_the_same(one: Mention, other: Mention) -> bool:
    if not one.kinds & other.kinds or (one.colour and one.colour != other.colour):
        return False
    return one.exact or other.exact or one.words.split()[-1][:3] == other.words.split()[-1][:3]
