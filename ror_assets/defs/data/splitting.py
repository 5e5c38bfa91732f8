"""What the splits are made from and checked against."""

from ror_assets.dataset.groups import links_of
from ror_assets.dataset.items import RawItem
from ror_assets.dataset.sources import Links
from ror_assets.dataset.splits import Assignment, assign_splits, leaks
from ror_assets.defs.resources import Tables
from ror_assets.progress import notice
from ror_assets.project.layout import Project
from ror_assets.tables import read_records
from ror_assets.video.copies import find_copies
from ror_assets.video.records import Video


def digests(tables: Tables) -> dict[str, str]:
    return {video.video_id: video.digest for video in tables.read("videos", Video)}


def links(tables: Tables) -> Links:
    inputs, cache = tables.project.inputs, tables.project.stores.root / "thumbnails"
    copies = find_copies(tables.read("videos", Video), cache) if inputs.find_groups else {}
    return links_of(tables.read("raw_annotations", RawItem), inputs, copies)


def _video_ids(tables: Tables, table: str) -> set[str]:
    return {item.video_id for item in tables.read(table, RawItem)}


def read_ledger(project: Project) -> list[Assignment]:
    if not project.ledger.exists():
        return []
    return read_records(project.ledger, Assignment, "Restore it from a backup, or copy tables/splits.parquet over it.")


def next_ledger(tables: Tables) -> list[Assignment]:
    project, ledger = tables.project, read_ledger(tables.project)
    tested, known, linked = _video_ids(tables, "test_questions"), digests(tables), links(tables)
    annotated, recipe = _video_ids(tables, "raw_annotations"), project.recipe
    placed = assign_splits(annotated, tested, known, ledger, recipe.splits, recipe.seed, linked)
    afresh = f"To split afresh by whole groups, delete {project.ledger}; the specialists are then trained again."
    if left_out := sum(entry.reason == "copy_across_splits" for entry in placed):
        notice(f"{left_out:,} videos have left evaluation, as their source or group is in another split too. {afresh}")
    return placed


def leaks_in(tables: Tables) -> list[str]:
    removed = [entry for entry in read_ledger(tables.project) if entry.reason == "removed"]
    placed = [*tables.read("splits", Assignment), *removed]
    return leaks(placed, _video_ids(tables, "test_questions"), digests(tables), links(tables))
