import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from itertools import count
from types import SimpleNamespace

import dagster as dg
import httpx
import pytest

from ror_assets.defs.automation import sensors_for, settled
from ror_assets.defs.build import definitions_for
from ror_assets.defs.instance import close_runs_of_a_dead_ui, open_instance, ui_lock
from ror_assets.defs.lineage.sources import listing
from ror_assets.project.config import load_project
from ror_assets_tests.defs.cluster import free_port, running, wait_until
from ror_assets_tests.projects import configure, table


def test_a_sensor_waits_until_a_file_has_stopped_growing_and_fires_once():
    cursor, fired = None, []
    for now, size in [(0, 10), (20, 50), (40, 50), (50, 50), (90, 50), (100, 70), (130, 70)]:
        ready, cursor = settled({"clip.mp4": (size, 0)}, cursor, now, wait=30)
        fired += [now] * ready
    assert fired == [50, 130]


def test_a_sensor_starts_a_run_again_that_failed_before_any_step_did(tmp_path, monkeypatch):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips" / "a.mp4").touch()
    project = load_project(configure(tmp_path, recipe="cpu", incident_videos="clips"))
    (sensor,) = (one for one in sensors_for(project) if one.name == "new_clips")
    monkeypatch.setattr("ror_assets.defs.automation.time", SimpleNamespace(time=count(step=60).__next__))
    cursor, started = None, []
    with open_instance(project) as instance:
        assert instance.run_monitoring_start_timeout_seconds == 900
        for _ in range(6):
            result = sensor(dg.build_sensor_context(instance=instance, cursor=cursor))
            cursor = result.cursor
            started.append(len(result.run_requests or ()))
            for request in result.run_requests or ():
                run = instance.add_run(dg.DagsterRun("incident_reports_job", tags=request.tags))
                instance.report_run_failed(run, "Run timed out.")
    assert started == [1, 1, 1, 0, 0, 0]


def test_a_project_inside_the_folder_it_reads_does_not_see_its_own_results(tmp_path):
    project = load_project(configure(tmp_path, recipe="cpu"))
    for name in ("clip.mp4", "reports.csv", "out/report.html", ".partial.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(listing(project, tmp_path)) == [str(tmp_path / "clip.mp4")]


def test_every_asset_is_described_and_model_steps_share_the_gpu_pool(tmp_path):
    definitions = definitions_for(load_project(configure(tmp_path, recipe="cpu")))
    dg.Definitions.validate_loadable(definitions)
    assets = {asset.key.to_user_string(): asset for asset in definitions.assets}
    assert all(spec.description for asset in assets.values() for spec in asset.specs)
    for name in ("tar_re_traces", "reason_adapter", "recite_candidates", "judge_hearings", "frame_captions"):
        assert assets[name].op.pool == assets[name].op.tags["dagster-celery/queue"] == "gpu"
    assert assets["splits"].op.pool is None
    assert {key.to_user_string() for key in assets["split_sizes"].dependency_keys} == {
        "splits",
        "canonical_annotations",
    }


def test_telemetry_is_off_whatever_the_folder_is_called(tmp_path, ror):
    folder = configure(tmp_path / "runs [old]", recipe="cpu")
    with open_instance(load_project(folder)) as instance:
        assert not instance.telemetry_enabled
    assert "Rename or move" in ror("ui", "-p", folder).err


def test_a_run_that_a_killed_ui_left_behind_is_closed_but_a_live_one_is_not(tmp_path):
    project = load_project(configure(tmp_path, recipe="cpu"))
    with open_instance(project) as instance:
        run = instance.add_run(dg.DagsterRun("promotion_job", status=dg.DagsterRunStatus.STARTED))
        with ui_lock(project):
            close_runs_of_a_dead_ui(instance, project)
        assert not instance.get_run_by_id(run.run_id).is_finished
        close_runs_of_a_dead_ui(instance, project)
        assert instance.get_run_by_id(run.run_id).is_failure


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_ctrl_c_kill_or_a_closed_terminal_stops_both_servers_quietly(tmp_path, stop):
    project, log, ports = configure(tmp_path, recipe="cpu"), tmp_path / "ui.log", [free_port(), free_port()]
    # A shell ignores SIGINT in its background jobs, and Dagster then ignores SIGTERM too.
    start = "import signal as s; s.signal(s.SIGINT, s.SIG_IGN); s.signal(s.SIGTERM, s.SIG_IGN); "
    start += "s.signal(s.SIGHUP, s.SIG_DFL); from ror_assets.cli.main import main; main()"
    command = [sys.executable, "-c", start, "ui", "-p", project, "--port", ports[0], "--mlflow-port", ports[1]]
    with running([str(part) for part in command], log) as server:
        wait_until(lambda: log.read_text().count(": http://127.0.0.1:") >= 2)
        os.killpg(server.pid, stop)
        assert server.wait(timeout=120) == 0
    assert "Traceback" not in log.read_text()
    for port in ports:
        with socket.socket() as probe:
            assert probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.slow
def test_the_real_daemon_fires_the_schedule_and_a_sensor(finished, tmp_path):
    project = shutil.copytree(finished, tmp_path / "my project")
    configure(project, automation={"enabled": True, "schedule": "* * * * *", "settle_seconds": 1})
    ports = [free_port(), free_port()]
    command = [sys.executable, "-m", "ror_assets", "ui", "-p", project, "--port", ports[0], "--mlflow-port", ports[1]]
    server = subprocess.Popen([str(part) for part in command])
    wanted = [{"dagster/schedule_name": "nightly_rescoring"}, {"dagster/sensor_name": "new_annotations"}]
    try:
        with open_instance(load_project(project)) as instance:
            deadline = time.monotonic() + 600
            for tags in wanted:
                while not (ended := [run for run in instance.get_runs(dg.RunsFilter(tags=tags)) if run.is_finished]):
                    assert server.poll() is None
                    assert time.monotonic() < deadline, f"no run with {tags} ended"
                    time.sleep(1)
                assert ended[-1].is_success
        for url in (f"http://127.0.0.1:{ports[0]}/server_info", f"http://127.0.0.1:{ports[1]}/health"):
            assert httpx.get(url, trust_env=False, timeout=60).status_code == 200
    finally:
        os.kill(server.pid, signal.SIGTERM)
        server.wait(timeout=120)
    assert list(table(project, "score_history").version) == [1]
    assert (project / "out" / "promotion.json").exists()
