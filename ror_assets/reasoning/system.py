"""A whole answering system as one record, and answering with it outside any project."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.items import Item, RawItem, Subset
from ror_assets.dataset.timestamps import canonical_text, canonical_times
from ror_assets.errors import RorError
from ror_assets.perception.facts import facts_of
from ror_assets.perception.records import Fact, Seen
from ror_assets.progress import notice
from ror_assets.project.settings.answering import OBSERVE, AnsweringSettings, GroundingSettings, JudgeSettings
from ror_assets.project.settings.facts import FactSettings, Sees
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.settings.recipe import Recipe
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.project.settings.section import Section
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.sheet import fact_lines
from ror_assets.reasoning.fitness import agree, fitness
from ror_assets.reasoning.judge.grounding import without_harm
from ror_assets.reasoning.judge.windows import Window
from ror_assets.reasoning.records import Calibration, Candidate, EditTrial, Route, Subsets, Verdict
from ror_assets.reasoning.senses import KeptSenses, Senses
from ror_assets.reasoning.specialists.observer.casebook import Casebook
from ror_assets.reasoning.stages import Answerer, OpenModel, Stages
from ror_assets.reasoning.traces.form import TAG, sections
from ror_assets.reasoning.typed_questions import typed_question
from ror_assets.scoring.bertscore import BertScore
from ror_assets.scoring.similarity import Similarity
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip, Video
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.reply_store import StoredModel


class Specialist(Section):
    added_later = {"sees": "frames"}

    name: str
    model: ModelSettings
    target: Literal["trace", "answer"]
    adapter: Path
    """Relative to the system's folder, so that the folder can move."""
    sees_video: bool = True
    sees: Sees = "frames"

    @field_validator("adapter")
    @classmethod
    def _stays_in_the_folder(cls, adapter: Path) -> Path:
        if adapter.is_absolute() or ".." in adapter.parts:
            raise ValueError("must be a path inside the system's folder")
        return adapter


class System(Section):
    """Write it with `model_dump_json` and read it with `model_validate_json`."""

    frames: FrameSettings
    specialists: tuple[Specialist, ...] = Field(min_length=1)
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
    casebook: Casebook | None = None
    """What the observer learnt. None for a system without one."""


def system_of(
    recipe: Recipe,
    adapters: Mapping[str, Path],
    routes: Sequence[Route],
    calibration: Calibration,
    casebook: Casebook | None = None,
    trials: Sequence[EditTrial] = (),
) -> System:
    """The recipe's method with what was fitted for it. `adapters` is by specialist."""
    specialists = [
        Specialist(
            name=name,
            model=recipe.models[one.model],
            target=one.target,
            adapter=adapters[name],
            sees_video=one.sees_video,
            sees=one.sees,
        )
        for name, one in recipe.contenders.items()
    ]
    return System(
        frames=recipe.frames,
        specialists=tuple(specialists),
        judge_model=recipe.models[recipe.judge.model],
        judge=recipe.judge,
        routes=tuple(routes),
        calibration=calibration,
        answering=recipe.answering,
        grounding=without_harm(recipe.grounding, trials),
        scoring=recipe.scoring,
        seed=recipe.seed,
        facts=recipe.facts,
        perception=recipe.perception if recipe.answers_from_facts else None,
        casebook=casebook,
    )


@dataclass(frozen=True)
class Answer:
    question: str
    task: str
    """The task that the question's wording was taken for."""
    answer: str
    given_by: str
    ground: str
    """Why this answer was taken: see `Verdict.ground`."""
    evidence: tuple[str, ...]
    """The facts that the observer's answer rests on. If another gave the answer: the reasoning specialist's timestamped
    observations, which support its own answer, and that may have lost."""
    disagree: bool
    candidates: dict[str, str]
    """Each specialist's answer."""
    facts: tuple[str, ...] = field(default=(), kw_only=True)
    """All that was measured in the video, each with its confidence."""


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
    stages = _stages(system, stores, videos, open_with, senses)
    return _answer(system, folder, stages, {subset: items}, similarity, windows)


def _stages(
    system: System, stores: Stores, videos: Mapping[str, Video], open_with: OpenModel | None, senses: Senses | None
) -> Stages:
    senses = senses or KeptSenses(stores)
    return Stages(
        system.model_copy(update={"judge": system.judge.model_copy(update={"compare": ()})}),
        {video_id: Clip(video, system.frames) for video_id, video in videos.items()},
        stores,
        open_with or (lambda settings, adapter: open_model(settings, stores, adapter)),
        cache(partial(_measure, system.perception, videos, stores, senses)),
        Checker(senses.reader(system.facts), system.facts.sure),
    )


def _measure(
    settings: PerceptionSettings | None, videos: Mapping[str, Video], stores: Stores, senses: Senses
) -> list[Fact]:
    if settings is None:
        return []
    from ror_assets.perception.watcher import Watcher

    named = [replace(video, video_id=video_id) for video_id, video in videos.items()]
    facts = []
    for seen in Watcher(settings, stores, senses.eyes(settings)).watch_all(named):
        if isinstance(seen, Seen):
            facts += facts_of(seen)
        else:
            notice(f"{seen.video_id} is answered without facts. {seen.problem}")
    return facts


def _answer(
    system: System,
    folder: Path,
    stages: Stages,
    subsets: Subsets,
    similarity: Similarity | None,
    windows: Mapping[str, Window] | None,
) -> tuple[list[Verdict], list[Candidate]]:
    similarity = similarity or BertScore(stages.stores.embeddings, system.scoring)
    candidates: list[Candidate] = []
    for one in system.specialists:
        who = Answerer(one.name, one.target, one.model, folder / one.adapter, one.sees_video, one.sees)
        strict = replace(stages, open_model=partial(_without_failures, stages.open_model, one.name))
        candidates += strict.candidates(who, subsets, similarity)
    if system.casebook:
        candidates += stages.observations(system.casebook, subsets)
    hearings = stages.hearings(system.judge_model, subsets, candidates, system.routes)
    return stages.final(stages.verdicts(subsets, candidates, hearings, system.calibration), windows), candidates


@contextmanager
def _without_failures(
    opener: OpenModel, name: str, settings: ModelSettings, adapter: Path | None
) -> Iterator[StoredModel]:
    with opener(settings, adapter) as model:
        yield model
    # Stock answers in their place would pass for the system's own, in a reply or in a promotion.
    if model.failed:
        raise RorError(
            f"{model.failed} requests to the model of the specialist '{name}' ended in an error. "
            "Check its server and try again; the replies that arrived are kept."
        )


def ask(system: System, folder: Path, stores: Stores, video_path: Path, questions: Sequence[str]) -> list[Answer]:
    """One answer for each question, in their order."""
    video = probe(video_path)
    typed = [typed_question(video.video_id, question) for question in questions]
    answers = ask_items(system, folder, stores, video, typed)
    return [replace(answer, question=question) for question, answer in zip(questions, answers, strict=True)]


def ask_items(
    system: System,
    folder: Path,
    stores: Stores,
    video: Video,
    asked: Sequence[RawItem],
    similarity: Similarity | None = None,
    open_with: OpenModel | None = None,
    senses: Senses | None = None,
) -> list[Answer]:
    """Each item is asked of this video, whichever it names."""
    asked = [replace(raw, video_id=video.video_id, answer="", reasoning="") for raw in asked]
    # One at a time, so that the times in one question do not settle those in another.
    items = {raw.item_id: canonicalise([raw], {video.video_id: video.duration})[0] for raw in asked}
    stages = _stages(system, stores, {video.video_id: video}, open_with, senses)
    verdicts, candidates = _answer(system, folder, stages, {"submission": list(items.values())}, similarity, None)
    by_item = {verdict.item_id: verdict for verdict in verdicts}

    def answer(item: Item) -> Answer:
        verdict = by_item[item.item_id]
        offered = [candidate for candidate in candidates if candidate.item_id == item.item_id]
        informed = [one for one in offered if one.saw_video and one.confidence != 0]
        usable = [one.answer for one in informed if fitness(item, one.answer, one.finish)]
        return Answer(
            item.question,
            item.task,
            verdict.answer,
            verdict.winner,
            verdict.ground,
            _evidence(offered, verdict.winner, video.duration),
            any(not agree(item, usable[0], other, system.judge.near_equal) for other in usable[1:]),
            {candidate.system: candidate.answer for candidate in offered},
            facts=tuple(fact_lines(stages.facts())),
        )

    return [answer(items[raw.item_id]) for raw in asked]


def _evidence(offered: Sequence[Candidate], winner: str, duration: float) -> tuple[str, ...]:
    """Of a trace, the timestamped lines of the evidence, also when it ran out there or never had the five parts."""
    traces = {one.system: one.trace for one in offered}
    facts = traces.pop(OBSERVE, "")
    if winner == OBSERVE:
        return tuple(facts.splitlines())
    trace = traces.get(winner) or next(filter(None, traces.values()), "")
    text = sections(f"{trace}</evidence>").get("evidence", TAG.sub("\n", trace))
    lines = (line.strip() for line in canonical_text(text, duration).splitlines())
    return tuple(dict.fromkeys(line for line in lines if canonical_times(line)))
