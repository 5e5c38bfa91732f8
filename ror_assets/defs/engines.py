"""Which of Dagster's executors runs the steps."""

import dagster as dg

from ror_assets.defs.assets import MODEL_POOL
from ror_assets.project.settings.operations import ExecutionSettings


def executor_for(settings: ExecutionSettings) -> dg.ExecutorDefinition:
    if settings.shards == 1:
        # A subprocess costs seconds a step, and with one model at a time it would gain nothing.
        return dg.in_process_executor
    limit = {"key": "dagster-celery/queue", "value": MODEL_POOL, "limit": settings.model_slots}
    return dg.multiprocess_executor.configured({"tag_concurrency_limits": [limit]})
