"""Incident reports on clips, with no set-up."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from ror_assets.api.paths import PathLike, as_path, as_paths
from ror_assets.api.results import RunResult, outcomes, result_of
from ror_assets.defs.first_try import try_the_gpu_first
from ror_assets.defs.launch import bring_up_to_date, default_assets, one_run_at_a_time
from ror_assets.errors import RorError
from ror_assets.incidents.log.intake import start_afresh
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.records import IncidentReport
from ror_assets.progress import notice
from ror_assets.project.config import load_project, point_project, refuse_to_overwrite, resolved
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.settings.inputs import Inputs
from ror_assets.project.settings.perception import CameraSetting
from ror_assets.tables import read_records, write_records
from ror_assets.video.catalogue import Named, anchored, normal
from ror_assets.video.library import list_videos
from ror_assets.video.records import Unreadable


def report(
    clips: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    heatmaps: PathLike | None = None,
    recipe: str | None = None,
    replace: bool = False,
    camera: CameraSetting | None = None,
) -> RunResult:
    """Report on these videos, or folders of them, into the folder `out`.

    They join the clips that `out` already has, unless `replace`. The result counts only these.
    `camera` says what filmed them: `fixed`, `moving` (a dashcam), or `auto` to guess again after an earlier choice.
    """
    if camera not in (None, *get_args(CameraSetting)):
        raise RorError(f"`camera` is {camera!r}. It must be auto, fixed or moving.")
    given, folder = [resolved(path) for path in as_paths(clips)], as_path(out).resolve()
    refuse_to_overwrite(folder, "--out")
    # Wrong input must leave the earlier reports as they are.
    if not list_videos(given, quiet=True):
        raise RorError("Give at least one video, or a folder of videos.")
    with one_run_at_a_time(folder):
        values = _with_earlier_clips(folder, given, resolved(as_path(heatmaps)) if heatmaps else None, replace)
        project = point_project(folder, recipe, values | _cameras(folder, given, camera, replace))
        _say_what_goes_unused(project, heatmaps, camera)
        if replace:
            write_records(project.clip_ledger, Named, [])
            start_afresh(IncidentLog(folder))
        # In a project with questions, the facts are mostly of other videos.
        groups = ["incidents", *(["perception"] if not project.inputs.annotations else [])]
        result = result_of(
            project, bring_up_to_date(project, default_assets(project, *groups), first=try_the_gpu_first)
        )
        reports = _reports_on(project, given)
    result["incidents"], result["clips"] = outcomes(reports), [one.video_id for one in reports]
    return result


def _with_earlier_clips(folder: Path, given: list[Path], heatmaps: Path | None, replace: bool) -> dict[str, object]:
    if replace or not (folder / CONFIG_FILE).exists():
        return {"incident_videos": given, "heatmaps": heatmaps}
    inputs = load_project(folder).inputs
    earlier = [normal(path) for path in inputs.incident_videos]
    if others := [path for path in earlier if not _is_among(path, given)]:
        if heatmaps and inputs.heatmaps and heatmaps != normal(inputs.heatmaps):
            notice(f"The earlier clips now take their heatmaps from {heatmaps} too, and not from {inputs.heatmaps}.")
        heatmaps = heatmaps or inputs.heatmaps
    # Those named again keep their place, so that repeating a command changes nothing.
    kept = [path for path in earlier if path in given or path in others]
    return {"incident_videos": kept + [path for path in given if not _is_among(path, kept)], "heatmaps": heatmaps}


def _cameras(folder: Path, given: list[Path], camera: CameraSetting | None, replace: bool) -> dict[str, object]:
    """A choice holds for the clips that it was given with, so that one folder can take both kinds."""
    inputs = load_project(folder).inputs if (folder / CONFIG_FILE).exists() and not replace else Inputs()
    lists: dict[str, object] = {}
    for kind, earlier in (("fixed", inputs.fixed_cameras), ("moving", inputs.moving_cameras)):
        kept = [path for path in map(normal, earlier) if not (camera and _is_among(path, given))]
        if camera == "auto" and (wider := [path for path in kept if any(_is_among(one, [path]) for one in given)]):
            notice(f"All of {wider[0]} is set to `{kind}`, which still holds. Give that folder with --camera auto.")
        lists[f"{kind}_cameras"] = kept + (given if camera == kind else [])
    return lists


def _say_what_goes_unused(project: Project, heatmaps: PathLike | None, camera: CameraSetting | None) -> None:
    method, settings = project.recipe.incidents.method, project.root / CONFIG_FILE
    if heatmaps and method == "perception":
        notice(f"Only the caption method reads heatmaps. To use them, set `incidents.method: captions` in {settings}.")
    if camera == "fixed" and method == "captions":
        notice(
            f"The caption method takes every clip for a dashcam's. Set `incidents.method: perception` in {settings}."
        )


def _is_among(path: Path, places: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, places))


def _reports_on(project: Project, given: Sequence[Path]) -> list[IncidentReport]:
    ledger = (anchored(one, project.root) for one in read_records(project.clip_ledger, Named))
    ids = {one.video_id for one in ledger if _is_among(normal(one.path), given)}
    reports = [one for one in read_records(project.table("incident_reports"), IncidentReport) if one.video_id in ids]
    if not any(one.report for one in reports):
        unreadable = read_records(project.table("unreadable_incident_videos"), Unreadable)
        problems = [f"{one.video_id}: {one.failure}" for one in reports]
        problems += [one.problem for one in unreadable if one.video_id in ids]
        raise RorError(" ".join(["None of these clips got a report.", *problems[:1]]))
    return reports
