"""What the measured facts say of each subject of a claim. Times, counts and parties are compared exactly."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ror_assets.perception.account import third, with_article
from ror_assets.perception.facts import NONE
from ror_assets.perception.records import Fact, Party
from ror_assets.reasoning.claims.gist import Gist
from ror_assets.reasoning.claims.parties import Truth, every, fits, how_many, parties_of, some, take_part
from ror_assets.reasoning.claims.statements import Span
from ror_assets.reasoning.claims.vocabulary import OTHER_WORDS

STATES = {topic: OTHER_WORDS[topic] for topic in ("camera", "light", "weather", "place")}
"""Topics of which one value holds at a time. Each value is also a subject."""
TYPES = ("side", "rear-end", "head-on", "sideswipe")
ORIGINS = tuple(f"from the {side}" for side in ("left", "right", "top", "bottom"))
THIRDS = ("on the left", "in the middle", "on the right")
HAZARDS = {"near miss": "a near miss", "hard braking": "hard braking", "wrong way": "a vehicle going the wrong way"}
ON_THE_ROAD = STOPPED, PERSON = "stopped vehicle", "person on the road"
"""The hazards that are asked about as a road user who stops, or who is in view."""
MOVES = {
    "stops": ("stops",),
    "slows": ("slows",),
    "speeds up": ("speeds up",),
    "turns left": ("turns left",),
    "turns right": ("turns right",),
    "turning": ("turns left", "turns right"),
    "moves": ("moves", "slows", "speeds up"),
}
"""The camera car's values that each subject covers."""
BEFORE, AFTER = ("before the crash", "before"), ("after the crash", "after")
PRESUPPOSING = ("before the crash", "after the crash", "during the crash")
COLLISION = OTHER_WORDS["collision"]["collision"], OTHER_WORDS["collision"][NONE]

ACTS = (*MOVES, "drives on", "straight", *ORIGINS)
_ASIDES = {"negated", "always", "in view", "in front", "on the road", "moves", *BEFORE, *AFTER, *PRESUPPOSING}
# How often each is right where the event itself is.
PARTIES_ARE_RIGHT, DETAIL_IS_RIGHT = 0.9, 0.8
# How often something happened that was looked for and not found.
_MISSED_STOP, _MISSED, _OUTSIDE_THE_SPAN = 0.15, 0.3, 0.1
# What a report states is never denied, however unsure it is.
_REPORTED = 0.51
# A fact and an asked span that only touch are about different moments.
_TOUCHING = 0.15
# People place a collision to about a second.
ABOUT_THEN = 1.0


@dataclass(frozen=True)
class Proposition:
    """Something that is so or is not, in words for both."""

    yes: str
    no: str
    chance: float
    fact: Fact
    firm: bool = True
    """False where nothing was found, and that says little: the detector overlooks road users."""


def within(facts: Iterable[Fact], span: Span | None) -> list[Fact]:
    """The facts that hold at some time in the span. One with no times of its own always does."""
    if span is None:
        return list(facts)
    margin = min(_TOUCHING, (span[1] - span[0]) / 2)
    return [one for one in facts if not one.end or (one.start <= span[1] - margin and one.end >= span[0] + margin)]


def crashes_in(facts: Iterable[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.topic == "collision" and fact.value != NONE]


def denial_of(topic: str, facts: Iterable[Fact]) -> Fact | None:
    return next((fact for fact in facts if fact.topic == topic and fact.value == NONE), None)


def is_about_a_crash(gist: Gist) -> bool:
    return gist.about("collision", *TYPES)


def topics_of(gist: Gist) -> set[str]:
    """Those of the facts that it speaks of."""
    subjects = {
        **STATES,
        "marking": ("marking",),
        "crossing": ("crossing",),
        "hazard": (*HAZARDS, "in the path"),
        "ego": (*MOVES, "drives on"),
        "collision": ("collision", *TYPES),
    }
    return {topic for topic, its in subjects.items() if gist.about(*its)}


def state(topic: str, value: str, facts: Sequence[Fact]) -> Proposition | None:
    its = [fact for fact in facts if fact.topic == topic]
    if not its:
        return None
    fact = max(its, key=lambda fact: (fact.value == value, fact.confidence))
    others = [text for other, text in STATES[topic].items() if other != value]
    if fact.confidence > 0.5:
        chance = fact.confidence if fact.value == value else 1 - fact.confidence
        return Proposition(STATES[topic][value], others[0], chance, fact)
    # It is only the likeliest of several values.
    chance = fact.confidence if fact.value == value else (1 - fact.confidence) / len(others)
    return Proposition(STATES[topic][value], others[0], chance, fact, firm=False)


def propositions(gist: Gist, facts: Sequence[Fact], span: Span | None) -> list[Proposition | None]:
    """One for each thing that the claim speaks of, with None for what was not measured in this video."""
    return list(_Reading(gist, facts, span).propositions())


class _Reading:
    def __init__(self, gist: Gist, facts: Sequence[Fact], span: Span | None) -> None:
        self._gist, self._facts, self._span = gist, facts, span
        self._crashes = crashes_in(facts)
        self._unread = set(gist.subjects)
        if self._crashes and not span and gist.about(*BEFORE, *AFTER):
            contact = moment(self._crashes[0])
            span = (0, contact) if gist.about(*BEFORE) else (contact, max(fact.end for fact in facts))
        self._now = within(facts, span)

    def propositions(self) -> Iterator[Proposition | None]:
        gist, take = self._gist, self._take
        for topic, values in STATES.items():
            yield from (state(topic, value, self._now) for value in take(*values))
        if take("marking"):
            yield self._marking()
        if take("crossing"):
            yield self._crossing(take(*ORIGINS))
        if take("in the path"):
            yield self._hazard("in the path", "a road user in the path of the car")
        yield from (self._hazard(value, HAZARDS[value]) for value in take(*HAZARDS))
        if self._crashes and take("again"):
            yield self._again()
        if gist.about("involved") and not is_about_a_crash(gist):
            if gist.about(*HAZARDS, "in the path"):
                take("involved")
            elif not self._crashes and self._found("hazard"):
                take("involved", "incident")
                yield self._in_a_hazard()
        if take("collision", "involved", *TYPES):
            take("again")
            take("single", "several", *THIRDS)
            yield self.collision()
        elif take("incident", "uneventful"):
            yield self._incident()
        if take("blocked"):
            yield self._blocked()
        if take("passable"):
            blocked = self._blocked()
            yield blocked and Proposition(blocked.no, blocked.yes, 1 - blocked.chance, blocked.fact)
        goes_with_others = not self._unread.issuperset(gist.subjects) and (not is_about_a_crash(gist) or gist.negates)
        acts = take(*ACTS)
        yield from (self._act(act) for act in acts if act != "moves" or (len(acts) == 1 and not goes_with_others))
        only_in_view = gist.subjects <= _ASIDES - {"moves"} and gist.about("in view") and gist.mentions
        if only_in_view or self._names_someone_beside_the_setting():
            yield self._in_view()
        if self._unread - _ASIDES - {"incident", "uneventful"} or (gist.about(*BEFORE, *AFTER) and not self._crashes):
            yield None

    def _take(self, *subjects: str) -> list[str]:
        found = [subject for subject in subjects if subject in self._unread]
        self._unread -= set(found)
        return found

    def _names_someone_beside_the_setting(self) -> bool:
        """ "Is there a bus at night?" is about a bus, too. In "Is the car in a car park?" the car is taken as given."""
        setting = {"marking", *(value for values in STATES.values() for value in values)}
        is_of_the_setting = self._gist.about(*setting) and self._gist.subjects <= setting | _ASIDES
        return is_of_the_setting and not all(
            one.definite and "car" in one.kinds and one.exact and not one.colour for one in self._gist.mentions
        )

    def _found(self, *topics: str) -> list[Fact]:
        return [fact for fact in self._now if fact.topic in topics and fact.value != NONE]

    def _marking(self) -> Proposition | None:
        fact = max((fact for fact in self._now if fact.topic == "marking"), key=_is_found, default=None)
        words = "A marked pedestrian crossing is visible.", "No marked pedestrian crossing is visible."
        return Proposition(*words, fact.confidence if _is_found(fact) else 1 - fact.confidence, fact) if fact else None

    def _crossing(self, origins: Sequence[str]) -> Proposition | None:
        mentions = [one for one in self._gist.mentions if not one.is_general and not one.camera_car]
        if not all("pedestrian" in one.kinds for one in mentions):
            return None
        way = f" {origins[0]}" if origins else ""
        words = f"A pedestrian crosses the road{way}.", f"Nobody crosses the road{way}."
        crossings = [fact for fact in self._found("crossing") if not origins or fact.value in origins]
        if len(crossings) >= max((one.count for one in mentions), default=1) and crossings:
            return _surest(words, crossings)
        if crossings:
            return None
        if others := [fact for fact in self._facts if fact.topic == "crossing" and _is_found(fact)]:
            return Proposition(*words, _OUTSIDE_THE_SPAN, others[0])
        denial = denial_of("crossing", self._facts)
        return Proposition(*words, (1 - denial.confidence) / (2 if origins else 1), denial) if denial else None

    def _hazard(self, value: str, name: str) -> Proposition | None:
        words = f"There is {name}.", f"There is no {name.removeprefix('a ')}."
        named = [one for one in self._gist.mentions if not one.is_general and not one.camera_car]
        if found := [fact for fact in self._found("hazard") if fact.value == value]:
            its = [fact for fact in found if value == "hard braking" or take_part(named, fact, self._gist.either)]
            return _surest(words, its) if its else None
        denial = denial_of("collision", self._facts)
        # These two are looked for wherever collisions are, and the braking is the camera car's alone.
        looked = value == "near miss" or (value == "hard braking" and self._is_the_camera_car())
        return Proposition(*words, _MISSED, denial, firm=looked) if denial else None

    def _in_a_hazard(self) -> Proposition | None:
        its = [fact for fact in self._found("hazard") if take_part(self._gist.mentions, fact, self._gist.either)]
        return _surest(("The road user is involved.", "The road user is not involved."), its) if its else None

    def collision(self) -> Proposition | None:
        gist = self._gist
        named = [one for one in gist.mentions if not one.is_general]
        words = COLLISION
        if named:
            who = " and ".join(with_article(one.words.removeprefix("the ")) for one in named)
            words = f"{who.capitalize()} is hit in a collision.", f"No {who.split(' ', 1)[1]} is hit in a collision."
        if not self._crashes:
            denial = denial_of("collision", self._facts)
            elsewhere = denial is not None and self._in_place(denial) is False
            return (
                Proposition(*words, (1 - denial.confidence) * (_OUTSIDE_THE_SPAN if elsewhere else 1), denial)
                if denial
                else None
            )
        right = PARTIES_ARE_RIGHT if named or gist.about("single", "several") or gist.counts else 1
        return self._of_crashes(words, self._is_the_crash, DETAIL_IS_RIGHT if gist.about(*TYPES) else right)

    def _again(self) -> Proposition | None:
        """One report may hold several impacts, so a single one denies nothing."""
        if len(self._crashes) < 2 or self._gist.mentions:
            return None
        second = sorted(self._crashes, key=lambda crash: -crash.confidence)[1]
        return _surest(("There are several collisions.", "There is one collision."), [second])

    def _is_the_crash(self, crash: Fact) -> Truth:
        gist, count = self._gist, len(parties_of(crash))
        several = True if count > 1 else False if crash.all_parties else None
        types = [kind for kind in TYPES if gist.about(kind)]
        span, counted = self._span, how_many(gist.mentions, crash)
        return every(
            (
                take_part(gist.mentions, crash, gist.either),
                self._in_place(crash),
                not span or span[0] - ABOUT_THEN <= moment(crash) <= span[1] + ABOUT_THEN,
                not types or (crash.collision_type in types if crash.collision_type else None),
                not gist.about("several") or several,
                not gist.about("single") or (None if several is None else not several),
                gist.number is None or (None if counted is None else counted == gist.number),
            )
        )

    def _in_place(self, fact: Fact) -> Truth:
        asked = [place for place in THIRDS if self._gist.about(place)]
        return not asked or (None if fact.x is None else third(fact.x).startswith(tuple(asked)))

    def _of_crashes(self, words: tuple[str, str], holds: Callable[[Fact], Truth], right: float) -> Proposition | None:
        truths = [(holds(crash), crash) for crash in self._crashes]
        truth = some(truth for truth, _ in truths)
        if truth is None or not truths:
            return None
        crash = max((crash for its, crash in truths if its == truth), key=lambda crash: crash.confidence)
        if truth:
            return Proposition(*words, max(crash.confidence * right, _REPORTED), crash)
        return Proposition(*words, crash.confidence * max(1 - right, _OUTSIDE_THE_SPAN), crash)

    def _incident(self) -> Proposition | None:
        if not all(one.is_general and (one.plural or not one.definite) for one in self._gist.mentions):
            return None
        words = "There is an incident: something goes wrong.", "There is no incident: traffic is normal and safe."
        if events := self._found("collision", "hazard"):
            return _surest(words, events)
        denial = denial_of("collision", self._facts)
        return Proposition(*words, 1 - denial.confidence, denial) if denial else None

    def _blocked(self) -> Proposition | None:
        words = "The road is blocked.", "The road is not blocked."
        named = [one for one in self._gist.mentions if not one.is_general]
        return None if named else self._of_crashes(words, lambda crash: crash.blocked, DETAIL_IS_RIGHT)

    def _is_the_camera_car(self) -> bool:
        mentions = self._gist.mentions
        if len(mentions) != 1 or not any(fact.topic == "ego" for fact in self._facts):
            return False
        is_plain = "car" in mentions[0].kinds and mentions[0].exact and not mentions[0].colour
        is_the_one = mentions[0].definite and not (mentions[0].plural or mentions[0].other or mentions[0].count != 1)
        return mentions[0].camera_car or (is_plain and is_the_one and all(one.value == "ego" for one in self._crashes))

    def _act(self, act: str) -> Proposition | None:
        if self._is_the_camera_car():
            return self._of_the_camera_car(act)
        mentions, gist = self._gist.mentions, self._gist
        words = f"The vehicle {_does(act)}.", f"It is false that the vehicle {_does(act)}."
        stopped = [fact for fact in self._found("hazard") if fact.value == STOPPED and act == "stops"]
        if mentions and (stopped := [fact for fact in stopped if take_part(mentions, fact)]):
            return _surest(words, stopped)
        if not mentions or self._span or gist.about("always") or (len(mentions) > 1 and not gist.either):
            return None
        # That no party turned does not show that no vehicle did.
        of_parties = gist.about("involved", "collision") or all(one.definite for one in mentions)
        earlier = (act == "moves" or gist.about(*BEFORE, "during the crash", "collision")) and not gist.about(*AFTER)

        def holds(crash: Fact) -> Truth:
            truth = take_part(mentions, crash, gist.either, lambda party: _did(party, act, earlier))
            if truth and act == "stops" and gist.about("on the road"):
                return crash.blocked or None
            return truth or (truth if of_parties and take_part(mentions, crash, gist.either) else None)

        is_later = gist.about(*AFTER) and act not in ("stops", "drives on", "moves")
        return None if is_later else self._of_crashes(words, holds, DETAIL_IS_RIGHT)

    def _of_the_camera_car(self, act: str) -> Proposition | None:
        moves = self._found("ego")
        if not moves or act in ORIGINS:
            return None
        opposite = {"drives on": "stops", "straight": "turning"}.get(act)
        its = [fact for fact in moves if fact.value in MOVES[opposite or act]]
        speeds = [fact for fact in moves if fact.value not in MOVES["turning"] and fact not in its]
        words = f"The car {_does(act)}.", f"It is false that the car {_does(act)}."
        if its and not opposite and self._gist.about("always") and speeds:
            return Proposition(*words, min(_MISSED_STOP, 1 - speeds[0].confidence), speeds[0])
        longest = max(moves, key=lambda fact: fact.end - fact.start)
        missed = _MISSED_STOP if (opposite or act) in ("stops", "moves") else _MISSED
        found = _surest(words, its) if its else Proposition(*words, missed, longest)
        return Proposition(*words, 1 - found.chance, found.fact) if opposite else found

    def _in_view(self) -> Proposition | None:
        gist = self._gist
        if gist.about("in front", "always") or (len(gist.mentions) > 1 and not gist.either):
            return None
        name = gist.mentions[0].words
        words = f"There is {with_article(name)}.", f"There is no {name}."
        on_foot = any("pedestrian" in one.kinds or "animal" in one.kinds for one in gist.mentions)
        events = self._found("collision", "hazard", "crossing")
        showing = [fact for fact in events if parties_of(fact) and take_part(gist.mentions, fact, gist.either)]
        for fact in () if on_foot and gist.about("on the road") else self._found("road user"):
            if any(one.count == 1 and fits(one, Party(fact.value)) for one in gist.mentions):  # type: ignore[arg-type]
                showing.append(fact)
        if showing:
            return _surest(words, showing)
        others = self._found("road user")
        return Proposition(*words, _MISSED, others[0], firm=False) if others else None


def _did(party: Party, act: str, earlier: bool) -> Truth:
    if act in ORIGINS:
        return party.origin and act == f"from the {party.origin}"  # type: ignore[return-value]
    if act in ("stops", "drives on", "moves") and not earlier:
        return None if party.after is None else (party.after == "rests") == (act == "stops")
    if party.manoeuvre is None or act in ("slows", "speeds up"):
        return None
    if act in ("turns left", "turns right"):
        return None if party.manoeuvre == "turning" else False
    return party.manoeuvre in {"stops": ("stopped",), "turning": ("turning",), "straight": ("straight",)}.get(
        act, ("turning", "straight")
    )


def _does(act: str) -> str:
    named = {"slows": "slows down", "turning": "turns", "straight": "goes straight on", "drives on": "keeps moving"}
    return f"comes {act}" if act in ORIGINS else named.get(act, act)


def _surest(words: tuple[str, str], facts: Sequence[Fact]) -> Proposition:
    fact = max(facts, key=lambda fact: fact.confidence)
    return Proposition(*words, max(fact.confidence, _REPORTED) if fact.situation else fact.confidence, fact)


def _is_found(fact: Fact) -> bool:
    return fact.value != NONE


def moment(fact: Fact) -> float:
    return fact.start if fact.at is None else fact.at
