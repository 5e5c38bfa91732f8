"""How far the wording alone answers a set of closed questions, and which words give the answers away."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mean

from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.options import outcomes
from ror_assets.reasoning.specialists.blind import cross_fitted_blind
from ror_assets.reasoning.specialists.wording import gold_place, phrases
from ror_assets.scoring.resampling import ALPHA

LONGEST = "(the longest option)"
_CLUES_EACH_WAY = 5


@dataclass(frozen=True)
class Clue:
    words: str
    means: str
    """`Yes` or `No` for words in a question, and `right` or `wrong` for words in an option."""
    share: float
    """How often they mean that."""
    uses: int


@dataclass(frozen=True)
class Shortcut:
    blind: float
    """The accuracy of the blind baseline, on videos that it was not fitted on."""
    chance: float
    items: int
    words: tuple[Clue, ...]
    """The surest first. Each is significant after correcting for the number of words tried."""


def shortcuts(items: Sequence[Item]) -> dict[str, Shortcut]:
    """By closed task."""
    closed = [item for item in items if task_of(item).is_choice and gold_place(item) is not None]
    answers = {one.item_id: one.answer for one in cross_fitted_blind(closed)}
    found = {}
    for task in dict.fromkeys(item.task for item in closed):
        own = [item for item in closed if item.task == task]
        right = mean(answers[item.item_id] == outcomes(item)[gold_place(item) or 0] for item in own)
        found[task] = Shortcut(float(right), mean(1 / len(outcomes(item)) for item in own), len(own), _clues(own))
    return found


def _texts(item: Item) -> Iterator[tuple[list[str], bool]]:
    """The phrases of the question and whether it is Yes, or those of each option and whether it is right."""
    gold, options = gold_place(item), item.canonical_options
    if not options:
        yield phrases(item.canonical_stem), gold == 0
    for place, option in enumerate(options):
        is_longest = sum(len(other) >= len(option) for other in options) == 1
        yield [*phrases(option), *[LONGEST] * is_longest], place == gold


def _clues(items: Sequence[Item]) -> tuple[Clue, ...]:
    import numpy as np
    from scipy.stats import binom

    texts = [text for item in items for text in _texts(item)]
    uses = Counter(phrase for found, _ in texts for phrase in found)
    hits = Counter(phrase for found, is_hit in texts if is_hit for phrase in found)
    names, usual = sorted(uses), mean(is_hit for _, is_hit in texts)
    tried, hit = np.array([uses[name] for name in names]), np.array([hits[name] for name in names])
    meanings = ("right", "wrong") if items[0].options else ("Yes", "No")
    clues: list[Clue] = []
    for means, count, rate in zip(meanings, (hit, tried - hit), (usual, 1 - usual), strict=True):
        surprise = binom.logsf(count - 1, tried, rate)
        own: list[Clue] = []
        for at in np.argsort(surprise, kind="stable"):
            if len(own) == _CLUES_EACH_WAY or surprise[at] > np.log(ALPHA / 2 / len(names)):
                break
            # "red light" says little that "red" has not.
            if all(set(names[at].split()).isdisjoint(one.words.split()) for one in own if one.words != LONGEST):
                own.append(Clue(names[at], means, float(count[at] / tried[at]), int(tried[at])))
        clues += own
    return tuple(clues)
