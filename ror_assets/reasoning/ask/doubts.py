"""Where the measured facts are read for less than a question asks, or for something else.

Words are matched to what perception measures one by one. That makes a good guess. But an answer is known only if what
joins the words was read too: whose left it is, who strikes whom, which car is meant, and at what time.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ror_assets.perception.facts import NONE
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.crash_words import means_a_crash
from ror_assets.reasoning.claims.gist import Gist, Mention, gist
from ror_assets.reasoning.claims.paraphrases import plainly
from ror_assets.reasoning.claims.parties import fits, parties_of
from ror_assets.reasoning.claims.propositions import (
    ABOUT_THEN,
    ACTS,
    AFTER,
    BEFORE,
    HAZARDS,
    ORIGINS,
    STATES,
    THIRDS,
    crashes_in,
    is_about_a_crash,
    moment,
)
from ror_assets.reasoning.claims.statements import Span, untimed
from ror_assets.reasoning.claims.vocabulary import KINDS, PLACES, STRIKES

_SETTING = frozenset(value for values in STATES.values() for value in values)
_ASIDES = frozenset(("in view", "negated", "always", "on the road", "in front"))
_ROAD_USER = rf"(?:{'|'.join(names for names, _, _ in KINDS)})"
_VEHICLE = rf"(?:{'|'.join(names for names, kinds, _ in KINDS if 'pedestrian' not in kinds)})"
_PICTURE = r"(?:picture|frame|image|screen|view|shot)"
_SOMEONE = r"\b(?:some|any|every|no)(?:one|body)\b"
# A moment that is measured this close to a bound may lie on its other side.
_CLOSE = 0.25


@dataclass(frozen=True)
class Asked:
    """A question, and the measured fact that it was answered from."""

    text: str
    about: Gist
    span: Span | None
    fact: Fact
    is_open: bool
    crashes: int
    """How many there are in the video."""

    @classmethod
    def of(cls, question: str, span: Span | None, fact: Fact, facts: Sequence[Fact], is_open: bool = False) -> "Asked":
        question = untimed(question)
        return cls(plainly(question), gist(question), span, fact, is_open, len(crashes_in(facts)))

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text))

    @property
    def is_of_a_crash(self) -> bool:
        return self.fact.topic == "collision" and self.fact.value != NONE

    def fitting(self, mention: Mention) -> int:
        return sum(bool(fits(mention, party)) for party in parties_of(self.fact))


def misread(asked: Asked) -> bool:
    """Whether the fact is about something else, so that it gives neither Yes nor No."""
    return any(rule(asked) for rule in _MISREADINGS)


def says_more(asked: Asked) -> bool:
    """Whether the question goes beyond the fact, which can then refute it but not bear it out."""
    return any(rule(asked) for rule in _EXCESSES)


def _is_no_crash(asked: Asked) -> bool:
    return is_about_a_crash(asked.about) and not means_a_crash(asked.text)


def _is_not_the_pictures_side(asked: Asked) -> bool:
    if not asked.about.about(*THIRDS, *ORIGINS):
        return False
    side = r"\b(?:left|right|middle|cent(?:re|er)|top|bottom)(?:[- ]hand)?(?: side| part| half| third)?"
    if asked.has(rf"{side} (?:of (?!the {_PICTURE})|lane)"):
        return True
    is_of_a_thing = asked.has(rf"\bimpact|{STRIKES}|\b(?:where (?:on|in)|which (?:side|part) of) the (?!{_PICTURE})")
    return asked.about.about(*THIRDS) and is_of_a_thing and not asked.has(_PICTURE)


def _picks_a_vehicle_by_its_place(asked: Asked) -> bool:
    place = r"(?:(?:on|in|at|to) the (?:left|right|middle|cent)|in front|ahead|behind)"
    return asked.has(rf"\b{_VEHICLE} (?:(?:that|which) \w+ )?(?:directly |just )?{place}") and not (
        asked.fact.value == "in the path" or (asked.fact.value == NONE and is_about_a_crash(asked.about))
    )


def _is_not_the_camera_car(asked: Asked) -> bool:
    """Of a dashcam's surroundings, no vehicle's motion is measured."""
    if asked.fact.topic != "ego" and asked.fact.value != "hard braking":
        return False
    others = [
        one
        for one in asked.about.mentions
        if not one.camera_car and (one.other or one.plural or one.colour or not one.exact or "car" not in one.kinds)
    ]
    is_any = asked.fact.topic == "ego" and any(not one.definite for one in asked.about.mentions)
    return bool(others) or is_any or asked.about.about("in front", *THIRDS, *ORIGINS)


def _is_not_on_foot(asked: Asked) -> bool:
    return asked.fact.topic == "crossing" and asked.has(rf"\b{_VEHICLE} (?:\w+ )?cross(?:e[sd]|ing)?\b")


def _is_of_the_camera(asked: Asked) -> bool:
    """ "Was the camera blocked?" Elsewhere these words only say where something is seen."""
    things = rf"camera(?![- ](?:car|vehicle|driver))|{_PICTURE}" + "|video|clip|footage" * asked.about.about("blocked")
    rest = re.sub(rf"\b(?:in|on|of|by|from|during) (?:the |this |a )?(?:{things})\b", "", asked.text)
    return bool(asked.about.subjects - _SETTING - _ASIDES and re.search(rf"\b(?:{things})\b", rest))


def _is_blocked_at_another_time(asked: Asked) -> bool:
    """The way is looked at once the parties have come to rest."""
    is_early = asked.span is not None and asked.span[0] < max(asked.fact.end, moment(asked.fact))
    return asked.about.about("blocked", "passable") and (
        is_early or asked.about.about(*BEFORE, "during the crash", "always") or asked.has(r"\b(?:already|still)\b")
    )


def _stands_at_an_unnamed_time(asked: Asked) -> bool:
    """A party that ends up at rest was not "stationary", in the sense that is usually meant."""
    is_a_state = asked.has(
        r"stationary|motionless|still\b|\bat an? \w+ ?\W*$|\b(?:is|are|was|were)\b.*\b(?:stopp|halt)ed\b"
    )
    is_timed = asked.about.about(*BEFORE, *AFTER, "during the crash", "collision")
    return asked.is_of_a_crash and asked.about.about("stops") and is_a_state and not is_timed


def _is_of_duty_or_tense(asked: Asked) -> bool:
    is_perfect = asked.span is not None and asked.span[0] > 0 and asked.has(r"^ha(?:s|ve|d)\b")
    is_avoided = asked.has(r"\b(?:avoid|prevent)\w* \w+ing\b") and not is_about_a_crash(asked.about)
    return (
        is_perfect
        or is_avoided
        or asked.has(r"\b(?:fail\w*|about|going|ha(?:s|ve|d)|supposed) to\b(?! the)|^(?:will|should|would)\b")
    )


def _asks_something_else_too(asked: Asked) -> bool:
    """A question word inside a Yes-or-No question, as in "stopped at the time", is read by nothing."""
    if asked.is_open or asked.has(r"^(?:wh|how)") or asked.about.subjects <= _SETTING | _ASIDES | {"collision"}:
        return False
    return bool(asked.about.asking & {"when", "direction", "where", "how many"}) and not asked.about.about(*ORIGINS)


def _has_an_unread_alternative(asked: Asked) -> bool:
    """An "or" is read between road users or between subjects, and not where it joins only some of them."""
    about = asked.about
    events = about.subjects - _SETTING - _ASIDES
    is_mixed = about.about(*_SETTING) and bool(events or about.mentions)
    has_both = len(about.mentions) > 1 and len(events - {"collision", "involved"}) + about.about("collision") > 1
    return about.either and not asked.is_open and (bool(about.strange) or is_mixed or has_both)


def _is_too_close_to_call(asked: Asked) -> bool:
    if asked.is_open or not (asked.span and asked.is_of_a_crash) or asked.span[0] == asked.span[1]:
        return False
    (start, end), contact = asked.span, moment(asked.fact)
    is_at_the_start = start > 0 and start - ABOUT_THEN <= contact < start + _CLOSE
    return is_at_the_start or end - _CLOSE < contact <= end + ABOUT_THEN


def _counts_over_several_crashes(asked: Asked) -> bool:
    """One vehicle may be in two of them."""
    return asked.crashes > 1 and asked.is_of_a_crash and (asked.about.counts or "how many" in asked.about.asking)


def _is_not_what_an_open_question_wants(asked: Asked) -> bool:
    if not asked.is_open:
        return False
    # The parties are no answer to "Which car was hit?", nor the crash's place to "Where was the car hit?".
    if asked.has(STRIKES) and (asked.has(r"^(?:which|who)\b") or (asked.has(r"^where\b") and asked.has(r"\bthe \w+"))):
        return not any(party.kind == "pedestrian" for party in asked.fact.parties)
    is_of_the_end = asked.about.about("after the crash") or asked.has(r"afterwards?|in the end")
    return asked.about.either and asked.fact.topic == "aftermath" and not is_of_the_end


def _says_who_strikes(asked: Asked) -> bool:
    if not asked.has(STRIKES):
        return False
    mentions, is_alone = asked.about.mentions, len(parties_of(asked.fact)) < 2
    if asked.has(_SOMEONE):
        return not any(party.kind == "pedestrian" for party in asked.fact.parties)
    if not mentions or any("pedestrian" in one.kinds and not one.is_general for one in mentions):
        return False
    # "Did a car hit a car?" is so whichever of them struck.
    return is_alone or any(one.definite or asked.fitting(one) < len(parties_of(asked.fact)) for one in mentions)


def _needs_more_parties(asked: Asked) -> bool:
    if not asked.is_of_a_crash:
        return False
    about, count = asked.about, len(parties_of(asked.fact))
    # Beside two parties, "another" may be the second or a third.
    if asked.has(r"(?<!each )(?<!one )(?<!the )\b(?:an)?others?\b") and len(about.mentions) < 2:
        return count < 2 or not asked.has(STRIKES)
    if asked.has(r"^(?!wh|how).*\b(?:they|them|both)\b") and count < 2:
        return True
    if asked.has(r"^(?:wh|how)|\bany\b|\bthere\b|\binvolve[sd]? \w+s\b"):
        return False
    return any(one.plural and not one.any_of and asked.fitting(one) < 2 for one in about.mentions)


def _may_mean_exactly(asked: Asked) -> bool:
    about = asked.about
    if asked.fact.topic == "hazard" and asked.fact.value != "near miss":
        return about.counts
    is_one = asked.has(rf"(?<!than )(?<!least )\b(?:one|1) {_ROAD_USER}") and about.about("involved")
    is_all = asked.has(r"\b(?:all|every|each|both)\b") and not about.mentions and not about.about("several", "always")
    return asked.is_of_a_crash and (is_all or (is_one and any(asked.fitting(one) > 1 for one in about.mentions)))


def _names_a_place(asked: Asked) -> bool:
    """What kind of road it is, and who is on a marking, are not measured."""
    about = asked.about
    if about.about("marking"):
        return bool(about.mentions or about.subjects - _ASIDES - _SETTING - {"marking"}) or asked.has(_SOMEONE)
    is_named = asked.has(rf"(?<!this )\b(?:{'|'.join(PLACES)})\b")
    return is_named and asked.fact.topic != "hazard" and not about.about("blocked", "passable")


def _has_unread_people(asked: Asked) -> bool:
    about = asked.about
    is_on_foot = about.about("crossing") or any("pedestrian" in one.kinds for one in about.mentions)
    if asked.has(r"\bwalk") and not is_on_foot:
        return True
    if not asked.has(_SOMEONE) or is_on_foot or asked.has(STRIKES):
        return False
    has_a_deed = about.about("collision", "involved", "incident", "uneventful", "in the path", *HAZARDS, *ACTS)
    return bool(about.mentions) or not has_a_deed


def _says_which_lanes(asked: Asked) -> bool:
    return asked.about.about("blocked", "passable") and asked.has(r"\b(?:all|both|every|each|other|either|one)\b")


def _has_an_unread_object(asked: Asked) -> bool:
    """Words for the scene add nothing, unless something is done with them, for them or by them."""
    scene = r"(?:the )?(?:roads?|roadway|street|carriageway|traffic|weather|scene)\b"
    has_object = asked.has(rf"\b(?:with|for|by|against) {scene}") and not asked.about.about("wrong way")
    return has_object or asked.has(rf"\b{_ROAD_USER} (?:\w+ )?(?:blocked|obstructed)\W*$")


def _says_how_or_how_long(asked: Asked) -> bool:
    return asked.is_of_a_crash and asked.has(
        r"\b(?:immediately|directly|shortly|stay\w*|remain\w*)\b(?! (?:before|after))"
    )


def _sees_more_than_the_setting(asked: Asked) -> bool:
    """Who is at the wheel is not seen, and nothing but the camera car is measured to move."""
    about = asked.about
    if asked.fact.topic not in (*STATES, "road user"):
        return False
    is_ours = bool(about.mentions) and all(
        one.definite and not one.plural and "car" in one.kinds for one in about.mentions
    )
    is_seen = about.about("in view") and asked.has(r"\b(?:drivers?|motorists?)\b")
    return is_seen or (about.about("moves") and not is_ours)


def _is_the_crash_beside_itself(asked: Asked) -> bool:
    """That there is a crash does not show that there is one before it, or after it."""
    about = asked.about
    is_read = about.about(*ACTS, "blocked", "passable", "again") or asked.is_open
    return asked.is_of_a_crash and about.about(*BEFORE, *AFTER) and not is_read


def _places_an_event(asked: Asked) -> bool:
    return asked.is_of_a_crash and asked.about.about("in front")


_MISREADINGS: tuple[Callable[[Asked], bool], ...] = (
    _is_no_crash,
    _is_not_the_pictures_side,
    _picks_a_vehicle_by_its_place,
    _is_not_the_camera_car,
    _is_not_on_foot,
    _is_of_the_camera,
    _is_blocked_at_another_time,
    _stands_at_an_unnamed_time,
    _is_of_duty_or_tense,
    _asks_something_else_too,
    _has_an_unread_alternative,
    _is_too_close_to_call,
    _is_the_crash_beside_itself,
    _counts_over_several_crashes,
    _is_not_what_an_open_question_wants,
)
_EXCESSES: tuple[Callable[[Asked], bool], ...] = (
    _says_who_strikes,
    _needs_more_parties,
    _may_mean_exactly,
    _names_a_place,
    _has_unread_people,
    _says_which_lanes,
    _places_an_event,
    _has_an_unread_object,
    _says_how_or_how_long,
    _sees_more_than_the_setting,
)
