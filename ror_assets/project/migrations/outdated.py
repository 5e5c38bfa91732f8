"""Whether an adapter was already out of date at the upgrade: its settings or items had changed, and nothing had run."""

import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ror_assets.files import digest, flatten
from ror_assets.project.layout import Project
from ror_assets.project.migrations.retired import retirement

_RECORD = "training.json"
_WEIGHTS = ("revision", "precision", "quantization")


def was_outdated(project: Project, asset: str, specialist: str, items: str, folder: Path) -> bool:
    """By what the release recorded. `folder` is the adapter's, and `project` states that release's values."""
    recipe, record, stamp = project.recipe, _read(folder / _RECORD), _stamp(project, asset)
    chosen = recipe.specialists[specialist]
    model, taught = recipe.models[chosen.model], stamp.get("inputs", {}).get(items)
    now = {"model": {"quantization": model.quantization}, "training": chosen.training.model_dump(), "seed": recipe.seed}
    return (
        _differs(record.get("recipe", {}), now)
        or Path(record.get("base_model", model.name)).name != Path(model.name).name
        or taught not in (None, digest(_stamp(project, items).get("outputs"))[:16])
        or _logged_recipe_differs(project, specialist, record, stamp.get("run_id"))
    )


def _logged_recipe_differs(project: Project, specialist: str, record: Mapping[str, Any], last_run: str | None) -> bool:
    """MLflow has the whole recipe of the run that trained it."""
    logged = project.mlflow.glob(f"artifacts/*/artifacts/adapter/{_RECORD}")
    if not (run := next((path.parents[2] for path in logged if _read(path) == record), None)):
        return False
    recipe, then = project.recipe, _read(run / "artifacts" / "recipe.json")
    chosen = recipe.specialists[specialist]
    shown: dict[str, Any] = {"specialists": {specialist: chosen.model_dump(include={"target", "sees", "sees_video"})}}
    if chosen.sees_video and chosen.sees != "facts":
        shown["frames"] = recipe.frames.output_settings()
    # A later run may have found that these leave the adapter as it is, and would have logged nothing.
    if _dagster_run(project, run.name) == last_run:
        models = {chosen.model: recipe.models[chosen.model].model_dump(include={*_WEIGHTS})}
        if chosen.sees != "frames":
            shown["facts"] = {"tokens": recipe.facts.tokens}
        if chosen.needs_traces:
            shown["traces"], writer = recipe.traces.model_dump(mode="json"), recipe.traces.model
            if recipe.traces.style == "whole":
                models[writer] = recipe.models[writer].model_dump(include={"name", *_WEIGHTS})
        shown["models"] = models
    return _differs(then, shown)


def _differs(then: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """In a value that both have, and that the migration has not replaced. A model's folder may have moved."""
    values = dict(flatten(now))
    shared = ((key, value, values[key]) for key, value in flatten(then) if key in values)
    return any(
        Path(old).name != Path(new).name if key.endswith(".name") else old != new
        for key, old, new in shared
        if not retirement(tuple(key.split(".")), old)
    )


def _dagster_run(project: Project, mlflow_run: str) -> str:
    """Read from the file, as MLflow's own client would first want to upgrade it."""
    address = f"{(project.mlflow / 'mlflow.db').as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        query = "SELECT value FROM tags WHERE key = 'dagster_run_id' AND run_uuid = ?"
        return next((value for (value,) in database.execute(query, [mlflow_run])), "")
    return ""


def _stamp(project: Project, asset: str) -> dict[str, Any]:
    return _read(project.state / "stamps" / f"{asset}.json")


def _read(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())
    return {}
