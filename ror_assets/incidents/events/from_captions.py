"""From the reports of the paper's method to events, and to one row for each clip."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ror_assets.dataset.items import by_video
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.events.words import situation_of
from ror_assets.incidents.records import CandidateReport, IncidentReport
from ror_assets.incidents.vocabulary import ACCIDENT, NO_INCIDENT, gravity
from ror_assets.perception.records import CrashRisk, Kind, Party
from ror_assets.video.records import Video
from ror_assets.video.timeline import frame_times

# A report gives only the onset.
_LASTS_SECONDS = 2.0
_KINDS: dict[str, Kind] = {"vehicles": "car", "cyclists": "cyclist", "pedestrians": "pedestrian", "animals": "animal"}


def crash_risks(results: Sequence[IncidentReport], candidates: Sequence[CandidateReport]) -> list[CrashRisk]:
    """For each clip that has a report, the highest share of one incident's candidates that saw an accident."""
    crashes = Counter(
        (one.video_id, one.incident) for one in candidates if one.report and one.report.detection == ACCIDENT
    )
    return [
        CrashRisk(video_id, max(crashes[video_id, one.incident] / one.candidates for one in its))
        for video_id, its in by_video(result for result in results if result.report).items()
    ]


def gravest_reports(results: Sequence[IncidentReport]) -> list[IncidentReport]:
    """One for each clip."""
    return [
        min(its, key=lambda one: gravity(one.report) if one.report else (2, 0, 0)) for its in by_video(results).values()
    ]


def reported_events(result: IncidentReport, video: Video) -> list[Event]:
    """Its confidence is the share of candidates that gave its detection. Every clip counts as a dashcam's."""
    report = result.report
    if report is None or report.detection == NO_INCIDENT:
        return []
    onset = frame_times(video)[min(report.onset_frame or 1, video.frame_count) - 1]
    kind: Literal["accident", "hazard"] = "accident" if report.detection == ACCIDENT else "hazard"
    event = Event(
        video.video_id,
        video.digest,
        kind,
        report.label,
        report.severity,
        confidence=result.votes / result.candidates,
        start=onset,
        contact=onset,
        end=min(onset + _LASTS_SECONDS, video.duration),
        x=None,
        y=None,
        camera="moving",
        ego=bool(report.ego_involved),
        parties=tuple(Party(kind) for count, kind in _KINDS.items() for _ in range(getattr(report, count) or 0)),
        text=report.reason,
        before=report.caption_before,
        situation=situation_of(report.label, kind, bool(report.ego_involved)),
    )
    return [event]
