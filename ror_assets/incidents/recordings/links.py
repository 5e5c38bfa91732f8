"""Finds the runs: the files of one camera that follow or overlap each other."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ror_assets.incidents.recordings.origins import Cameras, start_of
from ror_assets.incidents.recordings.seams import CLOCK_ERROR, seam
from ror_assets.incidents.recordings.times import time_in_path
from ror_assets.video.names import by_value
from ror_assets.video.records import Video

# GoPro counts the chapters of one recording in the first two of six digits.
_NEXT_NUMBER_STEPS = (1, 10_000)
_NUMBER = re.compile(r"([0-9]+)")


@dataclass(frozen=True)
class Link:
    """A file's place in a run. A file that stands alone has none."""

    video_id: str
    run: str
    """The id of the run's first file."""
    offset: float
    """Seconds from the start of the run to the file's first frame."""
    clock: float
    """That frame's Unix time by the file's name, or else `offset`. It does not change when earlier files go."""


@dataclass
class _Run:
    links: list[Link]
    last: Video
    """The file that reaches furthest."""
    link: Link
    """That file's."""


def find_links(videos: Sequence[Video], cameras: Cameras, store: Path | None = None) -> list[Link]:
    """By run, and then in order of time. `store` is a folder that remembers each seam."""
    timed: dict[str, list[tuple[float, Video]]] = defaultdict(list)
    untimed: dict[Path, list[Video]] = defaultdict(list)
    # Copies of one file are one recording already.
    for video in {video.digest: video for video in reversed(videos)}.values():
        camera_id = cameras.id_of(video.path)
        if start := time_in_path(video.path, cameras.incidents.log.day_first):
            timed[camera_id].append((start_of(video, start, cameras.zone_of(camera_id)).timestamp(), video))
        else:
            untimed[video.path.parent].append(video)
    runs = [run for files in timed.values() for run in _by_clock(files, store)]
    runs += [run for files in untimed.values() for run in _by_number(files, store)]
    return [link for run in runs if len(run.links) > 1 for link in sorted(run.links, key=lambda link: link.offset)]


def _by_clock(files: Sequence[tuple[float, Video]], store: Path | None) -> Iterator[_Run]:
    """Several runs may be open at once, as a folder may hold a front and a rear camera."""
    runs: list[_Run] = []
    for clock, video in sorted(files, key=lambda file: (file[0], *_tie_break(file[1]))):
        ended = [run for run in runs if clock - run.link.clock > run.last.duration + CLOCK_ERROR]
        yield from ended
        runs = [run for run in runs if run not in ended]
        if not any(_extend(run, video, clock, store) for run in runs):
            new = _begin(video, clock)
            # Names of the same second do not say which file came first.
            ties = (run for run in runs if len(run.links) == 1 and run.link.clock == clock)
            later = next((run for run in ties if _extend(new, run.last, clock, store)), None)
            runs = [*(run for run in runs if run is not later), new]
    yield from runs


def _tie_break(video: Video) -> tuple[tuple[str, str], float, str]:
    """Names go first: in a still scene, the pictures would take a short file for a copy of the next one's start."""
    return by_value(video.path.name), -video.duration, video.video_id


def _by_number(files: Sequence[Video], store: Path | None) -> list[_Run]:
    runs: list[_Run] = []
    for video in sorted(files, key=lambda video: by_value(video.path.name)):
        if not (runs and _is_next(runs[-1].last.path, video.path) and _extend(runs[-1], video, None, store)):
            runs.append(_begin(video, 0))
    return runs


def _is_next(first: Path, second: Path) -> bool:
    """Whether the names differ in one number alone, which has been counted on."""
    a, b = _NUMBER.split(first.stem), _NUMBER.split(second.stem)
    steps = [int(y) - int(x) for x, y in zip(a[1::2], b[1::2], strict=False) if x != y]
    return a[::2] == b[::2] and len(steps) == 1 and steps[0] in _NEXT_NUMBER_STEPS


def _begin(video: Video, clock: float) -> _Run:
    link = Link(video.video_id, video.video_id, 0, clock)
    return _Run([link], video, link)


def _extend(run: _Run, video: Video, clock: float | None, store: Path | None) -> bool:
    start = seam(run.last, video, None if clock is None else clock - run.link.clock, store)
    if start is None:
        return False
    offset = round(run.link.offset + start, 6)
    run.links.append(Link(video.video_id, run.link.run, offset, offset if clock is None else clock))
    if start + video.duration > run.last.duration:
        run.last, run.link = video, run.links[-1]
    return True
