"""A whole answering system as one record, and answering with it outside any project."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationInfo

from ror_assets.dataset.items import Item, Subset
from ror_assets.errors import RorError
from ror_assets.project.settings.answering import COMBINED, AnsweringSettings, GroundingSettings, JudgeSettings
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.settings.recipe import Recipe
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.project.settings.section import Section
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.judge.grounding import without_harm
from ror_assets.reasoning.judge.windows import Window
from ror_assets.reasoning.records import Calibration, Candidate, EditTrial, Route, Subsets, Verdict
from ror_assets.reasoning.senses import KeptSenses, Senses, gather_facts
from ror_assets.reasoning.specialists.blind import BLIND, Blind
from ror_assets.reasoning.specialists.models import Brought, Tuned, Untuned
from ror_assets.reasoning.specialists.observer.kind import Observer
from ror_assets.reasoning.specialists.own import Own
from ror_assets.reasoning.specialists.protocol import Kit, Specialist
from ror_assets.reasoning.stages import OpenModel, Stages
from ror_assets.scoring.bertscore import BertScore
from ror_assets.scoring.similarity import Similarity
from ror_assets.video.records import Clip, Video
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.reply_store import StoredModel

_KINDS = {kind.model_fields["kind"].default: kind for kind in (Tuned, Brought, Untuned, Observer, Blind, Own)}


def _of_its_kind(values: Any, info: ValidationInfo) -> Any:
    if not isinstance(values, dict):
        return values
    if values.get("kind") not in _KINDS:
        raise ValueError(f"must have a kind among {', '.join(_KINDS)}")
    return _KINDS[values["kind"]].model_validate(values, context=info.context)


class System(Section):
    """Write it with `model_dump_json` and read it with `model_validate_json`."""

    frames: FrameSettings
    specialists: tuple[Annotated[SerializeAsAny[Specialist], BeforeValidator(_of_its_kind)], ...] = Field(min_length=1)
    """As they were fitted. Those that have a route answer."""
    judge_model: ModelSettings
    judge: JudgeSettings
    routes: tuple[Route, ...]
    calibration: Calibration
    answering: AnsweringSettings = AnsweringSettings()
    grounding: GroundingSettings = GroundingSettings()
    scoring: ScoringSettings = ScoringSettings()
    """Used only to pick among sampled answers."""
    seed: int = 0
    facts: FactSettings = FactSettings()
    perception: PerceptionSettings | None = None
    """How it measures each new video. None for a system that uses no facts."""


def system_of(
    recipe: Recipe,
    specialists: Sequence[Specialist],
    routes: Sequence[Route],
    calibration: Calibration,
    trials: Sequence[EditTrial] = (),
) -> System:
    """The recipe's method with what was fitted for it."""
    measures = recipe.answers_from_facts or any("facts" in one.needs for one in specialists)
    return System(
        frames=recipe.frames,
        specialists=tuple(specialists),
        judge_model=recipe.models[recipe.judge.model],
        judge=recipe.judge,
        routes=tuple(routes),
        calibration=calibration,
        answering=recipe.answering,
        # A structure is true of a board's questions, and not of whatever two a person asks.
        grounding=without_harm(recipe.grounding, trials).model_copy(update={"structure": False}),
        scoring=recipe.scoring,
        seed=recipe.seed,
        facts=recipe.facts,
        perception=recipe.perception if measures else None,
    )


def answer_with(
    system: System,
    folder: Path,
    stores: Stores,
    items: Sequence[Item],
    clips: Mapping[str, Clip],
    subset: Subset = "holdout",
    similarity: Similarity | None = None,
    windows: Mapping[str, Window] | None = None,
    open_with: OpenModel | None = None,
    senses: Senses | None = None,
) -> tuple[list[Verdict], list[Candidate]]:
    """The verdicts of the system's own policy, grounded edits included, and the candidates behind them.

    Each video is shown with the system's frame settings, whatever those of `clips`. Outside submissions and a file of
    windows are about particular videos and so no part of a system; `windows` supplies the latter.
    """
    videos = {item.video_id: clips[item.video_id].video for item in items if item.video_id in clips}
    stages = stages_of(system, folder, stores, videos, similarity, open_with, senses)
    return answer_by(system, stages, {subset: items}, windows)


def stages_of(
    system: System,
    folder: Path,
    stores: Stores,
    videos: Mapping[str, Video],
    similarity: Similarity | None = None,
    open_with: OpenModel | None = None,
    senses: Senses | None = None,
) -> Stages:
    """The system at work on these videos. They are measured when a stage first wants their facts."""
    senses = senses or KeptSenses(stores)
    kit = Kit(
        {name: Clip(video, system.frames, shows_frames=bool(video.frame_count)) for name, video in videos.items()},
        folder,
        stores,
        partial(_without_failures, open_with or (lambda settings, adapter: open_model(settings, stores, adapter))),
        cache(partial(gather_facts, system.perception, system.facts.file, videos, stores, senses)),
        Checker(senses.reader(system.facts), system.facts.sure),
        similarity or BertScore(stores.embeddings, system.scoring),
        system.facts,
        system.seed,
    )
    return Stages(system.model_copy(update={"judge": system.judge.model_copy(update={"compare": ()})}), kit)


def answer_by(
    system: System,
    stages: Stages,
    subsets: Subsets,
    windows: Mapping[str, Window] | None = None,
    only: Collection[str] | None = None,
) -> tuple[list[Verdict], list[Candidate]]:
    """Every stage, with what was fitted before. With `only`, no other specialist is run, nor is the wording heard."""
    heard = {route.system for route in system.routes} | ({BLIND} if system.judge.policy == COMBINED else set())
    specialists = [one for one in system.specialists if one.name in heard and (only is None or one.name in only)]
    candidates = [row for one in specialists for row in one.answer(subsets, stages.kit)]
    hearings = stages.hearings(system.judge_model, subsets, candidates, system.routes)
    verdicts = stages.verdicts(subsets, candidates, hearings, system.calibration)
    writers = {one.name: partial(one.answer, kit=stages.kit) for one in specialists if isinstance(one, Untuned)}
    return stages.final(stages.told(verdicts, stages.story(subsets, candidates, writers)), windows), candidates


@contextmanager
def _without_failures(opener: OpenModel, settings: ModelSettings, adapter: Path | None) -> Iterator[StoredModel]:
    with opener(settings, adapter) as model:
        yield model
    # Stock answers in their place would pass for the system's own, in a reply or in a promotion.
    if model.failed:
        raise RorError(
            f"{model.failed} requests to the model {settings.name} ended in an error. "
            "Check its server and try again; the replies that arrived are kept."
        )
