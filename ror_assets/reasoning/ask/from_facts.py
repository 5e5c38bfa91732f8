"""What the facts alone say to a question. They are those of the video's report, so the two cannot disagree."""

from collections.abc import Sequence

from ror_assets.dataset.answers import submittable
from ror_assets.dataset.intervals import write_interval
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import to_clock
from ror_assets.perception.facts import NONE
from ror_assets.perception.records import Fact
from ror_assets.project.settings.answering import OBSERVE
from ror_assets.reasoning.ask.answer import CANT_TELL, Answer
from ror_assets.reasoning.claims import prose
from ror_assets.reasoning.claims.checker import Checker, is_prose
from ror_assets.reasoning.claims.gist import THE_CRASH, gist
from ror_assets.reasoning.claims.outcomes import outcome_support
from ror_assets.reasoning.claims.replies import Reply, false_premise, measured_reply
from ror_assets.reasoning.claims.sheet import in_order, is_timed, timed_sentence
from ror_assets.reasoning.claims.statements import untimed
from ror_assets.reasoning.options import letter_and_text, outcomes

FACTS, FALSE_PREMISE, NOT_KNOWN = "facts", "false_premise", "not_known"
LEAST_KNOWN = 0.6
"""The confidence from which an answer is known. That an event took place is known whenever it is reported."""


def from_facts(item: Item, facts: Sequence[Fact], checker: Checker) -> Answer:
    task, checker = task_of(item), Checker(checker.reader, checker.sure, guesses=False)
    if outcomes(item):
        reply = _closed(item, facts, checker)
    else:
        reply = _open(item, facts, checker) if task.outcome in (None, "interval") else None
    if reply is None:
        return cant_tell(item, _why_not(item, facts))
    if any((fact.topic, fact.value) == ("collision", NONE) and fact.confidence < LEAST_KNOWN for fact in reply.facts):
        return cant_tell(item, "no crash was reported, but something looked much like one.")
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


def _closed(item: Item, facts: Sequence[Fact], checker: Checker) -> Reply | None:
    supports = outcome_support(checker, item.canonical_stem, item.canonical_options, facts)
    outcome, best = max(supports.items(), key=lambda one: one[1].probability)
    question = item.canonical_stem
    takes_a_crash_for_granted = item.options or THE_CRASH.search(question) or gist(question).about("before", "after")
    if takes_a_crash_for_granted and not (item.options and best.stated) and (premise := _premise(item, facts)):
        return premise
    if not (best.stated and best.fact):
        return None
    if task_of(item).is_open:
        outcome = letter_and_text(item, outcome) if item.options else f"{outcome}. {timed_sentence(best.fact)}"
    # Options that one fact decides are all wrong together.
    return Reply(
        outcome, min(best.probability, best.fact.confidence) if item.options else best.probability, (best.fact,)
    )


def _open(item: Item, facts: Sequence[Fact], checker: Checker) -> Reply | None:
    question, worded = item.canonical_stem, [fact for fact in facts if is_prose(fact)]
    reply = measured_reply(question, facts)
    wants_times = task_of(item).outcome == "interval"
    if worded and (reply is None or not any(map(is_timed, reply.facts))):
        told = prose.answering(checker.reader, question, worded)
        told = prose.when(checker.reader, untimed(question), told) if wants_times else told
        if told:
            sure = prose.REPLY_IS_RIGHT * min(fact.confidence for fact in told)
            in_their_order = told if wants_times else [fact for fact in worded if fact in told]
            reply = Reply(" ".join(map(timed_sentence, in_their_order)), sure, tuple(told))
    if not reply or reply.denies_premise or not wants_times:
        return reply
    event = max(filter(is_timed, reply.facts), key=lambda fact: fact.confidence, default=None)
    return Reply(write_interval(event.start, event.end), reply.confidence, reply.facts) if event else None


def _premise(item: Item, facts: Sequence[Fact]) -> Reply | None:
    """The user's own facts may tell of a crash that perception missed."""
    reply = false_premise(item.canonical_stem, facts)
    return reply if reply and not any(is_prose(fact) and gist(fact.text).about("collision") for fact in facts) else None


def _why_not(item: Item, facts: Sequence[Fact]) -> str:
    if not facts:
        return "there are no facts about this video."
    asked = gist(untimed(item.canonical_stem))
    strange = [word for word in asked.strange if word != "how"]
    if strange and not any(map(is_prose, facts)):
        return f'that is not measured ("{", ".join(list(dict.fromkeys(strange))[:3])}").'
    if asked.names_who_strikes:
        return "which vehicle struck the other is not measured."
    return "the facts about this video do not settle it."
