"""The one thing that Dagster lacks: it marks what is stale, but does not skip what is fresh."""

import inspect
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, wraps
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock
from pydantic_core import from_json

from ror_assets.defs.gpus import own_gpus
from ror_assets.defs.instance import FROM_COMMAND_LINE
from ror_assets.defs.lineage import stamps
from ror_assets.defs.lineage.graph import Node
from ror_assets.defs.lineage.sources import statuses
from ror_assets.defs.lineage.stamps import Stamp
from ror_assets.defs.lineage.upgrades import retraining_warnings, store_formats
from ror_assets.defs.metadata import asset_metadata
from ror_assets.defs.resources import Making, Tables
from ror_assets.errors import RorError, full_disk_explained, some
from ror_assets.files import write_json
from ror_assets.progress import console, heard_notices, notice
from ror_assets.project.layout import Project
from ror_assets.project.migrations.formats import note_format
from ror_assets.video.catalogue import disturbed

Compute = Callable[..., dg.MaterializeResult | None]
Context = dg.AssetExecutionContext | dg.OpExecutionContext

_MOST_WARNINGS = 50


def skip_if_fresh(compute: Compute | None = None, *, state: Callable[[Project], object] | None = None) -> Any:
    """Goes under `@dg.asset`. Runs the function only if its code, settings, inputs or own files have changed.

    `state` gives whatever else the result depends on, such as which registry is in use.
    """
    if compute is None:
        return partial(skip_if_fresh, state=state)

    @wraps(compute)
    def asset(context: dg.AssetExecutionContext, **resources: Any) -> dg.MaterializeResult:
        return materialise(context.asset_key.to_user_string(), compute, context, resources)

    asset.stamped, asset.state = compute, state  # type: ignore[attr-defined]
    return with_context_and_tables(asset, compute, dg.AssetExecutionContext, dg.MaterializeResult)


def with_context_and_tables(wrapper: Any, wrapped: Callable[..., Any], context: type, returns: type) -> Any:
    """Dagster hands a function what its signature names."""
    hints = {"context": context, "tables": Tables} | inspect.get_annotations(wrapped) | {"return": returns}
    names = dict.fromkeys(["context", "tables", *inspect.signature(wrapped).parameters])
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind, annotation=hints.get(name, inspect.Parameter.empty)) for name in names]
    wrapper.__signature__ = inspect.Signature(parameters, return_annotation=returns)
    wrapper.__annotations__ = hints
    return wrapper


def call(function: Callable[..., Any], context: object, resources: Mapping[str, Any]) -> Any:
    offered = {"context": context, **resources}
    return function(**{name: offered[name] for name in inspect.signature(function).parameters})


@contextmanager
def failing_plainly(project: Project) -> Iterator[None]:
    """What the user can put right fails the step at once, with no retry and no traceback."""
    try:
        with full_disk_explained(project.root):
            yield
    except (RorError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def materialise(name: str, compute: Compute, context: Context, resources: Mapping[str, Any]) -> dg.MaterializeResult:
    tables: Tables = resources["tables"]
    project, graph, node = tables.project, tables.graph, tables.graph.nodes[name]
    # The system frees this lock when a process dies, so a kill leaves nothing to clean up.
    with failing_plainly(project), FileLock(project.state / "locks" / f"{name}.lock"):
        step = _Step(node, compute, context, resources)
        making = Making(name, step.upstream(), outputs=[node.writes] if node.writes else [])
        valid = stamps.valid_stamp(project, graph, node)
        if valid and valid.file_times == stamps.file_times(project, graph, node):
            stamp = valid
            context.log.info("Nothing that it is made from has changed, so it is kept as it is.")
            for warning in stamp.metadata.get("warnings", "").splitlines():
                context.log.warning(warning)
        else:
            stamp = step.make(making)
            if valid and valid.outputs == stamp.outputs and not stamp.unfinished:
                stamp = replace(valid, file_times=stamp.file_times)
            stamps.write_stamp(project, name, stamp)
        was_made = stamp.run_id == context.run.run_id
        if was_made:
            _announce(name, stamp, context)
        metadata = asset_metadata(name, project, stamp, was_made)
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(stamp.data_version))


def fill_stores(
    name: str, compute: Compute, context: Context, resources: Mapping[str, Any], shard: tuple[int, int]
) -> None:
    """Run one shard of an asset, unless the asset is fresh."""
    tables: Tables = resources["tables"]
    step = _Step(tables.graph.nodes[name], compute, context, resources)
    with failing_plainly(tables.project):
        making = Making(name, step.upstream(), shard)
        if not stamps.fresh_stamp(tables.project, tables.graph, step.node):
            write_json(step.tallies / f"{context.run.run_id}.{shard[0]}", step.run(making)[1])


@dataclass(frozen=True)
class _Step:
    node: Node
    compute: Compute
    context: Context
    resources: Mapping[str, Any]

    @property
    def tables(self) -> Tables:
        return self.resources["tables"]

    @property
    def tallies(self) -> Path:
        return self.tables.project.state / "shards" / self.node.name

    def upstream(self) -> dict[str, Stamp | None]:
        """The stamps of all that is upstream. Refuses to build on what is missing, out of date or blocked."""
        project, graph, run = self.tables.project, self.tables.graph, self.context.run
        # What this run makes itself, or `ror run` has just looked at, may be built on even if a file has come since.
        everything = run.asset_selection is None or FROM_COMMAND_LINE.items() <= run.tags.items()
        in_run = {key.to_user_string() for key in run.asset_selection or ()}
        found = {}
        for node in graph.upstream(self.node.deps):
            found[node.name] = stamp = stamps.read_stamp(project, node.name) if node.stamped else None
            needs = f"{self.node.name} needs {node.name}, which"
            if node.stamped and stamp is None:
                raise RorError(f"{needs} has not been made. Materialise it with its upstream assets.")
            if stamp and stamp.failed_checks:
                raise RorError("\n".join([f"{needs} has failed a check.", *stamp.failed_checks.values()]))
            if stamp and not (everything or node.name in in_run or stamps.is_current(project, graph, node, stamp)):
                raise RorError(f"{needs} is out of date. Materialise it with its upstream assets.")
        return found

    def run(self, making: Making) -> tuple[dict[str, Any], dict[str, int]]:
        """The function's metadata, and what it asked of models."""
        with own_gpus(self.tables.project, self.node.gpus), self.tables.recording(making):
            result = call(self.compute, self.context, self.resources)
        counts = self.resources["models"].take_counts() if "models" in self.resources else {}
        return dict((result and result.metadata) or {}), counts

    def make(self, making: Making) -> Stamp:
        project, graph, node = self.tables.project, self.tables.graph, self.node
        note_format(project.root)
        started, touched, times = time.time(), self._touched(), stamps.file_times(project, graph, node)
        before = {
            name: stamps.data_version(project, graph.nodes[name]) or "" for name in (*node.deps, *making.upstream)
        }
        for warning in retraining_warnings(project, [node.name]).values():
            self.context.log.warning(warning)
        with heard_notices(self.context.log.warning) as warnings:
            metadata, counts = self.run(making)
        metadata |= self._with_shards(counts) | {"seconds": round(time.time() - started, 1)}
        if warnings:
            metadata["warnings"] = "\n".join([*filter(None, [metadata.get("warnings")]), *warnings[:_MOST_WARNINGS]])
        if failed := counts.get("failed requests"):
            making.unfinished = f"{failed} requests failed"
        elif changed := disturbed(making.videos, project.stores.probes, started):
            making.unfinished = f"{some(changed)} has changed or moved during the run"
        elif touched != self._touched():
            making.unfinished = "Its files changed while it read them"
        rich = {key: dg.serialize_value(one) for key, one in metadata.items() if isinstance(one, dg.MetadataValue)}  # type: ignore[arg-type]
        return Stamp(
            node.version,
            {name: before[name] for name in (*node.deps, *sorted(making.read))},
            stamps.outside_state(project, node),
            times,
            self.context.run.run_id,
            {path.relative_to(project.root).as_posix(): stamps.content_digest(path) for path in making.outputs},
            {key: value for key, value in metadata.items() if key not in rich},
            rich,
            making.unfinished,
            store_formats(),
        )

    def _touched(self) -> dict[str, int]:
        """A file's change time also shows that it was moved away and back."""
        paths = [path for source in self.tables.graph.sources_of(self.node) for path in source.paths]
        return {name: status.st_ctime_ns for name, _, status in statuses(self.tables.project, paths)}

    def _with_shards(self, counts: Mapping[str, int]) -> dict[str, int]:
        """The asset finds in the store all that its shards have just asked, which is no reuse."""
        total = Counter(counts)
        for file in self.tallies.glob(f"{self.context.run.run_id}.*"):
            shard = from_json(file.read_bytes())
            stored = shard.get("model requests", 0) - shard.pop("failed requests", 0)
            total.update(shard | {"model requests": stored, "stored replies used": -stored})
            file.unlink()
        return {name: max(0, count) for name, count in total.items()}


def _announce(name: str, stamp: Stamp, context: Context) -> None:
    seconds, asked = stamp.metadata["seconds"], stamp.metadata.get("model requests")
    requests = f"  {asked} model requests" if asked else ""
    context.log.info(f"Made in {seconds} s. Wrote {some(list(stamp.outputs))}.{requests}")
    console.print(f"{name:<28}{seconds:>8.1f} s{requests}")
    if stamp.unfinished:
        context.log.warning(message := f"{stamp.unfinished}, so the next run makes {name} again.")
        notice(f"  {message}")
