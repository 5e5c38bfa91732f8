import json
import shutil

import pytest

from ror_assets.defs.launch import bring_up_to_date, default_assets
from ror_assets.project.config import load_project
from ror_assets.sample.dataset import write_sample
from ror_assets_tests.projects import SHORT_REPLIES, annotated, configure
from ror_assets_tests.tiny_models import tiny_smolvlm
from ror_assets_tests.tiny_roberta import tiny_roberta


@pytest.fixture(scope="session")
def tiny_settings(tmp_path_factory):
    """The cpu recipe on five drawn videos, with random models."""
    folder = tmp_path_factory.mktemp("tiny")
    sample = write_sample(folder / "sample", videos=5, test_videos=1, incident_videos=1)
    model = {"name": str(tiny_smolvlm(folder / "vlm"))}
    training = {"training": {"epochs": 1, "checkpoint_minutes": 0, "targets_per_step": 6}}
    return {
        "recipe": "cpu",
        **annotated(sample),
        **SHORT_REPLIES,
        "models": dict.fromkeys(("vlm", "vlm_4bit", "text"), model),
        "specialists": {"reason": training, "recite": training},
        "scoring": SHORT_REPLIES["scoring"] | tiny_roberta(folder / "scorer"),
    }


@pytest.fixture(scope="session")
def finished(tiny_settings, tmp_path_factory):
    """A project after one unbroken run. Tests that change it take `project`, a copy."""
    folder = configure(tmp_path_factory.mktemp("finished"), **json.loads(json.dumps(tiny_settings)))
    loaded = load_project(folder)
    bring_up_to_date(loaded, default_assets(loaded))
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
