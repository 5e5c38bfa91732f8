"""Finds copies among videos, also those that were re-encoded, trimmed, cropped or mirrored.

Sketches name a few videos that each may come from. Those are then aligned with it and compared closely.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError
from scipy.cluster.hierarchy import DisjointSet

from ror_assets.errors import RorError
from ror_assets.files import write_json
from ror_assets.progress import track
from ror_assets.video.alignment import is_copy
from ror_assets.video.records import Video
from ror_assets.video.sketches import SHORTLIST, Fit, Index, keys_of
from ror_assets.video.thumbnails import Pictures, Thumbnails, thumbnails

_MOST_ALIGNED = 5
_FINDINGS = "copies-1.json"
"""Raise the number when a change finds other copies."""


@dataclass(frozen=True)
class _Found:
    """By content hash."""

    compared: frozenset[str] = frozenset()
    pairs: frozenset[tuple[str, str]] = frozenset()


def find_copies(videos: Sequence[Video], cache: Path | None = None) -> dict[str, str]:
    """For each video that shares footage with another, an id that they share.

    `cache` is a folder for thumbnails and findings. With it, only new videos are decoded and compared.
    """
    if cache is None:
        with TemporaryDirectory(prefix="ror-") as scratch:
            return find_copies(videos, Path(scratch))
    distinct, found = {video.digest: video for video in sorted(videos, key=lambda one: one.digest)}, _Found()
    with suppress(FileNotFoundError, ValidationError):
        found = TypeAdapter(_Found).validate_json((cache / _FINDINGS).read_bytes())
    unknown = [video for digest, video in distinct.items() if digest not in found.compared]
    if len(distinct) > 1 and (new := _keys(unknown, cache)):
        keys = _keys([video for digest, video in distinct.items() if digest in found.compared], cache) | new
        pairs = copies_among(keys, new, lambda digest: thumbnails(distinct[digest], cache))
        found = _Found(frozenset(keys), found.pairs.union(pairs))
        write_json(cache / _FINDINGS, found)
    same = DisjointSet(distinct)
    for pair in (pair for pair in found.pairs if distinct.keys() >= set(pair)):
        same.merge(*pair)
    shared = {digest: min(copies) for copies in same.subsets() if len(copies) > 1 for digest in copies}
    return {video.video_id: shared[video.digest] for video in videos if video.digest in shared}


def copies_among(
    keys: Mapping[str, Pictures],
    new: Collection[str],
    pictures: Callable[[str], Thumbnails],
    shortlist: int = SHORTLIST,
) -> Iterator[tuple[str, str]]:
    """Each copy and its source, where at least one of the two is new."""
    of_all = Index(keys, shortlist)
    of_new = of_all if len(new) == len(keys) else Index({name: keys[name] for name in new}, shortlist)
    suspects: dict[str, list[tuple[Fit, str]]] = defaultdict(list)
    for source in track(keys, "Comparing videos", len(keys)):
        for copy, fit in (of_all if source in new else of_new).fits_in(source, pictures(source)):
            suspects[copy] = sorted([*suspects[copy], (fit, source)], reverse=True)[:_MOST_ALIGNED]
    pairs = set()
    for copy, nearest in track(suspects.items(), "Checking likely copies", len(suspects)):
        own = pictures(copy)
        for fit, source in (one for one in nearest if (one[1], copy) not in pairs):
            if is_copy(own[:, :, ::-1] if fit.mirrored else own, pictures(source), *fit.box):
                pairs.add((copy, source))
                yield copy, source


def _keys(videos: Sequence[Video], cache: Path) -> dict[str, Pictures]:
    def sketched(video: Video) -> dict[str, Pictures]:
        # A damaged video is reported where its frames are needed.
        with suppress(RorError):
            return {video.digest: keys_of(thumbnails(video, cache))}
        return {}

    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    try:
        found = track(pool.map(sketched, videos), "Looking for copies", len(videos)) if videos else ()
        return {digest: keys for one in found for digest, keys in one.items()}
    finally:
        pool.shutdown(cancel_futures=True)
