"""The bootstrap and the sign-flip test, on totals by video and task.

A video's questions rise and fall together, so videos are what is resampled. The videos of a group count as one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from ror_assets.dataset.tasks import Task
from ror_assets.scoring.records import ItemScore

Array = NDArray[np.float64]

ALPHA = 0.05
_CELLS_PER_BLOCK = 250_000
# Sums of the same numbers in another order differ in their last digits, and must still tie.
_TIE = 1e-12


@dataclass(frozen=True)
class Totals:
    """One system's scores, with a row for each video.

    A task's score is the mean of its parts, each of which is `sums` over `scored`. Most tasks have one part. Under a
    macro F1 each class is a part: twice its hits, over the times that it is the gold or the answer.
    """

    sums: Array
    scored: Array
    """Items that have a score. Like `sums`, it has a column for each part."""
    asked: Array
    """With a column for each task."""
    shares: Array
    """Shaped (parts, tasks): what each part counts for in each task."""

    def means(self, sums: Array, scored: Array) -> Array:
        """As in the official evaluators, a task with no readable answer scores 0."""
        return sums / np.maximum(scored, 1) @ self.shares


def totals(scores: Sequence[ItemScore], tasks: Sequence[Task]) -> Totals:
    units = [score.group or score.video_id for score in scores]
    row_of = {unit: row for row, unit in enumerate(sorted(set(units)))}
    rows, names = np.array([row_of[unit] for unit in units]), np.array([score.task for score in scores])
    values = np.array([score.score for score in scores], dtype=np.float64)
    sums, scored, asked, owners = [], [], [], []
    for column, task in enumerate(tasks):
        own = np.flatnonzero(names == task.name)
        known = own[~np.isnan(values[own])]
        asked.append(np.bincount(rows[own], minlength=len(row_of)))
        for numerators, denominators in _parts(task, [scores[place] for place in known], values[known]):
            sums.append(np.bincount(rows[known], numerators, len(row_of)))
            scored.append(np.bincount(rows[known], denominators, len(row_of)))
            owners.append(column)
    shares = np.eye(len(tasks))[owners] / np.bincount(owners)
    return Totals(_columns(sums), _columns(scored), _columns(asked), shares)


def _parts(task: Task, scores: Sequence[ItemScore], values: Array) -> Iterator[tuple[Array, Array]]:
    if not task.classes:
        yield values, np.ones_like(values)
    for name in task.classes:
        uses = np.array([(score.answer == name) + (score.gold == name) for score in scores], dtype=np.float64)
        yield uses * values, uses


def _columns(columns: Sequence[NDArray[np.generic]]) -> Array:
    return np.column_stack(columns).astype(np.float64)


def task_means(system: Totals) -> Array:
    return system.means(system.sums.sum(axis=0), system.scored.sum(axis=0))


def _blocks(resamples: int, videos: int) -> Iterator[int]:
    size = max(1, _CELLS_PER_BLOCK // videos)
    return (min(size, resamples - start) for start in range(0, resamples, size))


def bootstrap(systems: Sequence[Totals], resamples: int, random: np.random.Generator) -> list[Array]:
    """Each system's task means on the same resamples of the videos; NaN where a resample lacks the task."""
    videos = len(systems[0].asked)
    columns = np.hstack([systems[0].asked, *(part for system in systems for part in (system.sums, system.scored))])
    blocks = []
    for size in _blocks(resamples, videos):
        drawn = random.integers(videos, size=(size, videos)) + videos * np.arange(size)[:, None]
        blocks.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) @ columns)
    asked, rest = np.hsplit(np.vstack(blocks), [systems[0].asked.shape[1]])
    parts = np.hsplit(rest, 2 * len(systems))
    return [np.where(asked > 0, systems[0].means(*pair), np.nan) for pair in zip(parts[::2], parts[1::2], strict=True)]


def interval(
    value: float, draws: Array, videos: float, least: float, pairs: int = 1
) -> tuple[float, float] | tuple[None, None]:
    """The percentile interval, stretched about the value as Student's t stretches a normal, within `least` and 1.

    Plain percentiles are too narrow: slightly on 70 videos, and by more than half on 3. With several `pairs` of
    systems, it is stretched so that all their intervals hold together 95% of the time (Bonferroni).
    """
    if videos < 2:
        return None, None
    draws = draws[~np.isnan(draws)]
    stretch = np.sqrt(videos / (videos - 1)) * stdtrit(videos - 1, ALPHA / 2 / pairs) / ndtri(ALPHA / 2)
    ends = value + stretch * (np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2]) - value)
    low, high = np.clip(ends, min(least, draws.min()), max(1, draws.max()))
    return float(min(low, value)), float(max(high, value))


def effective_videos(draws: Array, videos_by_task: Array, videos: int) -> float:
    """How many videos a mean over tasks rests on: a task asked of few videos can bring most of the noise."""
    variances = np.nanvar(draws, axis=0)
    weight = (variances**2 / np.maximum(videos_by_task - 1, 1)).sum()
    # Welch and Satterthwaite's degrees of freedom, which are at least 1 but for rounding.
    return float(min(videos, max(2, 1 + variances.sum() ** 2 / weight))) if weight else videos


def sign_flips(a: Totals, b: Totals, resamples: int, random: np.random.Generator) -> Array:
    """B minus A by task when videos trade their two sets of scores. The first row trades none.

    Every trade is listed if there are no more than `resamples`, which makes the test exact.
    """
    gaps = np.hstack([b.sums - a.sums, b.scored - a.scored])
    gaps = gaps[(np.abs(gaps) > _TIE).any(axis=1)]
    videos = len(gaps)
    if 2**videos <= resamples:
        moved = (np.arange(2**videos)[:, None] >> np.arange(videos) & 1) @ gaps
    else:
        trades = (random.integers(2, size=(size, videos), dtype=bool) for size in _blocks(resamples, videos))
        moved = np.vstack([np.zeros(gaps.shape[1]), *(block @ gaps for block in trades)])
    sums, scored = np.hsplit(moved, 2)
    traded_b = b.means(b.sums.sum(axis=0) - sums, b.scored.sum(axis=0) - scored)
    return traded_b - a.means(a.sums.sum(axis=0) + sums, a.scored.sum(axis=0) + scored)


def p_value(flips: Array) -> float:
    """Two-sided. The observed difference, in first place, counts as one of the flips."""
    return float(np.mean(np.abs(flips) >= abs(flips[0]) - _TIE))


def holm(p_values: Sequence[float], tests: int | None = None) -> list[float]:
    """Holm's correction, which holds the chance of any false finding at the level, however the tests correlate.

    `tests` also counts those that were not made.
    """
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(
        np.asarray(p_values)[order] * ((tests or len(order)) - np.arange(len(order)))
    )
    return np.minimum(corrected, 1).tolist()
