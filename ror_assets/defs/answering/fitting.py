"""A specialist in a project: the kit that it is handed, and the table that holds what it has learnt."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic_core import from_json

from ror_assets.boards.loading import board_of
from ror_assets.defs.data import views as data
from ror_assets.defs.resources import Mlflow, Models, Tables
from ror_assets.defs.training.views import Round, Trained, rounds
from ror_assets.files import folder_digest
from ror_assets.progress import notice
from ror_assets.project.kept_adapters import kept_adapter
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.specialists.blind import BLIND
from ror_assets.reasoning.specialists.protocol import Kit, Specialist
from ror_assets.reasoning.specialists.roster import Member, roster
from ror_assets.reasoning.training.adapters import Adapter, read_adapter
from ror_assets.reasoning.training.importing import import_adapter
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.reasoning.training.trainer import as_long_as


@dataclass(frozen=True)
class Learnt:
    """The row of what a specialist has learnt. An adapter's row, `Trained`, has these columns too."""

    specialist: str
    learnt: str
    """The fields that fitting changed, as JSON."""


def kit_of(tables: Tables, models: Models, has_clips: bool = True) -> Kit:
    project, facts = tables.project, cache(partial(data.facts, tables))
    tools = models.open, facts, models.checker(), models.scorer()
    settings = project.recipe.facts, project.recipe.seed, board_of(project), cache(partial(data.shown_facts, tables))
    return Kit(data.clips(tables) if has_clips else {}, project.root, project.stores, *tools, *settings)


def fit_asset(member: Member, round: Round) -> str:
    return f"{member.varies if member.borrows else member.label}{'_refit' * round.is_refit}_{member.specialist.learns}"


def fitted(tables: Tables, member: Member, round: Round) -> Specialist:
    """With today's settings, and what it learnt in that round."""
    specialist = member.specialist
    rows = tables.read(fit_asset(member, round), Learnt) if specialist.has_fit else []
    return specialist.model_validate(dict(specialist) | from_json(rows[0].learnt)) if rows else specialist


def of_the_system(tables: Tables) -> list[Specialist]:
    """Those that a registered system holds, as they were fitted on the train split."""
    members, first = roster(tables.project), rounds(tables.project.recipe)[0]
    return [fitted(tables, one, first) for one in members if one.role == "contender" or one.name == BLIND]


@dataclass
class ProjectAdapters:
    """Trains or takes in one asset's adapter."""

    tables: Tables
    models: Models
    asset: str
    specialist: str
    first: Adapter | None = None
    """For a refit, the adapter of the train split."""
    made: Adapter | None = None

    def train(
        self, lessons: Sequence[Lesson], validation: Sequence[Lesson], model: ModelSettings, settings: TrainingSettings
    ) -> Path | None:
        project = self.tables.project
        if not lessons and project.inputs.missing_videos == "skip" and self.tables.arrow("unreadable_videos"):
            notice(
                f"No training video can be read, so {self.specialist} is not trained, and answers with its base model."
            )
            return None
        if kept := None if project.recipe.prompts or model.system else kept_adapter(project, self.asset):
            self.made = read_adapter(kept)
        else:
            settings = as_long_as(self.first, settings) if self.first else settings
            self.made = self.models.train(lessons, validation, model, settings, project.adapters / self.asset)
        return self.made.path.relative_to(project.root)

    def bring(self, source: Path, model: ModelSettings) -> Path:
        project = self.tables.project
        self.made = import_adapter(source, model, project.stores, project.adapters / self.asset)
        notice(f"{self.specialist} was trained elsewhere. If it saw this project's holdout, its scores are too high.")
        return self.made.path.relative_to(project.root)


def write_learnt(
    tables: Tables, before: Specialist, after: Specialist, adapter: Adapter | None, registry: Mlflow, run_id: str
) -> dg.MaterializeResult:
    """An adapter is also registered in MLflow. Where nothing was learnt, the table is empty."""
    project, changed = tables.project, {name for name, value in after if value != getattr(before, name)}
    learnt = after.model_dump_json(include=changed)
    for file in after.files:
        tables.output(project.root / file)
    if adapter is None:
        tables.write(Learnt, [Learnt(after.name, learnt)] if changed else [])
        return dg.MaterializeResult()
    name, path = f"{project.recipe.promotion.name}.{adapter.path.parent.name}", adapter.path.relative_to(project.root)
    number = registry.log_adapter(name, adapter, run_id)
    tables.write(
        Trained, [Trained(after.name, path, folder_digest(adapter.path), adapter.data_digest, name, number, learnt)]
    )
    return dg.MaterializeResult(metadata={"MLflow version": number, **_figures(adapter)})


def _figures(trained: Adapter) -> dict[str, Any]:
    from ror_assets.reasoning.pages.plots import loss_curve_png

    if not trained.train_loss:
        return {"logit change": trained.logit_change}
    curve = base64.b64encode(loss_curve_png([loss.value for loss in trained.train_loss])).decode()
    return {
        "clips": trained.clips,
        "targets": trained.targets,
        "best epoch": trained.best_epoch,
        "loss curve": dg.MetadataValue.md(f"![Loss](data:image/png;base64,{curve})"),
        **{f"validation loss at step {loss.step}": loss.value for loss in trained.validation_loss},
    }
