"""The ror.yaml of an evaluation: a project that compares models as they are."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ror_assets.boards.loading import board_of, board_setting
from ror_assets.errors import RorError
from ror_assets.files import expanded
from ror_assets.project.config import load_project
from ror_assets.project.layout import CONFIG_FILE, EVALUATION_FILES, Project
from ror_assets.project.problems import suggest
from ror_assets.project.recipes import load_recipe
from ror_assets.project.yaml_file import read_settings

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def evaluation_settings(
    out: Path,
    questions: Path,
    videos: Path,
    models: Sequence[str],
    recipe: str | None,
    board: str | None,
    limit: int | None,
    variants: Path | None = None,
    prompts: Path | None = None,
) -> dict[str, Any]:
    """The values that start an evaluation in `out`, or change the one that is there. Nothing is written."""
    if not (models or variants):
        raise RorError("Name at least one model: a Hugging Face id, a folder, or a key of the recipe's `models`.")
    if not questions.exists():
        raise RorError(f"{questions} does not exist. Give a file or a folder of questions.")
    if not videos.is_dir():
        raise RorError(f"{videos} is not a folder. Give the folder that each video_id is relative to.")
    old = load_project(out) if (out / CONFIG_FILE).is_file() else None
    _refuse_to_overwrite(out, old)
    own = (old and read_settings(out / CONFIG_FILE).get("models")) or {}
    base = old.recipe if old and not recipe else load_recipe(recipe)
    keys, models = [*base.models, *own], models or [next(iter(base.specialists.values())).model]
    values: dict[str, Any] = {
        "annotations": questions,
        "videos": videos,
        "models": own | {name: entry for name in models if (entry := model_entry(name, keys, own.get(name) or {}))},
        "evaluate": {"models": list(models)} | ({} if limit is None else {"limit": limit}),
        "variants": variants,
        "prompts": prompts,
    }
    if board and not (old and board == board_of(old).name):
        values["board"] = board_setting(board, out)
    return values


def _refuse_to_overwrite(out: Path, old: Project | None) -> None:
    if old and old.recipe.evaluate.models:
        return
    if old and old.inputs.annotations:
        raise RorError(f"{out} is a training project, whose scores would be replaced. Give --out another folder.")
    if taken := [name for name in EVALUATION_FILES if (out / name).exists()]:
        raise RorError(f"{out / taken[0]} would be overwritten. Move it, or give --out another folder.")


def model_entry(name: str, keys: Sequence[str], own: dict[str, Any], beside: Path = Path()) -> dict[str, Any] | None:
    """What ror.yaml needs under `models` for this name to be a key there."""
    folder = beside / expanded(name)
    # The same relative name can mean another folder than it did last time.
    if name and folder.is_dir() and (name not in keys or Path(own.get("name", "")).is_absolute()):
        if not (folder / "config.json").is_file():
            raise RorError(f"{folder} has no config.json. Give the folder that a whole model was saved to.")
        return own | {"name": str(folder.resolve())}
    if name in keys:
        return None
    if _HUB_ID.fullmatch(name):
        return {"name": name}
    raise RorError(
        f"The model {name!r} is no folder, no Hugging Face id such as OWNER/NAME, and no key of the recipe. "
        + suggest(name, keys)
    )
