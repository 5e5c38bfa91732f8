"""Lets a capable model put each event into words. What it says stands only where the measurements allow it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from ror_assets.files import seed_for
from ror_assets.incidents.captions.asking import Failure, Form, ask_each, filled, one_line, prompt, request
from ror_assets.incidents.captions.sheet import listed_label
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.vocabulary import ACCIDENT, HAZARD, LABELS, UNKNOWN, labels_for
from ror_assets.perception.rules import situations
from ror_assets.progress import notice, track
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.incidents import WriterSettings
from ror_assets.video.records import Clip, Video
from ror_assets.video.sampling import nearest
from ror_assets.video.timeline import timeline_of
from ror_assets.vlm.interface import Batch, Model

_WORDS_FOR = {
    "lorry": r"lorr(?:y|ies)|trucks?|tankers?",
    "bus": r"(?:mini)?bus(?:es)?|coach(?:es)?",
    "motorcycle": r"motor(?:cycl|bik)\w+|scooters?|mopeds?",
    "cyclist": r"cyclists?|bicycles?",
    "pedestrian": r"pedestrians?(?! crossing)",
    "animal": r"animals?|dogs?|deer|horses?|cows?",
}
_COUNTED = {"pedestrians": {"pedestrian"}, "cyclists": {"cyclist", "motorcycle"}, "animals": {"animal"}}
_EGO = r"ego|dashcam|camera car|our (?:car|vehicle)"
_CRASH = r"crash\w*|collid\w+|collision|accident|hits?|struck|strikes?|rams?"
_AVOIDED = (
    rf"\b(?:no|not|never|without|near|nearly|narrowly|almost|avoid\w*)[ -](?:an? |avoid\w* )?(?:{_CRASH}|hitting)\b"
)
_COLOURS = r"white|black|gr[ae]y|silver|red|blue|green|yellow|orange"
_VEHICLE = r"car|van|suv|saloon|sedan|hatchback|vehicle|lorry|truck|bus"
_ALIKE = {"gray": "grey", "silver": "grey"}


class _Written(Form):
    before: str = Field(min_length=1)
    text: str = Field(min_length=1)
    label: str


def rewrite_events(
    model: Model, events: Sequence[Event], videos: Sequence[Video], settings: WriterSettings, seed: int = 0
) -> list[Event]:
    """An event keeps the sentence or label that was made from the facts wherever the model's fails the check."""
    by_id = {video.video_id: video for video in videos}
    batches = []
    for event in events:
        clip = _window(event, by_id[event.video_id], settings)
        text = prompt("event_schema", event=event, labels=_labels(event))
        batches.append(Batch(clip, (request(model, settings, text, seed_for(seed, clip.key), _Written),)))
    written, refused = [], 0
    for event, replies in zip(events, track(ask_each(model.generate, batches), "Writing", len(batches)), strict=True):
        form = replies if isinstance(replies, Failure) else filled(replies[0], _Written)
        written.append(event if isinstance(form, Failure) else _checked(event, form))
        refused += isinstance(form, Failure) or contradicts(form.text, event)
    if refused:
        notice(f"For {refused} of {len(events)} events the writer failed or went against the facts. Theirs stand.")
    return written


def _window(event: Event, video: Video, settings: WriterSettings) -> Clip:
    moments = np.linspace(max(0, event.start - 1), event.end, settings.frames)
    indices = tuple(dict.fromkeys(nearest(timeline_of(video).times, moments).tolist()))
    facts = f"Measured in this video: {event.before} At {event.contact:.1f} s: {event.text}"
    return Clip(video, FrameSettings(size=settings.size), indices, facts=facts)


def _labels(event: Event) -> list[str]:
    """Those that the measurements allow. A label of the user's own is not voted on."""
    if all(event.label != one.label for one in situations().values()):
        return [event.label]
    kinds = {party.kind for party in event.parties}
    return [
        label
        for label in labels_for(ACCIDENT if event.kind == "accident" else HAZARD, event.severity)
        if label == event.label
        or (
            (label != UNKNOWN and (event.camera == "moving" or "ego" not in label))
            and (LABELS[label].party not in _COUNTED or kinds & _COUNTED[str(LABELS[label].party)])
        )
    ] or [event.label]


def _checked(event: Event, form: _Written) -> Event:
    label = listed_label(form.label)
    invents_an_ego = event.camera == "fixed" and _says(_EGO, form.before)
    return replace(
        event,
        label=label if label in _labels(event) else event.label,
        text=event.text if contradicts(form.text, event) else one_line(form.text),
        before=event.before if invents_an_ego or _says(_CRASH, form.before) else one_line(form.before),
    )


def contradicts(text: str, event: Event) -> bool:
    """Whether a sentence about the event goes against what was measured, or gives a figure that was not."""
    collides = _says(_CRASH, re.sub(_AVOIDED, "", text, flags=re.IGNORECASE))
    if collides != (event.kind == "accident") or re.search(r"\d", text):
        return True
    if event.camera == "fixed" and _says(_EGO, text):
        return True
    # Until both sides of a collision are known, the model may have seen a party that the detector missed.
    if event.kind == "accident" and len(event.parties) + event.ego < 2 and event.collision_type != "single":
        return False
    kinds: set[str] = {party.kind for party in event.parties}
    kinds |= {"lorry", "bus"} if "vehicle" in kinds else set()
    if kinds and any(_says(words, text) for kind, words in _WORDS_FOR.items() if kind not in kinds):
        return True
    measured = {_ALIKE.get(party.colour or "", party.colour) for party in event.parties}
    said = {_ALIKE.get(colour, colour) for colour in re.findall(rf"\b({_COLOURS}) (?:{_VEHICLE})\b", text.lower())}
    return bool(measured) and None not in measured and not said <= measured


def _says(words: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", text, re.IGNORECASE))
