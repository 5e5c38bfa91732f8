"""The Redis and the PostgreSQL that a run and its Celery workers share.

Their addresses may hold passwords, so they are read from the environment where they are used, and never quoted.
"""

import os
from contextlib import closing
from importlib.util import find_spec
from typing import Any

from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.project.layout import Project

REDIS_VARIABLE = "ROR_REDIS_URL"
POSTGRES_VARIABLE = "ROR_POSTGRES_URL"
QUEUES = {"cpu": "dagster", "gpu": "gpu"}
"""Celery's name for the queue of each kind of work. `dagster` is where dagster-celery sends a step with no tag."""

_STORAGE_VARIABLE = "ROR_DAGSTER_STORAGE_URL"
_EXTRA = ("dagster_celery", "dagster_postgres", "redis")
_FORMS = {
    REDIS_VARIABLE: (("redis://", "rediss://"), "redis://:PASSWORD@HOST:6379/0"),
    POSTGRES_VARIABLE: (("postgresql://", "postgres://"), "postgresql://USER:PASSWORD@HOST:5432/DATABASE"),
}
_SECONDS_TO_CONNECT = 10


def require_cluster() -> None:
    """Stops, with all that is wrong, unless the extra is installed and both servers answer."""
    problems = _missing() or [problem for problem in (_redis_problem(), _postgres_problem()) if problem]
    if problems:
        raise RorError("\n  ".join(["`execution.engine: celery` cannot start:", *problems]))


def _missing() -> list[str]:
    problems = []
    if not all(map(find_spec, _EXTRA)):
        problems.append("The extra is not installed. Run `pip install '.[celery]'` in a clone on every machine.")
    for variable, (schemes, example) in _FORMS.items():
        address = os.environ.get(variable, "")
        if not address.startswith(schemes):
            fault = f"does not begin with {schemes[0]}" if address else "is not set"
            problems.append(f"{variable} {fault}. Export it on every machine, as {example}.")
    return problems


def _redis_problem() -> str | None:
    import redis

    waits = {"socket_connect_timeout": _SECONDS_TO_CONNECT, "socket_timeout": _SECONDS_TO_CONNECT}
    try:
        with redis.Redis.from_url(os.environ[REDIS_VARIABLE], **waits) as client:
            client.ping()
    except redis.AuthenticationError:
        return f"Redis refuses the password in {REDIS_VARIABLE}. Correct it, with any @, / or : percent-encoded."
    except (redis.RedisError, ValueError):
        return f"No Redis answers at {REDIS_VARIABLE}. Start it, or correct the address."
    return None


def _postgres_problem() -> str | None:
    import psycopg2

    try:
        with closing(psycopg2.connect(os.environ[POSTGRES_VARIABLE], connect_timeout=_SECONDS_TO_CONNECT)):
            return None
    except psycopg2.Error:
        return (
            f"PostgreSQL cannot be opened at {POSTGRES_VARIABLE}. Check that it runs, that the database exists and "
            f'that the password is right: `psql "${POSTGRES_VARIABLE}"` gives the reason.'
        )


def storage_config() -> dict[str, Any]:
    """Dagster's `storage`, which names a variable of this process and its children, and not the address.

    For a plain postgresql:// SQLAlchemy 2.1 takes psycopg 3, and dagster-postgres brings psycopg2.
    """
    os.environ[_STORAGE_VARIABLE] = "postgresql+psycopg2://" + os.environ[POSTGRES_VARIABLE].partition("://")[2]
    return {"postgres": {"postgres_url": {"env": _STORAGE_VARIABLE}}}


def celery_arguments(project: Project) -> dict[str, Any]:
    """What both ends make their Celery app from."""
    lost_after = project.recipe.execution.lost_after_seconds
    # A worker reads one project's recipe, so it must not be handed another project's steps.
    prefix = {"global_keyprefix": f"ror-{digest(str(project.root))[:12]}:"}
    transport = {
        "visibility_timeout": lost_after,
        "unacked_mutex_expire": lost_after,
        # Left alone, workers look for lost steps every 100 s.
        "unacked_restore_interval": 1,
        "unacked_restore_throttle": 1,
    }
    settings = {
        "broker_transport_options": transport | prefix,
        "result_backend_transport_options": prefix,
        "task_acks_late": True,
        "task_reject_on_worker_lost": True,
        "worker_prefetch_multiplier": 1,
        # A new process for each step gives back all GPU memory, and reads the recipe as it is now.
        "worker_max_tasks_per_child": 1,
        "worker_redirect_stdouts": False,
    }
    return {"broker": os.environ[REDIS_VARIABLE], "backend": os.environ[REDIS_VARIABLE], "config_source": settings}
