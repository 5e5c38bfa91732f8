"""Where the two jobs meet: the caption method's frame captions, as facts for the questions."""

from collections.abc import Sequence
from itertools import groupby

from ror_assets.dataset.items import by_video
from ror_assets.errors import RorError
from ror_assets.incidents.captions.frames import caption_frames
from ror_assets.perception.records import Fact
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reasoning.claims.own_facts import Told, all_told_facts
from ror_assets.video.records import Video
from ror_assets.vlm.interface import Model

# A model's caption is never sure enough to reject a trace or overrule a specialist.
CAPTION_IS_RIGHT = 0.8


def facts_from_captions(model: Model, videos: Sequence[Video], recipe: Recipe) -> list[Fact]:
    """Frames that follow each other with one caption make one fact."""
    captions = caption_frames(model, videos, recipe.incidents.captions, recipe.seed)
    if captions and all(one.failure for one in captions):
        raise RorError(f"facts.captions is on, and no frame could be captioned: {captions[0].failure}")
    told: dict[str, list[Told]] = {}
    for video_id, its in by_video(captions).items():
        for text, alike in groupby(its, key=lambda one: one.caption):
            times = [one.time for one in alike]
            told.setdefault(video_id, []).append(Told(text, (times[0], times[-1]), CAPTION_IS_RIGHT, "captions"))
    return all_told_facts(told, {video.video_id: video.duration for video in videos})
