"""Logs a model's scores on a set of questions as an MLflow run."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ror_assets.files import flatten
from ror_assets.reasoning.specialists.own_prompts import Prompts
from ror_assets.registry.tracking import Registry


def log_evaluation(
    registry: Registry,
    system: str,
    metrics: Mapping[str, Any],
    settings: Mapping[str, Any],
    tags: Mapping[str, str],
    submission: Path | None,
    prompts: Prompts | None = None,
) -> str:
    """Gives the run's id."""
    from mlflow.entities import Metric, Param

    now = round(time.time() * 1000)
    with registry.run(system, tags) as run_id:
        registry.client.log_batch(
            run_id,
            metrics=[Metric(key, value, now, 0) for key, value in flatten(metrics)],
            params=[Param(key, str(value)) for key, value in flatten(settings)],
        )
        if prompts:
            registry.client.log_dict(run_id, prompts.model_dump(), "prompts.json")
        if submission:
            registry.client.log_artifact(run_id, str(submission))
    return run_id
