"""Brings assets up to date from Python or the command line, as a Dagster run that the UI shows like any other."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from ror_assets.defs.build import Declared, declare
from ror_assets.defs.instance import FROM_COMMAND_LINE, close_killed_runs, close_runs_of_a_dead_ui, open_instance
from ror_assets.defs.lineage.graph import Graph, Node
from ror_assets.defs.lineage.stamps import fresh_stamp, read_stamp
from ror_assets.defs.lineage.upgrades import retraining_warnings
from ror_assets.defs.operations.observing import observe_champion
from ror_assets.defs.served_weights import require_served_weights
from ror_assets.errors import RorError, full_disk_explained, is_full_disk, no_space
from ror_assets.files import digest
from ror_assets.progress import console, notice
from ror_assets.project.config import load_project
from ror_assets.project.layout import RUN_LOCK, Project
from ror_assets.project.migrations.formats import note_format

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_JOB = "ror_run"


def default_assets(project: Project, *groups: str) -> list[str]:
    """All that the project has inputs for, in these groups or in all, but for what is made only on request."""
    return declare(project).defaults(*groups)


def bring_up_to_date(
    project: Project,
    names: Sequence[str] = (),
    resources: Mapping[str, object] | None = None,
    instance: dg.DagsterInstance | None = None,
    first: Callable[[Project, Sequence[Node]], None] | None = None,
) -> dict[str, bool]:
    """Make these assets, or the default ones, and what they need. Says of each whether it had to be made.

    `resources` and `instance` replace the project's own, in a run that stays in this process. `first` is given the
    needed assets before any is made.
    """
    with full_disk_explained(project.root), one_run_at_a_time(project.root):
        note_format(project.root)
        declared = declare(project)
        needed = declared.needed(names)
        if first:
            first(project, needed)
        for warning in retraining_warnings(project, (node.name for node in needed)).values():
            notice(warning)
        if not resources and any(node.gpus for node in needed):
            require_served_weights(project)
        with nullcontext(instance) if instance else open_instance(project) as opened:
            # This process holds the run lock, so any earlier run from the command line that never ended was killed.
            close_killed_runs(opened, _tags(project))
            close_runs_of_a_dead_ui(opened, project)
            if any(node.name == "registered_system" for node in needed):
                observe_champion(project, opened)
            stale = stale_assets(declared, needed, opened)
            runs = [
                _execute(declared, part, opened, resources) for part in _videos_first(declared.graph, stale) if part
            ]
        stamps = {node.name: read_stamp(project, node.name) for node in needed}
    made = {name: stamp.run_id in runs if stamp else True for name, stamp in stamps.items()}
    if not any(made.values()):
        console.print(f"All {len(needed)} assets are up to date.")
    for name, stamp in stamps.items():
        counts = stamp.metadata if stamp else {}
        if 0 < counts.get("failed requests", 0) == counts["model requests"] + counts["stored replies used"]:
            raise RorError(
                f"Every request of {name} failed, so the results that follow from it mean nothing. "
                "Check the model or its server with `ror doctor`, then run again."
            )
    return made


@contextmanager
def one_run_at_a_time(folder: Path) -> Iterator[None]:
    """Re-entrant, so that a command can hold it from changing ror.yaml to reading its results."""
    lock = FileLock(folder / RUN_LOCK, is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        notice("Another `ror` command is working on this project. Waiting for it to end.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def stale_assets(declared: Declared, needed: Sequence[Node], instance: dg.DagsterInstance) -> list[str]:
    """What has changed or is not on Dagster's record as it is, and all that follows."""
    project, graph = declared.project, declared.graph
    keys = [dg.AssetKey.from_user_string(node.name) for node in needed]
    recorded = {}
    for entry in (record.asset_entry for record in instance.get_asset_records(keys)):
        # After a kill, the last run that planned an asset or its checks did not get to them.
        if (event := entry.last_materialization) and event.asset_materialization and entry.last_run_id == event.run_id:
            tags = event.asset_materialization.tags or {}
            recorded[entry.asset_key.to_user_string()] = (
                tags.get("dagster/code_version"),
                tags.get("dagster/data_version"),
            )
    checks = [key for check in declared.checks for key in check.check_keys if key.asset_key in keys]
    executed = instance.event_log_storage.get_latest_asset_check_execution_by_key(checks)
    for key in checks:
        if key not in executed or executed[key].status.value == "PLANNED":
            recorded.pop(key.asset_key.to_user_string(), None)
    stale: list[str] = []
    for node in needed:
        stamp = None if any(dep in stale for dep in node.deps) else fresh_stamp(project, graph, node)
        if stamp is None or recorded.get(node.name) != (node.lineage, stamp.data_version):
            stale.append(node.name)
    return stale


def _videos_first(graph: Graph, names: list[str]) -> list[list[str]]:
    """`frames` lists the missing videos, and must do so before any model loads, also one that does not need it."""
    if "frames" in names:
        first = [node.name for node in graph.upstream(["frames"])]
        for name in (name for name in names if graph.nodes[name].gpus and name not in first):
            if graph.nodes["frames"] not in graph.upstream([name]):
                return [[name for name in names if (name in first) == is_first] for is_first in (True, False)]
    return [names]


def _execute(
    declared: Declared, names: list[str], instance: dg.DagsterInstance, resources: Mapping[str, object] | None
) -> str:
    """Gives the run's id."""
    project = declared.project
    shared = {"instance": instance, "run_config": _QUIET, "tags": _tags(project), "raise_on_error": False}
    if resources or project.recipe.execution.in_one_process:
        result = _selection(declared, names, resources).execute_in_process(**shared)  # type: ignore[arg-type]
        return _succeeded(result, project, names)
    # Dagster caches a job by these arguments, so they name the versions too.
    arguments = (
        str(project.root),
        names,
        digest([node.lineage for node in declared.graph.nodes.values()], project.recipe),
    )
    job = dg.build_reconstructable_job(__name__, "_job", reconstructable_args=arguments)  # type: ignore[arg-type]
    with dg.execute_job(job, **shared) as spread:  # type: ignore[arg-type]
        return _succeeded(spread, project, names)


def _selection(
    declared: Declared, names: Sequence[str], resources: Mapping[str, object] | None = None
) -> dg.JobDefinition:
    keys = map(dg.AssetKey.from_user_string, names)
    job = dg.define_asset_job(_JOB, dg.AssetSelection.assets(*keys), description="What `ror run` found out of date.")
    return declared.definitions(job, resources=resources, all_on=True).resolve_job_def(_JOB)


def _job(folder: str, names: Sequence[str], versions: str) -> dg.JobDefinition:
    return _selection(declare(load_project(Path(folder))), names)


def _tags(project: Project) -> dict[str, str]:
    # Projects may share a PostgreSQL, and must not take each other's runs for killed ones.
    shared = {"ror/project": digest(str(project.root))[:12]} if project.recipe.execution.engine == "celery" else {}
    return FROM_COMMAND_LINE | shared


def _succeeded(result: dg.JobExecutionResult | dg.ExecuteInProcessResult, project: Project, names: list[str]) -> str:
    if result.success:
        return result.run_id
    stamps = {name: stamp for name in names if (stamp := read_stamp(project, name))}
    messages = [
        f"A check on {name} failed. {why}" for name, one in stamps.items() for why in one.failed_checks.values()
    ]
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data:
            messages.append(failure.user_failure_data.description or "")
        elif failure.error and "Interrupt" in (failure.error.cls_name or ""):
            raise KeyboardInterrupt
        elif failure.error and failure.error.cls_name != "DagsterAssetCheckFailedError":
            messages.append(f"{event.step_key} crashed:\n{(failure.error.cause or failure.error).to_string()}")
    for event in result.all_events:
        if event.event_type == dg.DagsterEventType.RUN_CANCELED:
            raise KeyboardInterrupt
        if event.is_job_failure and (error := event.job_failure_data.error):
            if "Interrupt" in (error.cls_name or ""):
                raise KeyboardInterrupt
            # What a worker raises outside a step reaches the run only as this text.
            messages += re.findall(r"RorError: (.+)", error.message) or [error.to_string()] * (not messages)
    if any(map(is_full_disk, messages)):
        raise no_space(project.root)
    raise RorError("\n".join(dict.fromkeys(messages)) or "The run stopped early. `ror run` goes on from here.")
