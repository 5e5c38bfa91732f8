"""Stage 2: a text model picks the incident frame from the captions, or says that nothing happened."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from ror_assets.files import seed_for
from ror_assets.incidents.captions.asking import Failure, Form, ask_text, filled, one_line, prompt, request, sampled
from ror_assets.incidents.records import FrameCaption, Onset
from ror_assets.progress import track
from ror_assets.project.settings.incidents import OnsetSettings
from ror_assets.vlm.interface import Model, Reply

_CAPTION_BYTES = 400
_OBJECTS_BYTES = 100

Captions = Sequence[FrameCaption]


class _Pick(Form):
    incident_frame: int | None


def find_onsets(model: Model, captions: Captions, settings: OnsetSettings, seed: int = 0) -> list[Onset]:
    """For each video in `captions`, its plainest onset, and after it any further ones up to `settings.most`."""
    clips: dict[str, list[FrameCaption]] = defaultdict(list)
    for caption in captions:
        clips[caption.video_id].append(caption)
    readable: dict[str, Captions] = {
        video_id: sorted(captioned, key=lambda caption: caption.frame)
        for video_id, clip in clips.items()
        if (captioned := [caption for caption in clip if not caption.failure])
    }

    found = _read(model, readable, settings, seed)
    onsets = {video_id: [_checked(found.get(video_id), clip)] for video_id, clip in clips.items()}
    for _ in range(settings.most - 1):
        readable = {
            video_id: rest
            for video_id, onset in found.items()
            if onset.outcome == "incident" and (rest := _apart_from(onset, readable[video_id], settings.apart))
        }
        found = _read(model, readable, settings, seed)
        for video_id, onset in found.items():
            onsets[video_id] += [onset] * (onset.outcome == "incident")
    return [onset for its in onsets.values() for onset in its]


def _apart_from(onset: Onset, captions: Captions, seconds: float) -> Captions:
    return [caption for caption in captions if abs(caption.time - (onset.time or 0)) >= seconds]


def _checked(onset: Onset | None, clip: Captions) -> Onset:
    """An all-clear needs most of the clip to have been seen."""
    failures = [caption.failure for caption in clip if caption.failure]
    if onset is None or (onset.outcome == "nothing" and 2 * len(failures) >= len(clip)):
        why = f"{len(failures)} of {len(clip)} frames have no caption: {failures[0]}"
        return Onset(clip[0].video_id, "failed", failure=why)
    return onset


def _read(model: Model, clips: Mapping[str, Captions], settings: OnsetSettings, seed: int) -> dict[str, Onset]:
    """A knock-out: each part of a long clip names a frame, and the frames named are read together."""
    room = settings.max_prompt_bytes - len(prompt("onset_schema", lines=[], named=True).encode()) - 1
    onsets: dict[str, Onset] = {}
    pending, named = dict(clips), False
    while pending:
        parts = [part for clip in pending.values() for part in _parts(clip, room)]
        texts = [prompt("onset_schema", lines=[_line(caption) for caption in part], named=named) for part in parts]
        asked = (request(model, settings, text, seed_for(seed, text), _Pick) for text in texts)
        requests = [voter for one in asked for voter in sampled(one, settings.samples)]
        replies = iter(list(track(ask_text(model.generate, requests), "Finding onsets", len(requests))))
        picks: dict[str, list[FrameCaption | Failure | None]] = defaultdict(list)
        for part in parts:
            votes = [_picked(reply, part) for reply in islice(replies, settings.samples)]
            picks[part[0].video_id].append(_voted(votes))
        pending, named = {}, True
        for video_id, picked in picks.items():
            nominees = [pick for pick in picked if isinstance(pick, FrameCaption)]
            if len(nominees) > 1:
                pending[video_id] = nominees
            else:
                onsets[video_id] = _settled(clips[video_id], picked)
    return onsets


def _voted(picks: Sequence[FrameCaption | Failure | None]) -> FrameCaption | Failure | None:
    """The frame named most often, or the earliest of those. Votes for different frames all outweigh "nothing"."""
    named = Counter(pick for pick in picks if isinstance(pick, FrameCaption))
    if named and named.total() >= picks.count(None):
        return min(named, key=lambda caption: (-named[caption], caption.frame))
    return None if None in picks else picks[0]


def _settled(clip: Captions, picks: Sequence[FrameCaption | Failure | None]) -> Onset:
    for pick in picks:
        if isinstance(pick, FrameCaption):
            return Onset(pick.video_id, "incident", pick.frame, pick.time)
    middle = clip[len(clip) // 2]
    for pick in picks:
        if isinstance(pick, Failure):
            return Onset(middle.video_id, "failed", failure=f"no onset: {pick.why}")
    return Onset(middle.video_id, "nothing", middle.frame, middle.time)


def _line(caption: FrameCaption) -> str:
    # Quotes and backslashes go first, so that a caption can neither end its string nor grow by escaping.
    def plain(text: str, limit: int) -> str:
        return one_line("".join(c if c.isprintable() and c not in '"\\' else " " for c in text), limit)

    shown = {"frame": caption.frame, "caption": plain(caption.caption, _CAPTION_BYTES)}
    return json.dumps(shown | {"objects": plain(", ".join(caption.objects), _OBJECTS_BYTES)}, ensure_ascii=False)


def _parts(clip: Captions, room: int) -> Iterator[Captions]:
    """The smallest allowed prompt holds two of the longest lines, so each round at least halves the frames."""
    part: list[FrameCaption] = []
    used = 0
    for caption in clip:
        size = len(_line(caption).encode()) + 1
        if part and used + size > room:
            yield part
            part, used = [], 0
        part.append(caption)
        used += size
    yield part


def _picked(reply: Reply, part: Captions) -> FrameCaption | Failure | None:
    pick = filled(reply, _Pick)
    if isinstance(pick, Failure):
        return pick
    frame = pick.incident_frame
    if frame is None:
        return None
    spacing = max(part[1].frame - part[0].frame if len(part) > 1 else 1, 1)
    nearest = min(part, key=lambda caption: abs(caption.frame - frame))
    if frame < 1 or abs(nearest.frame - frame) >= spacing:
        return Failure(f"the reply names frame {frame}, which it was not shown")
    return nearest
