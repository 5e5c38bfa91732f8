"""The one account of what happened, in plain words. Reports and facts are both made from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from num2words import num2words

from ror_assets.perception.records import CollisionType, Occurrence, Party, Topic
from ror_assets.perception.rules import situations

COLLISION_TYPES: dict[CollisionType, str] = {
    "side": "a side collision",
    "rear-end": "a rear-end collision",
    "head-on": "a head-on collision",
    "sideswipe": "a sideswipe",
    "single": "a single-vehicle crash",
}
_BEFORE = {"straight": "was going straight", "turning": "was turning", "stopped": "was standing still"}
_AFTER = {"rests": "comes to rest", "drives on": "drives on"}
_PLURALS = {"lorry": "lorries", "bus": "buses"}
_AROUND_AN_ACCIDENT, _AT_AN_ACCIDENT = 2.0, 0.4
"""Seconds, and a share of the frame."""


@dataclass(frozen=True)
class Detail:
    topic: Topic
    value: str
    text: str
    parties: tuple[Party, ...] = ()


def is_accident(occurrence: Occurrence) -> bool:
    return situations()[occurrence.situation].kind == "accident"


def notable(occurrences: Sequence[Occurrence], threshold: float) -> list[Occurrence]:
    """Those that are sure enough. A hazard that leads into an accident is part of that."""
    likely = [one for one in occurrences if one.confidence >= threshold]
    accidents = [one for one in likely if is_accident(one)]
    return [one for one in likely if is_accident(one) or not any(leads_into(one, other) for other in accidents)]


def leads_into(hazard: Occurrence, accident: Occurrence) -> bool:
    apart = math.dist((hazard.spot.x, hazard.spot.y), (accident.spot.x, accident.spot.y))
    is_there = hazard.ego or apart <= _AT_AN_ACCIDENT
    return hazard.stream == accident.stream and is_there and abs(hazard.at - accident.at) <= _AROUND_AN_ACCIDENT


def event_text(group: Sequence[Occurrence]) -> str:
    """All that is known of one occurrence, or of several alike."""
    return " ".join([event_sentence(group), *(detail.text for detail in details(group[0]))])


def event_sentence(group: Sequence[Occurrence]) -> str:
    situation = situations()[group[0].situation]
    parties = [party for one in group for party in one.parties]
    coming = [f"{named(one)} from the {one.origin}" if one.origin else named(one) for one in parties]
    first, second = [*coming, situation.unnamed, situation.unnamed][:2]
    side, *other_sides = {one.origin for one in parties} or {None}
    who = both(parties) or situation.unnamed
    template = situation.several if len(group) > 1 and situation.several else situation.sentence
    return _sentence(
        template.format(
            who=who,
            coming=" and ".join(coming) if len(set(coming)) == len(parties) > 0 else who,
            first=first,
            second=second,
            side=f"from the {side}" if side and not other_sides else "",
            where=third(group[0].spot.x),
        )
    )


def details(occurrence: Occurrence) -> Iterator[Detail]:
    """The type of collision, what each party did before, and what followed. What is not sure is left out."""
    kind, parties = occurrence.collision_type, occurrence.parties
    if kind and kind != "single":
        yield Detail("impact", kind, f"It is {COLLISION_TYPES[kind]}.")
    for party in parties:
        if party.manoeuvre and (name := _the(party, parties)):
            yield Detail("approach", party.manoeuvre, _sentence(f"{name} {_BEFORE[party.manoeuvre]}"), (party,))
    for party in parties:
        if party.after and (name := _the(party, parties)):
            yield Detail("aftermath", party.after, _sentence(f"{name} {_AFTER[party.after]}"), (party,))
    if occurrence.blocked:
        yield Detail("aftermath", "blocked", "The way is blocked.")


def _the(party: Party, parties: Sequence[Party]) -> str | None:
    """The fewest words that tell it from the others, if any do."""
    alike = [other for other in parties if other.kind == party.kind and party.colour in (None, other.colour)]
    if len(alike) == 1:
        return f"the {_look(party)}"
    is_told_by_side = party.origin and sum(other.origin == party.origin for other in alike) == 1
    return f"the {_look(party)} from the {party.origin}" if is_told_by_side else None


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:].rstrip()}."


def both(parties: Sequence[Party]) -> str:
    names = list(map(named, parties))
    if len(names) > 1 and len(set(names)) == 1:
        kind = parties[0].kind
        return " ".join(filter(None, (num2words(len(names)), parties[0].colour, _PLURALS.get(kind, f"{kind}s"))))
    return " and ".join(names)


def named(party: Party) -> str:
    return with_article(_look(party))


def _look(party: Party) -> str:
    return f"{party.colour} {party.kind}" if party.colour else party.kind


def with_article(words: str) -> str:
    return f"an {words}" if words[0] in "aeiou" else f"a {words}"


def third(x: float) -> str:
    return ("on the left", "in the middle", "on the right")[min(2, max(0, int(x * 3)))] + " of the picture"
