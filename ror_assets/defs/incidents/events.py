"""Events and reports from perception's measurements."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.dataset.items import by_video
from ror_assets.defs.declaring import on_gpu, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Models, Tables
from ror_assets.incidents.events.measured import check_labels, events_of, report_of
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.events.writing import rewrite_events
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.incidents.records import IncidentReport
from ror_assets.perception.records import Seen
from ror_assets.project.layout import Project
from ror_assets.video.records import Unreadable, Video


def definitions(project: Project) -> Iterator[object]:
    recipe, settings = project.recipe, project.recipe.incidents
    if settings.method != "perception":
        return
    check_labels(settings)
    writer = settings.writer.model
    writing = (settings.writer, recipe.models[writer], recipe.seed) if writer else ()
    cameras = Cameras.of(project)
    follows = version(project, settings.threshold, settings.labels, writing, cameras.looking)

    def events_in(seen: Seen, video: Video) -> list[Event]:
        threshold = cameras.setup_for(video.path).threshold
        return events_of(seen, video, settings.model_copy(update={"threshold": threshold}))

    @dg.asset(deps=["crash_risk"], code_version=follows, **(on_gpu(sharded=True) if writer else {}))
    @skip_if_fresh
    def incident_events(tables: Tables, models: Models) -> dg.MaterializeResult:
        """Each accident and hazard above the threshold, with its times, place, parties and confidence."""
        videos = {video.video_id: video for video in tables.read("incident_videos", Video)}
        clips = tables.read_mine("seen_clips", Seen)
        events = [event for seen in clips for event in events_in(seen, videos[seen.video_id])]
        if writer and events:
            with models.open(writer) as model:
                events = rewrite_events(model, events, list(videos.values()), settings.writer, recipe.seed)
        tables.write(Event, events)
        return dg.MaterializeResult(metadata={"accidents": sum(event.kind == "accident" for event in events)})

    @dg.asset(deps=["incident_events"])
    @skip_if_fresh
    def incident_reports(tables: Tables) -> None:
        """One report for each clip, in the challenge's fields, from its gravest event."""
        videos = {video.video_id: video for video in tables.read("incident_videos", Video)}
        events = by_video(tables.read("incident_events", Event))
        reports = {
            seen.video_id: report_of(seen, videos[seen.video_id], events.get(seen.video_id, []))
            for seen in tables.read("seen_clips", Seen)
        }
        for failed in tables.read("unseen_clips", Unreadable):
            reports[failed.video_id] = IncidentReport(failed.video_id, None, 0, failure=failed.problem)
        tables.write(IncidentReport, [reports[video_id] for video_id in videos])

    yield from (incident_events, incident_reports)
