"""The frames that one specialist is shown: how many, gathered around what was found, and with its boxes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ror_assets.dataset.items import by_video
from ror_assets.dataset.timestamps import spell
from ror_assets.perception.records import Course, Fact
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.reasoning.claims.sheet import EVENT_TOPICS, is_timed
from ror_assets.video.clock import Seconds
from ror_assets.video.records import Clip, Mark
from ror_assets.video.sampling import evenly_spaced
from ror_assets.video.timeline import timeline_of

_BEFORE, _AFTER = 1.0, 1.5
"""Seconds around an event that show the approach and the outcome."""
_MOST_EVENTS = 3
_LEAST_CONFIDENCE = 0.5
_BOX_OUTLASTS = 0.1
"""Seconds before and after a road user's course for which its nearest box still holds."""


def framed(clips: Mapping[str, Clip], frames: FrameSettings, facts: Sequence[Fact]) -> dict[str, Clip]:
    found = by_video(
        fact for fact in facts if fact.topic in EVENT_TOPICS and is_timed(fact) and fact.confidence >= _LEAST_CONFIDENCE
    )
    return {
        video_id: _framed(replace(clip, frames=frames), found.get(video_id, ())) for video_id, clip in clips.items()
    }


def _framed(clip: Clip, events: Sequence[Fact]) -> Clip:
    if not (events and clip.shows_frames):
        return clip
    events = sorted(events, key=lambda fact: (fact.topic != "collision", -fact.confidence, fact.start))[:_MOST_EVENTS]
    times = timeline_of(clip.video).times
    shown = even = evenly_spaced(times, clip.frames.count)
    if clip.frames.spacing == "events":
        moments = [(fact.start + fact.end) / 2 if fact.at is None else fact.at for fact in events]
        shown = _gathered(times, clip.frames.count, moments)
    if shown != even:
        # Some models are told only a frame rate, or whole seconds.
        told = f"The frames are from {', '.join(spell(times[index]) for index in shown)}."
        clip = replace(clip, indices=shown, facts="\n".join(filter(None, [told, clip.facts])))
    courses = [course for fact in events for course in fact.courses] if clip.frames.boxes else []
    return replace(clip, marks=tuple(mark for course in courses for mark in _marks(course, times, shown)))


def _gathered(times: Seconds, count: int, moments: Sequence[float]) -> tuple[int, ...]:
    """Half of the frames stay even, as a question may be about anything, and perception may be wrong."""
    kept = evenly_spaced(times, count // 2) if count > 1 else ()
    spare, moments = min(count, len(times)) - len(kept), moments[: count - len(kept)]
    wanted: list[float] = []
    for moment, share in zip(moments, np.array_split(np.arange(spare), len(moments)), strict=True):
        # The moment itself, and the rest to both sides of it.
        before = max(0, len(share) - 1) // 2
        wanted += np.linspace(moment, moment - _BEFORE, before + 1)[1:].tolist()
        wanted += np.linspace(moment, moment + _AFTER, len(share) - before).tolist()
    is_free = np.ones(len(times), dtype=bool)
    is_free[list(kept)] = False
    for time in wanted:
        is_free[np.argmin(np.where(is_free, np.abs(times - time), np.inf))] = False
    return tuple(np.flatnonzero(~is_free).tolist())


def _marks(course: Course, times: Seconds, shown: Sequence[int]) -> Iterator[Mark]:
    known, *values = (
        np.array([(one.time, one.x, one.y, one.width, one.height) for one in course.points]).reshape(-1, 5).T
    )
    for index in shown:
        if known.size and known[0] - _BOX_OUTLASTS <= times[index] <= known[-1] + _BOX_OUTLASTS:
            yield Mark(index, *(round(float(np.interp(times[index], known, series)), 3) for series in values))
