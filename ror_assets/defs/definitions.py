"""The code location. ROR_PROJECT selects the project; the default is the current folder."""

import os
from pathlib import Path

from ror_assets.defs.build import definitions_for
from ror_assets.project.config import load_project
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.recipes import load_recipe
from ror_assets.project.settings.inputs import Inputs


def _project() -> Project:
    folder = Path(os.environ.get("ROR_PROJECT", ".")).resolve()
    if "ROR_PROJECT" in os.environ or (folder / CONFIG_FILE).exists():
        return load_project(folder)
    # With no project the graph can still be browsed. Materialising an asset says how to start one.
    return Project(folder, Inputs(), load_recipe("cpu"), "cpu")


defs = definitions_for(_project())
