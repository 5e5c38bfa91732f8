"""Loads a recipe by name or from a file, and lays overrides on it."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ror_assets.errors import RorError
from ror_assets.files import expanded
from ror_assets.project.problems import explain, naming_problems, refuse, suggest
from ror_assets.project.settings.recipe import Recipe
from ror_assets.project.shipped import RECIPES
from ror_assets.project.yaml_file import read_settings

GPU_RECIPE = "gpu-24gb"
_MIB_FOR_GPU_RECIPE = 22_000


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def default_recipe() -> str:
    """`gpu-24gb` where such a GPU is present, else `cpu`. Asks the driver, as importing torch takes seconds."""
    if not shutil.which("nvidia-smi"):
        return "cpu"
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    sizes = subprocess.run(query, capture_output=True, text=True, check=False).stdout.split()
    return GPU_RECIPE if any(size.isdigit() and int(size) >= _MIB_FOR_GPU_RECIPE for size in sizes) else "cpu"


def recipe_file(name: str, folder: Path) -> Path:
    if name.lower() in recipe_names():
        return RECIPES / f"{name.lower()}.yaml"
    path = folder / expanded(name)
    if not path.is_file():
        raise RorError(f"`{name}` is neither a shipped recipe nor a file. {suggest(name, recipe_names())}")
    return path.resolve()


def recipe_values(name: str, folder: Path) -> dict[str, Any]:
    """A recipe's raw values, laid over those of the recipe that it `extends`."""
    return reduce(overlay, reversed(_lineage(name, folder).values()))


def own_recipe_values(name: str, folder: Path) -> tuple[str | None, dict[str, Any]]:
    """The shipped recipe that this one is or extends, if any, and what the user's files lay over it."""
    lineage = _lineage(name, folder)
    own = [values for path, values in lineage.items() if path.parent != RECIPES]
    shipped = next((path.stem for path in lineage if path.parent == RECIPES), None)
    return shipped, reduce(overlay, reversed(own)) if own else {}


def _lineage(name: str | None, folder: Path) -> dict[Path, dict[str, Any]]:
    """The values of a recipe's file, then of the one that it extends, and so on."""
    lineage: dict[Path, dict[str, Any]] = {}
    while name:
        if (path := recipe_file(str(name), folder)) in lineage:
            raise RorError(f"{path} extends itself. Remove one `extends`.")
        lineage[path] = read_settings(path)
        name, folder = lineage[path].pop("extends", None), path.parent
    return lineage


def overlay(base: Mapping[str, Any], overrides: Mapping[str, Any], parent: str = "") -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        old = merged.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            merged[key] = overlay(old, value, key)
        elif value is False and isinstance(old, dict) and (parent in ("models", "specialists") or key == "server"):
            del merged[key]
        # A heading whose lines are all commented out reads as null, and changes nothing.
        elif value is not None or (parent and not isinstance(old, dict)):
            merged[key] = value
    return merged


def parse_recipe(values: Mapping[str, Any], other_keys: Sequence[str] = ()) -> tuple[Recipe | None, list[str]]:
    """The recipe, or None and all that is wrong with it."""
    problems = list(naming_problems(values))
    try:
        recipe = Recipe.model_validate(values)
    except ValidationError as error:
        return None, [*explain(error, Recipe, other_keys), *problems]
    problems = list(naming_problems(recipe.model_dump(mode="json")))
    return (None if problems else recipe), problems


def load_recipe(name: str | None = None) -> Recipe:
    name = name or default_recipe()
    recipe, problems = parse_recipe(recipe_values(name, Path.cwd()))
    if recipe is None:
        raise refuse(f"The recipe {name}", problems)
    return recipe
