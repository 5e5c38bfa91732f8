"""How likely a claim is, given a video's facts.

An entailment model calls most unrelated sentences contradictions. So a claim is read only against the subjects that it
is near in meaning. The nearest subject decides that has one state which entails the claim and another which does not.
Failing that, a subject counts only as far as its states would give different answers. A claim that something is hit, or
is not, is read against collisions alone: to the text models, a near miss or a crossing is as good as a crash.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

from ror_assets.perception.facts import NONE
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.reader import Entailment, Reader
from ror_assets.reasoning.claims.statements import Span, span_of, untimed
from ror_assets.reasoning.claims.states import STATES, State, Subject, alternatives, facts_on, state_of, subject_of

_LEAST_NEARNESS = 0.3
# A subject that is this much further from the claim counts e times less.
_NEARNESS_SCALE = 0.1
_LEAST_WEIGHT, _CLOSE_WEIGHT = 0.08, 0.5
_LEAST_BEARING = 0.3
_DECISIVE = 0.7
# The most that a subject counts when none of its states entails the claim: too little to refute it.
_UNSETTLED = 0.6
_REMEMBERED = 4096
_SAME_NEARNESS = 0.02
_CONTRAST = 0.35
# That a car is in view does not deny that a bus is: the detector may have missed it.
_OVERLOOKED = 0.3
# A fact and an asked span that only touch are about different moments.
_TOUCHING = 0.15
# One moment can make any other claim true. These must hold of every moment.
_UNIVERSAL = re.compile(
    r"(?i)(?:n['’]t|\b(?:no|not|cannot|never|nobody|none|nothing|without|always|whole|entire|throughout|keeps?))\b"
)
# The entailment model alone takes a swerve or an overtaking for a collision, so the claim must also speak of one.
_IMPACT = re.compile(
    r"(?i)\b(?:colli[ds]|crash|smash|accident|impact|contact|hit|str[iu]c?k|ram(?:s|med|ming)?\b|bump|knock|rear-end"
    r"|sideswip|t-bon|r[au]n(?:s|ning)? (?:over|into))"
)
*_COLLISIONS, _NO_COLLISION = STATES["collision"]
# These speak for a claim only by entailing it. That a car is in view, and no bus, does not show that a car is on fire.
_SIGHTINGS: tuple[Subject, ...] = ("road user", "hazard")


@dataclass(frozen=True)
class Support:
    probability: float = 0.5
    """That the claim is true. 0.5 where the facts say nothing."""
    fact: Fact | None = None
    """The fact that decided it."""


class Checker:
    def __init__(self, reader: Reader, sure: float) -> None:
        self.reader = reader
        self.sure = sure
        self._subjects = lru_cache(_REMEMBERED)(self._weighed_subjects)

    def support(self, claim: str, facts: Sequence[Fact], span: Span | None = None, subjects: int = 4) -> Support:
        """`claim` is a statement with no times, about `span` or else the whole video. At most `subjects` are read."""
        facts = within(facts, span)
        weighed = list(self._subjects(claim).items())[:subjects]
        if (collisions := facts_on("collision", facts)) and self._hangs_on_collision(claim):
            if all(fact.value == NONE for fact in collisions):
                return self._on_subject(claim, collisions)[1]
            weighed = [("collision", max(self._subjects(claim).get("collision", 0.0), _LEAST_WEIGHT))]
        best, strength, least = Support(), 0.0, _LEAST_WEIGHT
        for subject, weight in weighed:
            if weight < least:
                break
            if not (its := facts_on(subject, facts)):
                # For something that was not measured here, only a close neighbour can stand in.
                if weight == 1 and self._settles(claim, STATES[subject]):
                    least = _CLOSE_WEIGHT
                continue
            bearing, found = self._on_subject(claim, its)
            settled = self._settles(claim, [*STATES[subject], *map(state_of, its)])
            if settled and bearing >= _DECISIVE:
                return found
            if not settled and subject in _SIGHTINGS and found.probability > 0.5:
                continue
            if weight * bearing > strength:
                best, strength = found, weight * bearing
        if strength < _LEAST_BEARING:
            return Support()
        return Support(0.5 + (best.probability - 0.5) * min(strength, _UNSETTLED), best.fact)

    def sentence_support(self, sentence: str, facts: Sequence[Fact], span: Span | None = None) -> Support:
        """For a sentence of an answer or a trace, at its own times or else in `span`.

        There are many more of these than questions, and they say what they are about, so fewer subjects are read.
        """
        return self.support(untimed(sentence), facts, span_of(sentence) or span, subjects=2)

    def contradiction(self, sentence: str, facts: Sequence[Fact]) -> Fact | None:
        """A sure fact that contradicts the sentence, at the times that it names."""
        if not any(fact.confidence >= self.sure for fact in facts):
            return None
        return self.refuting(self.sentence_support(sentence, facts))

    def refuting(self, support: Support) -> Fact | None:
        # The reader's own doubt comes on top of the fact's, so a claim is never as unlikely as the fact is sure.
        refuted = support.probability <= 1.5 * (1 - self.sure)
        return support.fact if refuted and support.fact and support.fact.confidence >= self.sure else None

    def subject(self, claim: str) -> Subject | None:
        """The subject that is nearest to the claim in meaning."""
        return next(iter(self._subjects(claim)), None)

    def nearest(self, text: str, facts: Sequence[Fact]) -> list[tuple[float, Fact]]:
        """The facts that a text is about, the nearest first."""
        near = [(self._nearness(text, [state_of(fact)]), fact) for fact in facts]
        return sorted((one for one in near if one[0] >= _LEAST_NEARNESS), key=lambda one: -one[0])

    def happenings_named(self, text: str, subjects: Sequence[Subject]) -> dict[Subject, set[str]]:
        """The subjects that a text may speak of, from the nearest, each with the values that it does not tell apart."""
        near = {
            subject: {state: self._nearness(text, [state]) for state in STATES[subject] if state.value != NONE}
            for subject in subjects
        }
        best = {subject: max(its.values()) for subject, its in near.items()}
        least = max(_LEAST_NEARNESS, max(best.values()) - _NEARNESS_SCALE)
        return {
            subject: {state.value for state, one in near[subject].items() if one >= best[subject] - _SAME_NEARNESS}
            for subject in sorted(subjects, key=lambda subject: -best[subject])
            if best[subject] >= least
        }

    def _weighed_subjects(self, claim: str) -> dict[Subject, float]:
        """The subjects that the claim may be about, from the nearest, whose weight is 1."""
        near = {subject: self._nearness(claim, states) for subject, states in STATES.items()}
        ranked = sorted(
            (subject for subject in near if near[subject] >= _LEAST_NEARNESS), key=lambda subject: -near[subject]
        )
        return {subject: math.exp((near[subject] - near[ranked[0]]) / _NEARNESS_SCALE) for subject in ranked}

    def _hangs_on_collision(self, claim: str) -> bool:
        """Whether there being no collision would make the claim true, or false."""
        if not _IMPACT.search(claim):
            return False
        return self._needs_collision(claim) or self._settles(claim, [_NO_COLLISION])

    def _needs_collision(self, claim: str) -> bool:
        """Whether the claim cannot be true without a collision."""
        if not _IMPACT.search(claim):
            return False
        *if_one, if_none = self.reader.entailment([one.premise for one in (*_COLLISIONS, _NO_COLLISION)], claim)
        agrees = if_none.contradicts >= _DECISIVE or all(one.entails >= _DECISIVE for one in if_one)
        return agrees and self.reader.entailment([claim], "There is a collision.")[0].entails >= _DECISIVE

    def _settles(self, claim: str, states: Sequence[State]) -> bool:
        readings = self.reader.entailment([state.premise for state in states], claim)
        return max(reading.entails for reading in readings) >= _DECISIVE

    def _nearness(self, text: str, states: Sequence[State]) -> float:
        return max(self.reader.nearness(text, [part for one in states for part in (one.sentence, one.gloss) if part]))

    def _on_subject(self, claim: str, facts: Sequence[Fact]) -> tuple[float, Support]:
        """How far the subject bears on the claim, from 0 to 1, and what its facts say."""
        weighed = [self._on_fact(claim, fact) for fact in facts]
        if _UNIVERSAL.search(claim):
            return min(weighed, key=lambda one: one[1].probability)
        bearing, found = max(weighed, key=lambda one: one[1].probability)
        if facts[0].topic == "road user" and found.probability < _OVERLOOKED:
            return bearing, Support(_OVERLOOKED, found.fact)
        if facts[0].topic == "hazard" and found.probability > _OVERLOOKED and self._other_hazard(claim, facts):
            return bearing, Support(_OVERLOOKED, found.fact)
        return bearing, found

    def _other_hazard(self, claim: str, facts: Sequence[Fact]) -> bool:
        """Whether the claim is of a kind of hazard that was not found. Hard braking does not show a near miss."""
        return not self._settles(claim, list(map(state_of, facts))) and self._settles(claim, STATES["hazard"])

    def _on_fact(self, claim: str, fact: Fact) -> tuple[float, Support]:
        instead = alternatives(fact)
        states = list(dict.fromkeys([state_of(fact), *instead, *STATES[subject_of(fact)]]))
        readings = dict(zip(states, self.reader.entailment([one.premise for one in states], claim), strict=True))
        if fact.topic == "collision" and self._needs_collision(claim):
            # The model can read "no collision occurs" as entailing "they make contact", for the words' likeness.
            readings |= {state: Entailment(0.0, 1.0) for state in states if state.value == NONE}

        def holds(state: State, rivals: Sequence[State]) -> float:
            # A state that leaves a claim open, where its rivals rule it out, speaks for it.
            elsewhere = fmean(readings[one].entails - readings[one].contradicts for one in rivals)
            return readings[state].entails + (1 - sum(readings[state])) * (0.5 - _CONTRAST * elsewhere)

        chance = holds(states[0], instead)
        others = {state: holds(state, states[:1]) for state in states[1:]}
        probability = fact.confidence * chance + (1 - fact.confidence) * fmean(others[one] for one in instead)
        return max(chance, *others.values()) - min(chance, *others.values()), Support(probability, fact)


def within(facts: Iterable[Fact], span: Span | None) -> list[Fact]:
    """The facts that hold at some time in the span."""
    if span is None:
        return list(facts)
    margin = min(_TOUCHING, (span[1] - span[0]) / 2)
    return [fact for fact in facts if fact.start <= span[1] - margin and fact.end >= span[0] + margin]
