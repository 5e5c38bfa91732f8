"""Which project and recipe are examined."""

from dataclasses import replace
from pathlib import Path

from ror_assets.project.config import load_project
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.recipes import default_recipe, load_recipe
from ror_assets.project.settings.inputs import Inputs


def project_to_examine(folder: Path, recipe: str | None) -> Project:
    """Another recipe is tried on the project's files, without its overrides. With no project it stands alone."""
    if folder.resolve() == Path.cwd() and not (folder / CONFIG_FILE).exists():
        name = recipe or default_recipe()
        return Project(Path.cwd(), Inputs(), load_recipe(name), name)
    project = load_project(folder)
    if recipe is None or recipe.lower() == project.recipe_name.lower():
        return project
    return replace(project, recipe=load_recipe(recipe), recipe_name=recipe)
