"""Picks one of several drafts of an answer, unchanged."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from ror_assets.dataset.answers import outcome
from ror_assets.reasoning.fitness import Fitness, fitness
from ror_assets.reasoning.specialists.drafts import Draft
from ror_assets.scoring.similarity import Similarity


def consensus(drafts: Sequence[Draft], similarity: Similarity) -> Draft:
    """Among the fittest drafts with the commonest outcome, the one most like the rest. Ties go to the earliest."""
    item = drafts[0].item
    grades = [fitness(item, draft.answer, draft.finish) for draft in drafts]
    if max(grades) == Fitness.UNUSABLE:
        return drafts[0]
    fittest = [draft for draft, grade in zip(drafts, grades, strict=True) if grade == max(grades)]
    ((commonest, _),) = Counter(outcome(item, draft.answer) for draft in fittest).most_common(1)
    finalists = [draft for draft in fittest if outcome(item, draft.answer) == commonest]
    # F1 is symmetric, so of two drafts neither is the more central.
    if len(finalists) < 3 or len({draft.answer for draft in finalists}) == 1:
        return finalists[0]
    pairs = list(combinations(range(len(finalists)), 2))
    scores = similarity.f1([finalists[one].answer for one, _ in pairs], [finalists[other].answer for _, other in pairs])
    likeness = [0.0] * len(finalists)
    for (one, other), score in zip(pairs, scores, strict=True):
        likeness[one] += score
        likeness[other] += score
    return finalists[likeness.index(max(likeness))]
