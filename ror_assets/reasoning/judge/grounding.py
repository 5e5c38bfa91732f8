"""The two edits that add checkable content to a verdict. Each appends one sentence and changes no word."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from ror_assets.dataset.answers import plain_words
from ror_assets.dataset.intervals import intended_interval
from ror_assets.dataset.items import Item
from ror_assets.dataset.timestamps import canonical_text, canonical_times, clock
from ror_assets.progress import track
from ror_assets.project.settings.answering import GroundingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.judge.windows import Window
from ror_assets.reasoning.records import EditTrial, Verdict
from ror_assets.scoring.similarity import Similarity
from ror_assets.video.records import Clip

_PLACE_TASK = "scene_description"
_WINDOW_TASK = "temporal_localization"
_SWITCHES = {"place_name": "place_names", "event_window": "event_windows"}
# The others make answers truer or more consistent, which is worth having at an equal score.
_MUST_GAIN = ("structure", "second_pass")


def read_places(
    verdicts: Sequence[Verdict], clips: Mapping[str, Clip], settings: GroundingSettings, stores: Stores
) -> dict[str, str]:
    """The burned-in place name of each video that has one and a scene description to add it to."""
    if not settings.place_names:
        return {}
    from ror_assets.video.overlay import stored_place

    wanted = sorted({verdict.video_id for verdict in verdicts if verdict.task == _PLACE_TASK} & set(clips))
    return {
        video_id: place
        for video_id in track(wanted, "reading place names", len(wanted))
        if (place := stored_place(clips[video_id].video, stores.root / "places"))
    }


def add_place_names(
    verdicts: Sequence[Verdict], places: Mapping[str, str | None], settings: GroundingSettings
) -> list[Verdict]:
    """`places` is by video. A description that already names the place stays as it is."""

    def edited(verdict: Verdict) -> Verdict:
        place = places.get(verdict.video_id)
        if not (settings.place_names and place and verdict.task == _PLACE_TASK) or _mentions(verdict.answer, place):
            return verdict
        return _appended(verdict, f"The on-screen text identifies the location as {place.rstrip('.')}.", "place_name")

    return [edited(verdict) for verdict in verdicts]


def anchor_to_windows(
    verdicts: Sequence[Verdict], windows: Mapping[str, Window] | None, settings: GroundingSettings
) -> list[Verdict]:
    """`windows` is by video. With None, each policy uses its own answer to the video's localisation question."""
    if not settings.event_windows:
        return list(verdicts)
    own = _own_windows(verdicts) if windows is None else {}

    def edited(verdict: Verdict) -> Verdict:
        window = own.get(_case(verdict)) if windows is None else windows.get(verdict.video_id)
        if not window or verdict.task not in settings.window_tasks or canonical_times(canonical_text(verdict.answer)):
            return verdict
        start, end = map(clock, window)
        when = f"at {start}" if start == end else f"between {start} and {end}"
        return _appended(verdict, f"The event occurs {when}.", "event_window")

    return [edited(verdict) for verdict in verdicts]


def try_edits(
    verdicts: Sequence[Verdict],
    items: Sequence[Item],
    places: Mapping[str, str | None],
    windows: Mapping[str, Window] | None,
    settings: GroundingSettings,
    similarity: Similarity,
) -> list[EditTrial]:
    """Each edit that touches one of these validation verdicts, scored against the gold answers of `items`."""
    gold = {item.item_id: item.answer for item in items}
    trials = []
    for edit, edited in (
        ("place_name", add_place_names(verdicts, places, settings)),
        ("event_window", anchor_to_windows(verdicts, windows, settings)),
    ):
        if pairs := [(before, after) for before, after in zip(verdicts, edited, strict=True) if before != after]:
            references = [gold[before.item_id] for before, _ in pairs]
            old, new = (fmean(similarity.f1([pair[side].answer for pair in pairs], references)) for side in (0, 1))
            trials.append(EditTrial(edit, len(pairs), new - old))
    return trials


def without_harm(settings: GroundingSettings, trials: Sequence[EditTrial]) -> GroundingSettings:
    """The settings with each edit and step turned off that validation speaks against, where they ask for that."""
    off = [trial.edit for trial in trials if trial.gain < 0 or (trial.gain == 0 and trial.edit in _MUST_GAIN)]
    return settings.model_copy(update={_SWITCHES.get(edit, edit): False for edit in off if settings.validate_edits})


def _case(verdict: Verdict) -> tuple[str, str, str]:
    return verdict.policy, verdict.subset, verdict.video_id


def _own_windows(verdicts: Sequence[Verdict]) -> dict[tuple[str, str, str], Window]:
    found: dict[tuple[str, str, str], set[Window]] = {}
    for verdict in verdicts:
        if verdict.task == _WINDOW_TASK and verdict.saw_video and (window := intended_interval(verdict.answer)):
            found.setdefault(_case(verdict), set()).add(window)
    # With two events localised, nothing says which one an answer is about.
    return {case: next(iter(windows)) for case, windows in found.items() if len(windows) == 1}


def _mentions(text: str, phrase: str) -> bool:
    return f" {plain_words(phrase)} " in f" {plain_words(text)} "


def _appended(verdict: Verdict, sentence: str, edit: str) -> Verdict:
    stop = "" if re.search(r"""[.!?]["'”’)]*$""", verdict.answer) else "."
    return replace(verdict, answer=f"{verdict.answer}{stop} {sentence}", edits=(*verdict.edits, edit))
