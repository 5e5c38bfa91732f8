"""The values that a fact can have, the sentence that is made from it, and the facts of what was seen."""

from collections.abc import Iterator, Sequence
from typing import Any

from ror_assets.perception.account import both, details, event_sentence, is_accident, notable, third, with_article
from ror_assets.perception.records import Fact, Occurrence, Party, Seen, Topic

NONE = "none"
_SENTENCES: dict[Topic, dict[str, str]] = {
    "camera": {"fixed": "The camera is fixed.", "moving": "The camera is in a car."},
    "light": {"day": "It is daytime.", "night": "It is night."},
    "weather": {
        "clear": "The weather is clear.",
        "overcast": "The weather is overcast.",
        "rain": "The weather is rainy.",
        "snow": "The weather is snowy.",
    },
    "place": {"street": "The place is a street.", "car park": "The place is a car park."},
    "marking": {
        "crossing": "A marked pedestrian crossing is visible.",
        NONE: "No marked pedestrian crossing is visible.",
    },
    "ego": {
        "stops": "The camera car stands still.",
        "slows": "The camera car slows down.",
        "speeds up": "The camera car speeds up.",
        "moves": "The camera car moves steadily.",
        "turns left": "The camera car turns left.",
        "turns right": "The camera car turns right.",
    },
    "road user": dict.fromkeys(
        ("car", "lorry", "bus", "motorcycle", "cyclist", "pedestrian", "animal"), "{who} is in view."
    ),
    "crossing": {
        "from the left": "{who} crosses in front of the car from left to right.",
        "from the right": "{who} crosses in front of the car from right to left.",
        NONE: "No pedestrian crosses in front of the car.",
    },
    "hazard": {
        "in the path": "{who} is in the path of the camera car.",
        "near miss": "{who} nearly collide{where}.",
        "hard braking": "The camera car brakes hard.",
    },
    "collision": {
        "collision": "{who} collide{where}.",
        "ego": "The camera car collides with {who}.",
        NONE: "No collision occurs.",
    },
}
VALUES: dict[Topic, tuple[str, ...]] = {topic: tuple(sentences) for topic, sentences in _SENTENCES.items()}
# Finding nothing is no proof: far pedestrians are often missed, and from a moving car so are others' crashes.
_SUREST_DENIAL = {("crossing", "moving"): 0.7, ("collision", "fixed"): 0.97, ("collision", "moving"): 0.85}
_SHORTEST_MANOEUVRE = 0.6
_SURE_OF_MANOEUVRE = {True: 0.9, False: 0.6}
"""By whether it is a stop."""
_SURE_OF_TRACK, _DETECTOR_IS_RIGHT, _DETAIL_IS_RIGHT = 0.8, 0.9, 0.8
_CROSSES = "pedestrian crosses"
_UNNAMED = {"crossing": "a pedestrian", "ego": "something", "in the path": "someone"}


def sentence(topic: Topic, value: str, parties: Sequence[Party] = (), x: float | None = None) -> str:
    """One plain sentence, without times or numbers, which stay in the fact's own fields."""
    if topic == "road user" and not parties:
        who = with_article(value)
    else:
        who = both(parties) or _UNNAMED.get(topic) or _UNNAMED.get(value, "two vehicles")
    text = _SENTENCES[topic][value].format(who=who, where="" if x is None else f" {third(x)}")
    return text[:1].upper() + text[1:]


def facts_of(seen: Seen, threshold: float = 0.5) -> list[Fact]:
    """`threshold` is the confidence from which something is an event."""
    events = notable(seen.occurrences, threshold)
    return [
        *_scene_facts(seen),
        *(fact for one in events for fact in _event_facts(seen, one)),
        *_denials(seen, events),
    ]


def _fact(seen: Seen, topic: Topic, value: str, start: float, end: float, confidence: float, **more: Any) -> Fact:
    text = more.pop("text", None) or sentence(topic, value, more.get("parties", ()), more.get("x"))
    return Fact(seen.video_id, topic, value, start, end, round(confidence, 3), text, **more)


def _scene_facts(seen: Seen) -> Iterator[Fact]:
    yield from (_fact(seen, one.topic, one.value, one.start, one.end, one.confidence) for one in seen.conditions)
    for move in seen.manoeuvres:
        if move.name in _SENTENCES["ego"] and move.end - move.start >= _SHORTEST_MANOEUVRE:
            yield _fact(seen, "ego", move.name, move.start, move.end, _SURE_OF_MANOEUVRE[move.name == "stops"])
    for kind in sorted({one.kind for one in seen.tracks}):
        its = [
            one for one in seen.tracks if one.kind == kind and len(one.detections) > 1 and one.score > _SURE_OF_TRACK
        ]
        if its:
            start, end = min(one.path[0].time for one in its), max(one.path[-1].time for one in its)
            yield _fact(seen, "road user", kind, start, end, _DETECTOR_IS_RIGHT * max(one.score for one in its))


def _event_facts(seen: Seen, one: Occurrence) -> Iterator[Fact]:
    """The event, and then each detail of its account."""
    topic, value = _topic(one)
    shared = {"at": one.at, "x": one.spot.x, "y": one.spot.y, "situation": one.situation}
    has_own_words = value in _SENTENCES[topic] and (value != "collision" or len(one.parties) > 1)
    yield _fact(
        seen,
        topic,
        value,
        one.start,
        one.end,
        one.confidence,
        text=None if has_own_words else event_sentence([one]),
        parties=one.parties,
        collision_type=one.collision_type,
        blocked=one.blocked,
        courses=one.courses,
        all_parties=value == "single" or (topic == "collision" and len(one.parties) + one.ego > 1),
        **shared,
    )
    for detail in details(one):
        sure = one.confidence * _DETAIL_IS_RIGHT
        yield _fact(
            seen,
            detail.topic,
            detail.value,
            one.start,
            one.end,
            sure,
            text=detail.text,
            parties=detail.parties,
            **shared,
        )


def _topic(one: Occurrence) -> tuple[Topic, str]:
    if is_accident(one):
        return "collision", "ego" if one.ego else "single" if one.collision_type == "single" else "collision"
    if one.situation == _CROSSES:
        return "crossing", f"from the {one.parties[0].origin}"
    return "hazard", "in the path" if one.situation.endswith("in the path") else one.situation


def _denials(seen: Seen, events: Sequence[Occurrence]) -> Iterator[Fact]:
    def denied(topic: Topic, confidence: float, **closest: float) -> Fact:
        """`closest` is the time and place that came nearest to it."""
        sure = min(1 - confidence, _SUREST_DENIAL[topic, seen.camera])
        return _fact(seen, topic, NONE, 0, seen.duration, sure, **closest)

    if not (seen.too_few_frames or seen.blank) and not any(map(is_accident, events)):
        best = max(seen.moments, key=lambda one: one.risk, default=None)
        yield denied("collision", best.risk, at=best.time, x=best.x, y=best.y) if best else denied("collision", 0)
    if seen.camera == "moving" and all(one.situation != _CROSSES for one in events):
        walkers = (one for one in seen.occurrences if one.situation == _CROSSES)
        near = max(walkers, key=lambda one: one.confidence, default=None)
        yield (
            denied("crossing", near.confidence, at=near.at, x=near.spot.x, y=near.spot.y)
            if near
            else denied("crossing", 0)
        )
