import shutil

import pytest

from ror_assets.files import digest
from ror_assets.project import recipes
from ror_assets.project.config import load_project, point_project
from ror_assets.project.formats import note_format
from ror_assets_tests.projects import configure

# The hashes of `recipe_values(name)` in release 0.1.0. These never change.
RELEASED = {"cpu": "a985e213cb7b", "demo": "438a72301a99", "gpu-24gb": "642821cafda5", "paper": "600cfc507fbc"}


@pytest.fixture
def newer_recipes(tmp_path, monkeypatch):
    """The shipped recipes after a release that changed `cpu` and added `tiny`."""
    folder = shutil.copytree(recipes.RECIPES, tmp_path / "shipped")
    (folder / "cpu.yaml").write_text((folder / "format-1/cpu.yaml").read_text().replace("size: 512", "size: 384"))
    shutil.copy(folder / "format-1/demo.yaml", folder)
    (folder / "tiny.yaml").write_text("extends: cpu\n")
    monkeypatch.setattr(recipes, "RECIPES", folder)


@pytest.mark.parametrize("name", RELEASED)
def test_format_1_has_the_released_recipes(name, tmp_path):
    assert digest(recipes.recipe_values(name, tmp_path, format=1))[:12] == RELEASED[name]


@pytest.mark.parametrize(("recipe", "size"), [("cpu", 512), ("demo", 512), ("mine.yaml", 512), ("tiny", 384)])
def test_format_1_keeps_its_values_through_extends(newer_recipes, tmp_path, recipe, size):
    (tmp_path / "mine.yaml").write_text("extends: demo\n")
    assert load_project(configure(tmp_path, format=1, recipe=recipe)).recipe.frames.size == size
    assert load_project(configure(tmp_path, format=2)).recipe.frames.size == 384


def test_with_no_format_line_a_project_keeps_the_format_of_its_last_run(tmp_path):
    old, new = configure(tmp_path / "old", recipe="cpu"), configure(tmp_path / "new", recipe="cpu")
    note_format(load_project(new))
    for folder in (old, new):
        (folder / "tables").mkdir()
    assert (load_project(old).format, load_project(new).format) == (1, 2)
    assert point_project(old, None, {"incident_videos": [tmp_path]}).format == 1
