"""A clip's frames and their times as the parts of a request."""

import base64
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ror_assets.dataset.timestamps import spell
from ror_assets.video.encode import jpeg
from ror_assets.video.records import Clip, Frames

_TIME_TOLERANCE = 0.002
_MILLISECONDS = 1000.0
# The processor's own budget would make frames smaller as they become more, or enlarge small ones.
_ANY_SIZE = {"size": {"shortest_edge": 1, "longest_edge": 2**40}}
_QWEN = re.compile("qwen", re.IGNORECASE)
_SPREADS_FRAMES = re.compile(r"qwen-?2(?:[._]5)?-?vl", re.IGNORECASE)


@dataclass(frozen=True)
class Footage:
    parts: tuple[dict[str, Any], ...] = ()
    """They open the user's turn, so that all prompts on a clip share a prefix."""
    fields: dict[str, Any] = field(default_factory=dict)
    facts: str = ""
    """The text between the frames and the prompt."""
    system: str = ""
    """The system prompt."""


def as_images(frames: Frames) -> Footage:
    parts: list[dict[str, Any]] = []
    for time, image in zip(frames.times, _encoded(frames), strict=True):
        parts.append({"type": "text", "text": spell(time)})
        parts.append({"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{image}"}})
    return Footage(tuple(parts))


def is_shortened(model: str, clip: Clip | None) -> bool:
    """Qwen2.5-VL spreads the frames evenly over the video's length, so a window must be sent with its own."""
    return bool(clip and clip.shows_frames and len(clip.indices or ()) > 1 and _SPREADS_FRAMES.search(model))


def as_video_for(model: str, clip: Clip, frames: Frames) -> Footage:
    """As the model of this name is shown it in process."""
    count, duration = clip.video.frame_count, clip.video.duration
    if is_shortened(model, clip) and (span := frames.times[-1] - frames.times[0]) > 0:
        duration = span * len(frames.times) / (len(frames.times) - 1)
        times = tuple(time - frames.times[0] for time in frames.times)
        frames = replace(frames, times=times, indices=tuple(round(time * _MILLISECONDS) for time in times))
        count = round(duration * _MILLISECONDS)
    video = as_video(frames, count, duration)
    return replace(video, fields=video.fields | {"mm_processor_kwargs": _ANY_SIZE}) if _QWEN.search(model) else video


def as_video(frames: Frames, frame_count: int, duration: float) -> Footage:
    """Without `media_io_kwargs`, vLLM keeps 32 frames and takes them to be a second apart."""
    fps = frame_count / duration if duration else _MILLISECONDS
    indices: Sequence[int] = frames.indices
    if any(abs(index / fps - time) > _TIME_TOLERANCE for index, time in zip(indices, frames.times, strict=True)):
        # The server computes each time as index / fps, which is wrong at a variable frame rate.
        fps, frame_count = _MILLISECONDS, math.ceil(duration * _MILLISECONDS)
        indices = [round(time * fps) for time in frames.times]
    timing = {
        "num_frames": len(indices),
        "fps": fps,
        "frames_indices": list(indices),
        "total_num_frames": max(frame_count, len(indices), max(indices) + 1),
        "duration": duration,
        "do_sample_frames": False,
    }
    url = "data:video/jpeg;base64," + ",".join(_encoded(frames))
    return Footage(({"type": "video_url", "video_url": {"url": url}},), {"media_io_kwargs": {"video": timing}})


def _encoded(frames: Frames) -> list[str]:
    return [base64.b64encode(jpeg(image)).decode() for image in frames.images]
