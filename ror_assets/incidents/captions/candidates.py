"""Stage 3: a candidate report from each window of frames around the incident frame."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ror_assets.dataset.items import by_video
from ror_assets.files import seed_for
from ror_assets.incidents.captions.asking import (
    Failure,
    Filled,
    Form,
    ask_each,
    filled,
    prompt,
    request,
    sampled,
    sentences,
)
from ror_assets.incidents.captions.forms import Fields, Reconciled, Whole, Words
from ror_assets.incidents.captions.sheet import CAPTIONS
from ror_assets.incidents.captions.voting import most_central, vote
from ror_assets.incidents.records import CandidateReport, Onset, Report
from ror_assets.incidents.vocabulary import LABELS, NO_CRASH, NO_INCIDENT, SEVERITIES, UNKNOWN
from ror_assets.progress import track
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.incidents import ReportSettings, Window
from ror_assets.video.records import Clip, Video
from ror_assets.vlm.interface import Batch, Model, Reply, Request

_LISTS = {"severities": SEVERITIES, "labels": list(LABELS)}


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
            candidates.append(CandidateReport(video.video_id, key, result, window.name, frames, None, number))
    return candidates


def _view(video: Video, onset: Onset | None, window: Window, settings: ReportSettings, seed: int) -> _View | Failure:
    if onset is None or onset.frame is None:
        return Failure((onset and onset.failure) or "no onset was looked for")
    frames = window_frames(onset.frame, window, video.frame_count)
    clip = Clip(video, FrameSettings(size=settings.size), tuple(frame - 1 for frame in frames))
    all_clear = onset.outcome == "nothing" and not settings.second_look
    return _View(clip, onset.frame, frames, all_clear, seed_for(seed, clip.key))


def _reports(model: Model, views: Sequence[_View], settings: ReportSettings) -> Iterator[Report | Failure]:
    # A few clips at a time, so that the reconciling step still finds their frames in the model's cache.
    span = model.abilities.clips_at_once if settings.reconcile else max(len(views), 1)
    for part in (views[start : start + span] for start in range(0, len(views), span)):
        drafts = _drafts(model, [view for view in part if settings.reconcile and not view.all_clear], settings)
        failed = {view: draft for view, draft in drafts.items() if isinstance(draft, Failure)}
        written = {view: draft for view, draft in drafts.items() if not isinstance(draft, Failure)}
        asked = [view for view in part if view not in failed]
        batches = [Batch(view.clip, _requests(model, view, settings, written.get(view, ()))) for view in asked]
        replied = ask_each(model.generate, batches)
        for view in part:
            replies = failed.get(view) or next(replied)
            if isinstance(replies, Failure):
                yield replies
            elif view.all_clear:
                yield _quiet(view, replies[0])
            else:
                yield _voted(view, replies, Reconciled if settings.reconcile else Whole)
        # The back end ends its work only when its stream does.
        next(replied, None)


def _drafts(model: Model, views: Sequence[_View], settings: ReportSettings) -> dict[_View, list[str] | Failure]:
    """For each view the closed fields and the captions, as JSON. Neither is written with the other in sight."""
    batches = [
        Batch(view.clip, _step(model, view, settings, Fields) + _step(model, view, settings, Words)) for view in views
    ]
    return {
        view: replies if isinstance(replies, Failure) else _draft(view, replies, settings.samples)
        for view, replies in zip(views, ask_each(model.generate, batches), strict=True)
    }


def _draft(view: _View, replies: Sequence[Reply], samples: int) -> list[str] | Failure:
    closed, written = _voted(view, replies[:samples], Fields), _readable(replies[samples:], Words)
    if isinstance(closed, Failure):
        return closed
    if isinstance(written, Failure):
        return written
    fields = {name: getattr(closed, name) for name in Fields.model_fields if name != "begins"}
    begins = None if closed.detection == NO_INCIDENT else view.frames.index(closed.onset_frame or view.onset) + 1
    words = {name: most_central([getattr(form, name) for form in written]) for name in CAPTIONS}
    return [json.dumps(draft, ensure_ascii=False) for draft in ({"begins": begins, **fields}, words)]


def _requests(model: Model, view: _View, settings: ReportSettings, drafts: Sequence[str]) -> tuple[Request, ...]:
    if view.all_clear:
        return (request(model, settings, prompt("report_scene"), view.seed),)
    if settings.reconcile:
        return _step(model, view, settings, Reconciled, drafts)
    text = prompt("report_schema", frames=len(view.frames), place=view.frames.index(view.onset) + 1, **_LISTS)
    return sampled(request(model, settings, text, view.seed, Whole), settings.samples)


def _step(
    model: Model, view: _View, settings: ReportSettings, form: type[Form], drafts: Sequence[str] = ()
) -> tuple[Request, ...]:
    parts = {"fields": issubclass(form, Fields), "captions": issubclass(form, Words), "drafts": drafts}
    text = prompt("report_step", frames=len(view.frames), **parts, **_LISTS)
    return sampled(request(model, settings, text, view.seed, form), settings.samples)


def _readable(replies: Sequence[Reply], form: type[Filled]) -> list[Filled] | Failure:
    """A reply that cannot be read has no vote."""
    read = [filled(reply, form) for reply in replies]
    return [one for one in read if not isinstance(one, Failure)] or next(
        one for one in read if isinstance(one, Failure)
    )


def _voted(view: _View, replies: Sequence[Reply], form: type[Form]) -> Report | Failure:
    """Even a vote of one makes the report's fields agree with each other."""
    forms = _readable(replies, form)
    return forms if isinstance(forms, Failure) else vote([_report(view, one) for one in forms])


def _report(view: _View, form: Form) -> Report:
    values: dict[str, Any] = dict.fromkeys(CAPTIONS, "") | form.model_dump()
    onset = dict(enumerate(view.frames, start=1)).get(values.pop("begins", 0), view.onset)
    return Report(view.clip.video.video_id, 1 if values["detection"] == NO_INCIDENT else onset, **values)


def _quiet(view: _View, scene: Reply) -> Report | Failure:
    """The report on a clip in which nothing happened. The published runs give such a clip frame 1."""
    caption = sentences(scene)
    if isinstance(caption, Failure):
        return Failure(f"no caption: {caption.why}")
    video_id = view.clip.video.video_id
    return Report(video_id, 1, NO_INCIDENT, NO_CRASH, 0, UNKNOWN, 0, 0, 0, 0, caption, "No incident observed.")
