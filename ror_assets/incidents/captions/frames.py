"""Stage 1: a caption for the last frame of every k, and the objects seen."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from ror_assets.errors import RorError
from ror_assets.files import seed_for
from ror_assets.incidents.captions.asking import Failure, Form, ask_each, filled, one_line, prompt, request
from ror_assets.incidents.records import FrameCaption
from ror_assets.progress import meter
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.incidents import CaptionSettings
from ror_assets.video.records import Clip, Video
from ror_assets.video.timeline import frame_times
from ror_assets.vlm.interface import Batch, Model, Request

_Reading = tuple[str, tuple[str, ...]] | Failure
"""A caption and its objects."""


class _Scene(Form):
    caption: str = Field(min_length=1)
    objects: list[str]


def reference_frames(frame_count: int, every: int) -> list[int]:
    """The last frame of each segment, counted from 1. The final segment may be short."""
    return [*range(every, frame_count, every), frame_count]


def caption_frames(
    model: Model,
    videos: Sequence[Video],
    settings: CaptionSettings,
    seed: int = 0,
    heatmaps: Mapping[str, Video] | None = None,
) -> list[FrameCaption]:
    """`heatmaps` holds the gaze video of each clip that has one, by the clip's id."""
    captions: list[FrameCaption] = []
    total = sum(len(reference_frames(video.frame_count, settings.every)) for video in videos)
    with meter("Captioning frames", total) as advance:
        for video in videos:
            for caption in _captions(model, video, (heatmaps or {}).get(video.video_id), settings, seed):
                captions.append(caption)
                advance(1)
    return captions


def _captions(
    model: Model, video: Video, heatmap: Video | None, settings: CaptionSettings, seed: int
) -> Iterator[FrameCaption]:
    frames = reference_frames(video.frame_count, settings.every)
    try:
        times = frame_times(video)
    except (RorError, OSError) as error:
        yield FrameCaption(video.video_id, frames[0], 0.0, "", failure=str(error))
        return
    batches = [_batch(model, video, heatmap, frame, settings, seed) for frame in frames]
    for frame, read in zip(frames, _readings(model, batches), strict=True):
        if isinstance(read, Failure):
            yield FrameCaption(video.video_id, frame, times[frame - 1], "", failure=read.why)
        else:
            yield FrameCaption(video.video_id, frame, times[frame - 1], *read)


def _batch(
    model: Model, video: Video, heatmap: Video | None, frame: int, settings: CaptionSettings, seed: int
) -> Batch[Request]:
    clip = Clip(video, FrameSettings(size=settings.size), (frame - 1,), heatmap)
    text = prompt("caption_schema", gaze=heatmap is not None)
    return Batch(clip, (request(model, settings, text, seed_for(seed, video.digest, frame), _Scene),))


def _readings(model: Model, batches: Sequence[Batch[Request]]) -> Iterator[_Reading]:
    for replies in ask_each(model.generate, batches):
        scene = replies if isinstance(replies, Failure) else filled(replies[0], _Scene)
        if isinstance(scene, Failure):
            yield scene
        else:
            yield one_line(scene.caption), tuple(dict.fromkeys(filter(None, map(one_line, scene.objects))))
