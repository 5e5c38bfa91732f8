"""Stage 3: a candidate report from each window of frames around the incident frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, field_validator

from ror_assets.dataset.items import by_video
from ror_assets.files import seed_for
from ror_assets.incidents.captions.asking import Failure, Form, ask_each, filled, one_line, prompt, request
from ror_assets.incidents.captions.interview import Interview, quiet_report
from ror_assets.incidents.captions.sheet import listed_label, listed_severity
from ror_assets.incidents.captions.voting import vote
from ror_assets.incidents.records import CandidateReport, Onset, Report
from ror_assets.incidents.vocabulary import LABELS, NO_INCIDENT, SEVERITIES
from ror_assets.progress import track
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.incidents import ReportSettings, Window
from ror_assets.video.records import Clip, Video
from ror_assets.vlm.interface import Batch, Model, Reply, Request


class _Filed(Form):
    # The words come first, so that the model has described the scene before it must classify it.
    caption_before: str = Field(min_length=1)
    reason: str = Field(min_length=1)
    detection: Literal[-1, 0, 1]
    severity: Literal[SEVERITIES]  # type: ignore[valid-type]
    ego_involved: Literal[0, 1]
    label: Literal[tuple(LABELS)]  # type: ignore[valid-type]
    cyclists: int = Field(ge=0, le=999)
    animals: int = Field(ge=0, le=999)
    pedestrians: int = Field(ge=0, le=999)
    vehicles: int = Field(ge=0, le=999)

    @field_validator("severity", "label", mode="before")
    @classmethod
    def _as_listed(cls, value: object) -> str:
        return listed_label(listed_severity(str(value)))

    @field_validator("detection", "ego_involved", mode="before")
    @classmethod
    def _as_number(cls, value: object) -> object:
        return int(value) if isinstance(value, str) else value


@dataclass(frozen=True)
class _View:
    """One window of one clip."""

    clip: Clip
    onset: int
    frames: tuple[int, ...]
    all_clear: bool
    """Nothing happened, so only the scene is described."""
    seed: int


def window_frames(onset: int, window: Window, frame_count: int) -> tuple[int, ...]:
    """F(i, k, t), counted from 1, without the frames that fall outside the video."""
    frames = range(onset - window.before * window.step, onset + window.after * window.step + 1, window.step)
    return tuple(frame for frame in frames if 1 <= frame <= frame_count)


def write_candidates(
    model: Model, key: str, videos: Sequence[Video], onsets: Sequence[Onset], settings: ReportSettings, seed: int = 0
) -> list[CandidateReport]:
    """One candidate for each onset and window, from the model that the recipe calls `key`."""
    onsets_of = by_video(onsets)
    plans = [
        (video, number, window, _view(video, onset, window, settings, seed))
        for video in videos
        for number, onset in enumerate(onsets_of.get(video.video_id) or [None])
        for window in settings.windows
    ]
    views = [view for *_, view in plans if isinstance(view, _View)]
    results = dict(zip(views, track(_reports(model, views, settings), f"Reports by {key}", len(views)), strict=True))
    candidates = []
    for video, number, window, view in plans:
        result, frames = (view, ()) if isinstance(view, Failure) else (results[view], view.frames)
        if isinstance(result, Failure):
            candidates.append(CandidateReport(video.video_id, key, None, window.name, frames, result.why, number))
        else:
            # A vote of one makes its fields agree with each other.
            candidates.append(CandidateReport(video.video_id, key, vote([result]), window.name, frames, None, number))
    return candidates


def _view(video: Video, onset: Onset | None, window: Window, settings: ReportSettings, seed: int) -> _View | Failure:
    if onset is None or onset.frame is None:
        return Failure((onset and onset.failure) or "no onset was looked for")
    frames = window_frames(onset.frame, window, video.frame_count)
    clip = Clip(video, FrameSettings(size=settings.size), tuple(frame - 1 for frame in frames))
    all_clear = onset.outcome == "nothing" and not settings.second_look
    return _View(clip, onset.frame, frames, all_clear, seed_for(seed, clip.key))


def _reports(model: Model, views: Sequence[_View], settings: ReportSettings) -> Iterator[Report | Failure]:
    if settings.method == "choose":
        for view in views:
            yield Interview(model, view.clip, settings, view.seed).report(view.onset, view.all_clear)
        return
    batches = [Batch(view.clip, (_request(model, view, settings),)) for view in views]
    for view, replies in zip(views, ask_each(model.generate, batches), strict=True):
        yield replies if isinstance(replies, Failure) else _read(view, replies[0])


def _request(model: Model, view: _View, settings: ReportSettings) -> Request:
    if view.all_clear:
        return Interview(model, view.clip, settings, view.seed).scene_request()
    place = view.frames.index(view.onset) + 1
    text = prompt("report_schema", frames=len(view.frames), place=place, severities=SEVERITIES, labels=list(LABELS))
    return request(model, settings, text, view.seed, _Filed)


def _read(view: _View, reply: Reply) -> Report | Failure:
    video_id = view.clip.video.video_id
    if view.all_clear:
        return quiet_report(video_id, reply)
    form = filled(reply, _Filed)
    if isinstance(form, Failure):
        return form
    values = form.model_dump()
    values.update(caption_before=one_line(form.caption_before), reason=one_line(form.reason))
    return Report(video_id, 1 if form.detection == NO_INCIDENT else view.onset, **values)
