"""The demo's project."""

from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.project.config import create_project, load_project
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.sample.dataset import write_sample

_RECIPE = "demo"


def demo_project(folder: Path) -> Project:
    """Draw the sample and start a project on it, or open the demo that is there already."""
    if (folder / CONFIG_FILE).exists():
        project = load_project(folder)
        if project.recipe_name != _RECIPE:
            raise RorError(f"{folder} holds another project. Give the demo a folder of its own: ror demo DIR")
        return project
    sample = write_sample(folder / "sample", videos=6, test_videos=1, incident_videos=3)
    inputs = {
        "annotations": sample.annotations,
        "videos": sample.videos,
        "test": sample.test,
        "incident_videos": sample.incidents,
        "incident_references": sample.references,
    }
    return create_project(folder, _RECIPE, inputs)
