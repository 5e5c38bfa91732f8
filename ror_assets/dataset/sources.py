"""Which videos are copies or cuts of one source: by equal content, and by the naming habits of TAR's collections.

An equal file name alone proves nothing: many collections have a `1883.mp4`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from ror_assets.dataset.typography import plain_form

_YOUTUBE = re.compile(r"v=([\w-]{11})(?![A-Za-z0-9])", re.ASCII)
_VARIANT = re.compile(r"(?:_multi|_repeat|(?: -)? copy(?: \(?\d+\)?)?){1,3}\Z", re.IGNORECASE)
_UCF_CRIME = re.compile(r"[A-Za-z_]+\d+_x264")
_LENGTH_FOLDERS = {"short", "medium", "long"}
_VIDEO_SUFFIX = re.compile(r"\.(?:mp4|avi|mov|mkv|webm|m4v|mpe?g|ts|wmv|flv)\Z", re.IGNORECASE)


def source_groups(video_ids: Collection[str], digests: Mapping[str, str]) -> list[list[str]]:
    """The videos in groups that share a source, each group sorted."""
    ordered = sorted(set(video_ids))
    youtube_ids = {found for video_id in ordered for found in _YOUTUBE.findall(video_id)}
    holders: dict[tuple[str, str], list[str]] = defaultdict(list)
    marks = {}
    for video_id in ordered:
        marks[video_id] = list(_source_marks(video_id, digests.get(video_id), youtube_ids))
        for mark in marks[video_id]:
            holders[mark].append(video_id)
    groups = []
    for video_id in ordered:
        group, waiting = [], [video_id]
        while waiting:
            member = waiting.pop()
            if member in marks:
                group.append(member)
                waiting += [other for mark in marks.pop(member) for other in holders.pop(mark, ())]
        if group:
            groups.append(sorted(group))
    return groups


def _source_marks(video_id: str, digest: str | None, youtube_ids: set[str]) -> Iterator[tuple[str, str]]:
    path = PurePosixPath(_VIDEO_SUFFIX.sub("", plain_form(video_id)))
    stem = _VARIANT.sub("", path.name)
    if digest:
        yield "content", digest
    # Accident-Bench repeats a source as medium/X, long/X and X_multi, and names it by its YouTube id.
    yield "path", "/".join([*(part for part in path.parent.parts if part.lower() not in _LENGTH_FOLDERS), stem])
    for found in _YOUTUBE.findall(path.name):
        yield "youtube", found
    if stem in youtube_ids or (len(stem) == 11 and "accident-bench" in video_id.lower()):
        yield "youtube", stem
    if _UCF_CRIME.fullmatch(stem):
        yield "ucf", stem
    # XD-Violence names a cut `SOURCE__#START_END_label_...`.
    if "__#" in stem:
        yield "xd", stem.partition("__#")[0]
