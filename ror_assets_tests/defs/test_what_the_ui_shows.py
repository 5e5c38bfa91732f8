"""From the pipeline to the statuses, checks, logs and metadata that Dagster's UI shows."""

import json
from datetime import date, timedelta

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from ror_assets.defs.build import definitions_for
from ror_assets.defs.data import splitting
from ror_assets.defs.instance import open_instance
from ror_assets.defs.promoting import roll_back_system
from ror_assets.project.config import load_project
from ror_assets.registry.champions import move_alias
from ror_assets.registry.history import DatedScore
from ror_assets.registry.tracking import Registry
from ror_assets.tables import write_records
from ror_assets_tests.defs.scripted_project import ScriptedModels, run_scripted
from ror_assets_tests.projects import configure, table


class Ui:
    """A project's UI after a reload."""

    def __init__(self, folder, instance=None):
        project = load_project(folder)
        self.instance = instance or open_instance(project)
        self.definitions = definitions_for(project, resources={"models": ScriptedModels(project=project)})

    def unsynced(self):
        graph = self.definitions.resolve_asset_graph()
        resolver = CachingStaleStatusResolver(self.instance, graph, LoadingContextForTest(self.instance))
        stale = (key for key in graph.materializable_asset_keys if resolver.get_status(key).value != "FRESH")
        return {key.to_user_string() for key in stale}

    def launch(self, selection):
        job = dg.define_asset_job("clicked", selection).resolve(
            self.definitions.resolve_asset_graph(),
            resource_defs=self.definitions.get_repository_def().get_top_level_resources(),
        )
        return job.execute_in_process(instance=self.instance, raise_on_error=False)

    def materialise(self, *names):
        job = self.definitions.resolve_implicit_global_asset_job_def()
        keys = [dg.AssetKey(name) for name in names]
        return job.execute_in_process(instance=self.instance, asset_selection=keys, raise_on_error=False)

    def metadata(self, name):
        event = self.instance.get_latest_materialization_event(dg.AssetKey(name))
        return {key: entry.value for key, entry in event.asset_materialization.metadata.items()}

    def checks(self, name):
        keys = [key for key in self.definitions.resolve_asset_graph().asset_check_keys if key.asset_key.path == [name]]
        latest = self.instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
        return {key.name: record.status.value for key, record in latest.items()}


def test_a_finished_project_has_nothing_unsynced_until_an_answer_is_edited(done):
    run_scripted(done, "champion", "score_history")
    assert Ui(done).unsynced() == set()

    path = done / "train" / "bcq.json"
    content = json.loads(path.read_text())
    content["items"][0]["answer"] = "Maybe"
    path.write_text(json.dumps(content))
    ui = Ui(done)
    assert {"raw_annotations", "annotation_audit", "reason_adapter", "run_report", "champion"} <= ui.unsynced()
    assert not {"test_questions", "specialists"} & ui.unsynced()
    (failure,) = ui.materialise("annotation_audit").get_step_failure_events()
    assert "needs raw_annotations, which is out of date" in failure.step_failure_data.error.message
    assert ui.materialise("raw_annotations", "videos", "annotation_audit").success
    assert not {"raw_annotations", "videos", "annotation_audit"} & Ui(done).unsynced()


def test_checks_that_a_killed_run_never_reached_pass_when_it_is_resumed(start, make, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    folder = start(3, ("bcq",))
    with monkeypatch.context() as patch:
        patch.setattr(splitting, "leaks_in", interrupt)
        with pytest.raises(KeyboardInterrupt):
            make(folder, "splits")
    ui = Ui(folder, make.instance(folder))
    assert ui.checks("splits")["share_no_video"] != "SUCCEEDED"
    assert make(folder, "splits") == set()
    assert set(ui.checks("splits").values()) == {"SUCCEEDED"}


def test_the_checks_of_a_deleted_table_fail(start, make):
    folder = start(3, ("bcq",))
    make(folder, "splits")
    (folder / "tables" / "splits.parquet").unlink()
    ui = Ui(folder, make.instance(folder))
    ui.launch(dg.AssetSelection.checks_for_assets("splits"))
    assert set(ui.checks("splits").values()) == {"FAILED"}
    assert make(folder, "splits") == {"splits"}
    assert set(ui.checks("splits").values()) == {"SUCCEEDED"}


def test_dagster_and_the_decision_file_follow_the_champion_wherever_it_is_moved(done, ror, monkeypatch):
    def shown():
        decision = json.loads((done / "out" / "promotion.json").read_text())
        return ui.metadata("champion")["outcome"], ui.metadata("champion")["champion"], decision["after"]

    def look():
        ui.definitions.resolve_sensor_def("champion_moved")(dg.build_sensor_context(instance=ui.instance))

    monkeypatch.setattr("ror_assets.defs.resources.Models", ScriptedModels)
    assert ror("promote", "--force", "-p", done).code == 0
    ui, registry, name = Ui(done), Registry(done / "mlflow"), "reason-or-recite"
    assert shown()[1:] == ("version 1", 1)
    assert "champion" not in ui.unsynced()
    move_alias(registry, name, None)
    look()
    assert shown() == ("rolled back", "none", None)
    assert ui.materialise("champion").success
    assert shown() == ("withheld", "none", None)
    move_alias(registry, name, 1)
    look()
    assert shown() == ("promoted", "version 1", 1)
    roll_back_system(load_project(done))
    assert shown() == ("rolled back", "none", None)

    registry.client.delete_model_version(name, "1")
    assert json.loads(ror("promote", "--force", "--json", "-p", done).out)["after"] == 2
    assert shown()[1:] == ("version 2", 2)


def test_a_skipped_file_and_a_duplicate_warn_on_the_run_and_the_asset(start, make):
    folder = start(1, ("bcq",))
    (folder / "train" / "settings.json").write_text('{"theme": "dark"}')
    (folder / "train" / "copy.json").write_bytes((folder / "train" / "bcq.json").read_bytes())
    ui = Ui(folder, make.instance(folder))
    for _ in ("made", "fresh"):
        run = ui.materialise("raw_annotations")
        logged = [entry.user_message for entry in ui.instance.all_logs(run.run_id) if entry.level == 30]
        warnings = ui.metadata("raw_annotations")["warnings"].splitlines()
        assert len(warnings) == 2
        assert "settings.json" in "".join(warnings)
        assert set(warnings) <= set(logged)
        assert ui.checks("raw_annotations") == {"read_without_warnings": "FAILED"}


def test_the_history_shows_the_latest_score_and_the_scoreboard_every_system(done):
    nights = [(date(2020, 1, 1) + timedelta(days)).isoformat() for days in range(50)]
    earlier = [DatedScore(night, "reason-or-recite", 1, "cpu", False, 1, 0.123, 0.123, ()) for night in nights]
    write_records(done / "tables" / "score_history.parquet", DatedScore, earlier)
    run_scripted(done, "score_history")
    ui, tonight = Ui(done), table(done, "score_history").iloc[-1]
    history, board = ui.metadata("score_history"), ui.metadata("scoreboard")
    assert history["newest version's score"] == tonight.leaderboard_mean != 0.123
    assert history["preview"].records[0].data["date"] == tonight.date
    assert history["preview shows"] == "the last 40 of 51 rows, newest first"
    assert [row.data["system"] for row in board["preview"].records] == list(table(done, "scoreboard").system)
    assert len(board["preview"].records) > 8
    assert len(board["preview"].schema.columns) == 6
    whole = board["its top row, with every column"].records
    assert [row.data["column"] for row in whole] == list(table(done, "scoreboard"))

    (done / "tables" / "score_history.parquet").unlink()
    run_scripted(done, "score_history")
    assert len(table(done, "score_history")) == 51

    registry = Registry(done / "mlflow")
    (version,) = registry.versions("reason-or-recite")
    assert [one.step for one in registry.client.get_metric_history(version.run_id, "rescored/mean")] == [0, 0]
    blind = table(done, "scoreboard").set_index("system").leaderboard_mean["blind"]
    assert f"{blind:.3f} for the blind baseline" in version.description
    assert {"score", "base_score", "blind_score"} <= version.tags.keys()
    assert "champion" in registry.client.get_registered_model("reason-or-recite").description


def test_every_asset_job_schedule_and_sensor_has_a_description_of_its_own(tmp_path):
    inputs = {"annotations": "train", "test": "test.json", "incident_videos": "clips"}
    definitions = definitions_for(load_project(configure(tmp_path, recipe="cpu", refit=True, **inputs)))
    things = [*definitions.resolve_all_asset_specs(), *definitions.jobs, *definitions.schedules, *definitions.sensors]
    descriptions = [thing.description for thing in things]
    assert all(descriptions)
    assert len(set(descriptions)) == len(descriptions)
