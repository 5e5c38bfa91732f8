"""A trace put together from the original reasoning and the facts, with no writer.

A small model that restates a true sentence often makes it false. So sentences are chosen, never reworded. Annotators
are right more often than perception, so facts only fill what the original reasoning leaves out.
"""

from collections.abc import Sequence

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.phrases import invisible_sources
from ror_assets.dataset.timestamps import spell
from ror_assets.perception.records import Fact
from ror_assets.project.settings.traces import TraceSettings
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.gist import gist
from ror_assets.reasoning.claims.outcomes import answer_support
from ror_assets.reasoning.claims.propositions import topics_of, within
from ror_assets.reasoning.claims.sheet import EVENT_TOPICS, in_order, is_timed, timed_sentence
from ror_assets.reasoning.claims.statements import Span, sentences, span_of, untimed
from ror_assets.reasoning.claims.vocabulary import OTHER_WORDS
from ror_assets.reasoning.traces.form import compose, quotes, words
from ror_assets.reasoning.traces.truth import Grounds, contradiction
from ror_assets.reasoning.traces.validator import ROUNDING, free_text, outcome_sentence

_SCENE_SENTENCES = 2
_ENTAILED = 0.9
_WEIGHING = "This matters most."
_CLOSING = "These observations, taken together, settle what was asked."


def assemble(item: Item, duration: float, grounds: Grounds, settings: TraceSettings) -> str:
    checker, gold = grounds.checker, free_text(item)
    notes = [
        note
        for note in sentences(item.reasoning)
        if not invisible_sources(note) and (span_of(note) or (0, 0))[1] <= duration + ROUNDING
    ]
    covered = {topic for note in notes for topic in topics_of(gist(untimed(note)))}
    facts = [fact for fact in grounds.of(item) if fact.confidence >= checker.sure and fact.topic not in covered]
    sources = [*notes, *(timed_sentence(fact) for fact in in_order(facts) if not notes or is_timed(fact))]
    decisive = [] if notes else [timed_sentence(fact) for fact in _confirmed(item, grounds)]
    if not notes:
        sources += [*decisive, *sentences(gold)]
    near = checker.reader.nearness(untimed(f"{item.canonical_stem} {_answer_in_words(item)}"), [*map(untimed, sources)])
    asked = span_of(item.canonical_stem) or span_of(outcome_sentence(item))
    # With no span asked about, a long observation only beats a short one that is as near in meaning.
    asked, weight = (asked, 1.0) if asked else ((0.0, duration), 0.1)
    relevance = {one: nearness + weight * _share_of(asked, one) for one, nearness in zip(sources, near, strict=True)}
    by_relevance = sorted(relevance, key=lambda one: (one not in decisive, -relevance[one]))

    def take(offered: Sequence[str], count: int, floor: int) -> list[str]:
        """The first `count` sentences that may be used, and more until they have `floor` words."""
        taken: list[str] = []
        for one in offered:
            if len(taken) >= count and len(words(" ".join(taken), times=False)) >= floor:
                break
            usable = _restated(one, gold, checker) if quotes(one, gold) else one
            if not usable or usable in taken or quotes(" ".join([*taken, usable]), gold):
                continue
            if not contradiction(usable, item, grounds):
                taken.append(usable)
        return taken

    floors, lasting = settings.floors, f"From {spell(0)} to {spell(duration)}"
    setting = [fact.text for fact in in_order(facts) if not is_timed(fact)]
    scene = take([*(one for one in sources if not span_of(one)), *setting], _SCENE_SENTENCES, floors.scene)
    if len(words(" ".join(scene))) < floors.scene:
        scene.append(f"The whole video lasts until {spell(duration)}.")
    evidence = take([one for one in by_relevance if span_of(one)], settings.observations, floors.evidence)
    if (short := floors.evidence - len(words(" ".join(evidence), times=False))) > 0:
        evidence += [
            f"{lasting} {_lowered(one)}" for one in take([one for one in by_relevance if not span_of(one)], 1, short)
        ]
    reason = take(by_relevance, 1, floors.reason - len(words(_WEIGHING)))
    return compose(
        {
            "scene": " ".join(scene),
            "query": f"The video has to settle this: {item.canonical_stem}",
            "evidence": "\n".join(sorted(evidence, key=lambda one: span_of(one) or (0, 0))),
            "reason": " ".join([*reason, _WEIGHING]),
            "conclusion": f"{_CLOSING} {outcome_sentence(item)}".strip(),
        }
    )


def _confirmed(item: Item, grounds: Grounds) -> list[Fact]:
    """The fact that the gold answer agrees with, or the events within its interval. These need not be sure."""
    if span := span_of(outcome_sentence(item)):
        return [fact for fact in within(grounds.of(item), span) if is_timed(fact) and fact.topic in EVENT_TOPICS]
    support = answer_support(grounds.checker, item, item.answer, grounds.of(item))
    return [support.fact] if support.fact and support.probability > 1 / (len(item.options) or 2) else []


def _answer_in_words(item: Item) -> str:
    letter = outcome(item, item.training_answer) if item.options else None
    return item.canonical_options[ord(letter) - ord("A")] if letter else free_text(item)


def _share_of(asked: Span, sentence: str) -> float:
    """How much of the asked span the sentence covers."""
    if not (span := span_of(sentence)) or asked[0] == asked[1]:
        return 0.0
    return max(0.0, min(asked[1], span[1]) - max(asked[0], span[0])) / (asked[1] - asked[0])


def _restated(sentence: str, gold: str, checker: Checker) -> str | None:
    """For a sentence that is the gold answer itself: something that follows from it, in other words."""
    said, span = untimed(sentence), span_of(sentence)
    for other in (one for topic in sorted(topics_of(gist(said))) for one in OTHER_WORDS.get(topic, {}).values()):
        if not quotes(other, gold) and checker.reader.entailment([said], other)[0].entails >= _ENTAILED:
            return f"From {spell(span[0])} to {spell(span[1])} {_lowered(other)}" if span else other
    return None


def _lowered(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]
