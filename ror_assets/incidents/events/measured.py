"""Events and reports from what perception measured. No field and no word in them is a guess of a language model."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ror_assets.incidents.events.records import Event
from ror_assets.incidents.events.telling import event_text, scene_text
from ror_assets.incidents.records import IncidentReport, Report
from ror_assets.incidents.vocabulary import (
    ACCIDENT,
    GRAVEST_FIRST,
    HAZARD,
    NO_CRASH,
    NO_INCIDENT,
    PERSON_HIT,
    SEVERITIES,
    UNKNOWN,
)
from ror_assets.perception.records import FEWEST_FRAMES, Occurrence, Seen
from ror_assets.project.settings.incidents import IncidentSettings, Situation
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

# The challenge's label for each situation. Its list has no better word for some.
LABEL_OF: Mapping[Situation, str] = {
    "vehicles collide": "vehicle drives into another vehicle",
    "pedestrian or cyclist hit": "many cars/pedestrians/cyclists collided",
    "ego hits vehicle": "ego-car hits a vehicle",
    "ego is hit": "vehicle hits ego-car",
    "ego hits pedestrian": "ego-car hits a pedestrian",
    "ego hits cyclist": "ego-car hits a crossing cyclist",
    "ego hits animal": "ego-car hit an animal",
    "near miss": "vehicle drives into another vehicle",
    "hard braking": UNKNOWN,
    "pedestrian crosses": "pedestrian is crossing the street",
    "pedestrian in the path": "pedestrian on the road",
    "cyclist in the path": "bicycle on road",
    "animal in the path": "animal on the road",
}
_EGO_HITS: dict[str, Situation] = {
    "pedestrian": "ego hits pedestrian",
    "cyclist": "ego hits cyclist",
    "animal": "ego hits animal",
}
_IN_THE_PATH: dict[str, Situation] = {
    "pedestrian": "pedestrian in the path",
    "cyclist": "cyclist in the path",
    "animal": "animal in the path",
}
_AROUND_AN_ACCIDENT = 2.0


def events_of(seen: Seen, video: Video, settings: IncidentSettings) -> list[Event]:
    """In order of time. A hazard that leads into an accident is part of that, and people who cross together are one."""
    likely = [one for one in seen.occurrences if one.confidence >= settings.threshold]
    accidents = [one for one in likely if one.what == "collision"]
    hazards = [
        one
        for one in likely
        if one.what != "collision" and all(abs(one.at - other.at) > _AROUND_AN_ACCIDENT for other in accidents)
    ]
    together = [[one] for one in accidents] + _together(hazards)
    return sorted((_event(group, seen, video, settings) for group in together), key=lambda event: event.contact)


def _together(hazards: Sequence[Occurrence]) -> list[list[Occurrence]]:
    """Groups of one situation at one time, the surest first."""
    groups: list[list[Occurrence]] = []
    for one in sorted(hazards, key=lambda one: -one.confidence):
        alike = (group for group in groups if situation(group[0]) == situation(one))
        if group := next((group for group in alike if one.start <= group[0].end and group[0].start <= one.end), None):
            group.append(one)
        else:
            groups.append([one])
    return groups


def situation(occurrence: Occurrence) -> Situation:
    kinds = [party.kind for party in occurrence.parties]
    if occurrence.what == "collision" and occurrence.ego:
        return _EGO_HITS.get(kinds[0], "ego hits vehicle") if kinds else "ego is hit"
    if occurrence.what == "collision":
        return "pedestrian or cyclist hit" if {"pedestrian", "cyclist"} & set(kinds) else "vehicles collide"
    if occurrence.what in ("near miss", "hard braking"):
        return occurrence.what
    crosses = occurrence.what == "crossing" and kinds[0] == "pedestrian"
    return "pedestrian crosses" if crosses else _IN_THE_PATH[kinds[0]]


def _event(group: Sequence[Occurrence], seen: Seen, video: Video, settings: IncidentSettings) -> Event:
    surest, kind = group[0], situation(group[0])
    return Event(
        video.video_id,
        video.digest,
        "accident" if surest.what == "collision" else "hazard",
        label=settings.labels.get(kind, LABEL_OF[kind]),
        severity=_severity(surest, seen),
        confidence=round(surest.confidence, 4),
        start=min(one.start for one in group),
        contact=surest.at,
        end=max(one.end for one in group),
        x=surest.spot.x,
        y=surest.spot.y,
        camera=seen.camera,
        # The challenge asks whether the car is part of a collision.
        ego=surest.ego and surest.what == "collision",
        parties=surest.parties
        if surest.what == "near miss"
        else tuple(party for one in group for party in one.parties),
        text=event_text(group),
        cues=surest.cues,
        before=scene_text(seen, surest.start),
    )


def _severity(occurrence: Occurrence, seen: Seen) -> str:
    if occurrence.what != "collision":
        return NO_CRASH
    if not occurrence.ego:
        return SEVERITIES[4]
    if situation(occurrence) in ("ego hits pedestrian", "ego hits cyclist"):
        return PERSON_HIT
    stops = (one for one in seen.manoeuvres if one.name == "stops")
    return (
        SEVERITIES[2]
        if any(one.end > occurrence.at + 1 and one.start < occurrence.at + 5 for one in stops)
        else SEVERITIES[1]
    )


def gravest(events: Sequence[Event]) -> Event:
    def gravity(event: Event) -> tuple[int, float]:
        return -GRAVEST_FIRST.index(event.severity), event.confidence

    return max(events, key=gravity)


def report_of(seen: Seen, video: Video, events: Sequence[Event]) -> IncidentReport:
    """The clip's row in the challenge's file, from its gravest event. No candidates vote."""
    if not events and seen.too_few_frames:
        why = f"{video.path} has under {FEWEST_FRAMES} frames a second, too few to show a collision. Use a faster copy."
        return IncidentReport(video.video_id, None, 0, failure=why)
    if not events:
        scene = scene_text(seen, 0)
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
        vehicles=kinds["car"] + kinds["lorry"] + kinds["bus"],
        caption_before=event.before,
        reason=event.text,
    )
    return IncidentReport(video.video_id, report, 0)
