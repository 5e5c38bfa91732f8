"""Which event to look at first."""

from ror_assets.incidents.events import words
from ror_assets.incidents.log.records import Details, Entry
from ror_assets.incidents.vocabulary import GRAVEST_FIRST

_UNPROTECTED = ("pedestrian", "cyclist", "motorcycle")
_PEOPLE_HIT = 90


def harm(details: Details) -> int:
    """From 0 to 199: whether a person outside a vehicle takes part, and then how grave the situation is."""
    return 100 * _endangers_people(details) + words.rank(details.situation)


def _endangers_people(details: Details) -> bool:
    return any(party.kind in _UNPROTECTED for party in details.parties) or words.rank(details.situation) >= _PEOPLE_HIT


def severity_rank(details: Details) -> int:
    """From 1 to 7, or 0 for a severity of the user's own."""
    return len(GRAVEST_FIRST) - GRAVEST_FIRST.index(details.severity) if details.severity in GRAVEST_FIRST else 0


def urgency(entry: Entry) -> float:
    """Accidents before hazards; among each, danger to people first, then the likelier by tenths, then the graver."""
    details, tenth = entry.details, min(int(entry.confidence * 10), 9)
    tier = 2 * (details.kind == "accident") + _endangers_people(details)
    return 10_000 * tier + 1000 * tenth + 2 * words.rank(details.situation) + entry.confidence
