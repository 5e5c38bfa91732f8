import pytest

from ror_assets.registry.tracking import Registry
from ror_assets.vlm import backends
from ror_assets_tests.registry.team import Team, scripted_backend


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    return Registry(tmp_path_factory.mktemp("mlflow"))


@pytest.fixture
def team(registry, tmp_path, monkeypatch):
    monkeypatch.setattr(backends, "backend_for", scripted_backend)
    made = Team(tmp_path / "project", tmp_path.name)
    made.registry = registry
    return made
