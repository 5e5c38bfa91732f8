"""How sure a score is, and whether one system beats another."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ror_assets.dataset.tasks import Task, tasks_of
from ror_assets.errors import RorError
from ror_assets.scoring import resampling
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.resampling import ALPHA, Array, Totals

Conclusion = Literal["better", "worse", "no clear difference", "too few to tell"]

ENOUGH_VIDEOS = 10
# A p-value is at least one over the number of flips, and must stay able to pass after its correction.
_FLIPS_A_PAIR = 100


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, which one video cannot give."""

    value: float
    low: float | None
    high: float | None
    videos: int
    items: int
    by_task: dict[str, "Estimate"] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    """B minus A: over the leaderboard's tasks, or on one task."""

    difference: float
    low: float | None
    high: float | None
    p_value: float
    p_holm: float
    """The ground of `verdict`: corrected for the number of pairs compared and, on one task, for the number of tasks."""
    noise_floor: float | None
    """Half the interval's width: a smaller difference could come from the choice of videos alone."""
    videos: int
    items: int
    verdict: Conclusion
    by_task: dict[str, "Comparison"] = field(default_factory=dict)


@dataclass(frozen=True)
class Standing:
    system: str
    score: float
    gap: Comparison | None
    """It minus the best. None for the best."""


def estimate(scores: Sequence[ItemScore], resamples: int, seed: int) -> Estimate:
    """A system's leaderboard mean and task scores, with intervals."""
    tasks = _tasks(scores)
    totals = resampling.totals(scores, tasks)
    (draws,) = resampling.bootstrap([totals], resamples, np.random.default_rng(seed))
    least = np.array([-1.0 if task.is_open else 0.0 for task in tasks])
    return _estimate(tasks, resampling.task_means(totals), draws, totals, least)


def compare(a: Sequence[ItemScore], b: Sequence[ItemScore], resamples: int, seed: int, pairs: int = 1) -> Comparison:
    """B minus A on the same items, as one of so many `pairs`."""
    if Counter((s.item_id, s.video_id, s.task) for s in a) != Counter((s.item_id, s.video_id, s.task) for s in b):
        raise RorError("A paired comparison needs both systems scored on the same items.")
    tasks = _tasks(a)
    # The pairing is by row, so both sides must be grouped alike.
    groups = {score.video_id: score.group for score in (*b, *a) if score.group}
    a, b = (
        [s if s.group == groups.get(s.video_id, "") else replace(s, group=groups[s.video_id]) for s in side]
        for side in (a, b)
    )
    totals_a, totals_b = resampling.totals(a, tasks), resampling.totals(b, tasks)
    random = np.random.default_rng(seed)
    draws_a, draws_b = resampling.bootstrap([totals_a, totals_b], resamples, random)
    flips = resampling.sign_flips(totals_a, totals_b, max(resamples, _FLIPS_A_PAIR * (pairs - 1)), random)
    overall = _estimate(tasks, flips[0], draws_b - draws_a, totals_a, np.full(len(tasks), -1.0), pairs)
    p_values = [resampling.p_value(column) for column in flips.T]
    by_task = {
        task.name: _comparison(overall.by_task[task.name], p_value, p_holm, {})
        for task, p_value, p_holm in zip(tasks, p_values, resampling.holm(p_values, pairs * len(tasks)), strict=True)
    }
    p_value = resampling.p_value(np.average(flips, axis=1, weights=_weights(tasks)))
    return _comparison(overall, p_value, min(1.0, pairs * p_value), by_task)


def compare_pairs(
    systems: Mapping[str, Sequence[ItemScore]], pairs: Sequence[tuple[str, str]], resamples: int, seed: int
) -> list[Comparison]:
    """Each pair's first minus its second, corrected for all pairs among the systems, so the scores may pick them."""
    count = math.comb(len(systems), 2)
    gaps = [compare(systems[other], systems[one], resamples, seed, count) for one, other in pairs]
    corrected = resampling.holm([gap.p_value for gap in gaps], count)
    return [
        replace(gap, p_holm=p_holm, verdict=conclude(gap.difference, p_holm, gap.videos))
        for gap, p_holm in zip(gaps, corrected, strict=True)
    ]


def rank(systems: Mapping[str, Sequence[ItemScore]], resamples: int, seed: int) -> list[Standing]:
    """Best first, on the same items."""
    means = {}
    for name, scores in systems.items():
        tasks = _tasks(scores)
        means[name] = float(
            np.average(resampling.task_means(resampling.totals(scores, tasks)), weights=_weights(tasks))
        )
    best, *rest = sorted(means, key=lambda name: -means[name])
    gaps = compare_pairs(systems, [(name, best) for name in rest], resamples, seed)
    return [Standing(name, means[name], gap) for name, gap in zip((best, *rest), (None, *gaps), strict=True)]


def _tasks(scores: Sequence[ItemScore]) -> list[Task]:
    if not scores:
        raise RorError("There are no scored items to compare. Give at least one annotated question.")
    return list(tasks_of(scores).values())


def _weights(tasks: list[Task]) -> Array:
    """The leaderboard's, or equal ones if it has none of these tasks."""
    weights = np.array([task.weight for task in tasks], dtype=np.float64)
    return weights if weights.any() else np.ones(len(tasks))


def _estimate(tasks: list[Task], values: Array, draws: Array, totals: Totals, least: Array, pairs: int = 1) -> Estimate:
    videos, items = (totals.asked > 0).sum(axis=0), totals.asked.sum(axis=0)
    by_task = {}
    for column, task in enumerate(tasks):
        low, high = resampling.interval(values[column], draws[:, column], videos[column], least[column], pairs)
        by_task[task.name] = Estimate(float(values[column]), low, high, int(videos[column]), int(items[column]))
    weights = _weights(tasks)
    averaged = weights > 0
    mean = float(np.average(values, weights=weights))
    all_videos = int(totals.asked[:, averaged].any(axis=1).sum())
    # Dropping a task that a resample lacks would change what is averaged, so the task keeps its observed value.
    means = np.average(np.where(np.isnan(draws), values, draws), axis=1, weights=weights)
    effective = resampling.effective_videos((draws * weights)[:, averaged], videos[averaged], all_videos)
    low, high = resampling.interval(mean, means, effective, np.average(least, weights=weights), pairs)
    return Estimate(mean, low, high, all_videos, int(items[averaged].sum()), by_task)


def conclude(lead: float, p_value: float, videos: int) -> Conclusion:
    if videos < ENOUGH_VIDEOS:
        return "too few to tell"
    if p_value < ALPHA:
        return "better" if lead > 0 else "worse"
    return "no clear difference"


def _comparison(gap: Estimate, p_value: float, p_holm: float, by_task: dict[str, Comparison]) -> Comparison:
    verdict = conclude(gap.value, p_holm, gap.videos)
    floor = None if gap.low is None or gap.high is None else (gap.high - gap.low) / 2
    return Comparison(gap.value, gap.low, gap.high, p_value, p_holm, floor, gap.videos, gap.items, verdict, by_task)
