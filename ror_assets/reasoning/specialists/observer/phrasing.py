"""Open answers in the annotators' own words, chosen sentence by sentence by what was measured.

Training answers to one question are split into sentences. For each place in the answer, `links.predict` says how likely
each word and pair of words is in this video's, and the sentence is taken that should share most with it. A sentence
that only one video has is that video's story, and is never taken.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, compress, pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from ror_assets.dataset.timestamps import canonical_times, spell
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.propositions import within
from ror_assets.reasoning.claims.statements import sentences, span_of, untimed
from ror_assets.reasoning.claims.vocabulary import COLOURS, OTHER_WORDS
from ror_assets.reasoning.specialists.observer.casebook import Case
from ror_assets.reasoning.specialists.observer.links import Table, predict

Words = tuple[str, ...]

MEASURED = "<measured time>"
"""Stands for a time that the question does not give."""

_TOKEN = re.compile(r"\s*(?:<[^<>]+>|\w+(?:['’-]\w+)*|\S)")
_TIME = re.compile(r"<\d+\.\d+ seconds>")
_LEAST_LIKELY_WORD = 0.12
_LONGEST_SWAP = 3
_SURE_WORD = 0.8
_MOST_OTHER_WORDS = 4
_ANY_SENTENCE = 0.01
# How likely a phrase is in the answer, going only by whether the facts use it.
_IF_MEASURED, _IF_NOT = 0.8, 0.1


def phrase(
    question: str, facts: Sequence[Fact], cases: Sequence[Case], known: Mapping[str, Sequence[Fact]], checker: Checker
) -> list[str | None]:
    """The answer's sentences, with None where no training sentence fits this video."""
    asked = canonical_times(question)
    facts = within(facts, span_of(question))
    theirs = [within(known.get(case.video_id, ()), span_of(case.question)) for case in cases]
    answers = [[_tokens(_masked(one, case.asked_times)) for one in sentences(case.text)] for case in cases]
    measured, their_words = _measured_grams(facts), [_measured_grams(its) for its in theirs]
    chosen: list[str | None] = []
    for place in range(max(map(len, answers), default=0)):
        pool = [answer[place] if place < len(answer) else () for answer in answers]
        habits = _habits(pool)
        bags = [_grams(sentence) for sentence in pool]
        grams = sorted(set().union(*bags))
        truth = np.array([[gram in bag for gram in grams] for bag in bags], dtype=float)
        by_words = [[_IF_MEASURED if gram in its else _IF_NOT for gram in grams] for its in (*their_words, measured)]
        readings = [np.array(by_words), _by_meaning(pool, habits, truth, [*theirs, facts], checker)]
        chance = dict(zip(grams, predict(theirs, truth, facts, readings), strict=True))
        if chance.get((), 0) > 0.5:
            break
        best = _best(habits, chance, measured, len(asked))
        chosen.append(_unmasked("".join(best).strip(), asked) if best else None)
    return chosen


def _habits(pool: Sequence[Words]) -> list[Words]:
    """The sentences that another video's answer has too, but for a few words."""
    counts = Counter(filter(None, pool))

    def recurs(one: Words) -> bool:
        most = min(_MOST_OTHER_WORDS, len(one) // 3)
        return counts[one] > 1 or any(0 < Levenshtein.distance(one, other) <= most for other in counts)

    return list(filter(recurs, counts))


def _by_meaning(
    pool: Sequence[Words], habits: Sequence[Words], truth: Table, videos: Sequence[Sequence[Fact]], checker: Checker
) -> Table:
    """For each video, the words of the other videos' sentences, weighed by how far its facts support each."""
    weights = np.empty((len(videos), len(pool)))
    for row, facts in enumerate(videos):
        support = {one: checker.sentence_support(_plain(one), facts).probability for one in habits}
        weights[row] = [support.get(one, 1 - max(support.values(), default=0.5)) for one in pool]
    weights = (weights + _ANY_SENTENCE) * (1 - np.eye(len(videos), len(pool)))
    totals = weights.sum(axis=1, keepdims=True)
    return weights @ truth / np.where(totals, totals, 1)


def _plain(sentence: Words) -> str:
    return untimed(re.sub(r"<[^<>]+>", spell(0), "".join(sentence)))


def _best(pool: Sequence[Words], chance: Mapping[Words, float], measured: set[Words], times: int) -> Words | None:
    if not pool:
        return None
    expected = sum(chance.values())

    def overlap(sentence: Words) -> float:
        grams = _grams(sentence)
        # The order of a set differs between processes, and with a plain sum its rounding would decide ties.
        return math.fsum(chance.get(gram, 0) for gram in grams) / (len(grams) + expected)

    def fits(sentence: Words) -> bool:
        return all(
            gram in measured or chance.get(gram, 0) >= _LEAST_LIKELY_WORD for gram in _grams(sentence) if len(gram) == 1
        ) and all(int(place) < times for place in re.findall(r"<asked time (\d+)>", "".join(sentence)))

    def uncoloured(sentence: Words) -> Words:
        """Without the colours that were not measured, but for those that nearly every answer has, as in "red light"."""
        pairs = pairwise([*(token.strip().casefold() for token in sentence), ""])
        kept = [pair[0] not in COLOURS or pair in measured or chance.get(pair, 0) >= _SURE_WORD for pair in pairs]
        return tuple(compress(sentence, kept))

    swaps = _swaps(pool)
    best = max(pool, key=overlap)
    while overlap(better := max([best, *_variants(best, swaps)], key=overlap)) > overlap(best):
        best = better
    return max(filter(fits, map(uncoloured, [best, *pool])), key=overlap, default=None)


def _swaps(pool: Sequence[Words]) -> dict[tuple[str, str], list[Words]]:
    """Phrases that take each other's place, such as "clear" and "snowy", by the words on either side."""
    gaps = set()
    for one, other in combinations(pool, 2):
        before, after = _shared(one, other), _shared(one[::-1], other[::-1])
        if before and after and all(0 < len(its) - before - after <= _LONGEST_SWAP for its in (one, other)):
            gaps.add((one[before - 1], one[-after]))
    found: dict[tuple[str, str], list[Words]] = {}
    for sentence in pool:
        for gap, start, end in _phrases(sentence):
            if gap in gaps and sentence[start:end] not in found.setdefault(gap, []):
                found[gap].append(sentence[start:end])
    return found


def _variants(sentence: Words, swaps: Mapping[tuple[str, str], list[Words]]) -> Iterator[Words]:
    for gap, start, end in _phrases(sentence):
        yield from ((*sentence[:start], *other, *sentence[end:]) for other in swaps.get(gap, ()))


def _phrases(sentence: Words) -> Iterator[tuple[tuple[str, str], int, int]]:
    for start in range(1, len(sentence)):
        for end in range(start + 1, min(start + _LONGEST_SWAP + 1, len(sentence))):
            yield (sentence[start - 1], sentence[end]), start, end


def _shared(one: Words, other: Words) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _tokens(text: str) -> Words:
    """Each with the space before it, so that joining them gives the text back."""
    return tuple(_TOKEN.findall(text))


def _grams(sentence: Words) -> set[Words]:
    """Words and pairs of words. A missing sentence has the empty one."""
    words = [token.strip().casefold() for token in sentence]
    return {*((word,) for word in words), *pairwise(words)} or {()}


def _measured_grams(facts: Sequence[Fact]) -> set[Words]:
    said = (f"{fact.text} {OTHER_WORDS.get(fact.topic, {}).get(fact.value, '')}" for fact in facts)
    return set().union(*(_grams(_tokens(text)) for text in said))


def _masked(sentence: str, asked: Sequence[float]) -> str:
    places = {spell(time): f"<asked time {place}>" for place, time in reversed(list(enumerate(asked)))}
    return _TIME.sub(lambda time: places.get(time[0], MEASURED), sentence)


def _unmasked(sentence: str, asked: Sequence[float]) -> str:
    return re.sub(r"<asked time (\d+)>", lambda place: spell(asked[int(place[1])]), sentence)
