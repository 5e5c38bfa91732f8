"""Which outcome of a closed question is known. An option is never known only because the others are false."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from ror_assets.dataset.answers import plain_words
from ror_assets.perception.facts import NONE
from ror_assets.perception.records import Fact
from ror_assets.reasoning.ask.doubts import Asked, misread, says_more
from ror_assets.reasoning.claims.checker import Checker, Support, is_prose
from ror_assets.reasoning.claims.gist import content_words, gist, mentions_in
from ror_assets.reasoning.claims.propositions import PRESUPPOSING
from ror_assets.reasoning.claims.statements import Span, option_statement, period_of, statement, untimed

_NONE = re.compile(r"(?:none|neither)(?: of (?:these|those|them|the (?:above|others|options)))?")
_ALL = re.compile(r"(?:all|both)(?: of (?:these|those|them|the above))?|(?:both )?[a-h] and [a-h]")
_NEGATION = re.compile(
    r"(?i)(?:n['’]t| not| never)\b| (?:false|incorrect|untrue|inaccurate|wrong(?![- ](?:way|direction|side|lane)))\b"
)
_OF_THE_OPTIONS = re.compile(
    r"(?i)\b(?:of )?(?:the )?following\b|\b(?:statements?|options?|sentences?|best|correct|accurate|applies|below)\b"
)
_WHICH_ONE = re.compile(r"(?i)\b(which|what)(?: (?:kind|type|sort)s? of)? (?:vehicle|car|road user|party|parties)s?\b")
_SAYS_NOTHING = {"in view", "in front", "collision", "involved", "incident"}
"""Subjects of a question that an option which is a whole sentence need not repeat."""


def known_outcome(
    checker: Checker, question: str, options: Sequence[str], facts: Sequence[Fact]
) -> tuple[str, Support] | None:
    """Yes, No or a letter, and what speaks for it."""
    words = [plain_words(option) for option in options]
    if options and not {"yes", "no"} <= set(words):
        return _option(checker, question, options, facts)
    yes = _support(checker, question, statement(question), facts, period_of(question))
    if not yes.stated:
        return None
    outcome, support = ("Yes", yes) if yes.probability > 0.5 else ("No", _opposite(yes))
    return ascii_uppercase[words.index(outcome.lower())] if options else outcome, support


def _option(
    checker: Checker, question: str, options: Sequence[str], facts: Sequence[Fact]
) -> tuple[str, Support] | None:
    question, negations = _NEGATION.subn("", _OF_THE_OPTIONS.sub("", question))
    if negations > 1:
        return None
    lettered = dict(zip(ascii_uppercase, options, strict=False))
    none, every = (
        [letter for letter, option in lettered.items() if pattern.fullmatch(plain_words(option))]
        for pattern in (_NONE, _ALL)
    )
    each = {
        letter: _option_support(checker, question, option, facts)
        for letter, option in lettered.items()
        if letter not in (*none, *every)
    }
    if negations:
        each = {letter: _opposite(one) for letter, one in each.items()}
    true = [letter for letter, one in each.items() if one.finding == "supported"]
    all_are_read = bool(each) and all(one.stated for one in each.values())
    if len(true) == 1 and (all_are_read or not every):
        return true[0], each[true[0]]
    if none and all_are_read and not true:
        return none[0], _opposite(max(each.values(), key=lambda one: one.probability))
    return None


def _option_support(checker: Checker, question: str, option: str, facts: Sequence[Fact]) -> Support:
    span, asked, said = period_of(option) or period_of(question), gist(untimed(question)), gist(untimed(option))
    # "Something else" would leave only the question, and what that takes for granted.
    if not (content_words(untimed(option)) or period_of(option) or plain_words(option) == "one"):
        return Support()
    if "type" in asked.asking and plain_words(option) == "side":
        option = "side impact"
    if mentions_in(option):
        question = _WHICH_ONE.sub(r"\1", question)
    claim = option_statement(question, option)
    particular = [one for one in gist(untimed(question)).mentions if not one.is_general and not one.camera_car]
    names_them = {one.words for one in particular} <= {one.words for one in said.mentions}
    unsaid = asked.subjects - said.subjects - _SAYS_NOTHING
    if claim == untimed(option) and names_them and not asked.strange and unsaid <= set(PRESUPPOSING):
        claim = " ".join((claim.rstrip("."), *sorted(unsaid))) + "."
    else:
        claim = f"{untimed(question)} {untimed(option)}"
    return _support(checker, claim, claim, facts, span)


def _support(checker: Checker, wording: str, claim: str, facts: Sequence[Fact], span: Span | None) -> Support:
    support = checker.support(claim, facts, span)
    if not (support.stated and support.fact) or is_prose(support.fact):
        return support
    asked = Asked.of(wording, span, support.fact, facts)
    is_refuted = support.fact.value == NONE or (support.finding == "contradicted" and not asked.about.negates)
    if misread(asked) or (says_more(asked) and not is_refuted):
        return checker.support(claim, [fact for fact in facts if is_prose(fact)], span)
    return support


def _opposite(support: Support) -> Support:
    return Support(1 - support.probability, support.fact, support.stated)
