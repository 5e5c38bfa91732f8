"""A baseline that never sees a video. It chooses by the wording, and recites the most typical training answer."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

from ror_assets.dataset.answers import outcome, submittable
from ror_assets.dataset.intervals import intended_interval, write_interval
from ror_assets.dataset.items import Item, Subset
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.fitness import stock_answer, words
from ror_assets.reasoning.options import letter_and_text, outcomes
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.protocol import Kit, Specialist, Training
from ror_assets.reasoning.specialists.wording import Examples, Wording, family, folds_of, gold_place, plain_stem
from ror_assets.scoring.significance import ENOUGH_VIDEOS

BLIND = "blind"

_FOLDS = 5
# With fewer, the answer is one video's story and not the annotators' habit.
_LEAST_PRECEDENTS = 3


@dataclass(frozen=True)
class Habits:
    """All that the baseline learns."""

    wordings: Mapping[str, Wording]
    """By family of closed tasks."""
    typical: Mapping[str, str]
    """The answer to recite, by `_occasions`."""

    def candidate(self, subset: Subset, item: Item, chosen: str | None = None) -> Candidate:
        """`chosen` overrides the likeliest outcome."""
        allowed, wording = outcomes(item), self.wordings.get(family(item), Wording({}))
        odds = wording.probabilities(item) if allowed else ()
        chosen = chosen or (wording.likeliest(item) if allowed else "")
        about = (BLIND, subset, item.item_id, item.video_id, item.task, self._answer(item, chosen))
        return Candidate(*about, saw_video=False, probabilities=odds)

    def _answer(self, item: Item, chosen: str) -> str:
        task = task_of(item)
        if chosen and not task.is_open:
            return chosen
        if chosen and task.outcome == "letter":
            return letter_and_text(item, chosen)
        recited = next((self.typical[key] for key in _occasions(item, chosen) if key in self.typical), "")
        return submittable(item, recited) or (f"{chosen}." if chosen else stock_answer(item, None))


class Blind(Specialist):
    """Never sees a video: it chooses by the wording, and otherwise recites the most typical training answer."""

    learns = "habits"

    kind: str = "blind"
    name: str = BLIND
    habits: Habits = Habits({}, {})

    def fit(self, training: Training, kit: Kit) -> Self:
        return self.model_copy(update={"habits": learn_habits(training.items)})

    def answer(self, subsets: Subsets, kit: Kit) -> list[Candidate]:
        return [self.habits.candidate(subset, item) for subset, items in subsets.items() for item in items]


class CrossFittedBlind(Specialist):
    """Never sees a video: it answers by the wording and the typical answers of the other videos."""

    learns = "habits"

    name: str = BLIND
    answers: tuple[Candidate, ...] = ()

    def fit(self, training: Training, kit: Kit) -> Self:
        return self.model_copy(update={"answers": tuple(cross_fitted_blind(training.items))})

    def answer(self, subsets: Subsets, kit: Kit) -> list[Candidate]:
        scored = {item.item_id for item in subsets.get("holdout", ())}
        return [one for one in self.answers if one.item_id in scored]


def learn_habits(items: Sequence[Item]) -> Habits:
    return Habits({name: examples.fit() for name, examples in _examples(items).items()}, _typical_answers(items))


def blind_candidates(train_items: Sequence[Item], subsets: Subsets) -> list[Candidate]:
    habits = learn_habits(train_items)
    return [habits.candidate(subset, item) for subset, items in subsets.items() for item in items]


def cross_fitted_blind(annotated: Sequence[Item]) -> list[Candidate]:
    """Where there is no training split: an answer to each item, fitted on the videos of the other folds.

    Large groups can still leave the folds so unlike that a task falls below chance. It then gets its commonest answer.
    """
    examples, folds = _examples(annotated), folds_of(annotated, _FOLDS)
    answers: dict[str, Candidate] = {}
    habits_for: dict[str, Habits] = {}
    for fold in sorted(set(folds)):
        own = [item for item, place in zip(annotated, folds, strict=True) if place == fold]
        videos = frozenset(item.video_id for item in own)
        others = [item for item in annotated if item.video_id not in videos]
        habits = Habits({name: one.fit(without=videos) for name, one in examples.items()}, _typical_answers(others))
        answers |= {item.item_id: habits.candidate("holdout", item) for item in own}
        habits_for |= dict.fromkeys(videos, habits)
    for items in _by(annotated, (item.task for item in annotated)).values():
        if commonest := _commonest_if_below_chance(items, answers):
            for item in (item for item in items if commonest in outcomes(item)):
                unsure = replace(habits_for[item.video_id], wordings={})
                answers[item.item_id] = unsure.candidate("holdout", item, commonest)
    return [answers[item.item_id] for item in annotated]


def _commonest_if_below_chance(items: Sequence[Item], answers: Mapping[str, Candidate]) -> str | None:
    golds = [(item, outcomes(item)[place]) for item in items if (place := gold_place(item)) is not None]
    right = sum(outcome(item, answers[item.item_id].answer) == gold for item, gold in golds)
    chance = sum(1 / len(outcomes(item)) for item, _ in golds)
    # On so few videos the commonest answer would be little but their own, and no comparison gets a verdict.
    if len({item.video_id for item, _ in golds}) < ENOUGH_VIDEOS or right >= chance:
        return None
    return _commonest(gold for _, gold in golds)


def _by(items: Sequence[Item], keys: Iterable[str]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for item, key in zip(items, keys, strict=True):
        groups.setdefault(key, []).append(item)
    return groups


def _commonest(values: Iterable[str]) -> str | None:
    counts = Counter(values)
    return max(sorted(counts), key=counts.__getitem__, default=None)


def _examples(items: Sequence[Item]) -> dict[str, Examples]:
    closed = [item for item in items if outcomes(item)]
    return {name: Examples(own) for name, own in sorted(_by(closed, map(family, closed)).items())}


def _occasions(item: Item, chosen: str) -> tuple[str, str]:
    """The same question, and then any of its task. An explanation is kept apart for Yes and for No."""
    return f"{item.task}/{chosen}/{plain_stem(item)}", f"{item.task}/{chosen}"


def _typical_answers(items: Sequence[Item]) -> dict[str, str]:
    recited = [item for item in items if not task_of(item).is_choice and task_of(item).outcome != "letter"]
    keys = [_occasions(one, (outcome(one, one.training_answer) or "?") if outcomes(one) else "") for one in recited]
    same = {key: own for key, own in _by(recited, (key for key, _ in keys)).items() if len(own) >= _LEAST_PRECEDENTS}
    return {key: _typical(own) for key, own in sorted((same | _by(recited, (key for _, key in keys))).items())}


def _typical(items: Sequence[Item]) -> str:
    """The median interval or, among answers with the commonest outcome, the one whose words are most like all."""
    if task_of(items[0]).outcome == "interval":
        found = [interval for item in items if (interval := intended_interval(item.training_answer))]
        return write_interval(median(start for start, _ in found), median(end for _, end in found)) if found else ""
    golds = [outcome(item, item.training_answer) for item in items]
    commonest = _commonest(filter(None, golds))
    answers = Counter(item.training_answer for item, gold in zip(items, golds, strict=True) if gold == commonest)
    bags = {answer: bag for answer in sorted(answers) if (bag := sorted(set(words(answer))))}
    centre: dict[str, float] = {}
    for answer, bag in bags.items():
        for word in bag:
            centre[word] = centre.get(word, 0) + answers[answer] / math.sqrt(len(bag))
    closeness = {answer: sum(centre[word] for word in bag) / math.sqrt(len(bag)) for answer, bag in bags.items()}
    return max(closeness, key=closeness.__getitem__, default="")
