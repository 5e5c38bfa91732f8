"""The few videos that a trial or a rehearsal works on. The choice is the same every time."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from ror_assets.dataset.groups import links_of
from ror_assets.dataset.items import RawItem
from ror_assets.dataset.sources import linked_groups
from ror_assets.files import digest
from ror_assets.project.layout import Project
from ror_assets.video.library import find_videos
from ror_assets.video.records import Video


def few_videos(items: Sequence[RawItem], count: int, project: Project, splits: Mapping[str, str]) -> set[str]:
    """Readable ones where possible: from each of the known `splits`, and from as many groups as possible."""
    groups = linked_groups({item.video_id for item in items}, {}, links_of(items, project.inputs))
    by_split: dict[str, list[str]] = {}
    for video_id in _in_turn(sorted((sorted(group, key=digest) for group in groups), key=digest)):
        by_split.setdefault(splits.get(video_id, ""), []).append(video_id)
    placed = [by_split.pop(split, []) for split in ("train", "validation", "holdout", "")]
    ordered, folder = [*_in_turn(placed), *_in_turn(by_split.values())], project.inputs.videos
    readable: list[str] = []
    # A few at a time: a trial must not wait for every file of a large set to be opened.
    for start in range(0, len(ordered), count) if folder and folder.is_dir() else ():
        found, _ = find_videos(folder or project.root, ordered[start : start + count], project.stores.probes)
        readable += sorted((video.video_id for video in found), key=ordered[start : start + count].index)
        if len(readable) >= count:
            break
    return set(list(dict.fromkeys([*readable, *ordered]))[:count])


def of_every_length(videos: Sequence[Video], count: int) -> list[Video]:
    """The middle one of each of `count` equal parts, from the shortest videos to the longest."""
    ranked = sorted(videos, key=lambda video: (video.duration, digest(video.video_id)))
    parts = min(count, len(ranked))
    return [ranked[(2 * part + 1) * len(ranked) // (2 * parts)] for part in range(parts)]


def _in_turn(lists: Iterable[Sequence[str]]) -> list[str]:
    """The first of each, then the second of each, and so on."""
    return [entry for rank in zip_longest(*lists) for entry in rank if entry is not None]
