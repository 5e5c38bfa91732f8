from functools import cache

import pytest

from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets_tests import tiny_models
from ror_assets_tests.video_files import write_clip

TARGETS = (
    Target("Does a car stop?", "Yes"),
    Target("Describe the scene.", "The red bus turns left, and a pedestrian crosses the road. " * 6),
    Target("What happens when the vehicle turns?", "B", thinking="<scene>A junction.</scene> The car stops."),
    Target("Why?", "No."),
)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The settings of a tiny model: `qwen`, `smolvlm`, `llama` or `llava`."""
    folder = cache(lambda kind: getattr(tiny_models, f"tiny_{kind}")(tmp_path_factory.mktemp(kind)))
    return lambda kind, **changes: ModelSettings(name=str(folder(kind)), device="cpu", **changes)


@pytest.fixture(scope="session")
def lessons(tmp_path_factory):
    """Three clips, with four, three and two targets."""
    folder = tmp_path_factory.mktemp("videos")
    return [Lesson(write_clip(folder / f"{n}.mp4", count=4, seed=n), TARGETS[n:]) for n in range(3)]


@pytest.fixture
def stores(tmp_path):
    return Stores(tmp_path / "stores")
