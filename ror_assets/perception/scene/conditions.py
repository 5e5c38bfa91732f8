"""Reads the light, the weather, the kind of place and the kind of camera, by comparing frames with sentences."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.special import softmax

from ror_assets.perception.networks.eyes import Eyes, Look
from ror_assets.perception.pictures import Vectors
from ror_assets.perception.records import Camera, Condition, Topic
from ror_assets.video.records import Video

_SIZE = 224
_LONGEST_SPAN = 300
"""The seconds for which one reading holds."""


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
_FROM_A_CAR = (
    "a photo taken from inside a car, through the windscreen.",
    "dashcam footage of the road ahead.",
    "a street-level view from the driver's seat.",
    "the bonnet of a car and the road ahead.",
    "a driver's view of the street.",
)
_FROM_ABOVE = (
    "cctv footage from a camera high above the road.",
    "a surveillance camera looking down on a street.",
    "a high-angle view of a road.",
    "an aerial view of traffic.",
    "a traffic camera on a pole.",
    "a view from a bridge over a road.",
)


def guess_camera(video: Video, travelling: float, eyes: Eyes) -> tuple[Camera, float]:
    """With how sure it is. A dashcam may be parked and a fixed camera may shake, so view and motion both count."""
    (view, *_) = _views(video, eyes, travelling)
    from_a_car = eyes.likeness(view, _FROM_A_CAR).mean() - eyes.likeness(view, _FROM_ABOVE).mean()
    fixed, moving = softmax([0, 1.5 * (from_a_car + 3 * min(1, travelling / 0.1) - 3.5)]).tolist()
    return ("moving", moving) if moving > fixed else ("fixed", fixed)


def read_scene(video: Video, travelling: float, eyes: Eyes) -> Iterator[Condition]:
    views = _views(video, eyes, travelling)
    span = video.duration / len(views)
    for topic, (trust, values) in _TOPICS.items():
        readings = [_reading(view, values, trust, eyes) for view in views]
        for value, run in groupby(enumerate(readings), lambda numbered: numbered[1][0]):
            numbers, sure = zip(*((number, confidence) for number, (_, confidence) in run), strict=True)
            start, end = numbers[0] * span, (numbers[-1] + 1) * span
            yield Condition(topic, value, round(start, 3), round(end, 3), round(float(np.mean(sure)), 3))


def _views(video: Video, eyes: Eyes, travelling: float) -> Vectors:
    """One vector for each span of the video: of one frame, or the mean of up to three if the view changes."""
    spans = math.ceil(video.duration / _LONGEST_SPAN)
    each = min(3, math.ceil(video.duration / 2.5)) if travelling > 0.1 else 1
    looks = [Look((number + 0.5) * video.duration / (spans * each), _SIZE) for number in range(spans * each)]
    return eyes.embed(video, looks).reshape(spans, each, -1).mean(1)


def _reading(view: Vectors, values: Mapping[str, _Value], trust: float, eyes: Eyes) -> tuple[str, float]:
    chances = softmax([trust * (eyes.likeness(view, one.sentences).mean() - one.handicap) for one in values.values()])
    return list(values)[chances.argmax()], float(chances.max())
