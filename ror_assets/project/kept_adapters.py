"""Adapters that outlast an upgrade.

An adapter is named after all that it was trained on, facts and traces included, and a new release may word those
better. A migration therefore notes what the user gave for each adapter, and it is kept until that changes.
"""

from contextlib import suppress
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import digest, write_text
from ror_assets.project.layout import Project
from ror_assets.project.migrations.outdated import was_outdated

_NOTE = "kept"


def keep_adapters(project: Project) -> tuple[list[str], list[str]]:
    """Note the adapters of the last run. Gives their assets' names, and those that were already out of date."""
    from ror_assets.tables import read_rows

    kept: list[str] = []
    outdated: list[str] = []
    for asset, (specialist, items) in _adapter_assets(project).items():
        with suppress(RorError, FileNotFoundError, ValueError):
            (row,) = read_rows(project.table(asset))
            note = project.adapters / asset / _NOTE
            folder = note.with_name(Path(row["path"]).name)
            if was_outdated(project, asset, specialist, items, folder):
                note.unlink(missing_ok=True)
                outdated.append(asset)
            else:
                write_text(note, f"{folder.name} {_given(project, asset)}")
                kept.append(asset)
    return kept, outdated


def kept_adapter(project: Project, asset: str) -> Path | None:
    """The folder of the adapter that this asset had at the upgrade, unless its items or settings have changed."""
    try:
        name, given = (project.adapters / asset / _NOTE).read_text().split()
        folder = project.adapters / asset / name
        return folder if folder.is_dir() and given == _given(project, asset) else None
    except (RorError, FileNotFoundError, ValueError, KeyError):
        return None


def _adapter_assets(project: Project) -> dict[str, tuple[str, str]]:
    """For each, its specialist and the table of its items."""
    trained = [name for name, one in project.recipe.specialists.items() if not one.adapter]
    rounds = {"adapter": "training_items", "refit_adapter": "refit_items"}
    return {f"{name}_{suffix}": (name, items) for name in trained for suffix, items in rounds.items()}


def _given(project: Project, asset: str) -> str:
    from ror_assets.tables import read_rows

    recipe, (name, items) = project.recipe, _adapter_assets(project)[asset]
    specialist = recipe.specialists[name]
    has_a_writer = specialist.needs_traces and recipe.traces.style == "whole"
    models = [recipe.models[key] for key in (specialist.model, *[recipe.traces.model] * has_a_writer)]
    videos = {row["video_id"]: row["digest"] for row in read_rows(project.table("videos"))}
    taught = [
        digest(videos.get(row["video_id"]), row["question"], row["answer"], row["original_reasoning"])
        for row in read_rows(project.table(items))
    ]
    sections = [specialist, recipe.frames, *([recipe.traces] if specialist.needs_traces else [])]
    weights = [(Path(one.name).name, one.revision, one.precision, one.quantization, one.frames_as) for one in models]
    facts = specialist.sees != "frames" and (recipe.facts.tokens, recipe.facts.file)
    return digest(
        sorted(taught),
        [one.output_settings() for one in sections],
        weights,
        facts,
        recipe.answering.choose_by,
        recipe.seed,
    )
