"""Reads the light, the weather and the kind of place, by comparing frames with sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np
from scipy.special import softmax

from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.pictures import Vectors
from ror_assets.perception.records import Condition, Topic
from ror_assets.perception.scene.naming import looks_like_a_motorway

GLIMPSE_SIZE = 224


@dataclass(frozen=True)
class _Value:
    sentences: tuple[str, ...]
    handicap: float = 0
    """The model favours some sentences whatever it sees. This is taken from the value's mean likeness."""


# With each topic, how far a lead in likeness can be trusted. Markings are read barely better than by chance.
_TOPICS: dict[Topic, tuple[float, dict[str, _Value]]] = {
    "light": (1.2, {"day": _Value(("a street during the day.",), 2), "night": _Value(("a street at night.",))}),
    "weather": (
        0.8,
        {
            "clear": _Value(("a sunny day with a blue sky.",)),
            "overcast": _Value(("a grey overcast sky.",), 2),
            "rain": _Value(("a rainy day with a wet road.",), 4.5),
            "snow": _Value(("a snowy day, with snow on the ground.",), 3.5),
        },
    ),
    "place": (
        0.8,
        {
            "street": _Value(("a city street.", "a road with traffic.")),
            "car park": _Value(("a parking lot.", "a car park in front of a store."), 0.5),
        },
    ),
    "marking": (
        0.2,
        {
            "none": _Value(("a plain asphalt road.", "a road with lane markings.")),
            "crossing": _Value(("a zebra crossing painted on the road.", "a crosswalk with white stripes."), 5),
        },
    ),
}


def read_conditions(view: Vectors, time: float, eyes: Eyes) -> Iterator[Condition]:
    """From the vector of a whole picture, for that instant. A motorway is none of the places."""
    for topic, (trust, values) in _TOPICS.items():
        if topic == "place" and looks_like_a_motorway(view, eyes):
            continue
        leads = [eyes.likeness(view, one.sentences).mean() - one.handicap for one in values.values()]
        chances = softmax(trust * np.array(leads))
        yield Condition(topic, list(values)[chances.argmax()], time, time, round(float(chances.max()), 3))


def spans(readings: Sequence[Condition], duration: float) -> Iterator[Condition]:
    """Each reading holds until halfway to the next, and those that agree are one."""
    for topic in dict.fromkeys(one.topic for one in readings):
        its = [one for one in readings if one.topic == topic]
        runs = [list(run) for _, run in groupby(its, lambda one: one.value)]
        edges = [0, *(round((run[-1].end + later[0].start) / 2, 3) for run, later in pairwise(runs)), duration]
        for run, (start, end) in zip(runs, pairwise(edges), strict=True):
            yield Condition(topic, run[0].value, start, end, round(fmean(one.confidence for one in run), 3))
