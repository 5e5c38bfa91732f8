"""Arguments for `@dg.asset` that say what an asset follows, where it runs, and when it is made."""

import json
from collections.abc import Mapping
from importlib.metadata import version as installed
from pathlib import Path
from types import FunctionType
from typing import Any

from ror_assets.boards.board import Board
from ror_assets.boards.loading import board_identity
from ror_assets.defs.cluster import QUEUES
from ror_assets.defs.lineage.code import code_digest
from ror_assets.defs.lineage.sources import content_of
from ror_assets.files import digest
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.project.settings.section import output_value

MODEL_POOL = QUEUES["gpu"]
QUEUE_TAG = "dagster-celery/queue"
GPUS_TAG = "ror/gpus"
SHARDED_TAG = "ror/sharded"
ON_REQUEST = {"ror/on_request": "true"}
"""The `tags` of an asset that a bare `ror run` leaves out."""
SWITCHED_OFF = "switched off"
_WATCHER = "ror_assets.perception.clips"


def version(project: Project, *settings: object) -> str:
    """The `code_version` of an asset with these settings. The hash of its code is added when the graph is built.

    Settings that only change speed do not count. A model counts with its folder's files and the code that runs it.
    """
    return digest(_counted(project, settings))[:16]


def _counted(project: Project, value: object) -> object:
    if isinstance(value, ModelSettings):
        runner = ("ror_assets.vlm.server.model",) if value.server else ("ror_assets.vlm.local.model",)
        libraries = None if value.server else installed("transformers")
        return value.output_settings() | {"name": _weights(project, value.name)}, code_digest(*runner), libraries
    if isinstance(value, PerceptionSettings):
        weights = {role: _weights(project, getattr(value, role).name) for role in ("matcher", "detector")}
        named = value.output_settings()
        return named | {role: named[role] | {"name": name} for role, name in weights.items()}, code_digest(_WATCHER)
    if isinstance(value, ScoringSettings):
        scorer = value.output_settings() | {"bertscore_model": _weights(project, value.bertscore_model), "resamples": 0}
        return scorer, code_digest("ror_assets.scoring.bertscore")
    if isinstance(value, Board):
        return board_identity(value), code_digest("ror_assets.boards.loading")
    if isinstance(value, Path):
        return str(value.relative_to(project.root) if value.is_relative_to(project.root) else value)
    if isinstance(value, FunctionType):
        return code_digest(value)
    if isinstance(value, Mapping):
        return {key: _counted(project, entry) for key, entry in value.items()}
    if isinstance(value, tuple | list):
        return [_counted(project, entry) for entry in value]
    return output_value(value)


def _weights(project: Project, name: str) -> str:
    """A folder counts by what it holds, wherever it lies."""
    return content_of(project, [Path(name)], sampled=True) if Path(name).is_absolute() else name


def on_gpu(*, sharded: bool = False, gpus: int = 1, tags: Mapping[str, str] | None = None) -> dict[str, Any]:
    """For an asset that runs a model: the pool, and the tags by which Celery and Kubernetes send it to a GPU.

    With `execution.shards`, a `sharded` asset first runs once for each shard, on the videos of `tables.is_mine`, to
    fill its stores. Then it runs on all of them, and only then are its tables written.
    """
    container = {"container_config": {"resources": {"limits": {"nvidia.com/gpu": str(gpus)}}}}
    return {
        "kinds": {"pytorch"},
        "pool": MODEL_POOL,
        "tags": {"gpu": "true", GPUS_TAG: str(gpus), **({SHARDED_TAG: "true"} if sharded else {}), **(tags or {})},
        "op_tags": {QUEUE_TAG: MODEL_POOL, "dagster-k8s/config": json.dumps(container)},
    }


def only_if(condition: object, remedy: str) -> dict[str, str]:
    """The `metadata` of an asset that is switched off, with all that follows it, unless the condition holds.

    The UI then shows it, with the remedy, and does not offer to make it.
    """
    return {} if condition else {SWITCHED_OFF: remedy}


def only_with(project: Project, key: str) -> dict[str, str]:
    """`only_if` the project has this input."""
    return only_if(getattr(project.inputs, key), f"{CONFIG_FILE} names no `{key}`.")
