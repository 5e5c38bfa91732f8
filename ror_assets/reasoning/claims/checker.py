"""Whether a video's facts support a claim, contradict it, or do not state it; and how likely it is either way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scipy.special import expit, logit

from ror_assets.perception.facts import VALUES
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims import prose, strict_prose
from ror_assets.reasoning.claims.gist import Gist, gist
from ror_assets.reasoning.claims.own_facts import TOLD
from ror_assets.reasoning.claims.propositions import (
    ACTS,
    COLLISION,
    HAZARDS,
    ON_THE_ROAD,
    PRESUPPOSING,
    STATES,
    Proposition,
    crashes_in,
    denial_of,
    propositions,
    state,
    within,
)
from ror_assets.reasoning.claims.reader import Reader
from ror_assets.reasoning.claims.statements import Span, period_of, untimed

Finding = Literal["supported", "contradicted", "not stated"]

# By how much a claim must follow better from one of two opposite sentences than from the other, out of 2.
_CONTRAST = 0.6
_ENTAILED, _SURELY_ENTAILED = 0.7, 0.9
_LEAST_NEARNESS = 0.3
# The share of a fact's weight that counts for a claim which goes beyond it.
_LEAN = 0.4
_LEAST_DOUBT = 0.005
_SENTENCE_PASSAGE_WORDS = 45


@dataclass(frozen=True)
class Support:
    probability: float = 0.5
    """That the claim is true. 0.5 where the facts give no hint."""
    fact: Fact | None = None
    """The fact that decided it."""
    stated: bool = False
    """The facts settle the claim. Without that, `probability` is a guess."""

    @property
    def finding(self) -> Finding:
        return "not stated" if not self.stated else "supported" if self.probability > 0.5 else "contradicted"


class Checker:
    def __init__(self, reader: Reader, sure: float, guesses: bool = True) -> None:
        """Without `guesses`, no model is run on what the measured facts cannot settle, and prose is read strictly."""
        self.reader = reader
        self.sure = sure
        self._guesses = guesses

    def support(
        self, claim: str, facts: Sequence[Fact], span: Span | None = None, words: int = prose.PASSAGE_WORDS
    ) -> Support:
        """`claim` is a statement with no times, about `span` or else the whole video. `words` bounds the prose read."""
        measured = self._measured(claim, [fact for fact in facts if fact.topic != TOLD], span)
        worded = [fact for fact in facts if is_prose(fact)]
        read = prose.read if self._guesses else strict_prose.read
        if not (worded and (reading := read(self.reader, claim, worded, span, words))):
            return measured
        told = Support(*reading)
        if measured.stated != told.stated or not measured.fact:
            return measured if measured.stated else told
        # Sources that disagree settle nothing.
        both = float(expit(sum(logit(_doubted(one.probability)) for one in (measured, told))))
        return Support(both, measured.fact, measured.stated and measured.finding == told.finding)

    def sentence_support(self, sentence: str, facts: Sequence[Fact], span: Span | None = None) -> Support:
        """For a sentence of an answer or a trace, at its own times or else in `span`.

        There are many more of these than questions, so less prose is read for each.
        """
        return self.support(untimed(sentence), facts, period_of(sentence) or span, _SENTENCE_PASSAGE_WORDS)

    def contradiction(self, sentence: str, facts: Sequence[Fact]) -> Fact | None:
        """A sure fact that contradicts the sentence, at the times that it names."""
        if not any(fact.confidence >= self.sure for fact in facts):
            return None
        return self.refuting(self.sentence_support(sentence, facts))

    def refuting(self, support: Support) -> Fact | None:
        # The reader's own doubt comes on top of the fact's, so a claim is never as unlikely as the fact is sure.
        refuted = support.stated and support.probability <= 1.5 * (1 - self.sure)
        return support.fact if refuted and support.fact and support.fact.confidence >= self.sure else None

    def _measured(self, claim: str, facts: Sequence[Fact], span: Span | None) -> Support:
        if not facts:
            return Support()
        about = gist(claim)
        if about.about(*PRESUPPOSING) and not crashes_in(facts) and (denial := denial_of("collision", facts)):
            return Support(1 - denial.confidence, denial, stated=True)
        parts = propositions(about, facts, span)
        sides = [(one, side) for one in parts if one and (side := self._side(claim, about, one))]
        if not sides:
            return self._hint(claim, within(facts, span)) if about.strange and self._guesses else Support()
        chances = [(one.chance if side > 0 else 1 - one.chance, one, side) for one, side in sides]
        any_will_do = about.either and len(parts) > 1 and not about.negates
        chance, deciding, side = (max if any_will_do else min)(chances, key=lambda one: one[0])
        if chance < 0.5 and not any_will_do:
            chance = math.prod(its for its, _, _ in chances if its < 0.5)
        # One false part refutes a claim, whatever else it says. To support it, all must be known.
        is_whole = len(sides) == len(parts) and not about.strange
        if chance < 0.5 and not is_whole and not any_will_do:
            # What a vehicle did at one moment does not deny a claim that may be about another.
            consequence = deciding.yes if side > 0 else deciding.no
            is_whole = not about.strange or (not about.about(*ACTS) and self._implies(claim, consequence))
        if is_whole and deciding.firm and chance != 0.5 and not (about.names_who_strikes and chance > 0.5):
            return Support(chance, deciding.fact, stated=True)
        return Support(0.5 + (chance - 0.5) * _LEAN, deciding.fact)

    def _side(self, claim: str, about: Gist, proposition: Proposition) -> int:
        """1 if the claim affirms it, -1 if it denies it, and 0 if that is not clear."""
        if not about.negates:
            return 1
        if_so, if_not = self.reader.entailment([proposition.yes, proposition.no], claim)
        contrast = (if_so.entails - if_so.contradicts) - (if_not.entails - if_not.contradicts)
        return 0 if abs(contrast) < _CONTRAST else int(math.copysign(1, contrast))

    def _implies(self, claim: str, consequence: str) -> bool:
        return self.reader.entailment([claim], consequence)[0].entails >= _SURELY_ENTAILED

    def _hint(self, claim: str, facts: Sequence[Fact]) -> Support:
        """For a claim in none of perception's words: what follows from the measured thing that is nearest to it."""
        known = [state(fact.topic, fact.value, facts) for fact in facts if fact.value in STATES.get(fact.topic, ())]
        known += propositions(gist(COLLISION[0]), facts, None)
        near = [(max(self.reader.nearness(claim, (one.yes, one.no))), one) for one in known if one]
        nearness, nearest = max(near, key=lambda one: one[0], default=(0.0, None))
        if not nearest or nearness < _LEAST_NEARNESS:
            return Support()
        if_so, if_not = self.reader.entailment([nearest.yes, nearest.no], claim)
        if (if_so.entails >= _ENTAILED) == (if_not.entails >= _ENTAILED):
            return Support()
        chance = nearest.chance if if_so.entails >= _ENTAILED else 1 - nearest.chance
        return Support(0.5 + (chance - 0.5) * _LEAN, nearest.fact)


def is_prose(fact: Fact) -> bool:
    """Whether only its sentence says what it is: the user's own facts, and the events of a rule with no words here."""
    return fact.topic == TOLD or (
        fact.topic == "hazard" and fact.value not in (*VALUES["hazard"], *HAZARDS, *ON_THE_ROAD)
    )


def _doubted(probability: float) -> float:
    return min(max(probability, _LEAST_DOUBT), 1 - _LEAST_DOUBT)
