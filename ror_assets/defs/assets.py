"""Turns steps into Dagster assets and checks."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import dagster as dg

from ror_assets.defs.cluster import QUEUES
from ror_assets.defs.execution import make_asset, make_shard
from ror_assets.defs.gpus import gpus_needed, own_gpus
from ror_assets.defs.metadata import asset_metadata
from ror_assets.defs.stamps import code_version, read_stamp
from ror_assets.defs.step import Guarantee, Step
from ror_assets.defs.work import Shard
from ror_assets.errors import RorError
from ror_assets.project.config import load_project
from ror_assets.project.layout import Project

MODEL_POOL = QUEUES["gpu"]
QUEUE_TAG = "dagster-celery/queue"


def _placement(step: Step, project: Project) -> dict[str, str]:
    """The tags by which Celery and Kubernetes send a model step to a GPU."""
    limits = {"nvidia.com/gpu": str(gpus_needed(step.name, project.recipe))}
    return {
        QUEUE_TAG: MODEL_POOL,
        "dagster-k8s/config": json.dumps({"container_config": {"resources": {"limits": limits}}}),
    }


@contextmanager
def _current(folder: Path) -> Iterator[Project]:
    """The project as ror.yaml has it now. What the user can put right fails the step at once, with no retry."""
    try:
        yield load_project(folder)
    except (RorError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def _materialise(step: Step, folder: Path, run_id: str) -> dict[str, Any]:
    with _current(folder) as project, nullcontext() if step.compute == "cpu" else own_gpus(project, step.name):
        stamp, was_made = make_asset(step, project, run_id)
    return {
        "metadata": asset_metadata(step.name, project, stamp, was_made),
        "data_version": dg.DataVersion(stamp.version),
    }


def asset_for(step: Step, project: Project) -> dg.AssetsDefinition:
    uses_model = step.compute != "cpu"
    shared: dict[str, Any] = {
        "name": step.name,
        "description": step.description,
        "group_name": step.group,
        "code_version": code_version(step, project),
        "kinds": {"pytorch" if uses_model else step.kind},
        "tags": {"gpu": "true"} if uses_model else {},
    }
    if step.compute == "sharded model" and project.recipe.execution.shards > 1:
        return _sharded_asset(step, project, shared)

    on_gpu: dict[str, Any] = {"op_tags": _placement(step, project), "pool": MODEL_POOL} if uses_model else {}

    @dg.asset(deps=step.deps, **on_gpu, **shared)
    def asset(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        return dg.MaterializeResult(**_materialise(step, project.root, context.run.run_id))

    return asset


def _sharded_asset(step: Step, project: Project, shared: dict[str, Any]) -> dg.AssetsDefinition:
    execution = project.recipe.execution
    on_gpu: dict[str, Any] = {"out": dg.Out(dg.Nothing), "tags": _placement(step, project), "pool": MODEL_POOL}

    def shard_op(shard: Shard) -> dg.OpDefinition:
        @dg.op(
            name=f"{step.name}_shard_{shard.index}",
            ins={name: dg.In(dg.Nothing) for name in step.deps},
            retry_policy=dg.RetryPolicy(max_retries=execution.retries),
            **on_gpu,
        )
        def answer_shard(context: dg.OpExecutionContext) -> None:
            with _current(project.root) as current, own_gpus(current, step.name):
                make_shard(step, current, context.run.run_id, shard)

        return answer_shard

    @dg.op(name=f"{step.name}_gather", ins={"shards": dg.In(dg.Nothing)}, **on_gpu)
    def gather(context: dg.OpExecutionContext) -> dg.Output[None]:
        made = _materialise(step, project.root, context.run.run_id)
        # An op's data version is in beta, which is nothing that the user can act on.
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            return dg.Output(None, **made)

    @dg.graph_asset(ins={name: dg.AssetIn(dagster_type=dg.Nothing) for name in step.deps}, **shared)
    def asset(**upstream: Any) -> Any:
        return gather([shard_op(Shard(index, execution.shards))(**upstream) for index in range(execution.shards)])

    return asset


def check_for(step: Step, rule: Guarantee, folder: Path) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset=step.name, name=rule.name, description=rule.description, blocking=rule.blocking)
    def check() -> dg.AssetCheckResult:
        with _current(folder) as project:
            stamp = read_stamp(project, step.name)
            if stamp is None:
                raise RorError(f"{step.name} has not been made, so there is nothing to check.")
        result = stamp.findings[rule.name]
        severity = dg.AssetCheckSeverity.ERROR if rule.blocking else dg.AssetCheckSeverity.WARN
        return dg.AssetCheckResult(passed=result.passed, severity=severity, metadata={"detail": result.detail})

    return check
