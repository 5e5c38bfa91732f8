"""The part of the account that answers an open question: who, from where, how many, when, what came before or after."""

from collections.abc import Sequence
from dataclasses import dataclass

from num2words import num2words

from ror_assets.perception.account import both, third
from ror_assets.perception.facts import NONE
from ror_assets.perception.records import Fact, Party
from ror_assets.reasoning.claims.crash_words import means_a_crash
from ror_assets.reasoning.claims.gist import Gist, gist
from ror_assets.reasoning.claims.own_facts import TOLD
from ror_assets.reasoning.claims.parties import CAMERA_CAR, fits, how_many, parties_of, take_part
from ror_assets.reasoning.claims.propositions import (
    AFTER,
    BEFORE,
    DETAIL_IS_RIGHT,
    HAZARDS,
    MOVES,
    ORIGINS,
    PARTIES_ARE_RIGHT,
    PERSON,
    PRESUPPOSING,
    STATES,
    STOPPED,
    TYPES,
    crashes_in,
    denial_of,
    is_about_a_crash,
    within,
)
from ror_assets.reasoning.claims.sheet import DETAILS, EVENT_TOPICS, in_order, is_timed, timed_sentence
from ror_assets.reasoning.claims.statements import period_of, untimed

NO_CRASH = "No crash was seen."
SETTING = (*STATES, "marking")

_OF_EVENTS = {"collision", "involved", "incident", "crossing", "in the path", "in view", "several", *HAZARDS, *TYPES}
_PEOPLE = ("driver", "drivers", "motorist", "motorists", "rider", "riders", "person", "persons", "people")
_HARMLESS = {"in view", "in front", "on the road", "during the crash"}


@dataclass(frozen=True)
class Reply:
    text: str
    """With canonical times."""
    confidence: float
    facts: tuple[Fact, ...]
    """Those that it rests on."""
    denies_premise: bool = False


def false_premise(question: str, facts: Sequence[Fact]) -> Reply | None:
    """For an open question that takes a crash for granted: that there was none, or none of these road users."""
    asked, crashes = gist(untimed(question)), crashes_in(facts)
    if not crashes:
        denial = denial_of("collision", facts)
        # "Afterwards" is after the crash, where nothing else happens and no time is given.
        is_vague = asked.about(*BEFORE, *AFTER) and not period_of(question) and not any(map(_happens, facts))
        is_vague = is_vague and not asked.about("in front")
        is_unnamed = not (asked.strange or asked.about(*HAZARDS) or any(fact.topic == "hazard" for fact in facts))
        presumes = is_vague or means_a_crash(untimed(question)) or (asked.about("involved") and is_unnamed)
        return Reply(NO_CRASH, denial.confidence, (denial,), True) if denial and presumes else None
    # In "Did the pedestrian see the crash?", the pedestrian is not said to be in it.
    if not is_about_a_crash(asked) or set(asked.strange) - {"why"} or "how many" in asked.asking:
        return None
    particular = [one for one in asked.mentions if one.definite and not one.is_general]
    absent = [one.words for one in particular if all(take_part([one], crash) is False for crash in crashes)]
    if not absent:
        return None
    text = f"No {' or '.join(absent).removeprefix('the ')} was seen in the crash. {_told(crashes)}"
    return Reply(text, _least(crashes) * PARTIES_ARE_RIGHT, tuple(crashes), True)


def _happens(fact: Fact) -> bool:
    return is_timed(fact) or fact.topic == TOLD


def events_asked_about(asked: Gist, facts: Sequence[Fact]) -> list[Fact]:
    """Of the first kind of happening that the words name."""
    found = [fact for fact in facts if fact.value != NONE]
    if asked.about("crossing"):
        sides = [side for side in ORIGINS if asked.about(side)]
        return [fact for fact in found if fact.topic == "crossing" and (not sides or fact.value in sides)]
    if hazards := [value for value in (*HAZARDS, "in the path") if asked.about(value)]:
        return [fact for fact in found if fact.topic == "hazard" and fact.value in hazards]
    if is_about_a_crash(asked) or asked.about(*PRESUPPOSING):
        return crashes_in(found)
    if asked.about("incident", "involved"):
        return crashes_in(found) or [fact for fact in found if fact.topic == "hazard"]
    moves = {value for subject, values in MOVES.items() if asked.about(subject) for value in values}
    stopped = [fact for fact in found if fact.value == STOPPED and asked.about("stops")]
    if asked.subjects <= _HARMLESS and any("pedestrian" in one.kinds and not one.is_general for one in asked.mentions):
        return [fact for fact in found if fact.value == PERSON]
    is_ours = all("car" in one.kinds and not one.colour for one in asked.mentions)
    return [fact for fact in found if fact.topic == "ego" and fact.value in moves and is_ours] or stopped


def measured_reply(question: str, facts: Sequence[Fact]) -> Reply | None:
    """None unless every word of the question is about something that was measured in this video."""
    if reply := false_premise(question, facts):
        return reply
    asked, now = gist(untimed(question)), within(facts, period_of(question))
    if asked.strange or asked.negates or asked.names_who_strikes or asked.about("again"):
        return None
    if topics := _setting_asked_about(asked):
        return _of([fact for fact in now if fact.topic in topics])
    if asked.subjects == {"in view"} and asked.mentions and asked.asking <= {"what", "who", "type"}:
        in_view = [fact for fact in now if fact.topic == "road user"]
        return _of([fact for fact in in_view if any(fact.value in one.kinds for one in asked.mentions)])
    events = events_asked_about(asked, now)
    if not events and not asked.subjects & (_OF_EVENTS - {"in view"}):
        events = crashes_in(now)
        if asked.subjects <= _HARMLESS and not asked.mentions and "story" in asked.asking:
            return _story(now)
    if not events:
        denial = denial_of("crossing" if asked.about("crossing") else "collision", facts)
        return _of([denial]) if denial and asked.about("crossing", "incident") else None
    particular = [one for one in asked.mentions if not one.is_general]
    if "how many" not in asked.asking and events[0].topic != "ego":
        events = [event for event in events if take_part(particular, event, asked.either)]
    return _about(asked, events, facts) if events else None


def _setting_asked_about(asked: Gist) -> set[str]:
    topics = {topic for topic, values in STATES.items() if asked.about(*values)}
    if not (asked.either or "type" in asked.asking):
        topics = set()
    topics |= {"weather"} if "weather" in asked.asking else set()
    topics |= {"light"} if "time of day" in asked.asking else set()
    is_general = "scene" in asked.asking and not asked.mentions and asked.subjects <= _HARMLESS
    return set(SETTING) if is_general and "happening" not in asked.asking else topics


def _about(asked: Gist, events: Sequence[Fact], facts: Sequence[Fact]) -> Reply | None:
    is_crash, asking = events[0].topic == "collision", asked.asking
    others = asked.subjects - _OF_EVENTS - _HARMLESS - (set() if is_crash else {*MOVES, *ORIGINS})
    is_named = bool(asked.subjects & (_OF_EVENTS - {"in view"})) or not is_crash
    details = [fact for fact in facts if fact.topic in DETAILS and any(fact.at == one.at for one in events)]
    details = [fact for fact in details if not fact.parties or _is_meant(asked, fact.parties[0])]
    if asking & {"how many", "when", "where"}:
        if others or not is_named:
            return None
        if "how many" in asking:
            return _count(asked, events)
        return _of(events) if "when" in asking or all(one.x is not None for one in events) else None
    if "direction" in asking or (asked.about(*ORIGINS) and is_crash):
        is_unclear = asked.about(*AFTER, "turning") or any(one.other for one in asked.mentions)
        return None if is_unclear else _origins(asked, events)
    if not is_crash or (asked.about("incident") and asking == {"what"}):
        return _of(events) if asking and not others else None
    # Only vehicles are followed, and not the people in them.
    if "story" in asking and not asked.about(*BEFORE) and any(one.words in _PEOPLE for one in asked.mentions):
        return None
    if asked.about(*BEFORE, "turning", "straight"):
        ours = [fact for fact in facts if fact.topic == "ego" and fact.start < (events[0].at or 0) <= fact.end]
        acts = _of([*ours, *(fact for fact in details if fact.topic == "approach")])
        return _joined(_origins(asked, events), acts) if asked.about(*BEFORE) else acts
    if asked.about(*AFTER, "stops", "drives on", "blocked"):
        return _of([fact for fact in details if fact.topic == "aftermath"])
    if others - {"single"}:
        return None
    if ("type" in asking and not asked.mentions and is_named) or asked.about(*TYPES):
        return _of([fact for fact in (*events, *details) if fact.topic == "impact" or fact.value == "single"])
    if "colour" in asking:
        meant = [party for one in events for party in one.parties if _is_meant(asked, party)]
        return _parties(events) if any(party.colour for party in meant) else None
    if "story" in asking and "who" not in asking:
        return _account(events, facts)
    if not asking:
        return _of(events) if is_named else None
    if "type" in asking:
        return _parties(events) if asked.mentions else None
    # "What did the van hit?" is answered by the other party, and "Who drove the van?" is not.
    is_about_one = any(one.other or (one.definite and not one.plural and one.count == 1) for one in asked.mentions)
    has_another = asked.about("collision") and all(len(parties_of(one)) > 1 for one in events)
    return _parties(events) if is_named and (has_another or not is_about_one) else None


def _is_meant(asked: Gist, party: Party) -> bool:
    particular = [one for one in asked.mentions if not one.is_general]
    return not particular or any(fits(one, party) for one in particular)


def _story(facts: Sequence[Fact]) -> Reply | None:
    events = [fact for fact in facts if fact.topic in EVENT_TOPICS and fact.value != NONE]
    denial = denial_of("collision", facts)
    return _joined(_account(events, facts), _of([denial]) if denial else None)


def _account(events: Sequence[Fact], facts: Sequence[Fact]) -> Reply | None:
    """Each event, and then its details. It is as sure as the events."""
    parts: list[Reply | None] = []
    for event in in_order(events):
        details = [fact for fact in facts if fact.topic in DETAILS and fact.at == event.at]
        parts += [_of([event]), _of(details if event.topic == "collision" else [])]
    whole = _joined(*parts)
    return whole and Reply(whole.text, min(whole.confidence, _least(events) * PARTIES_ARE_RIGHT), whole.facts)


def _count(asked: Gist, events: Sequence[Fact]) -> Reply | None:
    if not asked.mentions:
        return Reply(f"{num2words(len(events)).capitalize()}. {_told(events)}", _least(events), tuple(events))
    counts = [how_many(asked.mentions, event) for event in events]
    if None in counts or any(one.other for one in asked.mentions):
        return None
    count = num2words(sum(filter(None, counts))).replace("zero", "none").capitalize()
    who = _parties(events)
    return who and Reply(f"{count}. {who.text}", who.confidence, who.facts)


def _parties(events: Sequence[Fact]) -> Reply | None:
    def listed(event: Fact) -> str:
        who = " and ".join(filter(None, ("the camera car" * (CAMERA_CAR in parties_of(event)), both(event.parties))))
        verb = "were" if len(parties_of(event)) > 1 else "was"
        return f"{_capital(who)} {verb} involved{'' if event.all_parties else ', and perhaps another'}."

    known = [event for event in events if parties_of(event)]
    return Reply(" ".join(map(listed, known)), _least(known) * PARTIES_ARE_RIGHT, tuple(known)) if known else None


def _origins(asked: Gist, events: Sequence[Fact]) -> Reply | None:
    sides: dict[str, list[Party]] = {}
    for party in (party for event in events for party in event.parties):
        if party.origin and _is_meant(asked, party):
            sides.setdefault(party.origin, []).append(party)
    said = [f"{_capital(both(parties))} came from the {side}." for side, parties in sides.items()]
    return Reply(" ".join(said), _least(events) * DETAIL_IS_RIGHT, tuple(events)) if said else None


def _of(facts: Sequence[Fact]) -> Reply | None:
    return Reply(_told(facts), _least(facts), tuple(facts)) if facts else None


def _joined(*replies: Reply | None) -> Reply | None:
    parts = [reply for reply in replies if reply]
    if not parts:
        return None
    facts = tuple(dict.fromkeys(fact for part in parts for fact in part.facts))
    return Reply(" ".join(part.text for part in parts), min(part.confidence for part in parts), facts)


def _told(facts: Sequence[Fact]) -> str:
    def placed(fact: Fact) -> str:
        is_placed = fact.x is None or fact.topic not in ("collision", "hazard") or "of the picture" in fact.text
        if is_placed or fact.value == NONE or fact.x is None:
            return timed_sentence(fact)
        return f"{timed_sentence(fact).removesuffix('.')} {third(fact.x)}."

    return " ".join(dict.fromkeys(map(placed, facts)))


def _least(facts: Sequence[Fact]) -> float:
    return min(fact.confidence for fact in facts)


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]
