"""The row of an adapter's table, and the rounds in which specialists are fitted."""

from dataclasses import dataclass
from pathlib import Path

from ror_assets.defs.resources import Tables
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reasoning.training.adapters import Adapter, read_adapter


@dataclass(frozen=True)
class Trained:
    specialist: str
    path: Path
    """Relative to the project."""
    digest: str
    data_digest: str
    mlflow_model: str
    mlflow_version: int
    learnt: str = "{}"
    """The specialist's fields that fitting changed, as JSON."""


@dataclass(frozen=True)
class Round:
    """The assets of one fitting of all the specialists."""

    items: str
    traces: str | None
    adapters: dict[str, str]
    """By the name of a specialist in the recipe."""
    is_refit: bool = False


def rounds(recipe: Recipe) -> list[Round]:
    """On the train split and, with `refit`, again on all annotated videos. An evaluation fits only its baseline."""
    if recipe.is_evaluation:
        return [Round("annotated_items", None, {})]
    has_traces = any(specialist.needs_traces for specialist in recipe.specialists.values())
    tuned, refit = ({name: f"{name}{kind}_adapter" for name in recipe.specialists} for kind in ("", "_refit"))
    first = Round("training_items", "tar_re_traces" if has_traces else None, tuned)
    second = Round("refit_items", "refit_traces" if has_traces else None, refit, is_refit=True)
    return [first, second] if recipe.refit else [first]


def adapter(tables: Tables, asset: str) -> Adapter | None:
    """None if every training video was missing."""
    return next((read_adapter(tables.project.root / row.path) for row in tables.read(asset, Trained)), None)
