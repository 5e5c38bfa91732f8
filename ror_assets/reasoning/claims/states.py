"""The states that each subject can be in, and what each means in other words.

A claim is read against a fact and against the states that the fact rules out. The other words supply what a small
model does not know, such as that a car park is a parking lot.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ror_assets.perception.facts import NONE, VALUES, sentence
from ror_assets.perception.records import Fact, Topic

Subject = Topic | Literal["turn"]
"""A topic, but with the camera car's turns apart from its speed, as neither rules the other out."""


@dataclass(frozen=True)
class State:
    value: str
    """As in `Fact.value`."""
    sentence: str
    gloss: str = ""

    @property
    def premise(self) -> str:
        return f"{self.sentence} {self.gloss}".strip()


COLOURS = frozenset(
    ("white", "black", "grey", "gray", "silver", "red", "blue", "green", "yellow", "orange", "brown", "purple")
)

_CRASH = "There is a traffic accident: a crash, with a damaging impact."
_CROSSES = "Someone walks across the road."
_GLOSSES: dict[Topic, dict[str, str]] = {
    "camera": {"fixed": "This is footage from a stationary surveillance camera.", "moving": "This is dashcam footage."},
    "light": {"day": "The video is filmed in daylight.", "night": "The video is filmed in the dark."},
    "weather": {
        "clear": "It is sunny and dry.",
        "overcast": "The sky is cloudy.",
        "rain": "The road is wet.",
        "snow": "There is snow on the ground.",
    },
    "place": {
        "street": "Cars drive along a public road in a town.",
        "car park": "Cars drive in a parking lot, off the street.",
    },
    "marking": {
        "crossing": "A zebra crosswalk is painted on the road.",
        NONE: "No zebra crosswalk is painted on the road.",
    },
    "ego": {
        "stops": "The car has come to a stop.",
        "slows": "The car brakes, and is still moving.",
        "speeds up": "The car accelerates, and does not stop.",
        "moves": "The car does not stop.",
    },
    "road user": {
        "lorry": "There is a truck.",
        "motorcycle": "There is a motorbike or scooter.",
        "cyclist": "Someone rides a bicycle.",
        "pedestrian": "There is a person on foot.",
    },
    "crossing": {"from the left": _CROSSES, "from the right": _CROSSES, NONE: "Nobody walks across the road."},
    "hazard": {"near miss": "It is a dangerous near miss."},
    "collision": {
        "collision": _CRASH,
        "ego": _CRASH,
        NONE: "There is no crash or accident: traffic goes on normally and safely.",
    },
}
_TURNS = ("turns left", "turns right")
_THIRDS = (1 / 6, 1 / 2, 5 / 6)
# Perception reports these subjects only when they occur. Its silence is weaker evidence than a measurement.
_SILENCE: dict[Subject, State] = {
    "turn": State(NONE, "The camera car goes straight on.", "The car does not turn."),
    "hazard": State(NONE, "There is no near miss and no hard braking."),
}
_SILENCE_CONFIDENCE = 0.7


def _state(topic: Topic, value: str, x: float | None = None) -> State:
    return State(value, sentence(topic, value, x=x), _GLOSSES[topic].get(value, ""))


STATES: dict[Subject, tuple[State, ...]] = {
    **{topic: tuple(_state(topic, one) for one in values if one not in _TURNS) for topic, values in VALUES.items()},
    "turn": (*(_state("ego", value) for value in _TURNS), _SILENCE["turn"]),
    "hazard": (*(_state("hazard", value) for value in VALUES["hazard"]), _SILENCE["hazard"]),
    "collision": (*(_state("collision", "collision", x) for x in _THIRDS), _state("collision", NONE)),
}


def subject_of(fact: Fact) -> Subject:
    return "turn" if fact.topic == "ego" and fact.value in (*_TURNS, NONE) else fact.topic


def state_of(fact: Fact) -> State:
    """The fact's own sentence, with the other words for its value."""
    silence = _SILENCE.get(subject_of(fact)) if fact.value == NONE else None
    return silence or State(fact.value, fact.text, _GLOSSES.get(fact.topic, {}).get(fact.value, ""))


def alternatives(fact: Fact) -> list[State]:
    """What holds if the fact does not. An event that was seen falsely did not happen at all."""
    others = [state for state in STATES[subject_of(fact)] if state.value != fact.value]
    if fact.topic == "collision" and fact.value == NONE and fact.x is not None:
        return [_state("collision", "collision", fact.x)]
    return [state for state in others if state.value == NONE] or others


def facts_on(subject: Subject, facts: Sequence[Fact]) -> list[Fact]:
    """The facts on a subject, or what follows from there being none where perception looked."""
    if its := [fact for fact in facts if subject_of(fact) == subject]:
        return its
    looked = [fact for fact in facts if fact.topic == ("ego" if subject == "turn" else "collision")]
    # Beside a crash, "there is no near miss" would read as an all-clear.
    if subject not in _SILENCE or not looked or (subject == "hazard" and any(one.value != NONE for one in looked)):
        return []
    topic: Topic = "ego" if subject == "turn" else "hazard"
    whole = Fact(looked[0].video_id, topic, NONE, looked[0].start, looked[-1].end, _SILENCE_CONFIDENCE, "")
    return [replace(whole, text=_SILENCE[subject].sentence)]
