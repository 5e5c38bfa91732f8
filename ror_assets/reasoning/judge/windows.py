"""The user's own event windows: a CSV of `video_id`, `start` and `end`."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ror_assets.dataset.intervals import intended_interval
from ror_assets.dataset.limits import excerpt
from ror_assets.dataset.sheets import Row, read_sheet
from ror_assets.dataset.timeline import OVERSHOOT
from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.video.records import Clip

Window = tuple[float, float]

_TIME = re.compile(r"(\d{1,6}(?::\d{1,2}){0,2}(?:\.\d{1,6})?) ?(?:s|secs?|seconds?)?", re.IGNORECASE)


def read_windows(path: Path, clips: Mapping[str, Clip]) -> dict[str, Window]:
    """Windows by video. A row with neither time says that the video has no event."""
    names = _short_names(clips)
    windows: dict[str, Window] = {}
    rows = [row for row in read_sheet(path, ("video_id", "start", "end")) if row.cells["start"] or row.cells["end"]]
    strangers = []
    for row in rows:
        name = row.cells["video_id"]
        meant = [name] if name in clips else sorted(names.get(name.replace("\\", "/").casefold(), ()))
        if len(meant) > 1:
            raise RorError(f"{path}, line {row.line}: {name!r} could be {meant[0]} or {meant[1]}. Give the whole id.")
        if not meant:
            strangers.append(f"line {row.line}: {excerpt(name)!r} is none of the project's readable videos")
            continue
        window = _window(path, row, clips[meant[0]].video.duration)
        if windows.setdefault(meant[0], window) != window:
            raise RorError(f"{path}, line {row.line}: {name} already has another window. Keep one row for each video.")
    if strangers and not windows:
        raise RorError(f"{path}, {strangers[0]}, and no other row is. Use the video_id that the questions have.")
    if strangers:
        notice(f"{path}, {strangers[0]}. Rows like it are left out: {len(strangers)} in all.")
    return windows


def _short_names(clips: Mapping[str, Clip]) -> dict[str, set[str]]:
    """People name a video with or without its folder and its extension."""
    names: dict[str, set[str]] = {}
    for video_id in clips:
        path = PurePosixPath(video_id.casefold())
        for name in (str(path), str(path.with_suffix("")), path.name, path.stem):
            names.setdefault(name, set()).add(video_id)
    return names


def _window(path: Path, row: Row, duration: float) -> Window:
    written = f"{excerpt(row.cells['start'])!r} to {excerpt(row.cells['end'])!r}"
    start, end = (_TIME.fullmatch(row.cells[column].replace(",", ".")) for column in ("start", "end"))
    window = intended_interval(f"start: {start[1]}, end: {end[1]}", duration) if start and end else None
    if window is None:
        problem = "is not two times. Write seconds, such as 4.8, or MM:SS.cc, such as 00:04.80."
    elif window[0] > window[1]:
        problem = "ends before it starts. Swap the times."
    elif window[0] > duration or window[1] > duration + OVERSHOOT:
        problem = f"runs past the video's end at {duration:.2f} s. Count from the first frame of this video."
    else:
        return window[0], min(window[1], duration)
    raise RorError(f"{path}, line {row.line}: {written} {problem}")
