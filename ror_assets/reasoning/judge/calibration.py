"""Fits, on validation alone, how far the judge is to be trusted."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, pstdev

from ror_assets.project.settings.answering import CHECKED, JudgeSettings
from ror_assets.reasoning.judge.routing import score_lookup
from ror_assets.reasoning.records import Calibration, Check, Hearing, Margin, Rubric
from ror_assets.scoring.records import ItemScore

REFUTED, GUESSED = "expected_refuted", "expected_guessed"
# Servers without log-probabilities answer with exactly 0 and 1.
_SUREST = 1 - 1e-4
# In standard errors. It keeps the chance that any of ten tasks passes alone by luck below that of the pooled test.
_LONE_TASK_HANDICAP = 1.0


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


def checked_preference(hearing: Hearing) -> float | None:
    """The log-odds for the first rival, from the facts and the two specialists' confidence. None with no rival."""

    def merit(check: Check) -> float:
        return log_odds(check.support) + (log_odds(check.confidence) if check.confidence else 0.0)

    return round(merit(hearing.checks[1]) - merit(hearing.checks[0]), 6) if hearing.checks else None


def objection(hearing: Hearing) -> tuple[str, str] | None:
    """Where the answer that stands is refuted or a mere guess: the first rival that is neither, and the ground."""
    if not hearing.checks:
        return None
    kept, *rivals = hearing.checks
    ground = REFUTED if kept.refuted_by else GUESSED if kept.confidence == 0 else None
    rival = next((rival for rival in rivals if not rival.refuted_by and rival.confidence != 0), None)
    return (rival.system, ground) if ground and rival else None


@dataclass(frozen=True)
class _Trial:
    """A contested validation item."""

    video_id: str
    preference: float
    gain: float
    """The challenger's score less the expected winner's."""


def fit(hearings: Sequence[Hearing], scores: Sequence[ItemScore], settings: JudgeSettings) -> Calibration:
    """Hearings and scores of other subsets are ignored."""
    # Standard errors are taken over videos, and those of one group are one witness.
    groups = {score.video_id: score.group for score in scores if score.group}
    hearings = sorted(
        (
            replace(hearing, video_id=groups.get(hearing.video_id, hearing.video_id))
            for hearing in hearings
            if hearing.subset == "validation"
        ),
        key=lambda hearing: (hearing.task, hearing.item_id),
    )
    values = score_lookup(scores, "validation")
    margins, skill = _fit_margins(hearings, values, settings, preference, lambda hearing: hearing.ranking)
    leans = [(both[0] - both[1]) / 2 for hearing in hearings if (both := _both_orders(hearing, "guided"))]
    calibration = Calibration(margins, fmean(leans) if leans else 0.0, skill)
    if settings.policy != CHECKED:
        return calibration
    checked, _ = _fit_margins(
        hearings, values, settings, checked_preference, lambda hearing: [check.system for check in hearing.checks]
    )
    gains = {REFUTED: 0.0, GUESSED: 0.0}
    for hearing in hearings:
        if found := objection(hearing):
            rival, ground = found
            gains[ground] += values[rival, hearing.item_id] - values[hearing.kept, hearing.item_id]
    return replace(
        calibration, checked_margins=checked, objections_stand=gains[REFUTED] >= 0, guesses_yield=gains[GUESSED] >= 0
    )


def _fit_margins(
    hearings: Sequence[Hearing],
    values: Mapping[tuple[str, str], float],
    settings: JudgeSettings,
    prefer: Callable[[Hearing], float | None],
    parties: Callable[[Hearing], Sequence[str]],
) -> tuple[tuple[Margin, ...], float]:
    """Each task's margin, and the skill over all. `parties` gives the expected winner and then its challenger."""
    sizes = Counter(hearing.task for hearing in hearings)
    trials: dict[str, list[_Trial]] = {task: [] for task in sizes}
    for hearing in hearings:
        if (level := prefer(hearing)) is not None:
            expected, challenger = (values[system, hearing.item_id] for system in parties(hearing)[:2])
            trials[hearing.task].append(_Trial(hearing.video_id, level, challenger - expected))
    # Ten tasks give luck ten chances to show a gain, so the judge must first show skill.
    skill = _skill(trials.values())
    margins = tuple(
        _fit_margin(task, trials[task], size, settings.caution)
        if max(skill, _skill([trials[task]]) - _LONE_TASK_HANDICAP) >= settings.least_skill
        else Margin(task, None, 0.0, len(trials[task]))
        for task, size in sizes.items()
    )
    return margins, skill


def _skill(tasks: Iterable[Sequence[_Trial]]) -> float:
    """By how many standard errors, over videos, the judge's preference rises with the challenger's gain."""
    by_video: dict[str, float] = {}
    for trials in tasks:
        if len(trials) > 1:
            levels = _standardised([trial.preference for trial in trials])
            gains = _standardised([trial.gain for trial in trials])
            for trial, level, gain in zip(trials, levels, gains, strict=True):
                by_video[trial.video_id] = by_video.get(trial.video_id, 0.0) + level * gain
    error = math.hypot(*by_video.values())
    return sum(by_video.values()) / error if error else 0.0


def _standardised(values: Sequence[float]) -> list[float]:
    """Accuracy moves by whole points and BERTScore by hundredths, yet each task should count alike."""
    centre, spread = fmean(values), pstdev(values)
    return [(value - centre) / spread if spread else 0.0 for value in values]


def _fit_margin(task: str, trials: Sequence[_Trial], size: int, caution: float) -> Margin:
    """Lower the margin step by step, and keep the one whose gain is highest after taking off its standard errors.

    The plain best gain is nearly always positive, even for a judge of pure noise.
    """
    levels: dict[float, list[_Trial]] = {}
    for trial in trials:
        levels.setdefault(trial.preference, []).append(trial)
    best, best_bound = Margin(task, None, 0.0, len(trials)), 0.0
    steps = sorted((level for level in levels if level > 0), reverse=True)
    by_video: dict[str, float] = {}
    total = squares = 0.0
    for level, below in zip(steps, [*steps[1:], 0.0], strict=False):
        for trial in levels[level]:
            before = by_video.get(trial.video_id, 0.0)
            by_video[trial.video_id] = before + trial.gain
            total += trial.gain
            squares += (before + trial.gain) ** 2 - before**2
        bound = total - caution * math.sqrt(max(squares, 0.0))
        if bound > best_bound:
            best, best_bound = Margin(task, (level + below) / 2, total / size, len(trials)), bound
    return best
