"""A capable model writes the trace in one go."""

from collections.abc import Sequence

from ror_assets.dataset.questions import question_text
from ror_assets.dataset.timestamps import canonical_text, spell
from ror_assets.project.settings.traces import TraceSettings
from ror_assets.reasoning.traces.attempt import Attempt, ask_by_clip
from ror_assets.reasoning.traces.form import SECTIONS, compose, sections
from ror_assets.reasoning.traces.validator import outcome_sentence
from ror_assets.templating import render
from ror_assets.vlm.interface import Abilities, Model, Request


def write(model: Model, attempts: Sequence[Attempt], settings: TraceSettings) -> list[str]:
    questions = [(attempt.clip, _request(attempt, settings, model.abilities)) for attempt in attempts]
    replies = ask_by_clip(model, questions)
    return [_tidy(reply.text, attempt.clip.video.duration) for attempt, reply in zip(attempts, replies, strict=True)]


def _request(attempt: Attempt, settings: TraceSettings, abilities: Abilities) -> Request:
    prompt = render(
        "reasoning/traces/prompts/whole.jinja",
        item=attempt.item,
        question=question_text(attempt.item, canonical=True),
        end=spell(attempt.clip.video.duration),
        outcome=outcome_sentence(attempt.item),
        settings=settings,
        faults=attempt.faults,
    )
    request = Request(prompt, max_tokens=settings.max_tokens, thinking=abilities.thinking)
    return attempt.decoding(request, settings, abilities.sampling)


def _tidy(text: str, duration: float) -> str:
    """Drop whatever surrounds the sections, and respell any clock time."""
    parts = sections(text)
    return compose({name: canonical_text(parts[name], duration) for name in SECTIONS if name in parts})
