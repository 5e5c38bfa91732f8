"""From the values in ror.yaml to a project."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ror_assets.errors import RorError
from ror_assets.files import expanded
from ror_assets.project.layout import Project
from ror_assets.project.problems import explain, refuse
from ror_assets.project.recipes import default_recipe, overlay, parse_recipe, recipe_values
from ror_assets.project.settings.inputs import Inputs
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.recipe import Recipe

_OWN_KEYS = ("format", "recipe", *Inputs.model_fields)


def parse_project(path: Path, values: Mapping[str, Any]) -> Project:
    """One error lists all that is wrong with the values of the ror.yaml at `path`."""
    root = path.parent
    problems: list[str] = []
    inputs = None
    try:
        given = {key: values[key] for key in Inputs.model_fields if values.get(key) not in (None, "")}
        inputs = _anchored(Inputs.model_validate(given), root)
    except ValidationError as error:
        problems += explain(error, Inputs)
    name = str(values.get("recipe") or default_recipe())
    try:
        base = recipe_values(name, root)
    except RorError as error:
        problems.append(f"recipe: {error}")
        base = recipe_values("cpu", root)
    overrides = {key: value for key, value in values.items() if key not in _OWN_KEYS}
    recipe, more = parse_recipe(overlay(base, overrides), _OWN_KEYS)
    if problems or inputs is None or recipe is None:
        raise refuse(path, [*problems, *more])
    return Project(root, inputs, _with_local_models(recipe, root), name)


def _anchored(inputs: Inputs, root: Path) -> Inputs:
    paths: dict[str, Any] = {name: root / expanded(value) for name, value in inputs if isinstance(value, Path)}
    for name in ("incident_videos", "fixed_cameras", "moving_cameras"):
        paths[name] = tuple(root / expanded(path) for path in getattr(inputs, name))
    return inputs.model_copy(update=paths)


def _with_local_models(recipe: Recipe, root: Path) -> Recipe:
    """A model's name that is a folder in the project means that folder, wherever the command runs."""

    def placed(name: str) -> str:
        return str(folder) if (folder := root / expanded(name)).is_dir() else name

    def local(model: ModelSettings) -> ModelSettings:
        return model.model_copy(update={"name": placed(model.name)})

    models = {key: local(model) for key, model in recipe.models.items()}
    eyes = {role: local(getattr(recipe.perception, role)) for role in ("matcher", "detector")}
    perception = recipe.perception.model_copy(update=eyes)
    scoring = recipe.scoring.model_copy(update={"bertscore_model": placed(recipe.scoring.bertscore_model)})
    readers = {key: placed(getattr(recipe.facts, key)) for key in ("entailment_model", "embedding_model")}
    facts = recipe.facts.model_copy(update=readers)
    return recipe.model_copy(update={"models": models, "perception": perception, "scoring": scoring, "facts": facts})
