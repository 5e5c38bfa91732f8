import errno
import shutil
from pathlib import Path

import pytest

from ror_assets import tables
from ror_assets.dataset.items import Item
from ror_assets.defs.data import splitting
from ror_assets.reasoning.fitness import fitness
from ror_assets.sample.dataset import write_sample
from ror_assets.tables import read_records
from ror_assets.vlm import backends
from ror_assets.vlm.local.model import LocalModel
from ror_assets_tests.projects import configure, table

pytestmark = pytest.mark.slow


@pytest.fixture
def no_model(monkeypatch):
    def refuse(*arguments):
        raise AssertionError("a model was opened")

    monkeypatch.setattr(backends, "backend_for", refuse)


def test_a_run_leaves_a_valid_submission_and_a_full_scoreboard(finished, tiny_settings, ror):
    checked = ror("validate", tiny_settings["test"], finished / "out" / "submission.csv")
    assert checked.code == 0, checked.err
    systems = {"base", "blind", "reason", "recite", "observe", "routing", "combined", "judged", "oracle"}
    assert set(table(finished, "scoreboard").system) == systems
    assert table(finished, "splits").split.value_counts().to_dict() == {"train": 3, "validation": 1, "holdout": 1}
    assert "Too few videos" in (finished / "out" / "report.html").read_text()


def test_a_second_run_makes_nothing_even_after_a_move_or_a_change_of_speed(project, run, no_model):
    configure(project, models={"vlm": {"batch_size": 3}}, stores={"frames_gib": 1})
    assert run(project)["made"] == {}


def test_a_changed_setting_runs_only_what_depends_on_it(project, run, monkeypatch):
    monkeypatch.delattr(LocalModel, "load")
    configure(project, scoring={"resamples": 300})
    # One video has no interval, so the table comes out the same and the change stops there.
    assert set(run(project)["made"]) == {"significance_report"}
    configure(project, judge={"policy": "only_recite"})
    made = set(run(project)["made"])
    assert {"judge_verdicts", "judged_submission", "scores"} <= made
    assert not made & {"validation_scores", "reason_candidates", "tar_re_traces"}
    submitted = table(project, "judged_submission").set_index("item_id")
    offered = table(project, "recite_candidates").set_index("item_id").loc[submitted.index]
    fit = [
        fitness(item, *offered.loc[item.item_id, ["answer", "finish"]])
        for item in read_records(project / "tables" / "canonical_questions.parquet", Item)
    ]
    assert set(submitted.policy) == {"only_recite"}
    assert set(submitted.winner[list(map(bool, fit))]) == {"recite"}


def test_retraining_one_specialist_leaves_the_other_alone(project, run):
    configure(project, specialists={"recite": {"training": {"learning_rate": 0.002}}})
    made = run(project, "reason_candidates", "recite_candidates")["made"]
    assert set(made) == {"recite_adapter", "recite_candidates"}
    assert table(project, "recite_adapter").mlflow_version[0] == 2


def test_a_deleted_result_is_made_again_from_the_stored_replies(project, finished, run, monkeypatch):
    monkeypatch.delattr(LocalModel, "load")
    (project / "out" / "submission.csv").unlink()
    (project / "tables" / "reason_candidates.parquet").write_text("damaged")
    result = run(project)
    assert (set(result["made"]), result["model_requests"]) == ({"reason_candidates", "judged_submission"}, 0)
    assert (project / "out" / "submission.csv").read_bytes() == (finished / "out" / "submission.csv").read_bytes()


def test_a_new_video_moves_no_other_and_is_the_only_one_to_get_traces(project, finished, run, tmp_path, monkeypatch):
    grown = write_sample(tmp_path / "grown", videos=6, test_videos=1, incident_videos=1)
    configure(project, traces={"style": "whole", "sees": "frames"})
    run(project, "tar_re_traces")
    configure(project, annotations=str(grown.annotations), videos=str(grown.videos))
    asked, generate = set(), LocalModel.generate

    def watched(self, batches):
        return generate(self, (asked.add(batch.clip.video.video_id) or batch for batch in batches))

    monkeypatch.setattr(LocalModel, "generate", watched)
    run(project, "tar_re_traces")
    before, after = (dict(table(folder, "splits")[["video_id", "split"]].values) for folder in (finished, project))
    assert before.items() < after.items()
    assert asked == after.keys() - before.keys()


def test_the_audit_and_the_splits_need_no_video(tiny_settings, tmp_path, run, ror, no_model):
    configure(tmp_path, recipe="cpu", annotations=tiny_settings["annotations"])
    run(tmp_path, "annotation_audit", "splits")
    assert len(table(tmp_path, "canonical_annotations")) == 60
    assert "names no `videos` folder" in ror("run", "frames", "-p", tmp_path).err


def test_missing_videos_are_listed_together_and_can_be_skipped(project, tiny_settings, tmp_path, run, ror):
    videos = shutil.copytree(tiny_settings["videos"], tmp_path / "videos")
    tested = table(project, "test_questions").video_id[0]
    held_out = table(project, "splits").query("split == 'holdout'").video_id.iloc[0]
    (videos / tested).unlink()
    (videos / held_out).write_text("not a video")
    configure(project, videos=str(videos), incident_videos=str(Path(tiny_settings["videos"])))
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(backends, "backend_for")
        outcome = ror("run", "-p", project)
    assert outcome.code == 1
    assert all(words in outcome.err for words in (tested, held_out, "missing_videos: skip"))
    assert "crashed" not in outcome.err

    configure(project, missing_videos="skip", incident_videos=[])
    run(project)
    assert not table(project, "judged_submission").saw_video.any()
    assert ror("validate", tiny_settings["test"], project / "out" / "submission.csv").code == 0


def test_a_failed_check_blocks_later_runs_too(tiny_settings, tmp_path, ror, monkeypatch):
    configure(tmp_path, recipe="cpu", annotations=tiny_settings["annotations"])
    monkeypatch.setattr(splitting, "leaks_in", lambda *arguments: ["a.mp4 is in two splits"])
    for _ in range(2):
        outcome = ror("run", "split_sizes", "-p", tmp_path)
        assert outcome.code == 1
        assert "a.mp4 is in two splits" in outcome.err
    assert not (tmp_path / "tables" / "split_sizes.parquet").exists()


@pytest.mark.parametrize("mishap", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_leaves_the_old_table_and_the_next_run_goes_on(project, run, ror, mishap):
    def half_written(content, path, **options):
        path.write_text("half")
        raise mishap

    old = (project / "tables" / "significance_report.parquet").read_bytes()
    configure(project, scoring={"resamples": 300})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables.pq, "write_table", half_written)
        outcome = ror("run", "-p", project)
    assert outcome.code != 0
    assert "crashed" not in outcome.err
    assert (project / "tables" / "significance_report.parquet").read_bytes() == old
    assert not list((project / "tables").glob(".*"))
    assert "significance_report" in run(project)["made"]


def test_promote_force_and_rollback_from_the_command_line(project, ror):
    assert ror("promote", "--force", "-p", project).code == 0
    assert "The champion is version 1" in ror("promote", "-p", project).out
    assert "There is no champion" in ror("rollback", "-p", project).out


def test_an_unknown_asset_gets_a_suggestion(finished, ror):
    assert "Did you mean `splits`?" in ror("run", "split", "-p", finished).err
