"""Reads and writes ror.yaml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ror_assets.errors import RorError
from ror_assets.files import write_text
from ror_assets.project.editing import REMOVE, Place, edited
from ror_assets.project.formats import format_of
from ror_assets.project.layout import CONFIG_FILE, FORMAT, Project
from ror_assets.project.problems import explain, refuse
from ror_assets.project.recipes import default_recipe, overlay, parse_recipe, recipe_file, recipe_names, recipe_values
from ror_assets.project.settings.inputs import Inputs
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.recipe import Recipe
from ror_assets.project.yaml_file import parse_settings, read_settings, read_text

_OWN_KEYS = ("format", "recipe", *Inputs.model_fields)

_HINT = """\
# Any value of the recipe can be overridden here, for example:
# frames:
#   count: 16
"""


def load_project(folder: Path) -> Project:
    """The project in a folder. One error lists all that is wrong with its settings."""
    path = folder.resolve() / CONFIG_FILE
    if not path.is_file():
        raise RorError(f"{path.parent} has no {CONFIG_FILE}. Start a project with `ror init`, or name one with -p DIR.")
    return _parse(path, read_settings(path))


def inputs_in(folder: Path) -> Inputs:
    """How the project in a folder reads the user's files. Outside a project, the defaults."""
    return load_project(folder).inputs if (folder / CONFIG_FILE).is_file() else Inputs()


def create_project(folder: Path, recipe: str | None, values: Mapping[str, Any]) -> Project:
    """Write a new ror.yaml. Paths among the values are taken from the current folder."""
    if (folder / CONFIG_FILE).exists():
        raise RorError(f"{folder / CONFIG_FILE} already exists. Edit it, or choose another folder.")
    return point_project(folder, recipe, values)


def point_project(folder: Path, recipe: str | None, values: Mapping[str, Any]) -> Project:
    """Start a project with these values, or set them in the one that is there. None unsets one.

    Wrong settings are not written.
    """
    path = folder.resolve() / CONFIG_FILE
    old = read_settings(path) if path.exists() else {}
    new = {"format": format_of(path, old) if path.exists() else FORMAT, "recipe": old.get("recipe") or default_recipe()}
    new |= {key: _portable(value, path.parent) or REMOVE for key, value in values.items()}
    if recipe:
        new["recipe"] = _recipe_reference(recipe)
    return change_settings(folder, {(key,): value for key, value in new.items() if value != old.get(key, REMOVE)})


def change_settings(folder: Path, changes: Mapping[Place, Any]) -> Project:
    """Write values into ror.yaml, keeping its comments. Wrong settings are not written."""
    path = folder.resolve() / CONFIG_FILE
    before = read_text(path) if path.exists() else _HINT
    after = edited(before, changes) if changes else before
    project = _parse(path, parse_settings(path, after))
    if after != before:
        write_text(path, after)
    return project


def _recipe_reference(name: str) -> str:
    """A shipped recipe's name, or the full path of a recipe file."""
    return name.lower() if name.lower() in recipe_names() else str(recipe_file(name, Path.cwd()))


def _portable(value: Any, root: Path) -> Any:
    """Paths inside the project are written relative to it, so that the folder can move."""
    if isinstance(value, list):
        return [_portable(entry, root) for entry in value]
    if not isinstance(value, Path):
        return value
    path = resolved(value)
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def resolved(path: Path) -> Path:
    """A link to a file keeps its own name, which gives a clip its id and an annotation file its format."""
    path = path.expanduser()
    return path.parent.resolve() / path.name if path.is_file() else path.resolve()


def _parse(path: Path, values: Mapping[str, Any]) -> Project:
    root, format = path.parent, format_of(path, values)
    problems: list[str] = []
    inputs = None
    try:
        given = {key: values[key] for key in Inputs.model_fields if values.get(key) not in (None, "")}
        inputs = _anchored(Inputs.model_validate(given), root)
    except ValidationError as error:
        problems += explain(error, Inputs)
    name = str(values.get("recipe") or default_recipe())
    try:
        base = recipe_values(name, root, format=format)
    except RorError as error:
        problems.append(f"recipe: {error}")
        base = recipe_values("cpu", root)
    overrides = {key: value for key, value in values.items() if key not in _OWN_KEYS}
    recipe, more = parse_recipe(overlay(base, overrides), _OWN_KEYS)
    if problems or inputs is None or recipe is None:
        raise refuse(path, [*problems, *more])
    return Project(root, inputs, _with_local_models(recipe, root), name, format)


def _anchored(inputs: Inputs, root: Path) -> Inputs:
    paths: dict[str, Any] = {name: root / value.expanduser() for name, value in inputs if isinstance(value, Path)}
    for name in ("incident_videos", "fixed_cameras", "moving_cameras"):
        paths[name] = tuple(root / path.expanduser() for path in getattr(inputs, name))
    return inputs.model_copy(update=paths)


def _with_local_models(recipe: Recipe, root: Path) -> Recipe:
    """A model's name that is a folder in the project means that folder, wherever the command runs."""

    def placed(name: str) -> str:
        return str(folder) if (folder := root / Path(name).expanduser()).is_dir() else name

    def local(model: ModelSettings) -> ModelSettings:
        return model.model_copy(update={"name": placed(model.name)})

    models = {key: local(model) for key, model in recipe.models.items()}
    eyes = {role: local(getattr(recipe.perception, role)) for role in ("matcher", "detector")}
    perception = recipe.perception.model_copy(update=eyes)
    scoring = recipe.scoring.model_copy(update={"bertscore_model": placed(recipe.scoring.bertscore_model)})
    readers = {key: placed(getattr(recipe.facts, key)) for key in ("entailment_model", "embedding_model")}
    facts = recipe.facts.model_copy(update=readers)
    return recipe.model_copy(update={"models": models, "perception": perception, "scoring": scoring, "facts": facts})
