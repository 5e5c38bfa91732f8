"""The measures of accuracy."""

from collections.abc import Mapping, Sequence

from benchmarks.incidents.clips import Clip
from benchmarks.incidents.variants import AS_IT_IS
from ror_assets.incidents.events.labels import Crash
from ror_assets.incidents.events.measured import events_of
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.events.scores import EventScores, Share, score_events
from ror_assets.perception.records import Seen
from ror_assets.project.settings.incidents import IncidentSettings


def accidents(events: Sequence[Event]) -> list[Crash]:
    return [
        Crash(one.contact, one.x, one.y, _kinds(one), one.ego, one.confidence, one.collision_type)
        for one in events
        if one.kind == "accident"
    ]


def _kinds(event: Event) -> frozenset[str]:
    return frozenset(party.kind for party in event.parties)


def column(clips: Sequence[Clip], seen: Mapping[str, Seen], threshold: float = 0.5) -> dict[str, str]:
    """`seen` goes by the labels' names. Copies of clips count for false alarms alone."""
    settings = IncidentSettings(threshold=threshold)
    events = {clip.label.video: events_of(seen[clip.label.video], clip.video, settings) for clip in clips}
    found = {name: accidents(its) for name, its in events.items()}
    originals = [clip for clip in clips if clip.variant == AS_IT_IS]

    def scores(part: str, is_dashcam: bool) -> EventScores:
        labels = [clip.label for clip in originals if (clip.part, clip.is_dashcam) == (part, is_dashcam)]
        return score_events(labels, found)

    def hourly(kind: str, some: Sequence[Clip]) -> str:
        count = sum(one.kind == kind for clip in some for one in events[clip.label.video])
        minutes = sum(clip.video.duration for clip in some) / 60
        return f"{count} in {minutes:.0f} min, or {60 * count / minutes:.1f} an hour" if some else "-"

    def crossings(crossing: bool) -> Share:
        its = (events[clip.label.video] for clip in originals if clip.crossing is crossing)
        return Share.among(any(one.kind == "hazard" and "pedestrian" in _kinds(one) for one in each) for each in its)

    fixed, pairs = scores("crashes", False), scores("pairs", False)
    calm = [clip for clip in clips if clip.part in ("calm", "street-qa")]
    kinds = ((seen[clip.label.video].camera == "moving") != clip.is_dashcam for clip in originals)
    return {
        "False accidents": hourly("accident", calm),
        "False hazards on fixed cameras": hourly("hazard", [clip for clip in calm if not clip.is_dashcam]),
        "Crashes on fixed cameras: found": shown(fixed.found),
        "found within 1 s": shown(fixed.found_within_1_s),
        "placed within 0.15 of the frame": shown(fixed.in_place),
        "accidents besides the crash": str(fixed.extra_accidents),
        "reports with a wrong kind of party": shown(fixed.reports_with_wrong_party),
        "buses, lorries and riders named": shown(fixed.parties_named),
        "type of collision given": shown(fixed.type_given),
        "type of collision right": shown(fixed.type_right),
        "Cuts of 2 to 4 s: crashes found": shown(pairs.found),
        "calm twins flagged": shown(pairs.calm_clips_flagged),
        "Dashcams: crashes found": shown(scores("crashes", True).found),
        "in clips that end at the contact": shown(scores("hard", True).found),
        "crossings reported": shown(crossings(True)),
        "other clips so reported": shown(crossings(False)),
        "Wrong kind of camera": shown(Share.among(kinds)),
    }


def shown(share: Share) -> str:
    return f"{share.count} of {share.of}" if share.of else "-"
