import base64
import os
import shutil
import subprocess
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

import mlflow
import pytest

from ror_assets.errors import RorError
from ror_assets.registry.tracking import Registry

OPEN = "import pathlib, sys, ror_assets.registry.tracking as t; t.Registry(pathlib.Path(sys.argv[1]))"


@pytest.fixture(scope="module")
def opened_at_once(tmp_path_factory):
    """A new registry that two processes opened together, with what they printed."""
    home = tmp_path_factory.mktemp("registry")
    folder = home / "it's 100% my project?" / "mlflow"
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    command = [sys.executable, "-c", OPEN, folder]
    openers = [subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    return folder, [(opener.communicate()[0], opener.returncode) for opener in openers]


@pytest.fixture
def folder(opened_at_once, tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return Path(shutil.copytree(opened_at_once[0], tmp_path / "a copy #2"))


def add_version(registry, name, text):
    with registry.run(name, {}) as run_id:
        registry.client.log_text(run_id, text, "model/weights.txt")
        return registry.add_version(name, run_id, "model", {})


def test_two_processes_create_one_registry_quietly_and_only_in_its_folder(opened_at_once):
    folder, outcomes = opened_at_once
    assert outcomes == [(b"", 0), (b"", 0)]
    assert (folder / "mlflow.db").is_file()
    assert list(folder.parents[1].iterdir()) == [folder.parent]


def test_versions_are_counted_by_model_whatever_its_name(folder):
    registry = Registry(folder)
    names = ["reason", 'it\'s "recite"', "reason"]
    assert [add_version(registry, name, "") for name in names] == [1, 1, 2]
    assert [len(registry.versions(name)) for name in [*names[:2], "blind"]] == [2, 1, 0]


def test_a_moved_project_keeps_its_artifacts(folder, tmp_path):
    add_version(Registry(folder), "reason", "before")
    moved = Registry(Path(shutil.move(folder, tmp_path / "moved")))
    add_version(moved, "reason", "after")
    sources = [version.source for version in moved.versions("reason")]
    assert [mlflow.artifacts.load_text(f"{source}/weights.txt") for source in sources] == ["before", "after"]
    assert not folder.exists()


def test_a_run_that_raises_is_marked_failed(folder):
    registry = Registry(folder)
    with pytest.raises(KeyError), registry.run("reason", {}) as run_id:
        raise KeyError
    assert registry.client.get_run(run_id).info.status == "FAILED"


def test_mlflows_global_state_is_untouched(folder):
    before = (mlflow.get_tracking_uri(), mlflow.get_registry_uri(), dict(os.environ))
    add_version(Registry(folder), "reason", "")
    assert (mlflow.get_tracking_uri(), mlflow.get_registry_uri(), dict(os.environ)) == before
    assert mlflow.active_run() is None


def test_the_environment_can_name_another_store(folder, tmp_path, monkeypatch):
    elsewhere = Registry(folder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", elsewhere.tracking_uri)
    add_version(Registry(tmp_path / "project"), "reason", "")
    assert len(elsewhere.versions("reason")) == 1
    assert not (tmp_path / "project" / "mlflow.db").exists()


def test_a_wrong_address_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "nonsense://store")
    with pytest.raises(RorError, match="MLFLOW_TRACKING_URI"):
        Registry(tmp_path)


def test_a_login_in_the_address_reaches_the_server_and_no_message(tmp_path):
    logins = []

    class HangsUp(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])

    with HTTPServer(("127.0.0.1", 0), HangsUp) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://me:hunter%402@127.0.0.1:{server.server_port}"
        variables = {"MLFLOW_TRACKING_URI": address, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "NO_PROXY": "127.0.0.1"}
        with mock.patch.dict(os.environ, variables), pytest.raises(RorError) as error:
            Registry(tmp_path)
        server.shutdown()
    assert set(logins) == {f"Basic {base64.b64encode(b'me:hunter@2').decode()}"}
    assert "hunter" not in "".join(traceback.format_exception(error.value))


def test_a_server_that_goes_away_is_explained(tmp_path):
    class AnswersOnce(BaseHTTPRequestHandler):
        def do_GET(self):
            if "experiments/get-by-name" in self.path:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b'{"experiment": {"experiment_id": "1", "lifecycle_stage": "active"}}')

    with HTTPServer(("127.0.0.1", 0), AnswersOnce) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://me:hunter2@127.0.0.1:{server.server_port}"
        variables = {"MLFLOW_TRACKING_URI": address, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "NO_PROXY": "127.0.0.1"}
        with mock.patch.dict(os.environ, variables), pytest.raises(RorError) as error, Registry(tmp_path) as registry:
            registry.versions("reason")
        server.shutdown()
    assert "MLflow failed on the store that MLFLOW_TRACKING_URI names" in str(error.value)
    assert "hunter" not in str(error.value)
