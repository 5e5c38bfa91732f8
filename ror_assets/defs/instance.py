"""The project's own Dagster instance."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock, Timeout

from ror_assets.databases import is_damaged
from ror_assets.defs.cluster import require_cluster, storage_config
from ror_assets.errors import RorError
from ror_assets.files import write_text
from ror_assets.progress import notice
from ror_assets.project.layout import Project

FROM_COMMAND_LINE = {"ror/from": "command line"}

_UNFINISHED = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
# `nux` is the dialog that asks a new user for an email address.
_PRIVATE: dict[str, Any] = {"telemetry": {"enabled": False}, "nux": {"enabled": False}}
# On a busy machine, loading the graph can take longer than Dagster's three minutes, which would end `ror ui` or a run.
_SECONDS_TO_LOAD = 900
_COMMON = _PRIVATE | {"code_servers": {"local_startup_timeout": _SECONDS_TO_LOAD, "reload_timeout": _SECONDS_TO_LOAD}}
_NO_CAPTURE = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}


def _config(project: Project) -> dict[str, Any]:
    if project.recipe.execution.engine == "celery":
        require_cluster()
        # The pool gets no limit, and so no slots to leak: each worker takes one step at a time.
        return _COMMON | {"storage": storage_config()}
    return _COMMON | {
        "concurrency": {"pools": {"default_limit": project.recipe.execution.model_slots, "granularity": "op"}},
        # Without these, a run that was killed keeps its slot in the pool for ever.
        "run_monitoring": {
            "enabled": True,
            "free_slots_after_run_end_seconds": 10,
            "poll_interval_seconds": 30,
            "start_timeout_seconds": _SECONDS_TO_LOAD,
        },
    }


def dagster_home(project: Project) -> Path:
    home = project.state / "dagster"
    write_text(home / "dagster.yaml", "# Written from ror.yaml on every start.\n" + yaml.safe_dump(_config(project)))
    return home


def open_instance(project: Project) -> dg.DagsterInstance:
    """For runs from the command line, whose progress bars need the terminal that Dagster's log capture would take."""
    home = dagster_home(project)
    # Dagster finds its file by a glob, which misses a path with brackets, so the settings are also passed here.
    overrides = _config(project) | {"compute_logs": _NO_CAPTURE}
    with FileLock(home / "create.lock"):
        _drop_damaged_history(project, home)
        return dg.DagsterInstance.local_temp(str(home), overrides=overrides)


def _drop_damaged_history(project: Project, home: Path) -> None:
    """The records of runs are disposable: the next run records each asset again, and computes nothing for it."""
    databases = (home / name for name in ("history/runs.db", "history/runs/index.db", "schedules/schedules.db"))
    if damaged := next((file for file in databases if file.exists() and is_damaged(file)), None):
        try:
            with ui_lock(project):
                shutil.rmtree(home / damaged.relative_to(home).parts[0])
        except Timeout:
            raise RorError(f"{damaged} is damaged. Stop `ror ui`, and repeat the command to rebuild it.") from None
        notice(f"{damaged} was damaged, so Dagster's history starts afresh. No result is lost.")


def ui_lock(project: Project) -> FileLock:
    """Held for as long as `ror ui` serves the project."""
    return FileLock(project.state / "locks" / "ui.lock", blocking=False)


def close_killed_runs(instance: dg.DagsterInstance, tags: dict[str, str]) -> None:
    _close(instance, instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED, tags=tags)))


def close_runs_of_a_dead_ui(instance: dg.DagsterInstance, project: Project) -> None:
    """Dagster leaves them started for ever, which holds their pool slots and silences their job's sensor."""
    # With Celery, the database may hold the live runs of other projects and machines.
    if project.recipe.execution.engine == "local":
        with suppress(Timeout), ui_lock(project):
            runs = instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
            _close(instance, [run for run in runs if not FROM_COMMAND_LINE.items() <= run.tags.items()])


def _close(instance: dg.DagsterInstance, runs: Iterable[dg.DagsterRun]) -> None:
    for run in runs:
        instance.report_run_failed(run, "The process was killed.")
    for run_id in instance.event_log_storage.get_concurrency_run_ids():
        holder = instance.get_run_by_id(run_id)
        if holder is None or holder.is_finished:
            instance.event_log_storage.free_concurrency_slots_for_run(run_id)
