"""Projects that the releases made, opened in another folder. See make_format_1.py and make_format_2.py."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import ror_assets as ror
from ror_assets.dataset.canonical import canonicalise
from ror_assets.defs.build import declare
from ror_assets.defs.data import views
from ror_assets.defs.launch import bring_up_to_date
from ror_assets.defs.resources import Models, Tables
from ror_assets.errors import RorError
from ror_assets.files import folder_digest
from ror_assets.project.config import load_project
from ror_assets.project.kept_adapters import kept_adapter
from ror_assets.reasoning.system import answer_with
from ror_assets.reasoning.training import trainer
from ror_assets.reasoning.typed_questions import typed_question
from ror_assets.registry.champions import champion_version
from ror_assets.registry.systems import Registered, fetch_system
from ror_assets.registry.tracking import Registry
from ror_assets.review.results import read_results
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Reply
from ror_assets.vlm.local import checkpoint
from ror_assets.vlm.local.model import LocalModel
from ror_assets_tests.defs.scripted_project import ScriptedModels
from ror_assets_tests.projects import configure, table

NAME = "reason-or-recite"


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """The projects' models have no weights, so one request or one training would fail the run."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(checkpoint, "version", lambda package: "5.0.0")
    # Their adapters' weights are a line of text.
    monkeypatch.setattr(trainer, "_damage", lambda path: None)
    for name in ("eyes", "scorer", "reader"):
        monkeypatch.setattr(Models, name, getattr(ScriptedModels, name))

    def unpacked(format):
        with tarfile.open(Path(__file__).with_name(f"format_{format}.tar.xz")) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(tmp_path)
        return tmp_path / "project"

    return unpacked


def kept(folder):
    return {
        "adapters": {path: folder_digest(path) for path in folder.glob("adapters/*/[!.]*") if path.is_dir()},
        "in use": [table(folder, f"{name}_adapter").path[0] for name in ("reason", "recite")],
        "splits": dict(table(folder, "splits")[["video_id", "split"]].values),
    }


def run(folder):
    for names in ((), ("ab_results",)):
        assert any(bring_up_to_date(load_project(folder), names).values())
    with Registry(load_project(folder).mlflow) as registry:
        assert champion_version(registry, NAME) == 1
    assert read_results(folder / "review").agreement.votes == 2


def test_format_1_is_neither_trained_nor_asked_again_and_loses_nothing(unpack):
    folder = unpack(1)
    before, replies = kept(folder), folder_digest(folder / "stores/replies")
    reports, answers = (folder / "reports.csv").read_text(), table(folder, "reason_candidates").answer.tolist()
    run(folder)
    assert (kept(folder), folder_digest(folder / "stores/replies")) == (before, replies)
    assert table(folder, "reason_candidates").answer.tolist() == answers
    assert (folder / "backups/format-1/reports.csv").read_text() == reports
    assert (folder / "tables/incident_events.parquet").exists()

    asked = json.loads((folder / "asked.json").read_text())
    project, video = load_project(folder), probe(folder / asked["video"])
    with Registry(project.mlflow) as registry:
        champion = fetch_system(registry, Registered(NAME, 1), project)
    items = canonicalise([typed_question(video.video_id, asked["question"])], {video.video_id: video.duration})
    clips = {video.video_id: Clip(video, project.recipe.frames)}
    (verdict,), _ = answer_with(champion.manifest.system, champion.folder, project.stores, items, clips, "submission")
    assert verdict.answer == asked["answer"]


def test_format_2_is_neither_trained_nor_asked_again_and_keeps_its_verdicts(unpack, monkeypatch):
    def verdicts():
        events = pd.read_csv(folder / "events.csv", keep_default_na=False)
        return events[events.status == "signed off"][["event_id", "status", "note"]].values.tolist()

    folder = unpack(2)
    before, signed = kept(folder), verdicts()
    run(folder)
    assert (kept(folder), verdicts()) == (before, signed)
    assert [row[1:] for row in signed] == [["signed off", "Sent to the insurer"]]

    def answering(result):
        return lambda self, batches: ([result(request) for request in batch.requests] for batch in batches)

    monkeypatch.setattr(LocalModel, "generate", answering(lambda request: Reply("No.")))
    monkeypatch.setattr(LocalModel, "choose", answering(lambda one: (1 / len(one.options),) * len(one.options)))

    (answer,) = ror.open_project(folder).ask(folder / "incidents/0.mp4", "Is the weather clear?")
    assert answer.answer.startswith("Yes")

    project = load_project(folder)
    tables = Tables(project=project, graph=declare(project).graph)
    earlier = pd.read_parquet(folder / "backups/format-2/tables/video_facts.parquet")
    shown, measured = (
        {(one.video_id, one.text) for one in facts if one.video_id in views.clips(tables)}
        for facts in (views.shown_facts(tables), views.facts(tables))
    )
    assert measured != shown <= set(zip(earlier.video_id, earlier.text, strict=True))
    (folder / project.recipe.facts.kept).unlink()
    with pytest.raises(RorError, match=r"delete `facts\.kept`"):
        views.shown_facts(tables)


@pytest.mark.parametrize("change", [{"seed": 1}, {"frames": {"size": 64}}, "an answer"])
def test_a_kept_adapter_is_given_up_when_the_user_changes_what_it_was_trained_on(unpack, change):
    folder = unpack(2)
    assert kept_adapter(load_project(folder), "reason_adapter") == folder / table(folder, "reason_adapter").path[0]
    if change == "an answer":
        table(folder, "training_items").assign(answer="No").to_parquet(folder / "tables/training_items.parquet")
    else:
        configure(folder, **change)
    assert kept_adapter(load_project(folder), "reason_adapter") is None
