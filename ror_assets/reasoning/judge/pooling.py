"""The `combined` policy on closed questions: the specialists' log-probabilities, each with a weight, are added.

Two specialists that err differently gain more so than from a judge that picks one. The weights calibrate them too.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import mode

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.fitness import fitness
from ror_assets.reasoning.options import outcomes
from ror_assets.reasoning.records import Candidate, Hearing, Weight
from ror_assets.reasoning.specialists.blind import BLIND

POOL = "log_probability"
Array = NDArray[np.float64]

# What is assumed before validation says more. The blind baseline is calibrated by its own folds.
_LEADER_WEIGHT, _BLIND_WEIGHT, _OTHERS_WEIGHT, _WEIGHT_SPREAD = 1.0, 1.0, 0.25, 0.5
# No voice may rule an outcome out alone: servers without log-probabilities answer with exactly 0 and 1.
_LEAST_PROBABILITY = 0.01
_BARE_ANSWER_PROBABILITY = 0.8


class Weights:
    def __init__(self, weights: Iterable[Weight]) -> None:
        self._values = {(one.task, one.term, one.system): one.value for one in weights}

    def get(self, task: str, term: str, system: str, assumed: float) -> float:
        return self._values.get((task, term, system), assumed)


@dataclass(frozen=True)
class Case:
    hearing: Hearing
    item: Item
    heard: list[Candidate]
    """See `voices`."""


def voices(hearing: Hearing, item: Item, offered: Mapping[str, Candidate]) -> list[Candidate]:
    """The usable candidates: the specialists' by rank, and then the blind baseline's if it was offered."""
    candidates = (offered[system] for system in dict.fromkeys([*hearing.ranking, BLIND]) if system in offered)
    return [one for one in candidates if fitness(item, one.answer, one.finish)]


def belief(item: Item, answer: str, probabilities: Sequence[float], confidence: float | None = None) -> Array:
    """A probability for each outcome, also from a system that gave only its answer. A confidence of 0 is a guess."""
    names, said = outcomes(item), outcome(item, answer)
    if len(probabilities) != len(names):
        sure = _BARE_ANSWER_PROBABILITY if confidence is None else max(confidence, 1 / len(names))
        probabilities = [sure if name == said else (1 - sure) / max(len(names) - 1, 1) for name in names]
    floored = np.maximum(probabilities, _LEAST_PROBABILITY)
    return np.asarray(floored / floored.sum())


def pooled(item: Item, heard: Sequence[Candidate], weights: Weights) -> tuple[float, ...]:
    """In the order of `outcomes`. Empty for an open question, or if no one answered."""
    return tuple(softmax(_evidence(item, heard, weights).sum(0)).tolist()) if heard and outcomes(item) else ()


def spokesman(item: Item, answer: str, heard: Sequence[Candidate], weights: Weights) -> str:
    """Who is named for a pooled answer: of those who gave it, the one that saw the video and did most for it."""
    shares = _evidence(item, heard, weights)[:, outcomes(item).index(answer)]
    ranked = zip(heard, shares, strict=True)
    return max(ranked, key=lambda pair: (pair[0].answer == answer, pair[0].saw_video, pair[1]))[0].system


def fit_pool(task: str, cases: Sequence[Case]) -> list[Weight]:
    """The likeliest weights of none below 0, given one closed task's validation answers and what was assumed."""
    cases = [case for case in cases if case.heard and outcome(case.item, case.item.answer) in outcomes(case.item)]
    assumed: dict[str, list[float]] = {}
    for case in cases:
        for system, weight in _assumed(case.heard).items():
            assumed.setdefault(system, []).append(weight)
    if not assumed:
        return []
    # Where the leader left a blank, the next stands in for it. Each keeps the weight of its usual place.
    systems, prior = list(assumed), np.array([mode(its) for its in assumed.values()])
    logs = np.zeros((len(cases), len(systems), max(len(outcomes(case.item)) for case in cases)))
    absent, gold = np.zeros_like(logs[:, 0]), np.zeros_like(logs[:, 0])
    for at, case in enumerate(cases):
        names = outcomes(case.item)
        logs[at, [systems.index(one.system) for one in case.heard], : len(names)] = _logs(case.item, case.heard)
        absent[at, len(names) :] = -np.inf
        gold[at, names.index(outcome(case.item, case.item.answer) or "")] = 1

    def cost(weights: Array) -> tuple[float, Array]:
        levels = log_softmax(weights @ logs + absent, axis=1)
        departure = (weights - prior) / _WEIGHT_SPREAD
        slope = np.einsum("isk,ik->s", logs, np.exp(levels) - gold)
        return departure @ departure / 2 - levels[gold > 0].sum(), departure / _WEIGHT_SPREAD + slope

    found = minimize(cost, prior, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(systems)).x
    return [Weight(task, POOL, system, float(value)) for system, value in zip(systems, found, strict=True)]


def _assumed(heard: Sequence[Candidate]) -> dict[str, float]:
    return {
        one.system: _BLIND_WEIGHT if one.system == BLIND else _OTHERS_WEIGHT if place else _LEADER_WEIGHT
        for place, one in enumerate(heard)
    }


def _logs(item: Item, heard: Sequence[Candidate]) -> Array:
    """A row for each voice, centred, so that one with no opinion is all zeros."""
    logs = np.log([belief(item, one.answer, one.probabilities, one.confidence) for one in heard])
    return np.asarray(logs - logs.mean(1, keepdims=True))


def _evidence(item: Item, heard: Sequence[Candidate], weights: Weights) -> Array:
    # An explained question asks what its twin asks.
    task, assumed = task_of(item).twin or item.task, _assumed(heard)
    each = [weights.get(task, POOL, one.system, assumed[one.system]) for one in heard]
    # Voices whose weight is 0 still break a tie, or it would always go to the first option.
    return np.asarray(_logs(item, heard) * np.maximum(each, 1e-6)[:, None])
