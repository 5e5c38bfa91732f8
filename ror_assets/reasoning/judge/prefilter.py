"""Settles, with no model, the items on which there is nothing to judge."""

from collections.abc import Sequence

from ror_assets.dataset.items import Item
from ror_assets.reasoning.fitness import FALLBACK, Fitness, agree, fitness
from ror_assets.reasoning.records import Candidate

CONTESTED = "contested"


def prefilter(item: Item, ranked: Sequence[Candidate], near_equal: float) -> tuple[str, str]:
    """The system whose answer stands, and why. The first two candidates contend; the others are reserves."""
    grades = [fitness(item, candidate.answer, candidate.finish) for candidate in ranked]
    if not any(grades):
        return "", FALLBACK
    if len(ranked) == 1:
        return ranked[0].system, "unopposed"
    expected, challenger = ranked[:2]
    if grades[0] == grades[1] == Fitness.UNUSABLE:
        return ranked[grades.index(max(grades))].system, "expected_unfit"
    if grades[0] < grades[1]:
        return challenger.system, "expected_unfit"
    if grades[0] > grades[1]:
        return expected.system, "challenger_unfit"
    return expected.system, "agreed" if agree(item, expected.answer, challenger.answer, near_equal) else CONTESTED
