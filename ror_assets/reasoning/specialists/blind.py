"""A baseline that never sees a video: the most typical training answer to the same question, or to its task."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import median

from ror_assets.dataset.answers import outcome, plain_words, submittable
from ror_assets.dataset.intervals import intended_interval, write_interval
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.fitness import stock_answer, words
from ror_assets.reasoning.options import letter_and_text, letters, option_text
from ror_assets.reasoning.records import Candidate, Subsets

BLIND = "blind"

# With fewer, the answer is one video's story and not the annotators' habit.
_LEAST_PRECEDENTS = 3
_TIME = re.compile(r"<[\d.]+ seconds>")


def blind_candidates(train_items: Sequence[Item], subsets: Subsets) -> list[Candidate]:
    groups: dict[tuple[str, str | None], list[Item]] = {}
    for item in train_items:
        groups.setdefault((item.task, None), []).append(item)
        groups.setdefault((item.task, _wording(item)), []).append(item)
    habits = {key: _Habit(items) for key, items in groups.items() if key[1] is None or len(items) >= _LEAST_PRECEDENTS}

    def answer(item: Item) -> str:
        habit = habits.get((item.task, _wording(item))) or habits.get((item.task, None))
        return (submittable(item, habit.answer(item)) if habit else "") or stock_answer(item, None)

    return [
        Candidate(BLIND, subset, item.item_id, item.video_id, item.task, answer(item), saw_video=False)
        for subset, items in subsets.items()
        for item in items
    ]


def _wording(item: Item) -> str:
    return plain_words(_TIME.sub("", item.canonical_stem))


class _Habit:
    """How some training items of one task were answered."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items

    def answer(self, item: Item) -> str:
        task = task_of(item)
        if task.outcome == "interval":
            return self._median_interval
        if task.outcome == "letter" and item.options:
            letter = max(letters(item), key=lambda letter: (self._record(item, letter), self._outcomes[letter]))
            return letter_and_text(item, letter) if task.is_open else letter
        return self._typical_text

    def _record(self, item: Item, letter: str) -> float:
        """How often this option was right when offered, drawn towards chance."""
        offered, right = self._option_counts
        option = option_text(item, letter)
        return (right[option] + 1) / (offered[option] + len(item.options))

    @cached_property
    def _golds(self) -> list[str | None]:
        return [outcome(item, item.training_answer) for item in self.items]

    @cached_property
    def _outcomes(self) -> Counter[str]:
        return Counter(gold for gold in self._golds if gold)

    @cached_property
    def _option_counts(self) -> tuple[Counter[str], Counter[str]]:
        known = [(item, gold) for item, gold in zip(self.items, self._golds, strict=True) if gold and item.options]
        offered = Counter(option for item, _ in known for option in item.options)
        return offered, Counter(option_text(item, gold) for item, gold in known)

    @cached_property
    def _median_interval(self) -> str:
        intervals = [interval for item in self.items if (interval := intended_interval(item.training_answer))]
        if not intervals:
            return ""
        return write_interval(median(start for start, _ in intervals), median(end for _, end in intervals))

    @cached_property
    def _typical_text(self) -> str:
        """Among answers with the commonest outcome, the one with the highest mean cosine to all, as sets of words."""
        commonest = max(sorted(self._outcomes), key=self._outcomes.__getitem__, default=None)
        answers = Counter(
            item.training_answer for item, gold in zip(self.items, self._golds, strict=True) if gold == commonest
        )
        bags = {answer: bag for answer in sorted(answers) if (bag := sorted(set(words(answer))))}
        centre: dict[str, float] = {}
        for answer, bag in bags.items():
            weight = answers[answer] / math.sqrt(len(bag))
            for word in bag:
                centre[word] = centre.get(word, 0) + weight
        closeness = {answer: sum(centre[word] for word in bag) / math.sqrt(len(bag)) for answer, bag in bags.items()}
        return max(closeness, key=closeness.__getitem__, default="")
