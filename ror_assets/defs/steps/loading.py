"""Views of the upstream tables that many steps share, each beside the dependencies that it takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from ror_assets.answering.records import Candidate, Verdict
from ror_assets.dataset.items import Item, Split, Subset
from ror_assets.dataset.splits import Assignment
from ror_assets.defs.work import Work
from ror_assets.project.layout import Project
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.recipe import Recipe
from ror_assets.scoring.bertscore import BertScore
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.tar import score_answers
from ror_assets.training.adapters import Adapter, read_adapter
from ror_assets.video.records import Clip, Video

SPLIT = ("canonical_annotations", "splits", "frames")
SUBSETS = ("subsets", "frames")


@dataclass(frozen=True)
class Sampled:
    """A row of `frames`."""

    video_id: str
    count: int
    size: int
    times: tuple[float, ...]
    video: Video


@dataclass(frozen=True)
class Asked:
    """A row of `subsets`."""

    subset: Subset
    item: Item


@dataclass(frozen=True)
class Trained:
    """The row of an adapter's table."""

    specialist: str
    path: Path
    """Relative to the project."""
    digest: str
    data_digest: str
    mlflow_model: str
    mlflow_version: int


def clips(work: Work) -> dict[str, Clip]:
    rows = work.read("frames", Sampled)
    return {row.video_id: Clip(row.video, FrameSettings(count=row.count, size=row.size)) for row in rows}


def split_items(work: Work, *splits: Split) -> dict[Split, list[Item]]:
    """The items of each of these splits whose video can be read."""
    readable = clips(work)
    place = {entry.video_id: entry.split for entry in work.read("splits", Assignment) if entry.video_id in readable}
    items = [item for item in work.read("canonical_annotations", Item) if work.is_mine(item.video_id)]
    return {split: [item for item in items if place.get(item.video_id) == split] for split in splits}


def subsets(work: Work) -> dict[Subset, list[Item]]:
    rows = [row for row in work.read("subsets", Asked) if work.is_mine(row.item.video_id)]
    return {subset: [row.item for row in rows if row.subset == subset] for subset in get_args(Subset)}


def audits(recipe: Recipe) -> list[str]:
    return ["annotation_audit", *(["video_contradictions"] if recipe.audit.ask_model else [])]


def needs_traces(recipe: Recipe) -> bool:
    return any(specialist.target == "trace" for specialist in recipe.specialists.values())


def contenders(recipe: Recipe) -> list[str]:
    """The assets whose candidates can be submitted."""
    return [f"{name}_candidates" for name in (*recipe.contenders, *(["outside"] if recipe.judge.outside else []))]


def all_candidates(recipe: Recipe) -> list[str]:
    return [*contenders(recipe), *(f"{name}_candidates" for name in (*recipe.specialists, "base", "blind"))]


def candidates(work: Work) -> list[Candidate]:
    """Those of every candidates asset that the step depends on."""
    tables = [name for name in work.step.deps if name.endswith("_candidates")]
    return [row for table in tables for row in work.read(table, Candidate) if work.is_mine(row.video_id)]


def adapter(work: Work, asset: str) -> Adapter:
    (trained,) = work.read(asset, Trained)
    return read_adapter(work.project.root / trained.path)


def similarity_settings(project: Project) -> object:
    return project.recipe.scoring.model_copy(update={"resamples": 0})


def similarity(work: Work) -> BertScore:
    return BertScore(work.project.stores.embeddings, work.recipe.scoring)


def score_candidates(work: Work, subset: Subset) -> list[ItemScore]:
    offers = [(row.system, row) for row in candidates(work)]
    return score_systems(work, subset, offers)


def score_systems(work: Work, subset: Subset, offers: Iterable[tuple[str, Candidate | Verdict]]) -> list[ItemScore]:
    """Each system on the items of the subset that it answered."""
    answers: dict[str, dict[str, str]] = {}
    for system, offer in offers:
        if offer.subset == subset:
            answers.setdefault(system, {})[offer.item_id] = offer.answer
    items, scorer = subsets(work)[subset], similarity(work)
    return [
        score
        for system, given in answers.items()
        for score in score_answers(system, subset, [item for item in items if item.item_id in given], given, scorer)
    ]
