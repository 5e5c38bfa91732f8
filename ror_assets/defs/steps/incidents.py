"""From bare dashcam clips to reports and their scores."""

from dataclasses import dataclass

from ror_assets.defs.sources import listing, model_files
from ror_assets.defs.step import Guarantee, Step, step
from ror_assets.defs.work import Work
from ror_assets.errors import RorError
from ror_assets.files import flatten, write_json
from ror_assets.incidents.candidates import write_candidates
from ror_assets.incidents.captions import caption_frames
from ror_assets.incidents.ensemble import merge_reports
from ror_assets.incidents.footage import find_clips, find_heatmaps
from ror_assets.incidents.onset import find_onsets
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.incidents.scores import score_reports
from ror_assets.incidents.sheet import read_reports
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reports.incident_page import SPREADSHEET, write_incident_files
from ror_assets.video.records import Unreadable, Video

SCORES_FILE = "report_scores.json"


@dataclass(frozen=True)
class ReportScore:
    metric: str
    value: float | None


def _has_clips(project: Project) -> bool:
    return bool(project.inputs.incident_videos)


def _model_keys(project: Project, stage: str) -> tuple[str, ...]:
    settings = getattr(project.recipe.incidents, stage)
    return settings.models if stage == "reports" else (settings.model,)


def _uses(stage: str) -> dict:
    """The declaration of a step that runs one stage's models."""

    def settings(project: Project) -> object:
        models = [project.recipe.models[key] for key in _model_keys(project, stage)]
        return getattr(project.recipe.incidents, stage), models, project.recipe.seed

    return {
        "settings": settings,
        "sources": lambda project: model_files(project, *_model_keys(project, stage)),
        "compute": "sharded model",
        "by_default": _has_clips,
    }


def _videos(work: Work) -> list[Video]:
    return [video for video in work.read("incident_videos", Video) if work.is_mine(video.video_id)]


@step(
    "incidents",
    sources=lambda project: listing(project, *project.inputs.incident_videos, project.inputs.heatmaps),
    guarantees=[Guarantee("all_are_readable", "Every clip and heatmap can be read.", blocking=False)],
    by_default=_has_clips,
)
def incident_videos(work: Work) -> None:
    """The dashcam clips and their gaze heatmaps. One that cannot be read is listed, and stops nothing."""
    inputs, cache = work.project.inputs, work.project.stores.root / "probes"
    if not inputs.incident_videos:
        raise RorError(f"{work.project.root / CONFIG_FILE} names no `incident_videos`. Add a folder of clips.")
    videos, unreadable = find_clips(inputs.incident_videos, cache, leave_out=[*work.project.own_paths, inputs.heatmaps])
    heatmaps, broken = find_heatmaps(inputs.heatmaps, videos, cache) if inputs.heatmaps else ([], [])
    work.write(Video, videos)
    work.write(Video, heatmaps, "incident_heatmaps")
    work.write(Unreadable, unreadable, "unreadable_incident_videos")
    work.note({"heatmaps": len(heatmaps)})
    work.check("all_are_readable", (video.problem for video in [*unreadable, *broken]))


@step("incidents", ["incident_videos"], **_uses("captions"))
def frame_captions(work: Work) -> None:
    """A caption for the last frame of every k, with the gaze heatmap stacked beneath it, and the objects seen."""
    settings = work.recipe.incidents.captions
    heatmaps = {video.video_id: video for video in work.read("incident_heatmaps", Video)}
    with work.model(settings.model) as model:
        work.write(FrameCaption, caption_frames(model, _videos(work), settings, work.recipe.seed, heatmaps))


@step("incidents", ["frame_captions"], **_uses("onset"))
def incident_frames(work: Work) -> None:
    """The frame at which each incident begins, picked from the captions; or that nothing happened."""
    settings = work.recipe.incidents.onset
    captions = [caption for caption in work.read("frame_captions", FrameCaption) if work.is_mine(caption.video_id)]
    with work.model(settings.model) as model:
        work.write(Onset, find_onsets(model, captions, settings, work.recipe.seed))


@step("incidents", ["incident_frames", "incident_videos"], **_uses("reports"))
def candidate_reports(work: Work) -> None:
    """A report from each model and each window of frames around the incident frame. A failure is kept as one."""
    settings, onsets, rows = work.recipe.incidents.reports, work.read("incident_frames", Onset), []
    for key in settings.models:
        with work.model(key) as model:
            rows += write_candidates(model, key, _videos(work), onsets, settings, work.recipe.seed)
    work.write(CandidateReport, rows)
    work.note({"failures": sum(row.report is None for row in rows)})


@step("incidents", ["candidate_reports"], **_uses("ensemble"))
def incident_reports(work: Work) -> None:
    """One report for each clip, with its agreement: the fields by a consistent vote, the captions merged."""
    settings = work.recipe.incidents.ensemble
    candidates = [row for row in work.read("candidate_reports", CandidateReport) if work.is_mine(row.video_id)]
    with work.model(settings.model) as model:
        work.write(IncidentReport, merge_reports(model, candidates, settings, work.recipe.seed))


@step(
    "incidents",
    ["incident_reports", "candidate_reports", "incident_frames", "frame_captions", "incident_videos"],
    by_default=_has_clips,
)
def incident_pages(work: Work) -> None:
    """`reports.csv` in the challenge's columns, `index.html` with the evidence, and a copy for spreadsheets."""
    root = work.project.root
    page = write_incident_files(
        root,
        work.read("incident_reports", IncidentReport),
        work.read("candidate_reports", CandidateReport),
        work.read("incident_frames", Onset),
        work.read("frame_captions", FrameCaption),
        _videos(work),
        work.read("unreadable_incident_videos", Unreadable),
    )
    for path in (page, root / "reports.csv", root / SPREADSHEET):
        work.output(path)


@step(
    "incidents",
    ["incident_reports"],
    sources=lambda project: listing(project, project.inputs.incident_references),
    by_default=lambda project: _has_clips(project) and project.inputs.incident_references is not None,
)
def report_scores(work: Work) -> None:
    """The reports against references: CIDEr-D, METEOR, SPICE where it can run, accuracy by field and onset error."""
    references = work.project.inputs.incident_references
    if references is None:
        raise RorError(f"{work.project.root / CONFIG_FILE} names no `incident_references`. Add a CSV of reports.")
    reports = [row.report for row in work.read("incident_reports", IncidentReport) if row.report]
    scores = score_reports(read_reports(references), reports)
    write_json(work.output(work.project.out / SCORES_FILE), scores)
    work.note({"notes": "\n".join(scores.pop("notes"))})
    work.write(ReportScore, [ReportScore(metric, value) for metric, value in flatten(scores)])


def steps(recipe: Recipe) -> list[Step]:
    stages = [frame_captions, incident_frames, candidate_reports, incident_reports]
    return [incident_videos, *stages, incident_pages, report_scores]
