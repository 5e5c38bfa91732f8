"""Events and reports from what perception measured. No field and no word in them is a guess of a language model."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from ror_assets.errors import RorError
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.events.words import rank, scene_text, setting
from ror_assets.incidents.records import IncidentReport, Report
from ror_assets.incidents.vocabulary import (
    ACCIDENT,
    HAZARD,
    NO_CRASH,
    NO_INCIDENT,
    PERSON_HIT,
    SEVERITIES,
    UNKNOWN,
)
from ror_assets.perception.account import event_text, is_accident, notable
from ror_assets.perception.records import FEWEST_FRAMES, Occurrence, Seen
from ror_assets.perception.rules import situations
from ror_assets.project.settings.incidents import IncidentSettings
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

_STOPS_AFTER, _STOPS_WITHIN = 1.0, 5.0
"""A car that stands still between so many seconds after its collision could not go on."""
_LIGHTS: dict[str, Literal["day", "night"]] = {"day": "day", "night": "night"}


def check_labels(settings: IncidentSettings) -> None:
    if unknown := sorted(set(settings.labels) - set(situations())):
        raise RorError(f"incidents.labels names {unknown[0]!r}, which is no situation. Use: {', '.join(situations())}.")


def events_of(seen: Seen, video: Video, settings: IncidentSettings) -> list[Event]:
    """In order of time. People who cross together are one."""
    groups = _together(notable(seen.occurrences, settings.threshold))
    events = (_event(group, video.video_id, video.digest, settings) for group in groups)
    return sorted(events, key=lambda event: event.contact)


def event_of(occurrence: Occurrence, video_id: str, video_digest: str, settings: IncidentSettings) -> Event:
    return _event([occurrence], video_id, video_digest, settings)


def _together(occurrences: Sequence[Occurrence]) -> list[list[Occurrence]]:
    """Groups of one situation at one time, the surest first."""

    def joins(one: Occurrence, first: Occurrence) -> bool:
        alike = (one.situation, one.stream) == (first.situation, first.stream)
        return alike and bool(situations()[one.situation].several) and one.start <= first.end and first.start <= one.end

    groups: list[list[Occurrence]] = []
    for one in sorted(occurrences, key=lambda one: -one.confidence):
        if group := next((group for group in groups if joins(one, group[0])), None):
            group.append(one)
        else:
            groups.append([one])
    return groups


def _event(group: Sequence[Occurrence], video_id: str, video_digest: str, settings: IncidentSettings) -> Event:
    surest, situation = group[0], situations()[group[0].situation]
    now = setting(surest.conditions, surest.start)
    return Event(
        video_id,
        video_digest,
        situation.kind,
        label=settings.labels.get(situation.name, situation.label),
        severity=_severity(surest),
        confidence=round(surest.confidence, 4),
        start=min(one.start for one in group),
        contact=surest.at,
        end=max(one.end for one in group),
        x=surest.spot.x,
        y=surest.spot.y,
        camera=surest.camera,
        # The challenge asks whether the car is part of a collision.
        ego=surest.ego and situation.kind == "accident",
        parties=tuple(party for one in group for party in one.parties),
        text=event_text(group),
        cues=surest.cues,
        before=scene_text(surest.camera, now),
        situation=situation.name,
        collision_type=surest.collision_type,
        light=_LIGHTS.get(now.get("light", "")),
        blocked=surest.blocked,
        courses=tuple(course for one in group for course in one.courses),
        stream=surest.stream,
        view=surest.view,
    )


def _severity(occurrence: Occurrence) -> str:
    if not is_accident(occurrence):
        return NO_CRASH
    if not occurrence.ego:
        return SEVERITIES[4]
    if occurrence.situation in ("ego hits pedestrian", "ego hits cyclist"):
        return PERSON_HIT
    stops = (one for one in occurrence.conditions if (one.topic, one.value) == ("ego", "stops"))
    stays = any(one.end > occurrence.at + _STOPS_AFTER and one.start < occurrence.at + _STOPS_WITHIN for one in stops)
    return SEVERITIES[2 if stays else 1]


def gravest(events: Sequence[Event]) -> Event:
    return max(events, key=lambda event: (event.kind == "accident", rank(event.situation), event.confidence))


def report_of(seen: Seen, video: Video, events: Sequence[Event]) -> IncidentReport:
    """The clip's row in the challenge's file, from its gravest event. No candidates vote."""
    if not events and seen.too_few_frames:
        why = f"{video.path} has under {FEWEST_FRAMES} frames a second, too few to show a collision. Use a faster copy."
        return IncidentReport(video.video_id, None, 0, failure=why)
    if not events and seen.blank:
        why = f"{video.path} shows nothing but a blank picture. Check that its camera works and is not covered."
        return IncidentReport(video.video_id, None, 0, failure=why)
    if not events:
        stands = any(one.name == "stops" and one.start <= 0 for one in seen.manoeuvres)
        scene = scene_text(seen.camera, setting(seen.conditions, 0) | ({"ego": "stops"} if stands else {}))
        quiet = Report(video.video_id, 1, NO_INCIDENT, NO_CRASH, 0, UNKNOWN, 0, 0, 0, 0, scene, "No incident observed.")
        return IncidentReport(video.video_id, quiet, 0)
    event = gravest(events)
    kinds = Counter(party.kind for party in event.parties)
    report = Report(
        video.video_id,
        onset_frame=max(1, int(np.searchsorted(timeline_of(video).times, event.start + 1e-3))),
        detection=ACCIDENT if event.kind == "accident" else HAZARD,
        severity=event.severity,
        ego_involved=int(event.ego),
        label=event.label,
        cyclists=kinds["cyclist"] + kinds["motorcycle"],
        animals=kinds["animal"],
        pedestrians=kinds["pedestrian"],
        vehicles=kinds["car"] + kinds["lorry"] + kinds["bus"] + kinds["vehicle"],
        caption_before=event.before,
        reason=event.text,
    )
    return IncidentReport(video.video_id, report, 0)
