"""The graph on scripted models: what is made again, and projects of odd shapes."""

import json
import shutil

import pytest

from ror_assets.defs.build import declare
from ror_assets.errors import RorError
from ror_assets.project.config import load_project
from ror_assets.registry.tracking import Registry
from ror_assets.vlm import backends
from ror_assets.vlm.interface import Reply
from ror_assets_tests.defs.scripted_project import ScriptedModels, scripted_backend
from ror_assets_tests.projects import configure, table
from ror_assets_tests.scripted import ScriptedModel


@pytest.mark.parametrize(
    ("videos", "tasks", "settings"),
    [
        (1, (), {}),
        (2, (), {"refit": True}),
        (3, ("temporal_localization",), {}),
        (3, ("mcq_openended",), {"specialists": {"reason": False}}),
        (3, ("bcq",), {"specialists": {"recite": {"sees_video": False}}, "audit": {"ask_model": True}}),
    ],
    ids=["no holdout", "no validation", "no leaderboard task", "one specialist", "a blind specialist"],
)
def test_a_small_or_odd_project_runs_to_the_end_and_then_is_fresh(start, make, videos, tasks, settings):
    folder = start(videos, tasks, **settings)
    make(folder)
    make(folder, "champion", "score_history")
    assert f"the holdout has {min(videos - 1, 1)}" in (folder / "out" / "report.html").read_text()
    assert list(table(folder, "score_history").version) == [1]
    assert make(folder) == set()


def test_a_new_video_is_the_only_one_decoded(start, make):
    make(start(2), "frames")
    folder = start(3)
    shutil.rmtree(folder / "stores" / "frames")
    make(folder, "frames")
    assert len(list((folder / "stores" / "frames").glob("*.npz"))) == 1
    make(configure(folder, frames={"count": 3}), "frames")
    assert [len(times) for times in table(folder, "frames").times] == [3, 3, 3]


def test_a_registry_that_was_removed_is_filled_again(start, make, tmp_path_factory):
    folder = start(3, ("bcq",))
    make(folder, "registered_system")
    # In a copy, as this process still has the old database open.
    folder = shutil.copytree(folder, tmp_path_factory.mktemp("copy") / "p", ignore=shutil.ignore_patterns("mlflow"))
    make(folder, "champion")
    assert len(Registry(folder / "mlflow").versions("reason-or-recite")) == 1


def test_other_weights_in_the_scorers_folder_are_noticed(start, make):
    folder = start(3, ("bcq",))
    (folder / "scorer").mkdir()
    make(configure(folder, scoring={"bertscore_model": "scorer"}), "scores")
    (folder / "scorer" / "model.safetensors").write_text("new")
    assert make(folder, "scores") == {"validation_scores", "judge_hearings", "edit_trials", "scores"}


def test_failed_requests_to_the_base_promote_nothing(start, make):
    class BaseFails(ScriptedModels):
        def backend(self, settings, adapter):
            model = scripted_backend(settings, adapter)
            return model if adapter else ScriptedModel(lambda *asked: Reply("", finish="error"), model.pick)

    with pytest.raises(RorError, match="untuned base failed"):
        make(start(3, ("bcq",), specialists={"reason": False}), "champion", models=BaseFails)


def test_reports_can_be_written_into_the_folder_of_clips(sample, tmp_path, ror, monkeypatch):
    monkeypatch.setattr(backends, "backend_for", lambda settings, stores, adapter: scripted_backend(settings, adapter))
    clips = shutil.copytree(sample.incidents, tmp_path / "clips")
    configure(clips, recipe="cpu")
    first, second = (
        json.loads(ror("report", clips, "--out", clips, "--recipe", "cpu", "--json").out) for _ in range(2)
    )
    assert {str(clips / "reports.csv"), str(clips / "index.html")} <= set(first["files"])
    assert second["made"] == {}


def changed_by(folder, **settings):
    def versions(project):
        return {(name, node.version) for name, node in declare(project).graph.nodes.items()}

    before = versions(load_project(configure(folder, recipe="cpu")))
    return {name for name, _ in versions(load_project(configure(folder, **settings))) - before}


def test_a_change_of_speed_changes_no_asset(tmp_path):
    faster = {"batch_size": 3, "device": "cpu"}
    assert changed_by(tmp_path, models={"vlm": faster, "text": faster}, scoring={"device": "cpu"}) == set()


def test_the_significance_report_follows_the_policy_that_it_names(tmp_path):
    assert "significance_report" in changed_by(tmp_path, judge={"policy": "neutral"})


def test_a_schedule_that_is_no_cron_line_is_explained(tmp_path, ror):
    configure(tmp_path, recipe="cpu", automation={"schedule": "0 25 * * *"})
    assert "automation.schedule is '0 25 * * *'" in ror("run", "specialists", "-p", tmp_path).err
