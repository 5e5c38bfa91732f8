"""Finds the clips to report on, and the gaze heatmap of each."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.progress import notice, track
from ror_assets.video.library import cached_probe, list_videos
from ror_assets.video.records import Unreadable, Video


def find_clips(
    paths: Sequence[Path], cache: Path, leave_out: Iterable[Path | None] = ()
) -> tuple[list[Video], list[Unreadable]]:
    """`leave_out` names folders, such as the heatmaps', that may lie among the clips."""
    others = [folder.resolve() for folder in leave_out if folder and folder not in paths]
    files = [file for file in list_videos(paths).values() if not any(map(file.resolve().is_relative_to, others))]
    videos, unreadable = _measure(list_videos(files) if files else {}, cache)
    if not videos:
        problems = [clip.problem for clip in unreadable] or [f"There is none in {', '.join(map(str, paths))}."]
        raise RorError("\n  ".join(["No clip can be read.", *problems]))
    return videos, unreadable


def find_heatmaps(folder: Path, videos: Sequence[Video], cache: Path) -> tuple[list[Video], list[Unreadable]]:
    """A heatmap has its clip's name, and is given its clip's id."""
    files = list_videos([folder])
    matched = {video.video_id: files[video.video_id] for video in videos if video.video_id in files}
    if len(matched) < len(videos):
        notice(f"{len(videos) - len(matched)} of {len(videos)} clips have no heatmap of the same name in {folder}.")
    return _measure(matched, cache)


def _measure(files: Mapping[str, Path], cache: Path) -> tuple[list[Video], list[Unreadable]]:
    videos, unreadable = [], []
    for video_id, path in track(files.items(), "Reading clips", len(files)):
        try:
            videos.append(cached_probe(path, video_id, cache))
        except (RorError, OSError) as error:
            unreadable.append(Unreadable(video_id, str(error)))
    return videos, unreadable
