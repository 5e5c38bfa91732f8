"""Reads and writes ror.yaml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ror_assets.errors import RorError
from ror_assets.files import expanded, write_text
from ror_assets.project.editing import REMOVE, Place, edited
from ror_assets.project.layout import CONFIG_FILE, FORMAT, INCIDENT_FILES, Project
from ror_assets.project.migrations.upgrade import migrate
from ror_assets.project.parsing import parse_project
from ror_assets.project.recipes import default_recipe, recipe_file, recipe_names
from ror_assets.project.settings.inputs import Inputs
from ror_assets.project.yaml_file import parse_settings, read_settings, read_text

_HINT = """\
# Any value of the recipe can be overridden here, for example:
# frames:
#   count: 16
"""


def load_project(folder: Path) -> Project:
    """The project in a folder, migrated if need be. One error lists all that is wrong with its settings."""
    path = folder.resolve() / CONFIG_FILE
    if not path.is_file():
        raise RorError(f"{path.parent} has no {CONFIG_FILE}. Start a project with `ror init`, or name one with -p DIR.")
    migrate(path)
    return parse_project(path, read_settings(path))


def inputs_in(folder: Path) -> Inputs:
    """How the project in a folder reads the user's files. Outside a project, the defaults."""
    return load_project(folder).inputs if (folder / CONFIG_FILE).is_file() else Inputs()


def refuse_to_overwrite(folder: Path, option: str) -> None:
    """A folder that is no project yet may hold files of the user's under the names that incidents are written to."""
    if not (folder / CONFIG_FILE).exists() and (taken := [name for name in INCIDENT_FILES if (folder / name).exists()]):
        raise RorError(f"{folder / taken[0]} would be overwritten. Move it, or give {option} another folder.")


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
    if path.exists():
        migrate(path)
    old = read_settings(path) if path.exists() else {}
    new = {"format": FORMAT, "recipe": old.get("recipe") or default_recipe()}
    new |= {key: _portable(value, path.parent) or REMOVE for key, value in values.items()}
    if recipe:
        new["recipe"] = _recipe_reference(recipe)
    return change_settings(folder, {(key,): value for key, value in new.items() if value != old.get(key, REMOVE)})


def change_settings(folder: Path, changes: Mapping[Place, Any]) -> Project:
    """Write values into ror.yaml, keeping its comments. Wrong settings are not written."""
    path = folder.resolve() / CONFIG_FILE
    before = read_text(path) if path.exists() else _HINT
    after = edited(before, changes) if changes else before
    project = parse_project(path, parse_settings(path, after))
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
    if isinstance(value, dict):
        return {key: _portable(entry, root) for key, entry in value.items()}
    if not isinstance(value, Path):
        return value
    path = resolved(value)
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def resolved(path: Path) -> Path:
    """A link to a file keeps its own name, which gives a clip its id and an annotation file its format."""
    path = expanded(path)
    return path.parent.resolve() / path.name if path.is_file() else path.resolve()
