"""The resources of a rehearsal, which record what assets ask of models and load none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import dagster as dg

from ror_assets.defs.resources import Mlflow, Models
from ror_assets.defs.training.views import Trained
from ror_assets.perception.clips import ClipWatcher
from ror_assets.preflight.planning.demand import Demand, EncoderDemand
from ror_assets.preflight.planning.encoders import StandInReader, StandInScorer
from ror_assets.preflight.planning.stand_ins import StandIn, stand_in_adapter
from ror_assets.preflight.planning.watching import StandInEyes, StandInWatcher
from ror_assets.project.layout import Project
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.reader import Reader
from ror_assets.reasoning.training.adapters import Adapter
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.scoring.similarity import Similarity
from ror_assets.tables import read_records
from ror_assets.vlm import backends
from ror_assets.vlm.interface import Model
from ror_assets.vlm.reply_store import StoredModel


@dataclass
class Recording:
    real: Project
    fresh: list[str]
    """The assets of the real project that are up to date."""
    use_store: bool
    scratch: Stores
    """The rehearsal's own. What stand-ins see must never be taken for a measurement."""
    demands: list[Demand | EncoderDemand] = field(default_factory=list)
    read: set[tuple[str, str]] = field(default_factory=set)
    adapters: dict[Path, Path | None] = field(default_factory=dict)
    """For each stand-in adapter, the real one, if it has been trained."""


class StandInModels(Models):
    recording: dg.ResourceDependency[Recording]

    def backend(self, settings: ModelSettings, adapter: Path | None) -> Model:
        recording, stores = self.recording, self.recording.real.stores
        trained = adapter and recording.adapters.get(adapter, adapter)
        # A back end loads nothing until it is asked.
        real = backends.backend_for(settings, stores, trained)
        has_replies = recording.use_store and (trained or not adapter)
        recording.demands.append(demand := Demand(_running(), settings, adapter))
        store = StoredModel(real, stores.replies) if has_replies else None
        return StandIn(demand, real.abilities, store)

    def train(
        self,
        lessons: Sequence[Lesson],
        validation: Sequence[Lesson],
        model: ModelSettings,
        settings: TrainingSettings,
        folder: Path,
    ) -> Adapter:
        recording, asset, adapter = self.recording, _running(), stand_in_adapter(folder, lessons)
        rows = read_records(recording.real.table(asset), Trained) if asset in recording.fresh else []
        recording.adapters[adapter.path] = next((recording.real.root / row.path for row in rows), None)
        local = model.model_copy(update={"server": None})
        recording.demands.append(
            Demand(asset, local, adapter.path, training=settings, lessons=tuple(lessons), validation=tuple(validation))
        )
        return adapter

    def scorer(self) -> Similarity:
        return StandInScorer(self._record, self.recording.real.recipe.scoring)

    def reader(self, settings: FactSettings) -> Reader:
        return StandInReader(self._record, settings, self.recording.read)

    @contextmanager
    def watcher(self, settings: PerceptionSettings) -> Iterator[ClipWatcher]:
        stores = self.recording.scratch
        eyes = StandInEyes(self._record, settings.matcher, settings.detector, stores)
        yield StandInWatcher(settings, stores, eyes)

    def _record(self, *fields: Any, **named: Any) -> EncoderDemand:
        self.recording.demands.append(demand := EncoderDemand(_running(), *fields, **named))
        return demand


class NoRegistry(Mlflow):
    def log_adapter(self, name: str, adapter: Adapter, run_id: str) -> int:
        return 0


def _running() -> str:
    return dg.AssetExecutionContext.get().asset_key.to_user_string()
