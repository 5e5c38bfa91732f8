"""The `combined` policy on open questions: the candidate with the best expected score by the board's metric.

That expectation is a linear model of how far a candidate lies above the item's others. It starts from assumed weights,
so that a few validation videos cannot lead it far astray, and moves as far as validation bears out.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.reasoning.fitness import Fitness, fitness
from ror_assets.reasoning.judge.pooling import Case, Weights
from ror_assets.reasoning.options import outcomes
from ror_assets.reasoning.records import Candidate, Hearing, Weight
from ror_assets.reasoning.specialists.blind import BLIND

Term = tuple[str, str]
"""A weight's `term` and `system`."""

TRUST, OWN = "trust", "own"
# Each term's assumed weight and how unsure that is, in units of the usual gap between an item's candidates.
_ASSUMED = {
    "leader": (0.5, 0.1),  # First by the routing.
    "blind": (-0.5, 0.1),
    OWN: (0.0, 0.7),  # One for each system.
    "agreement": (2.0, 2.0),  # Its score against the others, weighed by their trust.
    "support": (0.5, 0.5),
    "outcome": (2.0, 1.0),  # The pooled probability of the Yes, No or letter that it opens with.
    "flawed": (-1.0, 0.7),
}
# How far a task's weights may lie from those of all tasks, as a share of the figures above.
_TASK_SHARE = 0.7
_LEAST_GAP, _LEAST_TRUST = 0.05, 0.05


def best_of(
    hearing: Hearing, item: Item, heard: Sequence[Candidate], probabilities: Sequence[float], weights: Weights
) -> str:
    """The winning system, or "" if none was heard. A tie goes to the higher rank."""

    def merit(terms: Mapping[Term, float]) -> float:
        return sum(value * weights.get(item.task, *term, _ASSUMED[term[0]][0]) for term, value in terms.items())

    merits = [merit(terms) for terms in _terms(Case(hearing, item, list(heard)), probabilities, weights)]
    return heard[merits.index(max(merits))].system if heard else ""


def fit_ranking(cases: Sequence[tuple[Case, Sequence[float]]], scores: Mapping[tuple[str, str], float]) -> list[Weight]:
    """From validation cases with their pooled probabilities, and the scores by system and item id."""
    cases = [
        (case, probabilities)
        for case, probabilities in cases
        if len(case.heard) > 1 and all((one.system, case.item.item_id) in scores for one in case.heard)
    ]
    if not cases:
        return []
    earned = [np.array([scores[one.system, case.item.item_id] for one in case.heard]) for case, _ in cases]
    by_system: dict[tuple[str, str], list[float]] = {}
    variances: dict[str, list[float]] = {}
    for (case, _), its in zip(cases, earned, strict=True):
        variances.setdefault(case.item.task, []).append(float(its.var(ddof=1)))
        for one, score in zip(case.heard, its, strict=True):
            by_system.setdefault((case.item.task, one.system), []).append(score)
    gaps = {task: max(fmean(its) ** 0.5, _LEAST_GAP) for task, its in variances.items()}
    trust = [Weight(task, TRUST, system, max(fmean(its), _LEAST_TRUST)) for (task, system), its in by_system.items()]
    trusted = Weights(trust)

    described = [_terms(case, probabilities, trusted) for case, probabilities in cases]
    terms = sorted({term for rows in described for row in rows for term in row})
    assumed, unsure = np.array([_ASSUMED[name] for name, _ in terms]).T
    # The unknowns are each term's departure from what was assumed: over all tasks, and then on each.
    tasks, width = list(gaps), len(terms)
    precision = np.diag(np.concatenate([unsure, *[unsure * _TASK_SHARE] * len(tasks)]) ** -2.0)
    pull = np.zeros(len(precision))
    witnesses = Counter(_witness(case.item) for case, _ in cases)
    for (case, _), rows, its in zip(cases, described, earned, strict=True):
        values = np.array([[row.get(term, 0.0) for term in terms] for row in rows])
        values -= values.mean(0)
        unexplained = (its - its.mean()) / gaps[case.item.task] - values @ assumed
        first = width * (1 + tasks.index(case.item.task))
        places, both = np.r_[:width, first : first + width], np.hstack([values, values])
        # The questions about one video or camera are worth more than one, and less than their number.
        worth = witnesses[_witness(case.item)] ** -0.5
        precision[np.ix_(places, places)] += worth * both.T @ both
        pull[places] += worth * both.T @ unexplained
    shared, *own = np.linalg.solve(precision, pull).reshape(-1, width)
    return trust + [
        Weight(task, *term, float(value))
        for task, departure in zip(tasks, own, strict=True)
        for term, value in zip(terms, assumed + shared + departure, strict=True)
    ]


def _witness(item: Item) -> str:
    return item.group or item.video_id


def _terms(case: Case, probabilities: Sequence[float], weights: Weights) -> list[dict[Term, float]]:
    item, weighed = case.item, case.hearing.weighings
    chances = dict(zip(outcomes(item), probabilities, strict=False))
    trust = [weights.get(item.task, TRUST, one.system, _LEAST_TRUST) for one in weighed]

    def terms(place: int, candidate: Candidate) -> dict[Term, float]:
        found = {
            ("leader", ""): float(place == 0),
            ("blind", ""): float(candidate.system == BLIND),
            (OWN, candidate.system): 1.0,
            ("outcome", ""): chances.get(outcome(item, candidate.answer) or "", 0.0),
            ("flawed", ""): float(fitness(item, candidate.answer, candidate.finish) == Fitness.FLAWED),
        }
        for at, one in enumerate(weighed):
            if one.system == candidate.system:
                others = [other for other in range(len(one.likeness)) if other != at]
                likeness = [one.likeness[other] for other in others]
                found["agreement", ""] = fmean(likeness, [trust[other] for other in others]) if others else 0.0
                found["support", ""] = one.support
        return found

    return [terms(place, candidate) for place, candidate in enumerate(case.heard)]
