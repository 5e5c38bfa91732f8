"""Whether the road users that a sentence names are those of an event. None stands for "not known"."""

from collections.abc import Callable, Iterable, Sequence
from itertools import permutations

from ror_assets.perception.records import Fact, Party
from ror_assets.reasoning.claims.gist import ALL, Mention
from ror_assets.reasoning.claims.vocabulary import EASILY_CONFUSED, ROAD_USERS, VEHICLES

Truth = bool | None
CAMERA_CAR = Party("car", origin="camera")
_FIRST = Mention("road user", ROAD_USERS)


def every(truths: Iterable[Truth]) -> Truth:
    found = set(truths)
    return False if False in found else None if None in found else True


def some(truths: Iterable[Truth]) -> Truth:
    found = set(truths)
    return True if True in found else None if None in found else False


def parties_of(event: Fact) -> list[Party]:
    return [*([CAMERA_CAR] if event.value == "ego" else []), *event.parties]


def fits(mention: Mention, party: Party) -> Truth:
    if mention.camera_car:
        return party is CAMERA_CAR
    if party.kind == "vehicle":
        kind = True if mention.kinds >= VEHICLES else None if mention.kinds & VEHICLES else False
    else:
        kind = (mention.exact or None) if party.kind in mention.kinds else False
    return every((kind, _has_colour(party, mention.colour)))


def _has_colour(party: Party, colour: str | None) -> Truth:
    if colour in (None, party.colour):
        return True
    return None if party.colour is None or any({colour, party.colour} <= alike for alike in EASILY_CONFUSED) else False


def take_part(
    mentions: Sequence[Mention], event: Fact, either: bool = False, holds: Callable[[Party], Truth] = lambda _: True
) -> Truth:
    """Whether each mention (or `either`) is another party of the event, of which `holds` is true."""
    if either and len(mentions) > 1:
        return some(take_part([mention], event, holds=holds) for mention in mentions)
    parties = parties_of(event)
    missed: Truth = False if event.all_parties else None

    def count(mention: Mention) -> int:
        fitting = sum(fits(mention, party) is not False for party in parties)
        return max(1, fitting) if mention.count == ALL else min(mention.count, len(parties) + 1)

    named = [mention for mention in mentions for _ in range(count(mention))]
    if len(mentions) == 1 and mentions[0].other:
        named.append(_FIRST)
    if len(named) > len(parties):
        # Whatever crashes, some road user does.
        return True if len(named) == 1 and named[0].is_general and holds(Party("vehicle")) else missed
    pairings = (zip(named, order, strict=True) for order in permutations(parties, len(named)))
    found = some(every(every((fits(one, party), holds(party))) for one, party in pairs) for pairs in pairings)
    if found and any(one.count == ALL for one in mentions) and not event.all_parties:
        return None
    if found and any(_could_be_another(one, parties, holds) for one in mentions):
        return None
    for mention in (one for one in mentions if found and one.no_more):
        counted = how_many([mention], event)
        found = None if counted is None else counted == mention.count
    return some((found, missed))


def how_many(mentions: Sequence[Mention], event: Fact) -> int | None:
    """Of the event's parties, those that any of the mentions names."""
    fitting = [some(fits(one, party) for one in mentions) for party in parties_of(event)]
    # Nobody can see how many people a car holds.
    has_people = any(one.words in ("people", "persons") for one in mentions)
    return (
        sum(map(bool, fitting)) if mentions and event.all_parties and None not in fitting and not has_people else None
    )


def _could_be_another(mention: Mention, parties: Sequence[Party], holds: Callable[[Party], Truth]) -> bool:
    """Whether "the car" fits a party of which it does not hold, too. "The cars" are all of them."""
    meant = mention.definite and mention.count == 1 and not mention.any_of
    return meant and any(fits(mention, party) and not holds(party) for party in parties)
