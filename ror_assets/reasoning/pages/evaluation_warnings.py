"""Reasons not to take an evaluation's scores or submissions at face value."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.records import Candidate
from ror_assets.reasoning.specialists.blind import BLIND
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.significance import ENOUGH_VIDEOS


def evaluation_warnings(
    items: Sequence[Item], candidates: Sequence[Candidate], scores: Sequence[ItemScore], unasked_videos: int
) -> Iterator[str]:
    videos, units = len({item.video_id for item in items}), len({one.group or one.video_id for one in scores})
    if unasked_videos:
        yield f"This is a trial on {videos:,} of {videos + unasked_videos:,} videos, and so are its submissions."
    if 0 < units < ENOUGH_VIDEOS:
        yield (
            f"Too few videos to tell models apart: {units}, with each group as one. A verdict takes {ENOUGH_VIDEOS}."
        )
    own = [one for one in candidates if one.system != BLIND]
    if unseen := len({one.item_id for one in own if not one.saw_video}):
        yield f"Questions whose video is missing were answered without it, and are not scored: {unseen:,}."
    if scores and (unanswered := sum(not item.answer.strip() for item in items)):
        yield f"Questions with no gold answer are in the submissions, and are not scored: {unanswered:,}."
    is_open = {item.item_id for item in items if task_of(item).is_open}
    for system, count in Counter(one.system for one in own if one.item_id in is_open and not one.answer).items():
        yield f"{system} left {count:,} open answers blank. A stock sentence is submitted and scored for each."
    asked = Counter((one.system, one.task) for one in scores)
    for (system, task), count in Counter((one.system, one.task) for one in scores if one.score is None).items():
        yield (
            f"{system}: {count:,} of {asked[system, task]:,} items of {task} have an unreadable interval or gold "
            "answer, and are left out of its mean."
        )
