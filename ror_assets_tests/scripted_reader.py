"""A reader that goes by a few key words, and facts for it to read."""

import re

from ror_assets.perception.facts import VALUES, sentence
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.reader import Entailment

# What a text speaks of, and then which state it asserts. The first pattern that matches decides.
_MEANINGS = [
    ("hazard", "none", r"no near miss"),
    ("hazard", "near", r"near miss|nearly"),
    ("road user", "bus", r"bus is in view"),
    ("road user", "other", r"is in view"),
    ("collision", "none", r"no collision|nothing collides|without a crash|no crash|^no .* hit"),
    ("collision", "left", r"collide.* left"),
    ("collision", "middle", r"collide.* middle"),
    ("collision", "right", r"collide.* right"),
    ("collision", "left middle right", r"colli|crash|hits"),
    ("crossing", "none", r"no pedestrian crosses|nobody"),
    ("crossing", "leftwards", r"right to left"),
    ("crossing", "rightwards", r"left to right"),
    ("crossing", "leftwards rightwards", r"pedestrian cross(?!ing)|walks across"),
    ("weather", "clear", r"clear|sunny"),
    ("weather", "snow", r"snow"),
    ("weather", "other", r"overcast|rain|fog|cloudy"),
    ("place", "park", r"car park|parking lot"),
    ("place", "street", r"street|public road"),
    ("ego", "slower faster steady", r"never stops?|false that the car stops"),
    ("ego", "slower", r"slows? down"),
    ("ego", "faster", r"speeds? up"),
    ("ego", "steady", r"steadily"),
    ("ego", "still", r"stands still|a stop\b|is stopped|car stops?"),
]


def _meaning(text):
    found = ((topic, set(states.split())) for topic, states, words in _MEANINGS if re.search(words, text.lower()))
    return next(found, (None, set()))


class ScriptedReader:
    """Like a real entailment model, it calls sentences about different things contradictions."""

    def nearness(self, text, others):
        topic, states = _meaning(text)
        return [
            0.1 if not topic or topic != its_topic else 0.9 if states & its_states else 0.7
            for its_topic, its_states in map(_meaning, others)
        ]

    def entailment(self, premises, claim):
        topic, states = _meaning(claim)
        return [
            Entailment(0.99, 0.0) if topic and its_topic == topic and its_states <= states else Entailment(0.0, 0.99)
            for its_topic, its_states in (_meaning(premise.partition(". ")[0]) for premise in premises)
        ]


def scripted_checker():
    return Checker(ScriptedReader(), sure=0.85)


def measured(words, video_id="a.mp4", confidence=0.95, start=0.0, end=10.0, **fields):
    """The first fact whose sentence holds these words."""
    places = {"collision": (1 / 6, 1 / 2, 5 / 6)}
    facts = (
        Fact(video_id, topic, value, start, end, confidence, sentence(topic, value, x=x), **{"x": x} | fields)
        for topic, values in VALUES.items()
        for value in values
        for x in places.get(value, (None,))
    )
    return next(fact for fact in facts if words in fact.text)
