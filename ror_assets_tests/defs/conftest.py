import json
import shutil

import pytest

from ror_assets.defs.launch import bring_up_to_date
from ror_assets.project.config import load_project
from ror_assets.project.recipes import overlay
from ror_assets.registry.tracking import Registry
from ror_assets.sample.dataset import write_sample
from ror_assets_tests.defs.scripted_project import Runner, run_scripted, write_annotations
from ror_assets_tests.projects import SHORT_REPLIES, annotated, configure
from ror_assets_tests.tiny_models import tiny_smolvlm
from ror_assets_tests.tiny_networks import tiny_networks
from ror_assets_tests.tiny_roberta import tiny_roberta


@pytest.fixture(scope="session")
def tiny_settings(tmp_path_factory):
    """The cpu recipe on five drawn videos, with random models."""
    folder = tmp_path_factory.mktemp("tiny")
    sample = write_sample(folder / "sample", videos=5, test_videos=1, incident_videos=1)
    model = {"name": str(tiny_smolvlm(folder / "vlm"))}
    training = {"training": {"epochs": 1, "checkpoint_minutes": 0, "targets_per_step": 6}}
    return overlay(
        SHORT_REPLIES,
        {
            "recipe": "cpu",
            **tiny_networks(folder),
            **annotated(sample),
            "models": dict.fromkeys(("vlm", "vlm_4bit", "text"), model),
            "specialists": {"reason": training, "recite": training},
            "scoring": SHORT_REPLIES["scoring"] | tiny_roberta(folder / "scorer"),
        },
    )


@pytest.fixture(scope="session")
def finished(tiny_settings, tmp_path_factory):
    """A project after one unbroken run. Tests that change it take `project`, a copy."""
    folder = configure(tmp_path_factory.mktemp("finished"), **json.loads(json.dumps(tiny_settings)))
    bring_up_to_date(load_project(folder))
    return folder


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "my [project] #1")


@pytest.fixture
def run(ror):
    def run_in(folder, *assets):
        outcome = ror("run", *assets, "-p", folder, "--json")
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    return run_in


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"), videos=3, test_videos=1, incident_videos=2)


@pytest.fixture(scope="session")
def empty_registry(tmp_path_factory):
    return Registry(tmp_path_factory.mktemp("mlflow")).folder


@pytest.fixture
def start(sample, empty_registry, tmp_path, monkeypatch):
    """Point a project at the sample's first videos, and at these tasks or all."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    folder = tmp_path / "project"
    shutil.copytree(empty_registry, folder / "mlflow")

    def started(count, tasks=(), **settings):
        write_annotations(sample, folder / "train", count, tasks)
        configure(folder, recipe="cpu", annotations="train", videos=str(sample.videos), **SHORT_REPLIES)
        return configure(folder, **settings)

    return started


@pytest.fixture
def make():
    """`make(folder, *assets)` runs on scripted models, and gives the assets that had to be made."""
    return Runner()


@pytest.fixture(scope="session")
def scripted_run(sample, empty_registry, tmp_path_factory):
    """A project after a whole run on scripted models, with its videos and its base model inside it."""
    folder = tmp_path_factory.mktemp("scripted") / "project"
    shutil.copytree(empty_registry, folder / "mlflow")
    shutil.copytree(sample.videos, folder / "videos")
    write_annotations(sample, folder / "train", 3, ("bcq", "open_qa", "temporal_localization"))
    (folder / "base").mkdir()
    (folder / "base" / "config.json").write_text("{}")
    configure(folder, recipe="cpu", annotations="train", videos="videos", **SHORT_REPLIES)
    configure(folder, models={key: {"name": "base"} for key in ("vlm", "vlm_4bit")}, grounding={"event_windows": True})
    run_scripted(folder)
    return folder


@pytest.fixture
def done(scripted_run, tmp_path):
    """A copy of `scripted_run`, with Dagster's records. Run it with `run_scripted`."""
    return shutil.copytree(scripted_run, tmp_path / "copy", copy_function=shutil.copy)
