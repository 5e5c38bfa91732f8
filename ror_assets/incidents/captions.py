"""Stage 1: a caption for the last frame of every k, and the objects seen."""

import re
from collections.abc import Mapping, Sequence

from pydantic import Field

from ror_assets.errors import RorError
from ror_assets.files import seed_for
from ror_assets.incidents.asking import Failure, Form, ask_each, filled, one_line, prompt, request, sentences
from ror_assets.incidents.records import FrameCaption
from ror_assets.progress import track
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.incidents import CaptionSettings
from ror_assets.video.records import Clip, Video
from ror_assets.video.timeline import frame_times
from ror_assets.vlm.interface import Batch, Model, Reply, Request

_OBJECT_WORDS = {
    "pedestrian": r"pedestrians?|persons?|people|(?:wo)?m[ae]n|child(?:ren)?|kids?|boys?|girls?",
    "cyclist": r"(?:bi|motor)?cycl(?:e|ist)s?|(?:motor)?bikes?|scooters?|mopeds?",
    "animal": r"animals?|dogs?|cats?|deer|cows?|cattle|horses?|sheep|goats?|birds?|kangaroos?|bears?|moose|ducks?",
    "vehicle": r"vehicles?|cars?|trucks?|lorr(?:y|ies)|bus(?:es)?|vans?|suvs?|taxis?|sedans?|trams?",
    "obstacle": r"obstacles?|debris|barriers?|guardrails?|cones?",
}
_NOT_SEEN = re.compile(
    r"\b(?:no|without)\b.*?(?=[.;]|\bbut\b|$)|\bego[- ]\w+|\bpedestrian (?:crossing|crosswalk)(?! (?:the|a|in)\b)"
    r"|\b(?:bike|bicycle|cycle|bus|car) (?:lane|stop|park)"
)


class _Scene(Form):
    caption: str = Field(min_length=1)
    objects: list[str]


def reference_frames(frame_count: int, every: int) -> list[int]:
    """The last frame of each segment, counted from 1. The final segment may be short."""
    return [*range(every, frame_count, every), frame_count]


def objects_named(caption: str) -> tuple[str, ...]:
    seen = _NOT_SEEN.sub(" ", caption.lower())
    return tuple(kind for kind, words in _OBJECT_WORDS.items() if re.search(rf"\b(?:{words})\b", seen))


def caption_frames(
    model: Model,
    videos: Sequence[Video],
    settings: CaptionSettings,
    seed: int = 0,
    heatmaps: Mapping[str, Video] | None = None,
) -> list[FrameCaption]:
    """`heatmaps` holds the gaze video of each clip that has one, by the clip's id."""
    captions: list[FrameCaption] = []
    for video in track(videos, "Captioning frames", len(videos)):
        frames = reference_frames(video.frame_count, settings.every)
        try:
            times = frame_times(video)
        except (RorError, OSError) as error:
            captions.append(FrameCaption(video.video_id, frames[0], 0.0, "", failure=str(error)))
            continue
        heatmap = (heatmaps or {}).get(video.video_id)
        batches = [_batch(model, video, heatmap, frame, settings, seed) for frame in frames]
        for frame, replies in zip(frames, ask_each(model.generate, batches), strict=True):
            read = replies if isinstance(replies, Failure) else _read(replies[0], settings)
            if isinstance(read, Failure):
                captions.append(FrameCaption(video.video_id, frame, times[frame - 1], "", failure=read.why))
            else:
                captions.append(FrameCaption(video.video_id, frame, times[frame - 1], *read))
    return captions


def _batch(
    model: Model, video: Video, heatmap: Video | None, frame: int, settings: CaptionSettings, seed: int
) -> Batch[Request]:
    clip = Clip(video, FrameSettings(size=settings.size), (frame - 1,), heatmap)
    text = prompt(f"caption_{settings.method}", gaze=heatmap is not None)
    form = _Scene if settings.method == "schema" else None
    return Batch(clip, (request(model, settings, text, seed_for(seed, video.digest, frame), form),))


def _read(reply: Reply, settings: CaptionSettings) -> tuple[str, tuple[str, ...]] | Failure:
    if settings.method == "sentence":
        caption = sentences(reply)
        return caption if isinstance(caption, Failure) else (caption, objects_named(caption))
    form = filled(reply, _Scene)
    if isinstance(form, Failure):
        return form
    return one_line(form.caption), tuple(dict.fromkeys(filter(None, (one_line(name) for name in form.objects))))
