"""What assets are handed: the project, its tables, its models and its registry."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import dagster as dg
import pyarrow as pa
from pydantic import PrivateAttr

from ror_assets.defs.lineage.graph import Graph
from ror_assets.defs.lineage.stamps import Stamp, is_intact, read_stamp
from ror_assets.errors import RorError
from ror_assets.files import seed_for
from ror_assets.project.layout import Project
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.reader import ModelReader, Reader
from ror_assets.reasoning.training.adapters import Adapter
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.registry.adapters import log_adapter
from ror_assets.registry.tracking import Registry, local_identity
from ror_assets.scoring.similarity import Similarity
from ror_assets.tables import read_records, read_table, write_records, write_table
from ror_assets.video import catalogue
from ror_assets.video.records import Video
from ror_assets.vlm import backends
from ror_assets.vlm.interface import Model
from ror_assets.vlm.reply_store import StoredModel

if TYPE_CHECKING:
    import pandas as pd

    from ror_assets.perception.clips import ClipWatcher
    from ror_assets.perception.networks.eyes import Eyes

Record = TypeVar("Record")

ProjectResource = dg.ResourceParam[Project]
"""The project as it was when the graph was loaded."""

DATA_VERSION_TAG = "dagster/data_version"
_COUNTS = {
    "asked": "model requests",
    "reused": "stored replies used",
    "failed": "failed requests",
    "prompt_tokens": "prompt tokens",
    "reply_tokens": "reply tokens",
}


@dataclass
class Making:
    """What one asset reads and writes as it runs."""

    asset: str
    upstream: dict[str, Stamp | None]
    shard: tuple[int, int] | None = None
    """Its number, and how many there are."""
    read: set[str] = field(default_factory=set)
    videos: set[Video] = field(default_factory=set)
    outputs: list[Path] = field(default_factory=list)
    unfinished: str = ""


class Tables(dg.ConfigurableResource):
    """The project's Parquet tables. The paths of videos are stored relative to the project, and read as absolute."""

    project: dg.ResourceDependency[Project]
    graph: dg.ResourceDependency[Graph]
    _making: Making | None = PrivateAttr(None)

    def setup_for_execution(self, context: dg.InitResourceContext) -> None:
        """Observes the user's files, so that what this run makes is recorded as made from them as they are now."""
        for node in self.graph.nodes.values():
            if node.source and context.instance:
                last = context.instance.fetch_observations(dg.AssetKey(node.name), limit=1).records
                seen = last[0].asset_observation.tags if last and last[0].asset_observation else {}
                if seen.get(DATA_VERSION_TAG) != node.version:
                    observation = dg.AssetObservation(node.name, tags={DATA_VERSION_TAG: node.version})
                    context.instance.report_runless_asset_event(observation)

    @contextmanager
    def recording(self, making: Making) -> Iterator[None]:
        self._making = making
        try:
            yield
        finally:
            self._making = None

    def path(self, table: str) -> Path:
        """A table of any asset upstream. Reading only through here keeps the lineage true."""
        path = self.project.table(table)
        if making := self._making:
            name = path.relative_to(self.project.root).as_posix()
            writers = {
                asset for asset, one in making.upstream.items() if asset == table or (one and name in one.outputs)
            }
            if not writers:
                raise RorError(f"{making.asset} reads {table}, which nothing upstream of it wrote. Add to its `deps`.")
            making.read |= writers
        if not path.exists():
            raise RorError(f"{path} is missing. If its asset writes a table, `ror run` makes it again.")
        return path

    def read(self, table: str, kind: type[Record]) -> list[Record]:
        records = [catalogue.anchored(record, self.project.root) for record in read_records(self.path(table), kind)]
        if self._making:
            self._making.videos.update(video for record in records for video in catalogue.videos_in(record))
        return records

    def read_mine(self, table: str, kind: type[Record]) -> list[Record]:
        """The rows whose `video_id` is this shard's."""
        return [row for row in self.read(table, kind) if self.is_mine(row.video_id)]  # type: ignore[attr-defined]

    def arrow(self, table: str) -> pa.Table:
        return read_table(self.path(table))

    def frame(self, table: str) -> "pd.DataFrame":
        return self.arrow(table).to_pandas()

    def earlier(self, kind: type[Record]) -> list[Record]:
        """The asset's own last table, if the same code and settings made it."""
        stamp = read_stamp(self.project, self._asset)
        if stamp and stamp.version == self.graph.nodes[self._asset].version and is_intact(self.project, stamp):
            return [catalogue.anchored(row, self.project.root) for row in read_records(self._own(None), kind)]
        return []

    def write(self, kind: type[Record], records: Iterable[Record], table: str | None = None) -> None:
        """Write the table that is named after the asset, or another."""
        if not self.is_shard:
            write_records(
                self.output(self._own(table)), kind, (catalogue.portable(one, self.project.root) for one in records)
            )

    def write_frame(self, rows: "pa.Table | pd.DataFrame", table: str | None = None) -> None:
        if not self.is_shard:
            content = rows if isinstance(rows, pa.Table) else pa.Table.from_pandas(rows, preserve_index=False)
            write_table(self.output(self._own(table)), content)

    def output(self, path: Path) -> Path:
        """Declare a file or folder that the asset writes. If it is deleted or changed, the asset is made again."""
        if self._making:
            self._making.outputs.append(path)
        return path

    def unfinished(self, reason: str) -> None:
        """Let this run go on with the result as it is, and have the next run make it again."""
        if self._making:
            self._making.unfinished = reason

    @property
    def is_shard(self) -> bool:
        return bool(self._making and self._making.shard)

    def is_mine(self, video_id: str) -> bool:
        """False only in a shard, for the videos of the other shards."""
        if self._making and self._making.shard:
            number, count = self._making.shard
            return seed_for(video_id) % count == number
        return True

    @property
    def _asset(self) -> str:
        return self._making.asset if self._making else dg.AssetExecutionContext.get().asset_key.to_user_string()

    def _own(self, table: str | None) -> Path:
        return self.project.table(table or self._asset)


class Models(dg.ConfigurableResource):
    """The recipe's models behind the reply store, the trainer and the scorer. Tests swap it for a subclass."""

    project: dg.ResourceDependency[Project]
    _counts: Counter[str] = PrivateAttr(default_factory=Counter)

    @contextmanager
    def open(self, model: str | ModelSettings, adapter: Path | None = None) -> Iterator[StoredModel]:
        """`model` is a key of the recipe's `models`, or settings."""
        settings = self.project.recipe.models[model] if isinstance(model, str) else model
        with closing(StoredModel(self.backend(settings, adapter), self.project.stores.replies)) as opened:
            yield opened
        self._counts.update({label: getattr(opened, count) for count, label in _COUNTS.items()})

    def backend(self, settings: ModelSettings, adapter: Path | None) -> Model:
        return backends.backend_for(settings, self.project.stores, adapter)

    def train(
        self,
        lessons: Sequence[Lesson],
        validation: Sequence[Lesson],
        model: ModelSettings,
        settings: TrainingSettings,
        folder: Path,
    ) -> Adapter:
        from ror_assets.reasoning.training.trainer import train_adapter

        project = self.project
        return train_adapter(lessons, validation, model, settings, project.stores, folder, project.recipe.seed)

    @contextmanager
    def watcher(self, settings: PerceptionSettings) -> Iterator["ClipWatcher"]:
        from ror_assets.perception.clips import ClipWatcher

        eyes = self.eyes(settings)
        yield (watcher := ClipWatcher(settings, self.project.stores, eyes))
        self._counts.update({"looks at frames": eyes.asked, "stored clips used": watcher.reused})

    def eyes(self, settings: PerceptionSettings) -> "Eyes":
        from ror_assets.perception.networks.eyes import Eyes

        return Eyes(settings.matcher, settings.detector, self.project.stores)

    def scorer(self) -> Similarity:
        from ror_assets.scoring.bertscore import BertScore

        return BertScore(self.project.stores.embeddings, self.project.recipe.scoring)

    def reader(self, settings: FactSettings) -> Reader:
        return ModelReader(settings, self.project.stores)

    def checker(self) -> Checker:
        settings = self.project.recipe.facts
        return Checker(self.reader(settings), settings.sure)

    def take_counts(self) -> dict[str, int]:
        """What the models were asked since the last call."""
        counts, self._counts = self._counts, Counter()
        return dict(counts)


class Mlflow(dg.ConfigurableResource):
    """The project's MLflow runs and model registry, or the server that MLFLOW_TRACKING_URI names."""

    project: dg.ResourceDependency[Project]

    def open(self) -> Registry:
        return Registry(self.project.mlflow)

    def log_adapter(self, name: str, adapter: Adapter, run_id: str) -> int:
        """Its version of the registered model `name`."""
        recipe = self.project.recipe.model_dump(mode="json")
        with self.open() as registry:
            return log_adapter(registry, name, adapter, recipe, {"dagster_run_id": run_id})


def registry_state(project: Project) -> object:
    """For `skip_if_fresh`: which registry is in use. Another one does not hold what was registered before."""
    return os.environ.get("MLFLOW_TRACKING_URI") or local_identity(project.mlflow), project.recipe.promotion.name


def resources_for(project: Project, graph: Graph) -> dict[str, object]:
    return {
        "project": project,
        "tables": Tables(project=project, graph=graph),
        "models": Models(project=project),
        "registry": Mlflow(project=project),
    }
