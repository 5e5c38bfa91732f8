"""Splits as a ledger: a video is placed once, with all copies of its source, and never moves."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ror_assets.dataset.items import Split
from ror_assets.dataset.sources import CUTS_ONLY, Links, source_groups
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
    groups: tuple[str, ...] = ()
    """The groups that it was last given."""


def assign_splits(
    video_ids: Iterable[str],
    test_video_ids: Iterable[str],
    digests: Mapping[str, str],
    ledger: Sequence[Assignment],
    settings: SplitSettings,
    seed: int,
    links: Links = CUTS_ONLY,
) -> list[Assignment]:
    """The next ledger, sorted by video. `digests` holds the content hashes that are known, of test videos too."""
    present, tested = set(video_ids), set(test_video_ids)
    known = {entry.video_id: entry.digest for entry in ledger if entry.digest} | dict(digests)
    homes = {entry.video_id: home for entry in ledger if (home := entry.home or entry.split) != "excluded"}
    gone = {entry.video_id: entry.groups for entry in ledger if entry.video_id not in present}
    links = replace(links, groups={**gone, **links.groups})
    assignments, unplaced = _place_known(present, tested, homes, known, links)
    sizes: Counter[Split] = Counter(entry.split for entry in assignments if entry.split != "excluded")
    unplaced.sort(key=lambda group: digest(seed, group[0]))
    for group, split in zip(unplaced, _fill(unplaced, sizes, settings), strict=True):
        assignments += (Assignment(video_id, split, split, digest=known.get(video_id, "")) for video_id in group)
    if empty := [split for split in _MOST_SEEN_FIRST if all(entry.split != split for entry in assignments)]:
        notice(
            f"No video is left for {' or '.join(empty)}. Add videos from sources that are in no other split, or, if "
            "unrelated videos were taken for cuts or copies, set `find_groups: false`."
        )
    assignments = [replace(one, groups=tuple(sorted(links.groups.get(one.video_id, ())))) for one in assignments]
    return sorted(assignments, key=lambda entry: entry.video_id)


def _test_copies(
    video_ids: Collection[str], tested: Collection[str], digests: Mapping[str, str], links: Links
) -> dict[str, str]:
    """For each video that shares its source with a test video, that one.

    Given groups do not count: a benchmark may well test on the cameras that it trains on.
    """
    copies: dict[str, str] = {}
    for source in source_groups(video_ids, digests, replace(links, groups={})):
        if test_copy := next((video_id for video_id in source if video_id in tested), ""):
            copies |= dict.fromkeys(source, test_copy)
    return copies


def _place_known(
    present: set[str], tested: set[str], homes: Mapping[str, Split], digests: Mapping[str, str], links: Links
) -> tuple[list[Assignment], list[list[str]]]:
    """The videos whose source has a place already, and the sources that have none."""
    annotated = present | homes.keys()
    test_copies = _test_copies(annotated | tested, tested, digests, links)
    assignments: list[Assignment] = []
    for video_id in sorted(annotated & test_copies.keys()):
        assignments += _with_known_source([video_id], test_copies[video_id], present, homes, digests)
    unplaced = []
    for source in source_groups(annotated | tested, digests, links):
        members = [video_id for video_id in source if video_id not in test_copies]
        if any(video_id in homes for video_id in members):
            assignments += _with_known_source(members, "", present, homes, digests)
        elif members:
            unplaced.append(members)
    return assignments, unplaced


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
    assignments: Sequence[Assignment],
    test_video_ids: Iterable[str] = (),
    digests: Mapping[str, str] | None = None,
    links: Links = CUTS_ONLY,
) -> list[str]:
    """Sources that are in use in two splits, or in a split and the test file. There should be none."""
    tested = set(test_video_ids)
    used = {entry.video_id: entry.split for entry in assignments if entry.split != "excluded"}
    known = {entry.video_id: entry.digest for entry in assignments if entry.digest} | dict(digests or {})
    every = tested | {entry.video_id for entry in assignments}
    gone = {entry.video_id: entry.groups for entry in assignments if entry.reason == "removed"}
    links = replace(links, groups={**gone, **links.groups}) if links.groups else links
    test_copies = _test_copies(every, tested, known, links)
    found = [
        f"{test_copy} in the test file shares its source with {video_id} in {used[video_id]}"
        for video_id, test_copy in test_copies.items()
        if video_id in used
    ]
    for source in source_groups(every, known, links):
        example = {used[video_id]: video_id for video_id in reversed(source) if video_id in used}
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
