"""The rules about what a trace says, as against its form. They catch contradictions, and cannot prove a trace true."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.limits import excerpt
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.statements import option_statement, sentences, span_of, statement, untimed
from ror_assets.reasoning.traces.form import sections
from ror_assets.reasoning.traces.validator import free_text

# Less alike than this, an entailment model calls sentences contradictions that are merely about different things.
_SAME_SUBJECT = 0.6
_SPOKEN_OF = 0.4
_CERTAIN = 0.9
_COUNTS = ("three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NUMBER = re.compile(rf"\d+(?:\.\d+)?|\b(?:{'|'.join(_COUNTS)})\b")


@dataclass(frozen=True)
class Grounds:
    """What traces are checked against."""

    checker: Checker
    facts: Mapping[str, Sequence[Fact]]
    """By video."""

    def of(self, item: Item) -> Sequence[Fact]:
        return self.facts.get(item.video_id, ())


def untruths(text: str, item: Item, grounds: Grounds) -> Iterator[str]:
    """Why the trace is rejected, each as `rule: detail`. <query> asserts nothing, and is passed over."""
    sources = [*sentences(item.reasoning), *sentences(item.canonical_answer), *(one.text for one in grounds.of(item))]
    given = _numbers(" ".join([*sources, item.canonical_stem, *item.canonical_options]))
    for name, section in sections(text).items():
        for sentence in sentences(section) if name != "query" else ():
            if invented := sorted(_numbers(sentence) - given):
                yield f'invented number: nothing gives the {invented[0]} in "{excerpt(sentence)}"'
            elif against := contradiction(sentence, item, grounds):
                yield against
            elif name == "evidence" and not _spoken_of(sentence, sources, grounds.checker):
                yield f'unfounded evidence: no fact and no earlier reasoning speaks of "{excerpt(sentence)}"'


def contradiction(sentence: str, item: Item, grounds: Grounds) -> str | None:
    if _denies_the_gold(sentence, item, grounds.checker):
        return f'contradicts the answer: "{excerpt(sentence)}"'
    if fact := grounds.checker.contradiction(sentence, grounds.of(item)):
        return f'contradicts a fact: "{excerpt(sentence)}", but it was measured that "{fact.text}"'
    return None


def _denies_the_gold(sentence: str, item: Item, checker: Checker) -> bool:
    said, gold = untimed(sentence), outcome(item, item.training_answer)
    asked, when = span_of(item.canonical_stem), span_of(sentence)
    if asked and when and when != asked and (when[1] <= asked[0] or when[0] >= asked[1]):
        return False
    for claim in _gold_claims(item, gold):
        if checker.reader.nearness(said, [claim])[0] >= _SAME_SUBJECT:
            (reading,) = checker.reader.entailment([said], claim)
            # That a car moves at one moment does not deny that it stops at another.
            if (reading.entails if gold == "No" else 0.0 if when else reading.contradicts) >= _CERTAIN:
                return True
    return False


def _gold_claims(item: Item, gold: str | None) -> list[str]:
    """What the gold answer asserts; or, where it is No, what it denies."""
    if gold in ("Yes", "No"):
        return [statement(item.canonical_stem)]
    if gold and item.options:
        return [option_statement(item.canonical_stem, item.canonical_options[ord(gold) - ord("A")])]
    return [untimed(one) for one in sentences(free_text(item))]


def _spoken_of(sentence: str, sources: Sequence[str], checker: Checker) -> bool:
    return max(checker.reader.nearness(untimed(sentence), [*map(untimed, sources)]), default=0) >= _SPOKEN_OF


def _numbers(text: str) -> set[str]:
    """Times aside. "One" and "two" are left out, as most of their uses count nothing."""
    found = _NUMBER.findall(untimed(text).casefold())
    return {str(_COUNTS.index(number) + 3) if number in _COUNTS else number for number in found}
