"""Finds the clips to report on, and the gaze heatmap of each."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.progress import notice, track
from ror_assets.video.catalogue import Named, lasting_ids, normal
from ror_assets.video.content import state_of
from ror_assets.video.frame_folder import FOLDER_FPS
from ror_assets.video.library import cached_probe, list_videos, named_videos
from ror_assets.video.records import Unreadable, Video

_MOST_LISTED = 10
_BETWEEN_WRITES = 1.0


def find_clips(
    paths: Sequence[Path], cache: Path, leave_out: Iterable[Path | None] = (), fps: float = FOLDER_FPS
) -> tuple[list[Video], list[Unreadable]]:
    """`leave_out` names folders, such as the heatmaps', that may lie among the clips."""
    videos, unreadable, _ = catalogue_clips(paths, cache, leave_out, (), fps)
    return videos, unreadable


def catalogue_clips(
    paths: Sequence[Path],
    cache: Path,
    leave_out: Iterable[Path | None],
    earlier: Sequence[Named],
    fps: float = FOLDER_FPS,
) -> tuple[list[Video], list[Unreadable], list[Named]]:
    """As `find_clips`, but `earlier` clips keep their ids, and may be gone. Also gives the new ledger of ids."""
    others = [folder.resolve() for folder in leave_out if folder and folder not in paths]
    inputs, files = [normal(path) for path in paths], []
    for path in inputs:
        try:
            listed = list_videos([path], others).values()
            files += [file for file in listed if not any(map(file.resolve().is_relative_to, others))]
        except RorError as error:
            if len(inputs) == 1 and not earlier:
                raise
            notice(str(error).partition(". Give")[0] + ". The run goes on without it.")
    named = named_videos(files)
    videos, unreadable = _measure(named, cache, fps)
    if paths and not videos:
        problems = [clip.problem for clip in unreadable] or [f"There is none in {', '.join(map(str, paths))}."]
        more = [f"and {len(problems) - _MOST_LISTED:,} more"] if len(problems) > _MOST_LISTED else []
        raise RorError("\n  ".join(["No clip can be read.", *problems[:_MOST_LISTED], *more]))
    digests = {video.video_id: video.digest for video in videos}
    found = [Named(video_id, path, digests.get(video_id, "")) for video_id, path in named.items()]
    ledger = lasting_ids(found, [replace(one, path=normal(one.path)) for one in earlier], inputs)
    ids = {first: lasting.video_id for first, lasting in zip(named, ledger, strict=False)}
    return (
        [replace(video, video_id=ids[video.video_id]) for video in videos],
        [replace(clip, video_id=ids[clip.video_id]) for clip in unreadable],
        ledger,
    )


def still_written(videos: Sequence[Video], settle_seconds: float | None) -> list[Video]:
    """Those touched within `settle_seconds`. With none, those that are seen to change, which may take a second."""

    def age(video: Video) -> float:
        state = state_of(video.path)
        return time.time() - state[2] / 1e9 if state else 0

    if settle_seconds is not None:
        return [video for video in videos if 0 <= age(video) < settle_seconds]
    young = {video: state_of(video.path) for video in videos if 0 <= age(video) < _BETWEEN_WRITES}
    time.sleep(max(_BETWEEN_WRITES - min(map(age, young), default=_BETWEEN_WRITES), 0))
    return [video for video, state in young.items() if state_of(video.path) != state]


def find_heatmaps(
    folder: Path, videos: Sequence[Video], cache: Path, fps: float = FOLDER_FPS
) -> tuple[list[Video], list[Unreadable]]:
    """A heatmap has its clip's name, and is given its clip's id."""
    files = list_videos([folder])
    matched = {video.video_id: files[video.video_id] for video in videos if video.video_id in files}
    if len(matched) < len(videos):
        notice(f"{len(videos) - len(matched)} of {len(videos)} clips have no heatmap of the same name in {folder}.")
    return _measure(matched, cache, fps)


def _measure(files: Mapping[str, Path], cache: Path, fps: float) -> tuple[list[Video], list[Unreadable]]:
    videos, unreadable = [], []
    for video_id, path in track(files.items(), "Reading clips", len(files)):
        try:
            videos.append(cached_probe(path, video_id, cache, fps))
        except (RorError, OSError) as error:
            unreadable.append(Unreadable(video_id, str(error)))
    return videos, unreadable
