"""The plain words that people read for an event, and how grave each situation is. They come from the rules."""

from collections.abc import Mapping, Sequence

from ror_assets.perception.records import Camera, Condition
from ror_assets.perception.rules import situations

ACCIDENT, HAZARD = "collision", "hazard"
"""The situations of events of which no more is known."""
_SURE = 0.7
_WEATHER = {"clear": "in clear weather", "overcast": "under an overcast sky", "rain": "in the rain", "snow": "in snow"}
_LIGHT = {"day": "by day", "night": "at night"}
# The challenge's labels that no rule gives, or that would mislead if read back.
_SITUATION_OF = {
    ("accident", "vehicle drives into another vehicle"): "vehicles collide",
    ("accident", "many cars/pedestrians/cyclists collided"): ACCIDENT,
    ("hazard", "unknown"): HAZARD,
}


def heading(situation: str) -> str:
    known = situations().get(situation)
    return known.heading if known else situation[:1].upper() + situation[1:]


def rank(situation: str) -> int:
    """From 0 to 99. Harm to people is from 90, other accidents from 50, and hazards are below."""
    known = situations().get(situation)
    return known.rank if known else 0


def situation_of(label: str, kind: str, ego: bool = False) -> str:
    """For an event that has only the challenge's label, or a user's own."""
    fitting = [one for one in situations().values() if (one.kind, one.label) == (kind, label)]
    name = _SITUATION_OF.get((kind, label), fitting[0].name if len(fitting) == 1 else None)
    if name is None and kind == "hazard":
        # A dashcam's rule and a fixed camera's may share a label, and the challenge's clips are a dashcam's.
        name = next((one.name for one in fitting if one.name.endswith("in the path")), HAZARD)
    return "ego hits vehicle" if ego and name == "vehicles collide" else name or ACCIDENT


def setting(conditions: Sequence[Condition], time: float) -> dict[str, str]:
    """Each topic's value at a time. What was not read surely is left out."""
    return {one.topic: one.value for one in conditions if one.start <= time <= one.end and one.confidence >= _SURE}


def scene_text(camera: Camera, now: Mapping[str, str]) -> str:
    """`now` is a `setting`."""
    place = "a car park" if now.get("place") == "car park" else "a road"
    if camera == "fixed":
        opening = f"A fixed camera shows {place}"
    elif now.get("ego") == "stops":
        opening = f"The ego-car stands {'in' if place == 'a car park' else 'on'} {place}"
    else:
        opening = f"The ego-car drives {'through' if place == 'a car park' else 'along'} {place}"
    # The weather is read from the sky, which the night hides.
    weather = None if now.get("light") == "night" else _WEATHER.get(now.get("weather", ""))
    return " ".join(filter(None, (opening, _LIGHT.get(now.get("light", "")), weather))) + "."
