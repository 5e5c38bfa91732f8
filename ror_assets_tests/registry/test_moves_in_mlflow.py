"""What people do in MLflow's UI, done through the calls that the UI makes, on a real `mlflow server`."""

import os
import shutil
import sys
from contextlib import suppress
from datetime import date
from unittest import mock

import httpx
import pytest

from ror_assets.progress import heard_notices
from ror_assets.registry.champions import move_alias
from ror_assets.registry.history import latest_scores, rescore
from ror_assets.registry.promotion import approve, roll_back
from ror_assets.registry.tracking import Registry
from ror_assets_tests.defs.cluster import free_port, running, wait_until

pytestmark = pytest.mark.slow

ONE, TWO, ALL = ("Does a car",), ("Does a car", "What stops"), ("Does a car", "What stops", "What happens")
TODAY = date(2030, 1, 1)


@pytest.fixture(scope="module")
def registry(registry, tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("server"), f"http://127.0.0.1:{free_port()}"
    # Creating MLflow's tables takes longer than all of these tests.
    database = Registry(shutil.copytree(registry.folder, folder / "store")).tracking_uri
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", database, "--workers", "1"]
    command += ["--host", "127.0.0.1", "--port", address.rpartition(":")[2]]

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"{address}/health", trust_env=False).is_success

    with running(command, folder / "log", cwd=folder, env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}):
        wait_until(answers)
        with mock.patch.dict(os.environ, {"MLFLOW_TRACKING_URI": address, "NO_PROXY": "127.0.0.1"}):
            yield Registry(folder / "client")


def test_a_rollback_undoes_a_move_that_was_made_in_mlflow(team):
    team.challenge(*ONE)
    move_alias(team.registry, team.name, team.register(*TWO).version)
    assert (roll_back(team.registry, team.name).after, team.champion) == (1, 1)
    assert roll_back(team.registry, team.name).after is None


def test_a_version_that_a_person_displaced_does_not_return_even_if_it_is_deleted_and_registered_again(team):
    team.challenge(*ONE)
    assert team.challenge(*TWO).after == 2
    move_alias(team.registry, team.name, 1)
    assert team.challenge(*TWO).outcome == "withheld"
    team.registry.client.delete_model_version(team.name, "2")
    again = team.challenge(*TWO)
    assert (again.version, again.outcome, team.champion) == (3, "withheld", 1)


def test_once_the_alias_is_removed_only_a_person_names_a_champion(team):
    team.challenge(*ONE)
    move_alias(team.registry, team.name, None)
    assert team.challenge(*ONE).outcome == "withheld"
    held = team.challenge(*TWO)
    assert (held.outcome, team.champion) == ("withheld", None)
    assert approve(team.registry, team.name, held).after == team.champion == 2
    assert team.challenge(*ALL).outcome == "promoted"

    move_alias(team.registry, team.name, None)
    assert roll_back(team.registry, team.name).after == team.champion == 3


def test_a_version_whose_run_was_deleted_is_skipped_with_a_warning_and_registered_again(team):
    team.challenge(*ONE)
    team.register(*TWO)
    for version in team.registry.versions(team.name):
        team.registry.client.delete_run(version.run_id)
    with heard_notices(lambda message: None) as warnings:
        history = rescore(team.registry, team.bench, [], TODAY)
    assert [(row.version, row.is_champion) for row in history] == [(1, True)]
    assert ["Version 2" in warning for warning in warnings] == [True]
    assert team.challenge(*TWO).after == 3
    assert roll_back(team.registry, team.name).after == 1


def test_a_version_shows_one_score_however_often_it_is_scored(team):
    team.register(*ONE, metrics={"mean": 0.695, "base/mean": 0.5})
    (first,) = team.registry.versions(team.name)
    team.registry.client.update_model_version(team.name, "1", f"For the depot. {first.description}")
    team.register(*ONE, metrics={"mean": 0.716})
    (version,) = team.registry.versions(team.name)
    assert version.description.startswith("For the depot. Holdout mean: 0.716 for this system. Specialists")
    assert (version.tags["score"], "base_score" in version.tags) == ("0.716", False)
    assert team.registry.run_of(version).data.metrics["mean"] == 0.716


def test_the_days_score_is_that_of_the_champion_that_there_is(team):
    team.challenge(*ONE)
    for skills in (TWO, ("What stops",), ("What happens",)):
        team.register(*skills)
    history = rescore(team.registry, team.bench, [], TODAY)
    move_alias(team.registry, team.name, 2)
    history = rescore(team.registry, team.bench, history, TODAY)
    assert [row.version for row in history if row.is_champion] == [2]
    assert latest_scores(history)["champion's score"] == pytest.approx(2 / 3)
