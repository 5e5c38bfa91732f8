"""The rows of the data tables, and the views of them that many assets share."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from ror_assets.dataset.items import Item, Split, Subset, by_video
from ror_assets.dataset.splits import Assignment
from ror_assets.defs.resources import Tables
from ror_assets.errors import RorError
from ror_assets.perception.records import Fact
from ror_assets.project.layout import CONFIG_FILE
from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reasoning.claims.own_facts import TOLD
from ror_assets.reasoning.claims.sheet import as_seen
from ror_assets.tables import read_records
from ror_assets.video.records import Clip, Video


@dataclass(frozen=True)
class Sampled:
    """A row of `frames`."""

    video_id: str
    count: int
    size: int
    times: tuple[float, ...]
    video: Video


@dataclass(frozen=True)
class Described:
    """A row of `described_videos`: a video that is not at hand, and whose facts stand in for it."""

    video_id: str
    digest: str
    """The hash of its facts."""
    duration: float
    """A guess, from the times that its facts and its questions name."""


@dataclass(frozen=True)
class Asked:
    """A row of `subsets`."""

    subset: Subset
    item: Item


def durations(tables: Tables) -> dict[str, float]:
    """Those that were measured."""
    return {video.video_id: video.duration for video in tables.read("videos", Video)}


def clips(tables: Tables) -> dict[str, Clip]:
    rows = tables.read("frames", Sampled)
    found = {row.video_id: Clip(row.video, FrameSettings(count=row.count, size=row.size)) for row in rows}
    for row in tables.read("described_videos", Described) if tables.project.recipe.facts.file else ():
        video = Video(row.video_id, Path(row.video_id), row.digest, row.duration, frame_count=0, width=0, height=0)
        found[row.video_id] = Clip(video, tables.project.recipe.frames, shows_frames=False)
    return found


def facts(tables: Tables) -> list[Fact]:
    return tables.read("video_facts", Fact)


def shown_facts(tables: Tables) -> list[Fact]:
    """Those that go into prompts."""
    project = tables.project
    if not project.recipe.facts.kept:
        return facts(tables)
    path, remedy = project.root / project.recipe.facts.kept, f"Restore it, or delete `facts.kept` from {CONFIG_FILE}."
    if not path.is_file():
        raise RorError(f"{path} is missing. {remedy}")
    by_digest = by_video(read_records(path, Fact, remedy))
    digests = {name: clip.video.digest for name, clip in clips(tables).items()}
    kept = {name: by_digest[digest] for name, digest in digests.items() if digest in by_digest}
    return [
        *(replace(fact, video_id=name) for name, its in kept.items() for fact in its),
        *(fact for fact in facts(tables) if fact.video_id not in kept or fact.topic == TOLD),
    ]


def seen(tables: Tables, sees: Sees) -> dict[str, Clip]:
    """The clips as a role is shown them."""
    return as_seen(clips(tables), () if sees == "frames" else shown_facts(tables), sees, tables.project.recipe.facts)


def facts_if(needed: bool) -> list[str]:
    """The `deps` of an asset that uses facts under some settings."""
    return ["video_facts"] if needed else []


def sight(recipe: Recipe, sees: Sees) -> object:
    """For `version`: the settings that decide what a role is shown, beside the frames."""
    return sees != "frames" and (sees, recipe.facts.tokens, recipe.facts.kept)


def split_items(tables: Tables, *splits: Split) -> dict[Split, list[Item]]:
    """The items of each of these splits whose video can be read."""
    readable = clips(tables)
    place = {entry.video_id: entry.split for entry in tables.read("splits", Assignment) if entry.video_id in readable}
    items = tables.read_mine("canonical_annotations", Item)
    return {split: [item for item in items if place.get(item.video_id) == split] for split in splits}


def subsets(tables: Tables) -> dict[Subset, list[Item]]:
    rows = [row for row in tables.read("subsets", Asked) if tables.is_mine(row.item.video_id)]
    return {subset: [row.item for row in rows if row.subset == subset] for subset in get_args(Subset)}


def audits(recipe: Recipe) -> list[str]:
    """The assets that hold findings."""
    optional = {"video_contradictions": recipe.audit.ask_model, "fact_contradictions": recipe.audit.against_facts}
    return ["annotation_audit", *(asset for asset, is_on in optional.items() if is_on)]
