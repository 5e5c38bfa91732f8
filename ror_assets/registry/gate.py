"""Whether a challenger has earned the champion's place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.resampling import ALPHA
from ror_assets.scoring.significance import ENOUGH_VIDEOS, Comparison, compare

# Enough resamples that this many would fall beyond the level by chance, so that a p-value can lie below it.
_RESAMPLES_BEYOND_LEVEL = 20
_MOST_RESAMPLES = 1_000_000


@dataclass(frozen=True)
class Ruling:
    passed: bool
    reason: str
    comparison: Comparison | None = None
    """The challenger minus its rival."""
    against_blind: Comparison | None = None
    """The challenger minus the blind baseline."""


def against_base(base: Sequence[ItemScore], first: Sequence[ItemScore], resamples: int, seed: int) -> Ruling:
    """The first system has nothing to displace, so a higher score is enough."""
    if not first:
        return Ruling(False, "No holdout video is left to score it on.")
    gap = compare(base, first, resamples, seed)
    side = "above" if gap.difference > 0 else "not above"
    return Ruling(gap.difference > 0, f"The first system scores {side} its untuned base ({gap.difference:+.4f}).", gap)


def level(attempt: int) -> float:
    """The p-value that the nth challenge on one holdout must beat.

    The levels add up to twice ALPHA, and half of a two-sided level is the chance of a false lead. So however many
    challengers that are no better are tried, the chance that any is promoted stays below ALPHA.
    """
    return 2 * ALPHA / (attempt * (attempt + 1))


def against_champion(
    champion: Sequence[ItemScore], challenger: Sequence[ItemScore], resamples: int, seed: int, attempt: int = 1
) -> Ruling:
    if not challenger:
        return Ruling(False, "Every holdout video was used to train or calibrate one of the two. Add annotated videos.")
    needed = min(math.ceil(_RESAMPLES_BEYOND_LEVEL / level(attempt)), _MOST_RESAMPLES)
    gap = compare(champion, challenger, max(resamples, needed), seed)
    figures = f"{gap.difference:+.4f}, p = {gap.p_value:.3f}, {gap.videos} videos"
    worse = [task for task, found in gap.by_task.items() if found.verdict == "worse"]
    if gap.verdict == "too few to tell":
        return Ruling(
            False, f"Too few videos to tell ({figures}); it takes {ENOUGH_VIDEOS} that neither has seen.", gap
        )
    if gap.verdict != "better":
        return Ruling(False, f"It is not significantly better than the champion ({figures}).", gap)
    if gap.p_value >= level(attempt):
        repeats = f"this is challenge {attempt} on these videos, which takes p below {level(attempt):.2g}"
        return Ruling(False, f"Its lead ({figures}) could be luck: {repeats}. Add annotated videos.", gap)
    if worse:
        return Ruling(False, f"It is better overall ({figures}), but significantly worse on {', '.join(worse)}.", gap)
    return Ruling(True, f"It is significantly better than the champion ({figures}), and worse on no task.", gap)


def loses(gap: Comparison | None) -> bool:
    return gap is not None and gap.difference < 0


def blind_warning(gap: Comparison | None) -> str:
    """Empty unless the system loses to the blind baseline."""
    if gap is None or not loses(gap):
        return ""
    return (
        f"It scores {-gap.difference:.4f} below the blind baseline, which never sees a video and answers from "
        "the wording alone. Nothing shows that its answers come from the video."
    )


def how_sure(gap: Comparison | None, rival: str) -> str:
    """One sentence on the gap to this rival, and whether chance could explain it."""
    if gap is None:
        return ""
    interval = "" if gap.low is None else f", 95% interval {gap.low:+.4f} to {gap.high:+.4f}"
    videos = f"{gap.videos} video{'s' * (gap.videos != 1)}"
    verdict = {
        "better": "a sure lead",
        "worse": "surely behind",
        "no clear difference": "this could be chance",
        "too few to tell": f"too few videos to be sure, as that takes {ENOUGH_VIDEOS}",
    }[gap.verdict]
    return f"Against {rival}: {gap.difference:+.4f} ({videos}{interval}, p = {gap.p_value:.3f}); {verdict}."
