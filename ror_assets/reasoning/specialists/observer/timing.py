"""When something happens: the measured times of the fact that the question is about."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from ror_assets.dataset.intervals import intended_interval
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims import prose
from ror_assets.reasoning.claims.checker import Checker, is_prose
from ror_assets.reasoning.claims.gist import gist
from ror_assets.reasoning.claims.propositions import topics_of
from ror_assets.reasoning.claims.replies import events_asked_about
from ror_assets.reasoning.claims.sheet import EVENT_TOPICS, is_timed
from ror_assets.reasoning.claims.statements import Span, untimed
from ror_assets.reasoning.specialists.observer.casebook import Case, wording

_LEAST_CASES = 3
_FIRST, _LAST = re.compile(r"(?i)\b(?:first|earliest)\b"), re.compile(r"(?i)\b(?:last time|the last|final|latest)\b")
# Kept from the measured span unless training shows more overlap than this to be gained.
_WORTHWHILE = 0.02


@dataclass(frozen=True)
class _Known:
    gold: Span
    duration: float
    fact: Fact | None


@dataclass(frozen=True)
class Localised:
    span: Span
    confidence: float | None
    """None if neither a fact nor a training answer bears on it."""
    fact: Fact | None = None


_Rule = Callable[[Fact | None, float], Span]


def fact_asked_about(text: str, facts: Sequence[Fact], checker: Checker) -> Fact | None:
    """Of several such facts the longest, unless the text asks for the first or the last.

    A question that asks when something happens says that it does. So where none was found, the fact that denies it
    is returned, if it has the moment that came closest.
    """
    text = untimed(text)
    asked = gist(text)
    denied = topics_of(asked) & {"collision", "crossing"}
    its = events_asked_about(asked, facts) or [fact for fact in facts if fact.topic in denied and fact.at is not None]
    if asked.strange or not its:
        its = prose.when(checker.reader, text, [fact for fact in facts if is_prose(fact)]) or its
    if not its:
        events = [fact for fact in facts if is_timed(fact) and fact.topic in EVENT_TOPICS]
        its = prose.nearest(checker.reader, text, events)[:1]
    if _FIRST.search(text):
        return min(its, key=lambda fact: fact.start, default=None)
    return max(its, key=lambda fact: fact.start if _LAST.search(text) else fact.end - fact.start, default=None)


def localise(
    question: str,
    facts: Sequence[Fact],
    duration: float,
    cases: Sequence[Case],
    known: Mapping[str, Sequence[Fact]],
    checker: Checker,
) -> Localised:
    """Of a few ways to get from a fact to a span, by the one that overlaps most with the training answers on its topic.

    Annotators differ in where they let an event start and end. Their usual times are as sure as they overlap.
    """
    fact = fact_asked_about(question, facts, checker)
    taught = [
        (case, _Known(gold, case.duration, fact_asked_about(case.question, known.get(case.video_id, ()), checker)))
        for case in cases
        if (gold := intended_interval(case.outcome))
    ]
    same = [one for case, one in taught if case.wording == wording(question)]
    usual = _usual(same if len(same) >= _LEAST_CASES else [one for _, one in taught])
    if fact is None:
        return Localised(usual(None, duration), _overlap(usual, same) if len(same) >= _LEAST_CASES else None)
    alike = [one for _, one in taught if one.fact and one.fact.topic == fact.topic]
    rule: _Rule = _measured
    if len(alike) >= _LEAST_CASES:
        shifted = _shifted(alike)
        rules = (_measured, shifted, _midway(shifted, usual), usual)
        rule = max(rules, key=lambda rule: _overlap(rule, alike) + _WORTHWHILE * (rule is _measured))
    span = _inside(rule(fact, duration), duration)
    if rule is usual:
        return Localised(span, _overlap(usual, alike))
    return Localised(span, fact.confidence, fact) if is_timed(fact) else Localised(span, 1 - fact.confidence)


def _overlap(rule: _Rule, taught: Sequence[_Known]) -> float:
    return fmean(_iou(_inside(rule(one.fact, one.duration), one.duration), one.gold) for one in taught)


def _anchors(fact: Fact | None) -> Span:
    assert fact
    return (fact.start, fact.end) if fact.at is None else (fact.at, fact.at)


def _measured(fact: Fact | None, duration: float) -> Span:
    assert fact
    return (fact.start, fact.end) if is_timed(fact) or fact.at is None else (fact.at - 1, fact.at + 1)


def _shifted(taught: Sequence[_Known]) -> _Rule:
    before, after = (median(one.gold[end] - _anchors(one.fact)[end] for one in taught) for end in (0, 1))
    return lambda fact, _: (_anchors(fact)[0] + before, _anchors(fact)[1] + after)


def _usual(taught: Sequence[_Known]) -> _Rule:
    """The same shares of the video as in training, or all of it."""
    start, end = (median([one.gold[end] / one.duration for one in taught] or [end]) for end in (0, 1))
    return lambda _, duration: (start * duration, min(end, 1) * duration)


def _midway(one: _Rule, other: _Rule) -> _Rule:
    def rule(fact: Fact | None, duration: float) -> Span:
        (a, b), (c, d) = one(fact, duration), other(fact, duration)
        return (a + c) / 2, (b + d) / 2

    return rule


def _inside(span: Span, duration: float) -> Span:
    start, end = sorted(min(max(time, 0.0), duration) for time in span)
    return start, end


def _iou(one: Span, other: Span) -> float:
    shared = max(0.0, min(one[1], other[1]) - max(one[0], other[0]))
    return shared / union if (union := one[1] - one[0] + other[1] - other[0] - shared) else 0.0
