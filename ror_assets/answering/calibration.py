"""Fits, on validation alone, how far the judge is to be trusted."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from statistics import fmean

from ror_assets.answering.records import Calibration, Hearing, Margin, Rubric
from ror_assets.answering.routing import score_lookup
from ror_assets.project.settings.answering import JudgeSettings
from ror_assets.scoring.records import ItemScore

# Servers without log-probabilities answer with exactly 0 and 1.
_SUREST = 1 - 1e-4


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1 - _SUREST), _SUREST)
    return math.log(probability / (1 - probability))


def _both_orders(hearing: Hearing, rubric: Rubric) -> tuple[float, float] | None:
    """The log-odds for the challenger when it is shown first, and when last."""
    first, last = hearing.for_challenger(rubric, True), hearing.for_challenger(rubric, False)
    return None if first is None or last is None else (log_odds(first), log_odds(last))


def preference(hearing: Hearing) -> float | None:
    """The log-odds for the challenger, with position cancelled. None if either order was unreadable."""
    both = _both_orders(hearing, "neutral")
    # Rounded, so that a judge that only follows position gives exactly 0.
    return round(fmean(both), 6) if both else None


def fit(hearings: Sequence[Hearing], scores: Sequence[ItemScore], settings: JudgeSettings) -> Calibration:
    """Hearings and scores of other subsets are ignored."""
    hearings = sorted(
        (hearing for hearing in hearings if hearing.subset == "validation"),
        key=lambda hearing: (hearing.task, hearing.item_id),
    )
    values = score_lookup(scores, "validation")
    leans = [(both[0] - both[1]) / 2 for hearing in hearings if (both := _both_orders(hearing, "guided"))]
    return Calibration(
        tuple(
            _fit_margin(task, list(heard), values, settings.caution)
            for task, heard in groupby(hearings, key=lambda hearing: hearing.task)
        ),
        fmean(leans) if leans else 0.0,
    )


def _fit_margin(
    task: str, hearings: Sequence[Hearing], values: Mapping[tuple[str, str], float], caution: float
) -> Margin:
    """Lower the margin step by step, and keep the one whose gain is highest after taking off its standard errors.

    The plain best gain is nearly always positive, even for a judge of pure noise.
    """
    levels: dict[float, list[tuple[str, float]]] = {}
    for hearing in hearings:
        if (level := preference(hearing)) is not None:
            expected, challenger = (values[system, hearing.item_id] for system in hearing.ranking[:2])
            levels.setdefault(level, []).append((hearing.video_id, challenger - expected))
    contested = sum(map(len, levels.values()))
    best, best_bound = Margin(task, None, 0.0, contested), 0.0
    steps = sorted((level for level in levels if level > 0), reverse=True)
    by_video: dict[str, float] = {}
    total = squares = 0.0
    for level, below in zip(steps, [*steps[1:], 0.0], strict=False):
        for video_id, gain in levels[level]:
            before = by_video.get(video_id, 0.0)
            by_video[video_id] = before + gain
            total += gain
            squares += (before + gain) ** 2 - before**2
        bound = total - caution * math.sqrt(max(squares, 0.0))
        if bound > best_bound:
            best, best_bound = Margin(task, (level + below) / 2, total / len(hearings), contested), bound
    return best
