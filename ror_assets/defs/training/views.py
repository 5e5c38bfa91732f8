"""The row of an adapter's table, and what the recipe trains."""

from dataclasses import dataclass
from pathlib import Path

from ror_assets.defs.resources import Tables
from ror_assets.project.settings.recipe import Recipe
from ror_assets.reasoning.specialists.observer.casebook import Casebook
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


@dataclass(frozen=True)
class Round:
    """The assets of one training of all the specialists."""

    items: str
    traces: str | None
    adapters: dict[str, str]
    """By specialist."""
    is_refit: bool
    casebook: str | None
    """The observer's, if the recipe has one."""


def rounds(recipe: Recipe) -> list[Round]:
    """On the train split and, with `refit`, again on all annotated videos."""
    has_traces = any(specialist.needs_traces for specialist in recipe.specialists.values())
    tuned, refit = ({name: f"{name}{kind}_adapter" for name in recipe.specialists} for kind in ("", "_refit"))
    casebooks = ("observe_casebook", "observe_refit_casebook") if recipe.observer else (None, None)
    first = Round(
        "training_items", "tar_re_traces" if has_traces else None, tuned, is_refit=False, casebook=casebooks[0]
    )
    second = Round("refit_items", "refit_traces" if has_traces else None, refit, is_refit=True, casebook=casebooks[1])
    return [first, second] if recipe.refit else [first]


def casebook(tables: Tables, round: Round) -> Casebook | None:
    return tables.read(round.casebook, Casebook)[0] if round.casebook else None


def adapter(tables: Tables, asset: str) -> Adapter | None:
    """None if every training video was missing."""
    return next((read_adapter(tables.project.root / row.path) for row in tables.read(asset, Trained)), None)
