"""Answers a form's date and time from the camera's burned-in clock, which no model reads better."""

from collections.abc import Mapping, Sequence

from ror_assets.dataset.items import Item, Subset
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.records import Candidate
from ror_assets.video.burned_clock import read_clock
from ror_assets.video.records import Clip


def from_clock(
    system: str, subset: Subset, items: Sequence[Item], clips: Mapping[str, Clip]
) -> tuple[list[Candidate], list[Item]]:
    """The candidates that the clock gives, and the items that are left for the model."""
    candidates, left = [], []
    for item in items:
        clip = clips.get(item.video_id)
        if answer := task_of(item).from_clock and clip and _reading(item, clip):
            candidates.append(Candidate(system, subset, item.item_id, item.video_id, item.task, answer))
        else:
            left.append(item)
    return candidates, left


def _reading(item: Item, clip: Clip) -> str | None:
    if (start := read_clock(clip.video)) is None:
        return None
    # The event may be anywhere in the clip, and the middle is nearest to all of it.
    middle = start.after(clip.video.duration / 2)
    value = middle.day if task_of(item).outcome == "date" else middle.time_of_day
    return value.isoformat() if value else None
