"""The paper's stages: captions, the onset, candidate reports and their merging."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from ror_assets.defs.declaring import on_gpu, only_if, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Models, Tables
from ror_assets.incidents.captions.candidates import write_candidates
from ror_assets.incidents.captions.ensemble import merge_reports
from ror_assets.incidents.captions.frames import caption_frames
from ror_assets.incidents.captions.onset import find_onsets
from ror_assets.incidents.events.from_captions import crash_risks, gravest_reports, reported_events
from ror_assets.incidents.events.records import Event
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.perception.records import CrashRisk
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.video.records import Video


def definitions(project: Project) -> Iterator[object]:
    recipe, stages = project.recipe, project.recipe.incidents

    def stage(settings: object, *keys: str) -> dict[str, Any]:
        models = [recipe.models[key] for key in keys]
        return {"code_version": version(project, settings, models, recipe.seed), **on_gpu(sharded=True)}

    in_use = stages.method == "captions"
    switch = only_if(in_use, f"Set `incidents.method: captions` in {CONFIG_FILE}.")

    @dg.asset(deps=["incident_videos"], metadata=switch, **stage(stages.captions, stages.captions.model))
    @skip_if_fresh
    def frame_captions(tables: Tables, models: Models) -> None:
        """A caption for the last frame of every k, with the gaze heatmap stacked beneath it, and the objects seen."""
        heatmaps = {video.video_id: video for video in tables.read("incident_heatmaps", Video)}
        with models.open(stages.captions.model) as model:
            videos = tables.read_mine("incident_videos", Video)
            tables.write(FrameCaption, caption_frames(model, videos, stages.captions, recipe.seed, heatmaps))

    @dg.asset(deps=["frame_captions"], **stage(stages.onset, stages.onset.model))
    @skip_if_fresh
    def incident_frames(tables: Tables, models: Models) -> None:
        """The frame at which each incident begins, picked from the captions; or that nothing happened."""
        captions = tables.read_mine("frame_captions", FrameCaption)
        with models.open(stages.onset.model) as model:
            tables.write(Onset, find_onsets(model, captions, stages.onset, recipe.seed))

    @dg.asset(deps=["incident_frames"], **stage(stages.reports, *stages.reports.models))
    @skip_if_fresh
    def candidate_reports(tables: Tables, models: Models) -> dg.MaterializeResult:
        """A report from each model and each window of frames around the incident frame. A failure is kept as one."""
        videos, onsets, rows = tables.read_mine("incident_videos", Video), tables.read("incident_frames", Onset), []
        for key in stages.reports.models:
            with models.open(key) as model:
                rows += write_candidates(model, key, videos, onsets, stages.reports, recipe.seed)
        tables.write(CandidateReport, rows)
        return dg.MaterializeResult(metadata={"failures": sum(row.report is None for row in rows)})

    yield from (frame_captions, incident_frames, candidate_reports)
    if not in_use:
        return

    @dg.asset(deps=["candidate_reports"], **stage(stages.ensemble, stages.ensemble.model))
    @skip_if_fresh
    def incident_reports(tables: Tables, models: Models) -> None:
        """One report for each clip, with its agreement: the fields by a consistent vote, the captions merged."""
        candidates = tables.read_mine("candidate_reports", CandidateReport)
        with models.open(stages.ensemble.model) as model:
            results = merge_reports(model, candidates, stages.ensemble, recipe.seed)
        tables.write(IncidentReport, gravest_reports(results))
        tables.write(IncidentReport, results, "reports_by_onset")

    @dg.asset(deps=["incident_reports"])
    @skip_if_fresh
    def incident_events(tables: Tables) -> None:
        """Each accident and hazard that a report describes. Its confidence is the share of candidates that agree."""
        videos = {video.video_id: video for video in tables.read("incident_videos", Video)}
        results = tables.read("reports_by_onset", IncidentReport)
        tables.write(Event, [event for one in results for event in reported_events(one, videos[one.video_id])])

    @dg.asset(deps=["incident_reports"])
    @skip_if_fresh
    def crash_risk(tables: Tables) -> None:
        """For each clip, the highest share of candidates that saw an accident."""
        results = tables.read("reports_by_onset", IncidentReport)
        tables.write(CrashRisk, crash_risks(results, tables.read("candidate_reports", CandidateReport)))

    yield from (incident_reports, incident_events, crash_risk)
