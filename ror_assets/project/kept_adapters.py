"""Adapters that outlast an upgrade.

An adapter is named after all that it was trained on, facts and traces included, and a new release may word those
better. A migration therefore notes what the user gave for each adapter, and it is kept until that changes.
"""

from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import digest, write_text
from ror_assets.project.layout import Project

_NOTE = "kept"


def keep_adapters(project: Project) -> list[str]:
    """Note the adapters of the last run. Gives their assets' names."""
    from ror_assets.tables import read_rows

    kept = []
    for asset in _adapter_assets(project):
        try:
            (row,) = read_rows(project.table(asset))
            write_text(project.adapters / asset / _NOTE, f"{Path(row['path']).name} {_given(project, asset)}")
        except (RorError, FileNotFoundError, ValueError):
            continue
        kept.append(asset)
    return kept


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
    model = recipe.models[specialist.model]
    videos = {row["video_id"]: row["digest"] for row in read_rows(project.table("videos"))}
    taught = [
        digest(videos.get(row["video_id"]), row["question"], row["answer"], row["original_reasoning"])
        for row in read_rows(project.table(items))
    ]
    sections = [specialist, recipe.frames, *([recipe.traces] if specialist.needs_traces else [])]
    weights = Path(model.name).name, model.revision, model.precision, model.quantization, model.frames_as
    facts = specialist.sees != "frames" and (recipe.facts.tokens, recipe.facts.file)
    return digest(
        sorted(taught),
        [one.output_settings() for one in sections],
        weights,
        facts,
        recipe.answering.choose_by,
        recipe.seed,
    )
