"""What each specialist is taught."""

from collections.abc import Mapping, Sequence

from ror_assets.dataset.items import Item, by_video
from ror_assets.reasoning.specialists.prompting import SECTION_TAGS, Query, Style, join_sections, queries_for
from ror_assets.reasoning.traces.records import Trace
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets.video.records import Clip


def lessons_for(
    style: Style, items: Sequence[Item], traces: Mapping[str, Trace], clips: Mapping[str, Clip] | None
) -> list[Lesson]:
    """One lesson a video. `traces` is by item id; an item without one is taught with its original reasoning.

    Without `clips`, the lessons are for a blind adapter.
    """

    def target(query: Query) -> Target:
        if query.merged:
            sections = {SECTION_TAGS[item.task]: item.training_answer for item in query.items}
            return Target(query.prompt, join_sections(sections))
        (item,) = query.items
        if style == "answer":
            return Target(query.prompt, item.training_answer)
        trace = traces.get(item.item_id)
        return Target(query.prompt, item.training_answer, trace.text if trace else item.reasoning)

    return [
        Lesson(
            None if clips is None else clips[video_id],
            tuple(target(query) for query in queries_for(style, asked)),
        )
        for video_id, asked in by_video(items).items()
        # Answers about a video that it cannot see would teach a sighted specialist to make things up.
        if clips is None or video_id in clips
    ]
