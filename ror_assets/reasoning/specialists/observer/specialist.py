"""The observer's candidate for every item."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ror_assets.dataset.answers import submittable
from ror_assets.dataset.intervals import write_interval
from ror_assets.dataset.items import Item, by_video
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import spell
from ror_assets.perception.records import Fact
from ror_assets.progress import track
from ror_assets.project.settings.answering import OBSERVE
from ror_assets.reasoning.claims import prose
from ror_assets.reasoning.claims.checker import Checker, is_prose
from ror_assets.reasoning.claims.own_facts import TOLD
from ror_assets.reasoning.claims.propositions import within
from ror_assets.reasoning.claims.replies import SETTING, measured_reply
from ror_assets.reasoning.claims.sheet import EVENT_TOPICS, in_order, is_timed, timed_sentence
from ror_assets.reasoning.claims.statements import span_of, untimed
from ror_assets.reasoning.fitness import CANNOT_TELL, stock_answer
from ror_assets.reasoning.options import letter_and_text, outcomes
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.observer.casebook import Case, Casebook, wording
from ror_assets.reasoning.specialists.observer.closed import pick
from ror_assets.reasoning.specialists.observer.phrasing import MEASURED, phrase
from ror_assets.reasoning.specialists.observer.timing import fact_asked_about, localise

# Open questions this near in meaning are answered alike.
_SAME_QUESTION = 0.6
_MOST_SENTENCES = 4
# What TAR's general tasks are about, however they are worded. Other questions get the facts nearest in meaning.
_TOPICS_OF = {
    "scene_description": SETTING,
    "video_summarization": EVENT_TOPICS,
    "temporal_description": (*EVENT_TOPICS, "ego"),
    "causal_linkage": (*EVENT_TOPICS, "ego"),
}


@dataclass(frozen=True)
class _Said:
    text: str
    confidence: float | None
    """None for a guess."""
    facts: Sequence[Fact] = ()
    """Those that it rests on."""
    probabilities: tuple[float, ...] = ()


def observe(
    casebook: Casebook, subsets: Subsets, facts: Iterable[Fact], durations: Mapping[str, float], checker: Checker
) -> list[Candidate]:
    """A candidate's trace holds the facts that it rests on. A video with no duration is unreadable, and has none."""
    observer, measured = _Observer(casebook, checker), by_video(facts)
    candidates = []
    for subset, items in subsets.items():
        for item in track(items, f"{OBSERVE} answers ({subset})", len(items)):
            duration = durations.get(item.video_id)
            said = observer.answer(item, measured.get(item.video_id, []), duration)
            candidates.append(
                Candidate(
                    *(OBSERVE, subset, item.item_id, item.video_id, item.task),
                    answer=submittable(item, said.text, duration),
                    trace="\n".join(map(timed_sentence, in_order(dict.fromkeys(said.facts)))),
                    saw_video=duration is not None,
                    confidence=said.confidence or 0.0,
                    probabilities=said.probabilities,
                )
            )
    return candidates


class _Observer:
    def __init__(self, casebook: Casebook, checker: Checker) -> None:
        self._checker = checker
        self._known = by_video(casebook.facts)
        self._closed: dict[str, list[Case]] = {}
        self._by_task: dict[str, list[Case]] = {}
        for case in casebook.cases:
            self._by_task.setdefault(case.task, []).append(case)
            if case.outcome.isalpha():
                self._closed.setdefault(case.wording, []).append(case)

    def answer(self, item: Item, facts: Sequence[Fact], duration: float | None) -> _Said:
        task, cases = task_of(item), self._by_task.get(item.task, [])
        if task.outcome is None:
            return self._open(item, facts, self._asked_alike(item, cases))
        if task.outcome == "interval" and duration:
            found = localise(item.canonical_stem, facts, duration, cases, self._known, self._checker)
            return _Said(write_interval(*found.span), found.confidence, [found.fact] if found.fact else [])
        if task.outcome == "yes_no" or (task.outcome == "letter" and item.options):
            return self._choice(item, facts, cases)
        # No fact gives a number, a date or a time. With no answer here, another specialist's is taken.
        return _Said("" if task.outcome in ("number", "date", "time") else stock_answer(item, duration), None)

    def _choice(self, item: Item, facts: Sequence[Fact], cases: Sequence[Case]) -> _Said:
        asked = wording(item.canonical_stem)
        picked = pick(item, facts, self._closed.get(asked, ()), self._known, self._checker)
        grounds = [picked.fact] if picked.fact else []
        chances = tuple(picked.probabilities[outcome] for outcome in outcomes(item))
        said = _Said(picked.outcome, picked.confidence, grounds, chances)
        if not task_of(item).is_open:
            return said
        if item.options:
            return replace(said, text=letter_and_text(item, picked.outcome))
        alike = [case for case in cases if case.wording == asked and case.outcome == picked.outcome]
        told = self._in_their_words(item, facts, alike)
        if not told or not all(told):
            told = [f"{picked.outcome}.", picked.fact.text if picked.fact else CANNOT_TELL]
        return replace(said, text=" ".join(filter(None, told)))

    def _open(self, item: Item, facts: Sequence[Fact], cases: Sequence[Case]) -> _Said:
        reply = None if item.task in _TOPICS_OF else measured_reply(item.canonical_stem, facts)
        if not cases and reply:
            return _Said(reply.text, reply.confidence, reply.facts)
        told = self._in_their_words(item, facts, cases)
        grounds = list(reply.facts) if reply else self._bearing_on(item, facts)
        if not told or not told[0]:
            told = [*map(timed_sentence, grounds)]
        elif None in told:
            told[told.index(None)] = " ".join(timed_sentence(fact) for fact in grounds if is_timed(fact))
        if not any(told):
            return _Said(CANNOT_TELL, None)
        confidence = min((fact.confidence for fact in grounds), default=0.5)
        return _Said(" ".join(dict.fromkeys(filter(None, told))), confidence, grounds)

    def _asked_alike(self, item: Item, cases: Sequence[Case]) -> list[Case]:
        """The cases of the nearest wording, or all of a general task's."""
        if item.task in _TOPICS_OF or not cases:
            return list(cases)
        questions = {case.wording: untimed(case.question) for case in cases}
        nearness = self._checker.reader.nearness(untimed(item.canonical_stem), list(questions.values()))
        best, nearest = max(zip(nearness, questions, strict=True))
        return [case for case in cases if case.wording == nearest] if best >= _SAME_QUESTION else []

    def _in_their_words(self, item: Item, facts: Sequence[Fact], cases: Sequence[Case]) -> list[str | None]:
        if not cases:
            return []
        # Training cannot have taught what to say of something that it never saw, and no habit may invent a crash.
        seen = {(fact.topic, fact.value) for case in cases for fact in self._known.get(case.video_id, ())}
        now = within(facts, span_of(item.canonical_stem))
        unmet = {fact.topic for fact in now if (fact.topic, fact.value) not in seen and fact.topic != "ego"}
        news = [fact for fact in now if fact.topic in (*unmet, "collision")]

        def finished(sentence: str | None) -> str | None:
            sentence = sentence and self._with_times(sentence, facts)
            against = self._checker.contradiction(sentence, news) if sentence and " " in sentence else None
            return timed_sentence(against) if against else sentence

        return list(map(finished, phrase(item.canonical_stem, facts, cases, self._known, self._checker)))

    def _with_times(self, sentence: str, facts: Sequence[Fact]) -> str | None:
        first, *rest = sentence.split(MEASURED)
        if not rest:
            return sentence
        fact = fact_asked_about(untimed(sentence.replace(MEASURED, spell(0))), facts, self._checker)
        if fact is None or not is_timed(fact) or len(rest) > 2:
            return None
        times = (fact.start, fact.end) if len(rest) == 2 else (fact.start if fact.at is None else fact.at,)
        return first + "".join(spell(time) + after for time, after in zip(times, rest, strict=True))

    def _bearing_on(self, item: Item, facts: Sequence[Fact]) -> list[Fact]:
        reader, question, span = self._checker.reader, untimed(item.canonical_stem), span_of(item.canonical_stem)
        if any(fact.topic == TOLD for fact in facts):
            return in_order(prose.retold(reader, question, [fact for fact in facts if is_prose(fact)], span))
        facts = within(facts, span)
        if topics := _TOPICS_OF.get(item.task):
            about = sorted((fact for fact in facts if fact.topic in topics), key=lambda fact: topics.index(fact.topic))
        else:
            about = prose.nearest(reader, question, facts)
        happenings = [fact for fact in about if is_timed(fact)]
        return in_order((happenings or about)[:_MOST_SENTENCES])
