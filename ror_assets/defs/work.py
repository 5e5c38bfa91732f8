"""What a step is handed: its inputs, its models, and a place for its results."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from ror_assets.defs.stamps import CheckResult, Stamp, code_version, is_intact, read_stamp
from ror_assets.defs.step import Step
from ror_assets.files import seed_for
from ror_assets.project.layout import Project
from ror_assets.project.settings.recipe import Recipe
from ror_assets.tables import read_records, write_records, write_table
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.interface import Model

Record = TypeVar("Record")


@dataclass(frozen=True)
class Shard:
    index: int
    count: int


@dataclass
class Work:
    project: Project
    step: Step
    upstream: Mapping[str, Stamp]
    run_id: str
    shard: Shard | None = None
    """A shard only fills the reply store. The step then runs on all videos, finds every reply there, and writes."""
    outputs: list[Path] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    findings: dict[str, CheckResult] = field(default_factory=dict)

    @property
    def recipe(self) -> Recipe:
        return self.project.recipe

    def path(self, table: str) -> Path:
        """An upstream table. Reading only through here keeps the declared lineage true."""
        path = self.project.table(table)
        name = path.relative_to(self.project.root).as_posix()
        if not any(name in stamp.outputs for stamp in self.upstream.values()):
            raise LookupError(f"{self.step.name} reads {table}, which none of its dependencies wrote")
        return path

    def read(self, table: str, kind: type[Record]) -> list[Record]:
        return read_records(self.path(table), kind)

    def earlier(self, kind: type[Record]) -> list[Record]:
        """The step's own last table, if the same code and settings made it."""
        stamp = read_stamp(self.project, self.step.name)
        if stamp and stamp.code_version == code_version(self.step, self.project) and is_intact(stamp, self.project):
            return read_records(self.project.table(self.step.name), kind)
        return []

    def write(self, kind: type[Record], records: Iterable[Record], table: str | None = None) -> None:
        if self.shard is None:
            write_records(self.output(self.project.table(table or self.step.name)), kind, records)

    def write_arrow(self, table: pa.Table) -> None:
        write_table(self.output(self.project.table(self.step.name)), table)

    def output(self, path: Path) -> Path:
        """Declare a file that the step writes. If it is deleted or changed, the step runs again."""
        self.outputs.append(path)
        return path

    def is_mine(self, video_id: str) -> bool:
        return self.shard is None or seed_for(video_id) % self.shard.count == self.shard.index

    @contextmanager
    def model(self, key: str, adapter: Path | None = None) -> Iterator[Model]:
        with open_model(self.recipe.models[key], self.project.stores, adapter) as model:
            yield model
        counts = {"model requests": model.asked, "stored replies used": model.reused, "failed requests": model.failed}
        self.note({name: self.metadata.get(name, 0) + count for name, count in counts.items()})

    def note(self, values: Mapping[str, Any]) -> None:
        """Metadata for the UI: numbers, text, paths, or a list of losses to plot."""
        self.metadata.update(values)

    def check(self, guarantee: str, problems: Iterable[str]) -> None:
        found = list(problems)
        shown = found[:20] + ([f"and {len(found) - 20} more"] if len(found) > 20 else [])
        self.findings[guarantee] = CheckResult(not found, "\n".join(shown))
