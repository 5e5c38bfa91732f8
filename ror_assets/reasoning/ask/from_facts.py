"""What the facts alone say to a question. They are those of the video's report, so the two cannot disagree."""

import re
from collections.abc import Sequence

from ror_assets.dataset.answers import submittable
from ror_assets.dataset.intervals import write_interval
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import canonical_times, clock, to_clock
from ror_assets.perception.facts import NONE
from ror_assets.perception.records import Fact
from ror_assets.project.settings.answering import OBSERVE
from ror_assets.reasoning.ask.answer import CANT_TELL, Answer
from ror_assets.reasoning.ask.closed import known_outcome
from ror_assets.reasoning.ask.doubts import Asked, misread
from ror_assets.reasoning.ask.rewording import duration_of, reworded
from ror_assets.reasoning.claims import prose, strict_prose
from ror_assets.reasoning.claims.checker import Checker, is_prose
from ror_assets.reasoning.claims.crash_words import tells_of_a_crash
from ror_assets.reasoning.claims.gist import THE_CRASH, gist
from ror_assets.reasoning.claims.propositions import ABOUT_THEN, crashes_in, is_about_a_crash
from ror_assets.reasoning.claims.replies import Reply, false_premise, measured_reply
from ror_assets.reasoning.claims.sheet import in_order, is_timed, timed_sentence
from ror_assets.reasoning.claims.statements import period_of, untimed
from ror_assets.reasoning.claims.vocabulary import STRIKES
from ror_assets.reasoning.options import letter_and_text, outcomes

FACTS, FALSE_PREMISE, NOT_KNOWN = "facts", "false_premise", "not_known"
LEAST_KNOWN = 0.6
"""The confidence from which an answer is known. That an event took place is known whenever it is reported."""
_LEAST_ALL_CLEAR = {"fixed": 0.95, "moving": 0.85}
"""By camera. Most crashes that are missed leave a moment with a risk of 5% or more, and few calm clips do. A dashcam's
all-clear is never surer than its limit."""
_MINUTE = 60
_OVERLOOKED = "your facts tell of a crash that was not seen in the video."


def from_facts(item: Item, facts: Sequence[Fact], checker: Checker) -> Answer:
    task, checker = task_of(item), Checker(checker.reader, checker.sure, guesses=False)
    question, duration = reworded(item.canonical_stem, facts), duration_of(facts)
    if duration and _is_past_the_end(question, duration):
        return cant_tell(item, f"the video ends at {clock(duration)}, and the time of day is not measured.")
    if outcomes(item):
        reply = _closed(item, question, facts, checker)
    else:
        reply = _open(item, question, facts, checker) if task.outcome in (None, "interval") else None
    if reply is None:
        return cant_tell(item, _why_not(question, facts))
    if _overlooks_a_crash(reply, facts):
        return cant_tell(item, _OVERLOOKED)
    least = _LEAST_ALL_CLEAR[next((fact.value for fact in facts if fact.topic == "camera"), "moving")]
    if any(_is_all_clear(fact) and fact.confidence < least for fact in reply.facts):
        return cant_tell(item, "no crash was reported, but something looked like one.")
    if reply.confidence < LEAST_KNOWN and not all(fact.situation for fact in reply.facts):
        return cant_tell(item, f"the evidence is too weak ({reply.confidence:.0%}).")
    text = to_clock(reply.text, item.question) if reply.denies_premise else submittable(item, reply.text)
    return Answer(
        *(item.question, item.task, text),
        known=True,
        confidence=round(reply.confidence, 3),
        given_by=OBSERVE,
        ground=FALSE_PREMISE if reply.denies_premise else FACTS,
        evidence=tuple(map(timed_sentence, in_order(reply.facts))),
        candidates={OBSERVE: text},
    )


def cant_tell(item: Item, why: str) -> Answer:
    chance = round(1 / len(outcomes(item)), 3) if outcomes(item) else 0.0
    return Answer(item.question, item.task, f"{CANT_TELL}: {why}", False, chance, given_by="", ground=NOT_KNOWN)


def _is_past_the_end(question: str, duration: float) -> bool:
    """A period may run a little past the end. A time far past it is on some other clock."""
    span = period_of(question)
    return span is not None and (span[0] > duration + ABOUT_THEN or max(canonical_times(question)) > duration + _MINUTE)


def _closed(item: Item, question: str, facts: Sequence[Fact], checker: Checker) -> Reply | None:
    known = known_outcome(checker, question, [reworded(option, facts) for option in item.canonical_options], facts)
    takes_a_crash_for_granted = item.options or THE_CRASH.search(question) or gist(question).about("before", "after")
    if takes_a_crash_for_granted and not (item.options and known) and (premise := false_premise(question, facts)):
        is_told = known and known[1].fact and is_prose(known[1].fact)
        if not (is_told and _overlooks_a_crash(premise, facts)):
            return premise
    if not known:
        return None
    outcome, best = known
    if not best.fact:
        return None
    if task_of(item).is_open:
        outcome = letter_and_text(item, outcome) if item.options else f"{outcome}. {timed_sentence(best.fact)}"
    return Reply(outcome, best.probability, (best.fact,))


def _open(item: Item, question: str, facts: Sequence[Fact], checker: Checker) -> Reply | None:
    reply, worded = _measured(question, facts), [fact for fact in facts if is_prose(fact)]
    wants_times = task_of(item).outcome == "interval"
    if worded and (reply is None or not any(map(is_timed, reply.facts)) or _overlooks_a_crash(reply, facts)):
        told = strict_prose.answering(checker.reader, question, worded)
        told = prose.when(checker.reader, untimed(question), told) if wants_times else told
        if told:
            sure = prose.REPLY_IS_RIGHT * min(fact.confidence for fact in told)
            in_their_order = told if wants_times else [fact for fact in worded if fact in told]
            reply = Reply(" ".join(map(timed_sentence, in_their_order)), sure, tuple(told))
    if not reply or reply.denies_premise or not wants_times:
        return reply
    event = max(filter(is_timed, reply.facts), key=lambda fact: fact.confidence, default=None)
    return Reply(write_interval(event.start, event.end), reply.confidence, reply.facts) if event else None


def _measured(question: str, facts: Sequence[Fact]) -> Reply | None:
    reply = measured_reply(question, facts)
    if not reply or reply.denies_premise:
        return reply
    return None if misread(Asked.of(question, period_of(question), reply.facts[0], facts, is_open=True)) else reply


def _is_all_clear(fact: Fact) -> bool:
    return (fact.topic, fact.value) == ("collision", NONE)


def _overlooks_a_crash(reply: Reply, facts: Sequence[Fact]) -> bool:
    """The user's own facts may tell of a crash that perception missed."""
    denies = reply.denies_premise or any(map(_is_all_clear, reply.facts))
    return denies and _is_told_of_a_crash(facts)


def _is_told_of_a_crash(facts: Sequence[Fact]) -> bool:
    return any(is_prose(fact) and tells_of_a_crash(untimed(fact.text)) for fact in facts)


def _why_not(question: str, facts: Sequence[Fact]) -> str:
    if not facts:
        return "there are no facts about this video."
    asked = gist(untimed(question))
    strange = [word for word in asked.strange if word != "how"]
    if strange and not any(map(is_prose, facts)):
        return f'that is not measured ("{", ".join(list(dict.fromkeys(strange))[:3])}").'
    if is_about_a_crash(asked) and any(map(_is_all_clear, facts)) and _is_told_of_a_crash(facts):
        return _OVERLOOKED
    if asked.names_who_strikes or (crashes_in(facts) and re.search(STRIKES, question.casefold())):
        return "who struck whom, and where, is not measured."
    return "the facts about this video do not settle it."
