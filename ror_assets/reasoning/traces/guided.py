"""A small model is led section by section.

Given only the tags, it leaves them empty. So each section gets a short prompt and its opening words, the times of
the observations are chosen for it, and code writes the outcome.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.phrases import invisible_sources
from ror_assets.dataset.timestamps import canonical_text, canonical_times, spell
from ror_assets.project.settings.traces import TraceSettings
from ror_assets.reasoning.traces.attempt import Attempt, ask_by_clip
from ror_assets.reasoning.traces.form import compose, quotes, sentences, words
from ror_assets.reasoning.traces.validator import ROUNDING, free_text, outcome_sentence
from ror_assets.templating import render
from ror_assets.vlm.interface import Model, Request

# Told that the answer is No, a small model still repeats the question's claim. So the opening denies it.
_DENIAL, _FINDING = "So the video does not show that", "So the video shows that"
_LONGEST_FILLER = 3
_TIME_PHRASE = re.compile(
    r"(?:\b(?:at|from|to|between|and|by|around|about|until|approximately) +){0,2}<\d+\.\d+ seconds>,?", re.IGNORECASE
)
_NOT_A_TIME = re.compile(r"<(?!\d+\.\d+ seconds>)[^<>]*>?")


@dataclass(frozen=True)
class _Sentence:
    section: str
    prompt: str
    opening: str
    """The words that the model continues."""
    before: str = ""
    after: str = ""


def write(model: Model, attempts: Sequence[Attempt], settings: TraceSettings) -> list[str]:
    plans = [_plan(attempt, settings) for attempt in attempts]
    questions = [
        (attempt.clip, _request(attempt, sentence, settings, model.abilities.start))
        for attempt, plan in zip(attempts, plans, strict=True)
        for sentence in plan
    ]
    replies = iter(ask_by_clip(model, questions))
    traces = []
    for attempt, plan in zip(attempts, plans, strict=True):
        parts: dict[str, list[str]] = {}
        for sentence in plan:
            reply = next(replies).text
            text = _first_sentence(sentence.opening + reply if model.abilities.start else reply, attempt)
            # Opening words and a time are not the model's work, and must not pass for a section.
            if words(reply):
                parts.setdefault(sentence.section, []).append(f"{sentence.before} {text} {sentence.after}".strip())
        traces.append(compose({name: "\n".join(lines) for name, lines in parts.items()}))
    return traces


def _plan(attempt: Attempt, settings: TraceSettings) -> list[_Sentence]:
    item, duration = attempt.item, attempt.clip.video.duration
    notes = [note for note in sentences(item.reasoning) if not invisible_sources(note, item.stem)]
    answer = _answer_in_words(item)

    def prompt(section: str, **values: object) -> str:
        return render(f"reasoning/traces/prompts/{section}.jinja", item=item, answer=answer, **values)

    setting = [note for note in notes if not canonical_times(note)][:2]
    topic = f"{item.canonical_stem} {answer}"
    denied = outcome(item, item.training_answer) == "No"
    return [
        _Sentence("scene", prompt("scene", notes=setting), "The video shows"),
        _Sentence("query", prompt("query"), "The question asks me to find out"),
        *(
            _Sentence(
                "evidence",
                prompt("evidence", note=_untimed(note), time=spell(time)),
                "At this moment",
                before=spell(time),
            )
            for time, note in _moments(notes, topic, duration, settings.observations)
        ),
        _Sentence(
            "reason",
            prompt("reason", notes=[_untimed(note) for note in _most_relevant(notes, topic, 1)]),
            "What settles the question is that",
        ),
        _Sentence(
            "conclusion",
            prompt("conclusion", denied=denied),
            _DENIAL if denied else _FINDING,
            after=outcome_sentence(item),
        ),
    ]


def _request(attempt: Attempt, sentence: _Sentence, settings: TraceSettings, can_start: bool) -> Request:
    prompt = sentence.prompt if can_start else f'{sentence.prompt} Begin with "{sentence.opening}".'
    # Without a ban, many items make the same request, which is asked once.
    gold = free_text(attempt.item)
    may_copy = attempt.number == 1 and not quotes(prompt, gold)
    request = Request(
        prompt,
        max_tokens=settings.sentence_tokens,
        start=sentence.opening if can_start else "",
        stop=("\n", ". "),
        no_copy="" if may_copy else gold,
    )
    return attempt.decoding(request, settings)


def _answer_in_words(item: Item) -> str:
    """A bare letter tells a small model nothing, so it gets the option's text."""
    letter = outcome(item, item.training_answer) or ""
    options = dict(zip(ascii_uppercase, item.canonical_options, strict=False))
    return options.get(letter, item.canonical_answer)


def _most_relevant(notes: Sequence[str], topic: str, count: int) -> list[str]:
    """The notes that share most with the topic, in their own order. A word counts less the more notes use it."""
    wanted = {word for word in words(topic) if len(word) > _LONGEST_FILLER}
    shared = {note: wanted.intersection(words(note)) for note in notes}
    uses = Counter(word for found in shared.values() for word in found)
    ranked = sorted(notes, key=lambda note: -sum(1 / uses[word] for word in sorted(shared[note])))
    return [note for note in notes if note in ranked[:count]]


def _moments(notes: Sequence[str], topic: str, duration: float, count: int) -> list[tuple[float, str]]:
    """Times to observe: the middle of each span that the original trace mentions, then evenly spaced ones."""
    timed = [note for note in notes if 0 <= max(canonical_times(note), default=-1) <= duration + ROUNDING]
    moments = {}
    for note in _most_relevant(timed, topic, count):
        times = canonical_times(note)
        moments[round((min(times) + max(times)) / 2, 1)] = note
    for place in range(count):
        if len(moments) < count:
            moments.setdefault(round(duration * (place + 0.5) / count, 1), "")
    return sorted(moments.items())


def _untimed(note: str) -> str:
    """A small model turns the numbers in a note into speeds and distances."""
    text = " ".join(_TIME_PHRASE.sub(" ", note).split())
    return text[:1].upper() + text[1:]


def _first_sentence(text: str, attempt: Attempt) -> str:
    clean = canonical_text(_NOT_A_TIME.sub(" ", text), attempt.clip.video.duration)
    return " ".join(next(iter(sentences(clean)), "").split()).rstrip(".,;: ") + "."
