"""A project that the first release made, opened in another folder. See make_format_1.py."""

import json
import tarfile
from pathlib import Path

import ror_assets as ror
from ror_assets.defs.launch import bring_up_to_date
from ror_assets.defs.resources import Models
from ror_assets.project.config import load_project
from ror_assets.reasoning.training import trainer
from ror_assets.registry.promotion import champion_version
from ror_assets.registry.tracking import Registry
from ror_assets.review.results import read_results
from ror_assets.vlm.local import checkpoint
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.projects import table


class WithoutBertScore(Models):
    def scorer(self):
        return Overlap()


def test_nothing_is_trained_or_asked_again_and_nothing_is_lost(tmp_path, monkeypatch):
    """The project's models have no weights, so one request or one training would fail the run."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(checkpoint, "version", lambda package: "5.0.0")
    # Its adapters' weights are a line of text.
    monkeypatch.setattr(trainer, "_damage", lambda path: None)
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "project"

    def stored():
        return {
            "files": sorted(path for name in ("adapters", "stores/replies") for path in (folder / name).rglob("[!.]*")),
            "splits": dict(table(folder, "splits")[["video_id", "split"]].values),
            "submission": (folder / "out" / "submission.csv").read_text(),
            "reports": (folder / "reports.csv").read_text(),
            "scores": table(folder, "scoreboard").set_index("system").leaderboard_mean.round(6).to_dict(),
        }

    before, project = stored(), load_project(folder)
    for names in ((), ("champion", "ab_results")):
        assert any(bring_up_to_date(project, names, {"models": WithoutBertScore(project=project)}).values())
    assert stored() == before

    registry = Registry(project.mlflow)
    assert (len(registry.versions("reason-or-recite")), champion_version(registry, "reason-or-recite")) == (1, 1)
    assert read_results(project.review).agreement.votes == 2
    asked = json.loads((folder / "asked.json").read_text())
    (answer,) = ror.open_project(folder).ask(folder / asked["video"], asked["question"])
    assert answer.answer == asked["answer"]
