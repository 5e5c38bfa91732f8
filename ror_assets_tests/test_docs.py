import pkgutil
import re
from pathlib import Path

import pytest
import yaml

from docs import settings
from ror_assets.project.config import load_project
from ror_assets_tests.projects import configure

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_settings_page_is_current():
    assert settings.PAGE.read_text(encoding="utf-8") == settings.page(), "run: python docs/settings.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text(encoding="utf-8"), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_yaml_examples_are_valid_settings(page, tmp_path):
    for number, example in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)):
        values = yaml.safe_load(example)
        recipe = values.pop("extends", "cpu")
        assert load_project(configure(tmp_path / str(number), **{"recipe": recipe} | values)).recipe.specialists


@pytest.mark.parametrize(
    "name",
    [
        "ror_assets:open_project",
        "ror_assets:report",
        "ror_assets:evaluate",
        "ror_assets.boards:Board",
        "ror_assets.boards:task",
        "ror_assets.defs.build:definitions_for",
        "ror_assets.defs.definitions",
        "ror_assets.defs.freshness:skip_if_fresh",
        "ror_assets.defs.resources:ProjectResource",
        "ror_assets.defs.resources:Tables",
        "ror_assets.project.config:load_project",
        "ror_assets.registry.pyfunc:_load_pyfunc",
        "ror_assets.sample.dataset:write_sample",
    ],
)
def test_the_names_that_released_docs_show_are_where_they_were(name):
    assert pkgutil.resolve_name(name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_imports_that_a_page_shows_work(page):
    text = page.read_text(encoding="utf-8")
    lines = re.findall(r"^from (ror_assets[\w.]*) import (.+)", text, re.M)
    imported = [f"{module}.{name.strip()}" for module, names in lines for name in names.split(",")]
    named = re.findall(r"`(ror_assets(?:\.\w+)+)", text)
    assert all(pkgutil.resolve_name(name) is not None for name in (*imported, *named))
