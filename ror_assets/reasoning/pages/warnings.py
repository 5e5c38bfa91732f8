"""Reasons not to take a run's scores at face value."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.reasoning.pages.significance import JUDGED
from ror_assets.scoring.bertscore import unofficial_warning
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import ENOUGH_VIDEOS

_LENGTH_RATIO = 1.5
_GAP_IN_SHARES = 0.3


def run_warnings(
    scores: Sequence[ItemScore],
    validation_seconds: Sequence[float],
    test_seconds: Sequence[float],
    settings: ScoringSettings,
) -> list[str]:
    """`validation_seconds` and `test_seconds` are the lengths of those subsets' clips, one for each video."""
    holdout = [score for score in scores if score.subset == "holdout"]
    found = (
        unofficial_warning(settings),
        _few_videos(len({score.video_id for score in holdout})),
        _unlike_lengths(validation_seconds, test_seconds),
        _left_out([score for score in holdout if score.system == JUDGED]),
    )
    return [warning for warning in found if warning]


def _few_videos(videos: int) -> str | None:
    if videos >= ENOUGH_VIDEOS:
        return None
    return (
        f"Too few videos to tell systems apart: the holdout has {videos}, and a verdict takes {ENOUGH_VIDEOS}. "
        "Add videos, or give the holdout a larger share."
    )


def _unlike_lengths(validation: Sequence[float], test: Sequence[float]) -> str | None:
    if not validation or not test:
        return None
    from scipy.stats import ks_2samp

    shorter, longer = sorted((median(validation), median(test)))
    if longer > _LENGTH_RATIO * shorter:
        detail = f"the median is {median(validation):.1f} s against {median(test):.1f} s"
    else:
        # Equal medians can hide a tail of long clips on one side.
        spread = ks_2samp(validation, test)
        ends = ((min(validation), min(test)), (max(validation), max(test)))
        if spread.statistic < _GAP_IN_SHARES or spread.pvalue >= 0.01:
            return None
        if all(max(end) <= _LENGTH_RATIO * min(end) for end in ends):
            return None
        detail = (
            f"they last {min(validation):.1f} to {max(validation):.1f} s against {min(test):.1f} to {max(test):.1f} s"
        )
    return (
        f"Validation clips differ from test clips in length: {detail}. What wins on validation may lose on the test "
        "set. Annotate clips that are cut as the test clips are."
    )


def _left_out(scores: Sequence[ItemScore]) -> str | None:
    unscored, asked = Counter(s.task for s in scores if s.score is None), Counter(s.task for s in scores)
    if not unscored:
        return None
    counts = ", ".join(f"{count} of {asked[task]} in {task}" for task, count in unscored.items())
    return f"Items with an unreadable interval or gold answer are left out of their task's mean: {counts}."
