"""Yes or No, and the choice among options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from ror_assets.dataset.answers import plain_words
from ror_assets.dataset.items import Item
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.checker import Checker, Support
from ror_assets.reasoning.claims.outcomes import outcome_support
from ror_assets.reasoning.specialists.observer.casebook import Case, wording
from ror_assets.reasoning.specialists.observer.links import predict


@dataclass(frozen=True)
class Pick:
    outcome: str
    confidence: float | None
    """None for a guess: neither a fact nor a training answer bears on the question."""
    fact: Fact | None
    probabilities: dict[str, float]


def pick(
    item: Item, facts: Sequence[Fact], cases: Sequence[Case], known: Mapping[str, Sequence[Fact]], checker: Checker
) -> Pick:
    """Only cases of the very same wording count, as a question near in meaning may ask the opposite."""
    asked = wording(item.canonical_stem)
    # An explained twin repeats its closed question, and is no second witness.
    same = {case.video_id: case for case in cases if case.wording == asked and bool(case.options) == bool(item.options)}
    supports = outcome_support(checker, item.canonical_stem, item.canonical_options, facts)
    read = {
        video_id: outcome_support(checker, case.question, case.options, known.get(video_id, ()))
        for video_id, case in same.items()
        if any(_named_in(case, item, outcome) for outcome in supports)
    }

    def chance(outcome: str, support: Support) -> float:
        theirs = {video_id: named for video_id, case in same.items() if (named := _named_in(case, item, outcome))}
        if not theirs:
            return support.probability
        truth = np.array([[same[video_id].outcome == named] for video_id, named in theirs.items()], dtype=float)
        supports = [*(read[video_id][named] for video_id, named in theirs.items()), support]
        its = [known.get(video_id, ()) for video_id in theirs]
        return float(predict(its, truth, facts, [np.array([[one.probability] for one in supports])])[0])

    chances = {outcome: chance(outcome, support) for outcome, support in supports.items()}
    best = max(chances, key=chances.__getitem__)
    fact = supports[best].fact or next((support.fact for support in supports.values() if support.fact), None)
    probabilities = {outcome: chance / sum(chances.values()) for outcome, chance in chances.items()}
    return Pick(best, probabilities[best] if fact or read else None, fact, probabilities)


def _named_in(case: Case, item: Item, outcome: str) -> str | None:
    """The outcome as the case names it: the same option may have another letter there, or be missing."""
    if not item.options:
        return outcome
    option = plain_words(item.canonical_options[ascii_uppercase.index(outcome)])
    return next(
        (letter for letter, its in zip(ascii_uppercase, case.options, strict=False) if plain_words(its) == option), None
    )
