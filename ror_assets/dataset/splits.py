"""Splits as a ledger: a video is placed once, with all copies of its source, and never moves."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ror_assets.dataset.items import Split
from ror_assets.dataset.sources import source_groups
from ror_assets.files import digest
from ror_assets.progress import notice
from ror_assets.project.settings.data import SplitSettings

Reason = Literal["", "overlaps_test", "copy_across_splits", "removed"]

# A source that proves to lie in two splits stays where most has been learned from it.
_MOST_SEEN_FIRST: tuple[Split, ...] = ("train", "validation", "holdout")


@dataclass(frozen=True)
class Assignment:
    video_id: str
    split: Split
    """Where the video is used now."""
    home: Split | None = None
    """Where it was first placed. This outlasts any exclusion, so a video that comes back returns there."""
    reason: Reason = ""
    """Why it is excluded. A `removed` video is no longer in the annotations, and is listed only to keep its home."""
    copy_of: str = ""
    """The test video, or the video in another split, that shares its source."""
    digest: str = ""
    """Its content when last seen, which still tells a copy once the file is gone."""


def assign_splits(
    video_ids: Iterable[str],
    test_video_ids: Iterable[str],
    digests: Mapping[str, str],
    ledger: Sequence[Assignment],
    settings: SplitSettings,
    seed: int,
) -> list[Assignment]:
    """The next ledger, sorted by video. `digests` holds the content hashes that are known, of test videos too."""
    present, tested = set(video_ids), set(test_video_ids)
    known = {entry.video_id: entry.digest for entry in ledger if entry.digest} | dict(digests)
    homes = {entry.video_id: home for entry in ledger if (home := entry.home or entry.split) != "excluded"}
    assignments: list[Assignment] = []
    unplaced = []
    for group in source_groups(present | tested | homes.keys(), known):
        test_copy = next((video_id for video_id in group if video_id in tested), "")
        members = [video_id for video_id in group if video_id in present or video_id in homes]
        if test_copy or any(video_id in homes for video_id in members):
            assignments += _with_known_source(members, test_copy, present, homes, known)
        else:
            unplaced.append(members)
    sizes: Counter[Split] = Counter(entry.split for entry in assignments if entry.split != "excluded")
    unplaced.sort(key=lambda group: digest(seed, group[0]))
    for group, split in zip(unplaced, _fill(unplaced, sizes, settings), strict=True):
        assignments += (Assignment(video_id, split, split, digest=known.get(video_id, "")) for video_id in group)
    if empty := [split for split in _MOST_SEEN_FIRST if all(entry.split != split for entry in assignments)]:
        notice(f"No video is left for {' or '.join(empty)}. Add videos from sources that are in no other split.")
    return sorted(assignments, key=lambda entry: entry.video_id)


def _with_known_source(
    members: Sequence[str], test_copy: str, present: set[str], homes: Mapping[str, Split], digests: Mapping[str, str]
) -> Iterable[Assignment]:
    placed = [video_id for video_id in members if video_id in homes]
    anchor = min(placed, key=lambda video_id: _MOST_SEEN_FIRST.index(homes[video_id]), default="")
    for video_id in members:
        home = homes.get(video_id) or (None if test_copy else homes[anchor])
        content = digests.get(video_id, "")
        if video_id not in present:
            yield Assignment(video_id, "excluded", home, "removed", digest=content)
        elif test_copy:
            yield Assignment(video_id, "excluded", home, "overlaps_test", test_copy, content)
        elif home != homes[anchor]:
            yield Assignment(video_id, "excluded", home, "copy_across_splits", anchor, content)
        else:
            yield Assignment(video_id, homes[anchor], home, digest=content)


def _fill(groups: Sequence[Sequence[str]], sizes: Counter[Split], settings: SplitSettings) -> list[Split]:
    """A split for each new source: evaluation is filled to its shares, and training takes the rest."""
    total = sizes.total() + sum(map(len, groups))
    spare = len(groups) - (0 if sizes["train"] else 1)
    chosen: dict[int, Split] = {}
    shares: dict[Split, float] = {"holdout": settings.holdout, "validation": settings.validation}
    room = {split: max(1, int(share * total + 0.5)) - sizes[split] for split, share in shares.items()}

    def take(place: int, split: Split) -> None:
        chosen[place] = split
        room[split] -= len(groups[place])

    for split in shares:
        if not sizes[split] and len(chosen) < spare:
            # The first source that fits, or else the smallest: an empty split is worse than one over its share.
            free = (place for place in range(len(groups)) if place not in chosen)
            take(min((max(len(groups[place]), room[split]), place) for place in free)[1], split)
    for place, group in enumerate(groups):
        split = max(room, key=room.__getitem__)
        if place not in chosen and len(chosen) < spare and len(group) <= room[split]:
            take(place, split)
    return [chosen.get(place, "train") for place in range(len(groups))]


def leaks(
    assignments: Sequence[Assignment], test_video_ids: Iterable[str] = (), digests: Mapping[str, str] | None = None
) -> list[str]:
    """Sources that are in use in two splits, or in a split and the test file. There should be none."""
    places: dict[str, set[str]] = {video_id: {"the test file"} for video_id in test_video_ids}
    for entry in assignments:
        places.setdefault(entry.video_id, set()).update({entry.split} - {"excluded"})
    known = {entry.video_id: entry.digest for entry in assignments if entry.digest} | dict(digests or {})
    found = []
    for group in source_groups(places, known):
        example = {place: video_id for video_id in reversed(group) for place in places[video_id]}
        if len(example) > 1:
            found.append(" shares its source with ".join(f"{example[place]} in {place}" for place in sorted(example)))
    return found


def exclusions(assignments: Iterable[Assignment]) -> list[str]:
    """A sentence for each annotated video that is left out, and why."""
    sentences = {
        "overlaps_test": "{0.video_id} is left out: it shares its source with the test video {0.copy_of}.",
        "copy_across_splits": "{0.video_id} has left {0.home}: it proved to share its source with {0.copy_of}.",
    }
    return [sentences[entry.reason].format(entry) for entry in assignments if entry.reason in sentences]
