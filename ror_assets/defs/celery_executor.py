"""The run's end of Celery: dagster-celery's executor, with progress on the terminal and a Ctrl-C that stops steps."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import dagster as dg
from celery import Celery
from celery.result import AsyncResult
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task
from dagster_celery.make_app import make_app

from ror_assets.defs.cluster import QUEUES, celery_arguments
from ror_assets.progress import console, notice
from ror_assets.project.layout import Project


@dataclass(frozen=True)
class _Submitted:
    """dagster-celery revokes a task and then waits for it: hours if it has begun, for ever if no worker is up."""

    result: AsyncResult

    def ready(self) -> bool:
        return self.result.ready()

    def get(self) -> list[str]:
        return self.result.get()

    def revoke(self) -> None:
        self.result.revoke(terminate=True, signal="SIGKILL")
        self.result.backend.mark_as_revoked(self.result.id)


class WorkersExecutor(CeleryExecutor):
    def __init__(self, project: Project) -> None:
        super().__init__(RetryMode.ENABLED, **celery_arguments(project))
        self._project = project

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        for kind in unserved_queues(self._project):
            notice(
                f"No worker takes {kind} steps yet, so they will wait. "
                f"Start one with `ror worker -p {self._project.root} --queue {kind}`."
            )
        for event in core_celery_execution_loop(plan_context, execution_plan, _submit):
            _announce(event)
            yield event


def unserved_queues(project: Project) -> list[str]:
    with celery_app(project) as app:
        workers = app.control.inspect(timeout=2).active_queues() or {}
    served = {queue["name"] for queues in workers.values() for queue in queues}
    return [kind for kind, name in QUEUES.items() if name not in served]


def celery_app(project: Project) -> Celery:
    return make_app(WorkersExecutor(project).app_args())


def _submit(*arguments: Any) -> _Submitted:
    # dagster-celery declares its one task again for every step.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Task name 'execute_plan' is already registered")
        return _Submitted(_submit_task(*arguments))


def _announce(event: dg.DagsterEvent) -> None:
    """What a step prints stays on its worker's terminal."""
    if event.is_step_success:
        name = str(event.step_key).rpartition(".")[2]
        console.print(f"{name:<40}{event.step_success_data.duration_ms / 1000:>8.1f} s")
    elif event.event_type == dg.DagsterEventType.ASSET_CHECK_EVALUATION:
        check = event.asset_check_evaluation_data
        if not check.passed and check.severity == dg.AssetCheckSeverity.WARN:
            notice(f"  Check {check.check_name}: {check.metadata['detail'].value}")
