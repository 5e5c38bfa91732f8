"""The project's own Dagster instance."""

from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock

from ror_assets.defs.cluster import require_cluster, storage_config
from ror_assets.files import write_text
from ror_assets.project.layout import Project

_NO_CAPTURE = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}


def _config(project: Project) -> dict[str, Any]:
    if project.recipe.execution.engine == "celery":
        require_cluster()
        # The pool gets no limit, and so no slots to leak: each worker takes one step at a time.
        return {"telemetry": {"enabled": False}, "storage": storage_config()}
    return {
        "telemetry": {"enabled": False},
        "concurrency": {"pools": {"default_limit": project.recipe.execution.model_slots, "granularity": "op"}},
        # Without these, a run that was killed keeps its slot in the pool for ever.
        "run_monitoring": {"enabled": True, "free_slots_after_run_end_seconds": 10, "poll_interval_seconds": 30},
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
        return dg.DagsterInstance.local_temp(str(home), overrides=overrides)
