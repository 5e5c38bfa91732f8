"""What a project asks of each of its models."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from ror_assets.project.layout import Project
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings, NetworkSettings
from ror_assets.project.settings.recipe import Recipe
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.specialists.models import Tuned, Untuned
from ror_assets.reasoning.specialists.roster import BASE, roster

_PROMPT_TOKENS = 512
_BYTES_PER_TOKEN = 3


@dataclass(frozen=True)
class Role:
    name: str
    model: str
    """A key of `models_in`."""
    frames: int
    """0 for text alone."""
    size: int
    tokens: int
    """Of one prompt and its reply, beside the frames."""
    rows: int | None = None
    """The prompts decoded together, if not the model's `batch_size`."""
    training: TrainingSettings | None = None


def roles_in(project: Project) -> list[Role]:
    questions, incidents = _jobs(project)
    return [
        *(_question_roles(project.recipe) if questions else []),
        *(_variant_roles(project) if questions else []),
        *(_incident_roles(project.recipe) if incidents else []),
    ]


def models_in(project: Project) -> dict[str, ModelSettings]:
    """The recipe's models, and by their names those that only a variant names."""
    return {one.model.name: one.model for one, _ in _variants(project)} | project.recipe.models


def encoders_in(project: Project) -> dict[str, NetworkSettings]:
    """The networks that measure videos and read facts, by the setting that names each."""
    recipe, (questions, incidents) = project.recipe, _jobs(project)
    facts = recipe.facts
    encoders: dict[str, NetworkSettings] = {}
    uses_facts = questions and recipe.uses_facts and not recipe.is_evaluation
    if uses_facts or (incidents and recipe.incidents.method == "perception"):
        encoders |= {"perception.matcher": recipe.perception.matcher, "perception.detector": recipe.perception.detector}
    if uses_facts:
        names = {"facts.entailment_model": facts.entailment_model, "facts.embedding_model": facts.embedding_model}
        encoders |= {setting: NetworkSettings(name=name, device=facts.device) for setting, name in names.items()}
    return encoders


def _jobs(project: Project) -> tuple[bool, bool]:
    """Whether it answers questions, and whether it reports incidents. With no inputs yet, it may do both."""
    questions, incidents = bool(project.inputs.annotations), bool(project.inputs.incident_videos)
    return questions or not incidents, incidents or not questions


def _watching(
    recipe: Recipe, name: str, model: str, reply: int, sees: Sees, frames: FrameSettings | None = None
) -> Role:
    frames = frames or recipe.frames
    tokens = _PROMPT_TOKENS + reply + (0 if sees == "frames" else recipe.facts.tokens)
    return Role(name, model, 0 if sees == "facts" else frames.count, frames.size, tokens)


def _question_roles(recipe: Recipe) -> list[Role]:
    answering, traces, watching = recipe.answering, recipe.traces, partial(_watching, recipe)
    if recipe.is_evaluation:
        keys = () if recipe.variants else recipe.evaluate.models
        return [watching("answering", key, answering.answer_tokens, "frames") for key in keys]
    roles = [watching("judging", recipe.judge.model, 2 * answering.answer_tokens, recipe.judge.sees)]
    if recipe.audit.ask_model:
        roles.append(watching("the audit", recipe.audit.model, answering.answer_tokens, recipe.audit.sees))
    if traces.style != "assembled" and any(specialist.needs_traces for specialist in recipe.specialists.values()):
        budget = traces.max_tokens if traces.style == "whole" else answering.trace_tokens
        roles.append(watching("writing traces", traces.model, budget, traces.sees))
    for name, one in recipe.specialists.items():
        role = watching(f"answering as {name}", one.model, _reply_tokens(answering, one.target), one.sees)
        roles += _as_specialist(role, name, one.sees_video, None if one.adapter else one.training)
    first = next(iter(recipe.specialists.values()))
    return [*roles, watching(f"answering as {BASE}", first.model, answering.answer_tokens, first.sees)]


def _reply_tokens(answering: AnsweringSettings, target: str) -> int:
    return answering.answer_tokens + (answering.trace_tokens if target == "trace" else 0)


def _as_specialist(role: Role, name: str, sees_video: bool, training: TrainingSettings | None) -> list[Role]:
    role = role if sees_video else replace(role, frames=0)
    return [role, replace(role, name=f"training {name}", training=training)] if training else [role]


def _variants(project: Project) -> list[tuple[Untuned, TrainingSettings | None]]:
    """Each with how it is trained, if it is."""
    members = [one for one in roster(project) if one.role == "variant"] if project.recipe.variants else []
    return [
        (one.specialist, one.specialist.training if isinstance(one.specialist, Tuned) and not one.borrows else None)
        for one in members
        if isinstance(one.specialist, Untuned)
    ]


def _variant_roles(project: Project) -> Iterator[Role]:
    recipe = project.recipe
    for one, training in _variants(project):
        key = next((key for key, model in recipe.models.items() if model == one.model), one.model.name)
        reply = _reply_tokens(one.answering, one.target)
        role = _watching(recipe, f"answering as {one.name}", key, reply, one.sees, one.frames)
        yield from _as_specialist(role, one.name, one.sees_video, training)


def _incident_roles(recipe: Recipe) -> list[Role]:
    incidents = recipe.incidents
    if incidents.method == "perception":
        writer = incidents.writer
        tokens = _PROMPT_TOKENS + writer.max_tokens
        return [Role("writing events", writer.model, writer.frames, writer.size, tokens, 1)] if writer.model else []
    captions, onset, reports, ensemble = incidents.captions, incidents.onset, incidents.reports, incidents.ensemble
    widest = max(window.before + 1 + window.after for window in reports.windows)
    roles = [
        Role("captions", captions.model, 1, captions.size, _PROMPT_TOKENS + captions.max_tokens),
        Role("onsets", onset.model, 0, 0, onset.max_prompt_bytes // _BYTES_PER_TOKEN + onset.max_tokens),
        *(Role("reports", key, widest, reports.size, _PROMPT_TOKENS + reports.max_tokens, 1) for key in reports.models),
    ]
    merging = Role("merging reports", ensemble.model, 0, 0, 2 * _PROMPT_TOKENS + ensemble.max_tokens)
    return [*roles, merging] if ensemble.rewrite else roles
