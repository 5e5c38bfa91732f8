"""Logs a trained adapter as an MLflow run and a model version."""

import time
from collections.abc import Mapping
from typing import Any

from ror_assets.files import flatten, folder_digest
from ror_assets.reasoning.training.adapters import Adapter
from ror_assets.registry.tracking import Registry

ARTIFACT = "adapter"


def log_adapter(
    registry: Registry, name: str, adapter: Adapter, recipe: Mapping[str, Any], tags: Mapping[str, str] | None = None
) -> int:
    """The adapter's version of the registered model `name`. Logging the same adapter again adds nothing."""
    from mlflow.entities import Metric, Param

    digest = folder_digest(adapter.path)
    labels = {
        **(tags or {}),
        "adapter": adapter.path.name,
        "adapter_digest": digest,
        "base_model": adapter.base_model,
        "data_digest": adapter.data_digest,
        "transformers_version": adapter.transformers_version,
    }
    facts = {"data_digest": adapter.data_digest, "clips": adapter.clips, "targets": adapter.targets}
    params = [Param(key, str(value)) for key, value in flatten({**adapter.recipe, **facts})]
    now = round(time.time() * 1000)
    metrics = [Metric("logit_change", adapter.logit_change, now, 0)]
    for key, curve in (("train_loss", adapter.train_loss), ("validation_loss", adapter.validation_loss)):
        metrics += [Metric(key, loss.value, now, loss.step) for loss in curve]

    with registry.lock:
        for version in registry.versions(name):
            if version.tags.get("adapter_digest") == digest and registry.is_whole(version):
                return int(version.version)
        with registry.run(name, labels) as run_id:
            registry.client.log_batch(run_id, metrics=metrics, params=params)
            registry.client.log_dict(run_id, dict(recipe), "recipe.json")
            registry.client.log_artifacts(run_id, str(adapter.path), ARTIFACT)
            return registry.add_version(name, run_id, ARTIFACT, labels)
