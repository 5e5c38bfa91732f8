"""What the wording of a closed question gives away: a logistic regression on its words, with no video."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ror_assets.dataset.answers import outcome, plain_words
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.options import outcomes

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TIME = re.compile(r"<[\d.]+ seconds>")
_INVERSE_PENALTY = 5.0
_CHECKING_FOLDS = 4
_LEAST_EVIDENCE = 1.0
"""Standard errors by which a model must beat the simpler one, or chance, on videos that it was not fitted on."""
_SCALES = np.geomspace(0.05, 3, 24)
"""The factors on the log-odds among which calibration chooses."""

_ROUNDING = 1e-9
_REPEATED = ("#yes", "#asked", "#option")
"""The features of the simpler model, which knows only whole questions and options that it has met."""

_Array = NDArray[np.float64]
_Features = dict[str, float]


@dataclass(frozen=True)
class Wording:
    """Without weights, every outcome is equally probable."""

    weights: Mapping[str, float]
    """By word, by pair of words, and by `#` and the name of a feature that is no word."""
    usual: int = 0
    """The place of the outcome that is taken where the words leave a tie."""

    def likeliest(self, item: Item) -> str:
        odds = self.probabilities(item)
        return outcomes(item)[max(range(len(odds)), key=lambda place: (odds[place], place == self.usual))]

    def probabilities(self, item: Item) -> tuple[float, ...]:
        """For each of `outcomes(item)`."""
        scores = [sum(self.weights.get(name, 0) * value for name, value in one.items()) for one in _features(item)]
        odds = [math.exp(score - max(scores)) for score in scores]
        return tuple(one / sum(odds) for one in odds)


def family(item: Item) -> str:
    """The task, or the closed task that it explains. One family shares one `Wording`."""
    task = task_of(item)
    return task.twin or task.name


def plain_stem(item: Item) -> str:
    return plain_words(_TIME.sub("", item.canonical_stem))


def phrases(text: str) -> list[str]:
    """Its words and pairs of words, each once."""
    words = plain_words(_TIME.sub("", text)).split()
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


def gold_place(item: Item) -> int | None:
    """That of the gold answer among `outcomes(item)`."""
    allowed = outcomes(item)
    gold = outcome(item, item.training_answer) if allowed else None
    return allowed.index(gold) if gold in allowed else None


def _units(items: Sequence[Item]) -> list[str]:
    """What is held out together: each item's group, or its video where the groups are too few to fill the folds."""
    groups = [item.group or item.video_id for item in items]
    return groups if len(set(groups)) >= _CHECKING_FOLDS else [item.video_id for item in items]


def folds_of(items: Sequence[Item], count: int) -> list[int]:
    """Each item's fold. Groups, or else videos, with like answers are dealt out in turn, so that folds are alike."""
    answers: dict[str, list[tuple[str, int]]] = {}
    units = _units(items)
    for item, unit in zip(items, units, strict=True):
        own = answers.setdefault(unit, [])
        if (place := gold_place(item)) is not None:
            own.append((item.task, place))
    dealt = {unit: at % count for at, unit in enumerate(sorted(answers, key=lambda one: (sorted(answers[one]), one)))}
    return [dealt[unit] for unit in units]


class Examples:
    """One family's questions that have a readable gold answer, turned into numbers once for any number of fits."""

    def __init__(self, items: Sequence[Item]) -> None:
        from sklearn.feature_extraction import DictVectorizer

        # An explained twin repeats its question, and would count as fresh evidence.
        golds = {(item.video_id, item.stem, item.options, gold_place(item)): item for item in items}
        known = sorted(key for key in golds if key[-1] is not None)
        self.items = [golds[key] for key in known]
        # Each row is a wrong outcome's features, taken from the right one's.
        options = [_features(item) for item in self.items]
        starts = np.cumsum([0, *map(len, options)])
        pairs = [
            (at, starts[at] + key[-1], starts[at] + place)
            for at, key in enumerate(known)
            for place in range(len(options[at]))
            if place != key[-1]
        ]
        self._item_of, right, wrong = np.array(pairs, dtype=int).reshape(-1, 3).T
        if self.items:
            vectoriser = DictVectorizer()
            rows = vectoriser.fit_transform([one for features in options for one in features])
            self._names, self._leads = vectoriser.get_feature_names_out(), rows[right] - rows[wrong]

    def fit(self, without: frozenset[str] = frozenset()) -> Wording:
        """On all but the videos in `without`. A richer model must beat the simpler one on held-out videos.

        Where Yes and No are equally common, any part of the data favours the answer that the rest has less of. A fit
        that trusted that would fall below chance, and flatter every model.
        """
        used = np.array([item.video_id not in without for item in self.items], dtype=bool)
        items = [item for item, use in zip(self.items, used, strict=True) if use]
        names, units = np.unique(_units(items), return_inverse=True)
        if len(names) < 2:
            return Wording({})
        folds = np.full(len(used), -1)
        folds[used] = folds_of(items, _CHECKING_FOLDS)

        def losses(leads: _Array) -> _Array:
            """The log loss of each group or video."""
            return np.bincount(units, np.log1p(np.bincount(self._item_of, np.exp(-leads)))[used]).astype(np.float64)

        best, least = None, losses(np.zeros(len(self._item_of)))
        for columns in (np.flatnonzero([name.startswith(_REPEATED) for name in self._names]), np.s_[:]):
            leads = self._held_out_leads(folds, self._leads[:, columns])
            scale = _SCALES[np.argmin([losses(one * leads).sum() for one in _SCALES])]
            gains = least - losses(scale * leads)
            if gains.mean() > _LEAST_EVIDENCE * gains.std(ddof=1) / math.sqrt(len(gains)) + _ROUNDING:
                best, least = (columns, scale), least - gains
        usual = _usual_place(items, units)
        if best is None:
            return Wording({}, usual)
        columns, scale = best
        weights = scale * _weights(self._leads[used[self._item_of]][:, columns])
        named = zip(self._names[columns], weights.round(5).tolist(), strict=True)
        return Wording({name: weight for name, weight in named if weight}, usual)

    def _held_out_leads(self, folds: NDArray[np.int_], features: "csr_array") -> _Array:
        """The right outcome's log-odds over each wrong one, by a fit on the other folds. Fold -1 is left out."""
        folds, leads = folds[self._item_of], np.zeros(len(self._item_of))
        for fold in set(folds) - {-1}:
            leads[folds == fold] = features[folds == fold] @ _weights(features[(folds != fold) & (folds != -1)])
        return leads


def _usual_place(items: Sequence[Item], units: NDArray[np.intp]) -> int:
    """The place that is right most often, if by a standard error more than chance. Otherwise the first.

    A majority must be over twice as clear to lower the held-out loss. Until then, always giving it would beat blind.
    """
    surplus = np.zeros((units.max() + 1, max(len(outcomes(item)) for item in items)))
    for item, unit in zip(items, units, strict=True):
        surplus[unit, : len(outcomes(item))] -= 1 / len(outcomes(item))
        surplus[unit, gold_place(item)] += 1
    place = int(surplus.sum(0).argmax())
    own = surplus[:, place]
    return place if own.sum() > _LEAST_EVIDENCE * np.linalg.norm(own) + _ROUNDING else 0


def _weights(leads: "csr_array") -> _Array:
    from scipy.sparse import vstack
    from sklearn.linear_model import LogisticRegression

    # The solver wants both classes, and 32-bit indices.
    both = vstack([leads, -leads], format="csr")
    both.indices, both.indptr = both.indices.astype(np.int32), both.indptr.astype(np.int32)
    model = LogisticRegression(C=_INVERSE_PENALTY, fit_intercept=False, solver="liblinear", tol=1e-2)
    return model.fit(both, np.repeat([1, 0], leads.shape[0])).coef_[0]


def _features(item: Item) -> list[_Features]:
    """For each outcome."""
    stem = plain_stem(item)
    if task_of(item).outcome == "yes_no":
        return [_bag(phrases(stem)) | {"#yes": 1, f"#asked {stem}": 0.5}, {}]
    lengths = [len(option) for option in item.canonical_options]
    bags = [set(phrases(option)) for option in item.canonical_options]
    return [
        _bag(phrases(option))
        | {
            f"#place {place}": 0.5,
            f"#asked {stem}: {plain_words(option)}": 0.5,
            f"#option {plain_words(option)}": 0.5,
            "#length": math.log1p(lengths[place]),
            "#longest": 0.5 * (lengths[place] == max(lengths)),
            "#like the others": float(
                np.mean([len(bags[place] & bag) / (len(bags[place] | bag) or 1) for bag in bags])
            ),
        }
        for place, option in enumerate(item.canonical_options)
    ]


def _bag(found: Sequence[str]) -> _Features:
    return dict.fromkeys(found, 1 / math.sqrt(len(found) or 1))
