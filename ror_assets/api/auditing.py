"""The audit of annotation files, with no project and no model."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ror_assets.api.paths import PathLike, as_path
from ror_assets.boards.forms import FormFiles
from ror_assets.boards.loading import find_board
from ror_assets.boards.structure import find_structure
from ror_assets.dataset import audit as auditing
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.groups import grouped, links_of
from ror_assets.dataset.tasks import task_of
from ror_assets.errors import RorError, some
from ror_assets.files import write_text
from ror_assets.progress import notice
from ror_assets.project.config import inputs_in
from ror_assets.reasoning.specialists.shortcuts import shortcuts


def audit(
    annotations: PathLike,
    videos: PathLike | None = None,
    *,
    out: PathLike | None = None,
    fixed: PathLike | None = None,
    board: str | None = None,
    project: PathLike = ".",
) -> dict[str, Any]:
    """The counts of `items`, `videos` and `defects`, the `findings` with their places, and the `shortcuts`.

    `videos` adds the checks that need a clip's length, `out` names a CSV file for the findings, and `fixed` a folder
    for repaired copies. `project`, if it is one, gives the board and the columns.
    """
    path, inputs = as_path(annotations), inputs_in(as_path(project))
    folder, sheet, copies = (as_path(given) if given else None for given in (videos, out, fixed))
    chosen = find_board(board, as_path(project))
    if sheet and chosen.files.holds_items(path, sheet, inputs.columns):
        raise RorError(f"{sheet} holds the annotations. Give --out another file.")
    if folder and not folder.is_dir():
        raise RorError(f"{folder} is not a folder. Give --videos the folder that holds the videos, or leave it out.")
    if copies and copies.exists() and not copies.is_dir():
        raise RorError(f"{copies} is a file. Give --fixed a folder.")
    if copies and isinstance(chosen.files, FormFiles):
        raise RorError(
            f"--fixed repairs files of questions, and {chosen.name} has forms. List the findings with --out."
        )
    items = chosen.read_annotations(path, columns=inputs.columns)
    video_ids = sorted({item.video_id for item in items})
    result: dict[str, Any] = {"items": len(items), "videos": len(video_ids)}
    durations: dict[str, float] = {}
    if folder:
        durations, result["unreadable_videos"] = _durations(folder, video_ids, inputs.folder_fps, sheet)
    findings = auditing.audit(items, durations)
    if copies:
        from ror_assets.dataset.repairs import write_repaired

        result["repaired"] = write_repaired(path, copies, items, durations, inputs.columns)
    if sheet:
        auditing.export_findings(sheet, findings, items)
    questions = grouped(
        canonicalise([item for item in items if task_of(item).is_choice], durations), links_of(items, inputs)
    )
    result["shortcuts"] = {task: asdict(one) for task, one in shortcuts(questions).items()}
    result["structure"] = {task: asdict(tally) for task, tally in find_structure(items).items()}
    return result | {"defects": auditing.defect_counts(findings), "findings": list(map(asdict, findings))}


def _durations(
    folder: Path, video_ids: Sequence[str], fps: float, sheet: Path | None
) -> tuple[dict[str, float], list[dict[str, str]]]:
    """The videos' lengths, and the videos that have none."""
    # Imported late, so that an audit of text alone does not wait for FFmpeg.
    from ror_assets.video.library import find_videos

    found, unreadable = find_videos(folder, video_ids, None, fps)
    if unreadable:
        listed = "--out or --json lists them all."
        if sheet:
            listing = sheet.with_name(f"{sheet.stem}_missing_videos.txt")
            write_text(listing, "".join(f"{video.video_id}: {video.problem}\n" for video in unreadable))
            listed = f"All are listed in {listing}."
        names, first = some([video.video_id for video in unreadable], 3), unreadable[0].problem
        notice(f"{len(unreadable):,} videos are audited without their length: {names}. {first} {listed}")
    return {video.video_id: video.duration for video in found}, [asdict(video) for video in unreadable]
