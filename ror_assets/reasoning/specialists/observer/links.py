"""Predicts something about a video's answer from the few training videos that were asked the same.

A dozen videos cannot fit a weight for every fact. So each simple explanation is tried alone, and their predictions are
averaged by how well each accounts for the training answers (Bayesian model averaging):

- the answer is what a reading of the facts says;
- the answer is a habit of the annotators, whatever the video;
- the answer depends on whether one particular fact was measured.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, softmax

from ror_assets.perception.records import Fact

Table = NDArray[np.float64]

_READING, _HABIT, _ONE_FACT = 0.6, 0.2, 0.2
# Jeffreys' prior on a rate.
_HALF = 0.5
# No reading is trusted so far that one wrong label could rule it out.
_LEAST_DOUBT = 0.05


def predict(known: Sequence[Sequence[Fact]], truth: Table, facts: Sequence[Fact], readings: Sequence[Table]) -> Table:
    """The probability of each of several statements for a video with these `facts`.

    `truth` has a row for each `known` video and a column for each statement: whether its gold answer made the
    statement. Each of `readings` holds the probabilities that one way of reading the facts gives, with one more row at
    the end for this video.
    """
    explanations = []
    for reading in readings:
        read = reading[:-1].clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT)
        fit = (truth * np.log(read) + (1 - truth) * np.log(1 - read)).sum(axis=0)
        explanations.append((np.log(_READING / len(readings)) + fit, reading[-1]))

    def split(prior: float, alike: NDArray[np.bool_]) -> None:
        """`alike` marks the known videos that fall on this one's side."""
        evidence = np.log(prior)
        for side in (~alike, alike):
            yes = side @ truth
            no = side.sum() - yes
            evidence = evidence + betaln(yes + _HALF, no + _HALF) - betaln(_HALF, _HALF)
        overall = (truth.sum(axis=0) + _HALF) / (len(truth) + 1)
        explanations.append((evidence, (yes + overall) / (yes + no + 1)))

    split(_HABIT, np.ones(len(known), dtype=bool))
    own, states = _states(facts), [_states(its) for its in known]
    telling = sorted(state for state in set().union(*states) if not all(state in its for its in states))
    for state in telling:
        split(_ONE_FACT / len(telling), np.array([(state in its) == (state in own) for its in states]))
    evidence, predictions = (np.stack(column) for column in zip(*explanations, strict=True))
    return (softmax(evidence, axis=0) * predictions).sum(axis=0)


def _states(facts: Sequence[Fact]) -> set[tuple[str, str]]:
    return {(fact.topic, fact.value) for fact in facts}
