"""The rows of the significance report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import Comparison, compare, compare_pairs, estimate
from ror_assets.scoring.tar import ORACLE

JUDGED = "judged"
BLIND = "blind"
OVERALL = "all"
EDITS = ("with_place_names", "with_event_windows")

_MOST_FOR_ALL_PAIRS = 6
"""With more systems, each meets only the best and blind."""


@dataclass(frozen=True)
class SignificanceRow:
    """A system's score, or its lead over another, with a 95% interval."""

    kind: Literal["score", "difference"]
    system: str
    against: str
    """The system whose score is subtracted; empty for a score."""
    task: str
    """A task, or `all` for the leaderboard mean."""
    value: float
    low: float | None
    high: float | None
    videos: int
    items: int
    p_value: float | None = None
    p_holm: float | None = None
    noise_floor: float | None = None
    verdict: str = ""


def significance_rows(
    scores: Iterable[ItemScore], resamples: int, seed: int, policy: str | None = None
) -> list[SignificanceRow]:
    """Every system's holdout score, `judged` against the others, and each grounded edit against `policy`.

    Where nothing was judged, each model meets those with a lower score, and blind, corrected for the number of pairs.
    """
    systems: dict[str, list[ItemScore]] = {}
    for score in scores:
        if score.subset == "holdout":
            systems.setdefault(score.system, []).append(score)
    rows = [row for name, own in systems.items() for row in _score_rows(name, own, resamples, seed)]
    edits = [name for name in systems if name in EDITS]
    if JUDGED not in systems:
        means = {row.system: row.value for row in rows if row.task == OVERALL and row.system not in (ORACLE, *edits)}
        order = sorted(means, key=lambda name: (name == BLIND, -means[name]))
        pairs = [
            pair for pair in combinations(order, 2) if len(order) <= _MOST_FOR_ALL_PAIRS or {order[0], BLIND} & {*pair}
        ]
        gaps = compare_pairs({name: systems[name] for name in order}, pairs, resamples, seed)
        return rows + [row for pair, gap in zip(pairs, gaps, strict=True) for row in _difference_rows(*pair, gap)]
    pairs = [(JUDGED, name) for name in systems if name not in (JUDGED, ORACLE, *edits)]
    pairs += [(edit, policy) for edit in edits if policy and policy in systems]
    for system, against in pairs:
        # A submission that joined as a candidate need not answer every item.
        if shared := {one.item_id for one in systems[system]} & {one.item_id for one in systems[against]}:
            a, b = ([score for score in systems[name] if score.item_id in shared] for name in (against, system))
            rows += _difference_rows(system, against, compare(a, b, resamples, seed))
    return rows


def _score_rows(system: str, scores: Sequence[ItemScore], resamples: int, seed: int) -> Iterator[SignificanceRow]:
    overall = estimate(scores, resamples, seed)
    for task, found in {OVERALL: overall, **overall.by_task}.items():
        yield SignificanceRow("score", system, "", task, found.value, found.low, found.high, found.videos, found.items)


def _difference_rows(system: str, against: str, overall: Comparison) -> Iterator[SignificanceRow]:
    for task, gap in {OVERALL: overall, **overall.by_task}.items():
        yield SignificanceRow(
            "difference",
            system,
            against,
            task,
            value=gap.difference,
            low=gap.low,
            high=gap.high,
            videos=gap.videos,
            items=gap.items,
            p_value=gap.p_value,
            p_holm=gap.p_holm,
            noise_floor=gap.noise_floor,
            verdict=gap.verdict,
        )
