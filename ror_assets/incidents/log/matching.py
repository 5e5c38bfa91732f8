"""Gives each event that the models find the id of the logged event that it overlaps."""

import math
from collections.abc import Sequence

from ror_assets.incidents.log.records import Details, Entry

# So that an event of one instant can overlap another.
_MARGIN_SECONDS = 0.25
# In fractions of the frame. A new detector moves an event's place less than this.
_SAME_PLACE = 0.3


def overlap(a: Details, b: Details) -> float:
    """Intersection over union of their times."""
    shared = min(a.end, b.end) - max(a.start, b.start) + 2 * _MARGIN_SECONDS
    return max(shared, 0) / (max(a.end, b.end) - min(a.start, b.start) + 2 * _MARGIN_SECONDS)


def is_elsewhere(a: Details, b: Details) -> bool:
    if a.stream != b.stream:
        return True
    if a.x is None or a.y is None or b.x is None or b.y is None:
        return False
    return math.dist((a.x, a.y), (b.x, b.y)) > _SAME_PLACE


def match(found: Sequence[Details], logged: Sequence[Entry]) -> dict[int, Entry]:
    """The logged event, if any, for each place in `found`. Those of one kind pair first, then the closest."""
    pairs = []
    for entry in logged:
        versions = [version for version in (entry.details, entry.said, entry.latest) if version]
        start, end = min(one.start for one in versions) - 1, max(one.end for one in versions) + 1
        for place, details in enumerate(found):
            near = details.start <= end and details.end >= start
            if near and (share := max(overlap(details, version) for version in versions)):
                same_kind = any(version.kind == details.kind for version in versions)
                same_place = not all(is_elsewhere(details, version) for version in versions)
                # A dismissal must not bury a collision that nobody has been shown.
                if entry.status == "dismissed" and details.kind == "accident" and not (same_kind and same_place):
                    continue
                # An entry that is out of sight must not take an event away from a person's verdict.
                pairs.append(((same_kind, entry.listed, same_place, share, entry.is_checked), place, entry))
    matched: dict[int, Entry] = {}
    taken: set[str] = set()
    for _, place, entry in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if place not in matched and entry.event_id not in taken:
            matched[place] = entry
            taken.add(entry.event_id)
    return matched
