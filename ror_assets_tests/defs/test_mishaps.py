"""Files that move, vanish or are damaged, and disks that fill."""

import errno
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from ror_assets.dataset.items import Item
from ror_assets.defs.data.views import Asked, Sampled
from ror_assets.errors import RorError
from ror_assets.project.config import load_project
from ror_assets.reasoning.system import answer_with
from ror_assets.registry.systems import Registered, fetch_system
from ror_assets.registry.tracking import Registry
from ror_assets.tables import read_records
from ror_assets.video.catalogue import anchored
from ror_assets.video.records import Clip
from ror_assets_tests.defs.scripted_project import ScriptedModels, run_scripted
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.projects import configure, table


def first_system(folder):
    return fetch_system(Registry(folder / "mlflow"), Registered("reason-or-recite", 1), load_project(folder))


def test_a_copy_outdates_nothing_registers_nothing_and_uses_its_own_base_model(done):
    assert run_scripted(done) == set()
    shutil.rmtree(done / ".ror" / "stamps")
    assert "registered_system" in run_scripted(done, "registered_system")
    assert len(Registry(done / "mlflow").versions("reason-or-recite")) == 1
    tuned = [one for one in first_system(done).manifest.system.specialists if one.kind == "tuned"]
    assert {one.model.name for one in tuned} == {str(done / "base")}


def test_the_served_system_gives_the_scored_answers(done):
    project, bundle = load_project(done), first_system(done)
    items = [row.item for row in read_records(project.table("subsets"), Asked) if row.subset == "holdout"]
    videos = [anchored(row.video, done) for row in read_records(project.table("frames"), Sampled)]
    clips = {video.video_id: Clip(video, project.recipe.frames) for video in videos}
    models = ScriptedModels(project=project)
    scripted = {"similarity": Overlap(), "open_with": models.open, "senses": models}
    served, _ = answer_with(bundle.manifest.system, bundle.folder, project.stores, items, clips, **scripted)
    scored = table(done, "final_verdicts").query("subset == 'holdout'")
    assert {one.item_id: one.answer for one in served} == dict(zip(scored.item_id, scored.answer, strict=True))
    assert any(one.edits for one in served)
    assert models.take_counts()["model requests"] == 0


def test_the_chosen_policy_decides_the_winner(done):
    for name in ("reason", "recite"):
        run_scripted(configure(done, judge={"policy": f"only_{name}"}), "final_verdicts")
        assert set(table(done, "final_verdicts").query("task == 'bcq'").winner) == {name}


def test_damaged_records_and_tables_are_rebuilt(done, capsys):
    before = (done / "tables" / "scores.parquet").read_bytes()
    for path in (".ror/dagster/history/runs.db", "tables/scores.parquet", ".ror/stamps/routes.json"):
        (done / path).write_bytes(b"not what it was" * 400)
    assert run_scripted(done, "scores") == {"routes", "scores"}
    assert (done / "tables" / "scores.parquet").read_bytes() == before
    assert "runs.db was damaged" in capsys.readouterr().err


@pytest.mark.parametrize("path", ["split_ledger.parquet", "mlflow/mlflow.db"])
def test_a_damaged_file_that_cannot_be_rebuilt_is_named_in_one_line_and_left_alone(done, path):
    (done / path).write_bytes(damaged := (done / path).read_bytes()[:700])
    with pytest.raises(RorError, match=r"is damaged.* Restore it") as raised:
        run_scripted(done, "recite_adapter")
    assert str(raised.value).startswith(str(done / path))
    assert "\n" not in str(raised.value)
    assert (done / path).read_bytes() == damaged


def fill_a_database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("PRAGMA max_page_count = 1; CREATE TABLE t (c)")


def fill_a_file():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("place", "fill"),
    [
        ("ror_assets.defs.lineage.stamps.write_json", fill_a_file),
        ("dagster.DagsterInstance.create_run_for_job", fill_a_database),
    ],
)
def test_a_full_disk_is_one_line_and_the_next_run_goes_on(start, make, monkeypatch, place, fill):
    folder = start(1, ("bcq",))
    with monkeypatch.context() as patch:
        patch.setattr(place, lambda *arguments, **more: fill())
        with pytest.raises(RorError, match=r"^No space is left on the disk [^\n]*$"):
            make(folder, "raw_annotations")
    assert make(folder, "raw_annotations") == {"raw_annotations"}


def test_with_every_video_missing_and_skipped_the_questions_are_still_answered(start, make, sample, tmp_path):
    (tmp_path / "empty").mkdir()
    folder = configure(start(3, ("bcq",)), videos=str(tmp_path / "empty"), test=str(sample.test))
    with pytest.raises(RorError, match="All 4 videos are missing"):
        make(folder, "frames")
    make(configure(folder, missing_videos="skip"))
    submitted = table(folder, "judged_submission")
    assert len(submitted) == len(read_records(folder / "tables" / "canonical_questions.parquet", Item)) > 0
    assert not submitted.saw_video.any()


def test_an_upgrade_that_costs_a_retraining_says_why_before_anything_runs(done, capsys, monkeypatch):
    record = done / table(done, "recite_adapter").path[0] / "training.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"transformers_version": "4.1.0"}))
    monkeypatch.setattr("ror_assets.video.records.FRAME_FORMAT", 99)
    monkeypatch.setattr("ror_assets.defs.launch.stale_assets", lambda *arguments: [])
    run_scripted(done)
    reason, recite = sorted(line for line in capsys.readouterr().err.splitlines() if "will be trained again" in line)
    assert "how frames are taken from a video" in reason
    assert "transformers" not in reason
    assert "install transformers==4.1.0" in recite
