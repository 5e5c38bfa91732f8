"""The worker's end of Celery: one step at a time, kept for as long as the worker lives."""

import importlib
import os
import signal
import socket
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from celery import Celery, Task, states
from celery.exceptions import Ignore
from celery.worker import state
from dagster_celery.tasks import create_task
from redis import RedisError

from ror_assets.defs.celery_executor import celery_app
from ror_assets.defs.cluster import QUEUES
from ror_assets.defs.instance import open_instance
from ror_assets.errors import RorError
from ror_assets.progress import console
from ror_assets.project.layout import Project

_RENEWALS_PER_LEASE = 4
_SECONDS_ATTEMPTS_ARE_KEPT = 30 * 24 * 3600


class StepTask(Task):
    retries_allowed: int

    def before_start(self, task_id: str, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        # Ctrl-C reaches the step's process too, where Dagster would take it to end the whole run.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        if self.backend.get_state(task_id) == states.REVOKED:
            raise Ignore
        # Celery hands on a lost step without end, and one that runs out of memory would take every worker in turn.
        key = self.backend.get_key_for_task(task_id, ".attempts")
        attempt = self.backend.incr(key)
        self.backend.expire(key, _SECONDS_ATTEMPTS_ARE_KEPT)
        if attempt > 1 + self.retries_allowed:
            (step,) = kwargs["execute_step_args_packed"]["step_keys_to_execute"]
            raise RorError(
                f"{step} lost its worker {attempt - 1} times. If the system killed it for want of memory, "
                "see `ror doctor`. Otherwise run again, or raise `execution.retries`."
            )


def serve_steps(project: Project, kinds: Collection[str]) -> int:
    """Runs until it is stopped, and returns the exit status."""
    execution = project.recipe.execution
    open_instance(project).dispose()
    # Runs that the UI starts find the project by this.
    os.environ["ROR_PROJECT"] = str(project.root)
    # Each step's process is forked from this one, and inherits its imports.
    importlib.import_module("ror_assets.defs.launch")
    app = celery_app(project)
    create_task(app, base=StepTask, retries_allowed=execution.retries, shared=False)
    worker = app.Worker(
        hostname=f"ror-{os.getpid()}@{socket.gethostname()}",
        queues=[QUEUES[kind] for kind in kinds],
        concurrency=1,
        loglevel="WARNING",
        quiet=True,  # The banner shows the addresses.
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    threading.Thread(target=_renew_leases, args=(app, execution.lost_after_seconds), daemon=True).start()
    console.print(f"Taking {' and '.join(kinds)} steps of {project.root}. Ctrl-C stops after the current one.")
    worker.start()
    return worker.exitcode or 0


def _renew_leases(app: Celery, lease_seconds: int) -> None:
    """Redis hands on any task that was taken longer ago than the lease, however healthy. This moves that time up.

    A thread, because the worker's own timers stop while it finishes its last step.
    """
    with app.connection_for_write() as connection:
        while True:
            time.sleep(lease_seconds / _RENEWALS_PER_LEASE)
            # Redis may be restarting, or a step may end while the set is read. The next round makes up for it.
            with suppress(RedisError, OSError, RuntimeError, *connection.connection_errors):
                if held := {request.message.delivery_tag: time.time() for request in state.reserved_requests}:
                    channel = connection.default_channel
                    channel.client.zadd(channel.unacked_index_key, held, xx=True)
