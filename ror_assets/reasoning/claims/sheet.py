"""A video's facts as the text that a model is shown, the same in training and in use."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ror_assets.dataset.items import by_video
from ror_assets.dataset.timestamps import spell
from ror_assets.perception.records import Fact, Topic
from ror_assets.project.settings.facts import FactSettings, Sees
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reasoning.claims.own_facts import TIMED, TOLD
from ror_assets.video.records import Clip

_HEADING = "Measured in this video, with the confidence of each:"
_NOTHING = "Nothing could be measured in this video."
# Digits take a token each, so these lines need more tokens than prose. No tokenizer is asked: every role, whatever
# its model, must get the same text.
_CHARACTERS_PER_TOKEN = 3
EVENT_TOPICS: tuple[Topic, ...] = ("collision", "hazard", "crossing")
DETAILS: tuple[Topic, ...] = ("impact", "approach", "aftermath")
TIMED_TOPICS: tuple[Topic, ...] = (*EVENT_TOPICS, "ego")


def is_timed(fact: Fact) -> bool:
    """Whether it is something that happens, as against a state of the whole video or the absence of an event."""
    if fact.topic == TOLD:
        return fact.value == TIMED
    return fact.topic in TIMED_TOPICS and fact.value != "none"


def timed_sentence(fact: Fact) -> str:
    if not is_timed(fact):
        return fact.text
    lasts = fact.at is None and (fact.topic != TOLD or fact.start < fact.end)
    when = f"From {spell(fact.start)} to {spell(fact.end)}" if lasts else f"At {spell(_moment(fact))}"
    return f"{when} {fact.text[:1].lower()}{fact.text[1:]}"


def _moment(fact: Fact) -> float:
    return fact.start if fact.at is None else fact.at


def in_order(facts: Iterable[Fact]) -> list[Fact]:
    """The setting first, and then what happens, by time, each event before its details. Prose keeps its order."""

    def place(fact: Fact) -> tuple[float, int, str, str]:
        detail = DETAILS.index(fact.topic) + 1 if fact.topic in DETAILS else 0
        time = _moment(fact) if detail or is_timed(fact) else -1
        return time, detail, fact.topic, "" if fact.topic == TOLD else fact.text

    return sorted(facts, key=place)


def _line(fact: Fact) -> str:
    if fact.topic == TOLD and fact.confidence == 1:
        return timed_sentence(fact)
    return f"{timed_sentence(fact)} ({fact.confidence:.0%})"


def fact_lines(facts: Iterable[Fact]) -> list[str]:
    return [_line(fact) for fact in in_order(facts)]


def fact_sheet(facts: Sequence[Fact], settings: FactSettings) -> str:
    def tokens(text: str) -> int:
        return math.ceil((len(text) + 1) / _CHARACTERS_PER_TOKEN)

    kept, left = [], settings.tokens - tokens(_HEADING)
    for fact in sorted(in_order(facts), key=lambda fact: (fact.topic not in EVENT_TOPICS, -fact.confidence)):
        if tokens(_line(fact)) <= left:
            kept.append(fact)
            left -= tokens(_line(fact))
    return "\n".join([_HEADING, *fact_lines(kept)]) if kept else _NOTHING


def roles_seeing_frames(recipe: Recipe) -> list[str]:
    """The places in the settings of the roles that are at work, and are shown frames."""
    sights = {f"specialists.{name}": one.sees for name, one in recipe.specialists.items() if one.sees_video}
    writes = recipe.traces.style != "assembled" and any(one.target == "trace" for one in recipe.specialists.values())
    sights |= {"traces": recipe.traces.sees} if writes else {}
    sights |= {"audit": recipe.audit.sees} if recipe.audit.ask_model else {}
    sights |= {"judge": recipe.judge.sees} if recipe.judge.judging_policies else {}
    return [role for role, sees in sights.items() if sees != "facts"]


def as_seen(clips: Mapping[str, Clip], facts: Iterable[Fact], sees: Sees, settings: FactSettings) -> dict[str, Clip]:
    """The clips as a role is shown them."""
    if sees == "frames":
        return dict(clips)
    measured = by_video(facts)
    return {
        video_id: replace(
            clip,
            facts=fact_sheet(measured.get(video_id, ()), settings),
            shows_frames=clip.shows_frames and sees == "both",
        )
        for video_id, clip in clips.items()
    }
