"""The blind baseline where there is no training split: each video's answers are fitted on other videos."""

from collections.abc import Sequence

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.records import Candidate
from ror_assets.reasoning.specialists.blind import blind_candidates

_FOLDS = 5


def cross_fitted_blind(annotated: Sequence[Item], asked: Sequence[Item]) -> list[Candidate]:
    """Answers to `asked`, which are some of `annotated`. None owes anything to its own video or group."""
    fold_of = _folds(annotated)
    candidates = []
    for fold in range(_FOLDS):
        if own := [item for item in asked if fold_of[item.video_id] == fold]:
            others = [item for item in annotated if fold_of[item.video_id] != fold]
            candidates += blind_candidates(others, {"holdout": own})
    return candidates


def _folds(items: Sequence[Item]) -> dict[str, int]:
    """Each video's fold. Groups with like answers are dealt out in turn, so that every fold resembles the whole.

    Leaving out one video at a time would not do. Where Yes and No are equally common, the rest always favour the
    answer that this video lacks, so the baseline would score 0 and flatter every model.
    """
    units: dict[str, list[Item]] = {}
    for item in items:
        units.setdefault(item.group or item.video_id, []).append(item)

    def choices(unit: str) -> tuple[list[tuple[str, str]], str]:
        closed = [item for item in units[unit] if task_of(item).is_choice]
        return sorted((item.task, outcome(item, item.answer) or "") for item in closed), unit

    dealt = enumerate(sorted(units, key=choices))
    return {item.video_id: place % _FOLDS for place, unit in dealt for item in units[unit]}
