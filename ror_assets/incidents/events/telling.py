"""The sentences of a report, made from what was measured."""

from collections.abc import Sequence

from num2words import num2words

from ror_assets.perception.facts import both, named, third
from ror_assets.perception.records import Occurrence, Party, Seen

_SURE = 0.7
_WEATHER = {"clear": "in clear weather", "overcast": "under an overcast sky", "rain": "in the rain", "snow": "in snow"}
_LIGHT = {"day": "by day", "night": "at night"}


def scene_text(seen: Seen, time: float) -> str:
    """The setting at a time. What was not read surely is left out."""
    now = {one.topic: one.value for one in seen.conditions if one.start <= time <= one.end and one.confidence >= _SURE}
    place = "a car park" if now.get("place") == "car park" else "a road"
    if seen.camera == "fixed":
        opening = f"A fixed camera shows {place}"
    elif any(one.name == "stops" and one.start <= time < one.end for one in seen.manoeuvres):
        opening = f"The ego-car stands {'in' if place == 'a car park' else 'on'} {place}"
    else:
        opening = f"The ego-car drives {'through' if place == 'a car park' else 'along'} {place}"
    # The weather is read from the sky, which the night hides.
    weather = None if now.get("light") == "night" else _WEATHER.get(now.get("weather", ""))
    return " ".join(filter(None, (opening, _LIGHT.get(now.get("light", "")), weather))) + "."


def event_text(group: Sequence[Occurrence]) -> str:
    """Of one occurrence, or of several alike."""
    text = _clause(group)
    return f"{text[0].upper()}{text[1:]}."


def _clause(group: Sequence[Occurrence]) -> str:
    first = group[0]
    parties, where = [_coming(party) for party in first.parties], third(first.spot.x)
    if first.what == "collision" and first.ego:
        return (
            f"the ego-car collides with {named(first.parties[0])}"
            if parties
            else "the ego-car is jolted by a collision"
        )
    if first.what == "collision":
        if len(parties) == 2:
            who = " and ".join(parties) if parties[0] != parties[1] else both(first.parties)
            return f"{who} collide {where}"
        return f"{parties[0]} crashes {where}" if parties else f"there is a collision {where}"
    if first.what == "near miss":
        return f"{parties[0]} brakes hard and narrowly misses {parties[1]}"
    if first.what == "hard braking":
        return "the ego-car brakes hard and stops"
    party, several = first.parties[0], len(group) > 1
    who = f"{num2words(len(group))} {party.kind}s" if several else named(party)
    if first.what == "in the path":
        return f"{who} {'are' if several else 'is'} in the path of the ego-car"
    sides = {one.parties[0].origin for one in group}
    side = f" from the {party.origin}" if len(sides) == 1 and party.origin else ""
    return f"{who} {'cross' if several else 'crosses'} in front of the ego-car{side}"


def _coming(party: Party) -> str:
    return f"{named(party)} from the {party.origin}" if party.origin else named(party)
