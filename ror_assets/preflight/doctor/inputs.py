"""Whether the questions and the videos can be read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ror_assets.boards.loading import board_of
from ror_assets.errors import RorError
from ror_assets.incidents.footage import find_clips, find_heatmaps
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.reasoning.claims.own_facts import FactFile
from ror_assets.reasoning.claims.sheet import roles_seeing_frames
from ror_assets.video.library import find_videos
from ror_assets.video.records import Unreadable, Video
from ror_assets.vlm.server.check import Diagnosis

_SHOWN = 10


def check_questions(project: Project) -> tuple[list[Video], list[Diagnosis]]:
    """Also gives the readable videos. What is learnt of them is stored, so the run need not read them again."""
    inputs, diagnoses = project.inputs, []
    board = board_of(project)
    ids: set[str] = set()
    read_annotations = board.read_questions if project.recipe.evaluate.models else board.read_annotations
    for key, path, read in (
        ("annotations", inputs.annotations, read_annotations),
        ("test", inputs.test, board.read_questions),
    ):
        try:
            if path:
                items = read(path, columns=inputs.columns)
                ids |= (own := {item.video_id for item in items})
                diagnoses.append(Diagnosis("ok", key, f"{len(items):,} questions on {len(own):,} videos."))
        except (RorError, OSError) as error:
            diagnoses.append(
                Diagnosis("error", key, str(error), f"Repair the file, or correct `{key}` in {CONFIG_FILE}.")
            )
    if not ids:
        return [], diagnoses
    if project.facts_file and facts_stand_in(project) and not inputs.videos:
        return [], [*diagnoses, _facts(project, project.facts_file, sorted(ids))]
    if not (inputs.videos and inputs.videos.is_dir()):
        problem = f"{inputs.videos} is not a folder." if inputs.videos else f"{CONFIG_FILE} names no `videos`."
        return [], [
            *diagnoses,
            Diagnosis("error", "videos", problem, "Set `videos` to the folder that the ids start in."),
        ]
    videos, unreadable = find_videos(inputs.videos, sorted(ids), project.stores.probes, inputs.folder_fps)
    if inputs.missing_videos == "skip" and videos:
        return videos, [*diagnoses, _videos("videos", videos, unreadable, "warning", "A run goes on without them.")]
    fix = "Put them in place, or set `missing_videos: skip`." if videos else f"Check `videos` in {CONFIG_FILE}."
    return videos, [*diagnoses, _videos("videos", videos, unreadable, "error", fix)]


def facts_stand_in(project: Project) -> bool:
    """Whether the user's own facts can take the place of videos."""
    return project.recipe.facts.file is not None and not roles_seeing_frames(project.recipe)


def _facts(project: Project, file: Path, ids: Sequence[str]) -> Diagnosis:
    try:
        told = FactFile(file).about(ids)
    except (RorError, OSError) as error:
        return Diagnosis("error", "facts", str(error), f"Repair the file, or correct `facts.file` in {CONFIG_FILE}.")
    message = f"{len(told):,} of {len(ids):,} videos have facts, which stand in for them."
    if len(told) == len(ids) or (told and project.inputs.missing_videos == "skip"):
        return Diagnosis("ok", "facts", message)
    return Diagnosis("error", "facts", message, "Add the others, or set `missing_videos: skip`.")


def check_clips(project: Project) -> list[Diagnosis]:
    inputs, cache = project.inputs, project.stores.probes
    if not inputs.incident_videos:
        return []
    try:
        clips, unreadable = find_clips(
            inputs.incident_videos, cache, [*project.own_paths, inputs.heatmaps], inputs.folder_fps
        )
        broken = find_heatmaps(inputs.heatmaps, clips, cache)[1] if inputs.heatmaps else []
    except (RorError, OSError) as error:
        return [Diagnosis("error", "clips", str(error), f"Correct `incident_videos` or `heatmaps` in {CONFIG_FILE}.")]
    return [_videos("clips", clips, [*unreadable, *broken], "warning", "Replace them, or a run goes on without them.")]


def _videos(
    subject: str, videos: Sequence[Video], broken: Sequence[Unreadable], level: Literal["warning", "error"], fix: str
) -> Diagnosis:
    if not broken:
        minutes = sum(video.duration for video in videos) / 60
        return Diagnosis("ok", subject, f"All {len(videos):,} can be read: {minutes:,.1f} minutes.")
    lines = [video.problem for video in broken[:_SHOWN]] + [f"and {len(broken) - _SHOWN} more"] * (len(broken) > _SHOWN)
    heading = f"{len(broken):,} of {len(videos) + len(broken):,} are missing or unreadable:"
    return Diagnosis(level, subject, "\n".join([heading, *lines]), fix)
