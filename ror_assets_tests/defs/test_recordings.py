"""Recorders' files and live events, through the graph."""

import time
from types import SimpleNamespace

import dagster as dg
import pandas as pd

from ror_assets.defs.automation import sensors_for
from ror_assets.incidents import footage
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.project.config import load_project
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.live.scripted import film, watching
from ror_assets_tests.incidents.live.servers import wait_for
from ror_assets_tests.incidents.log.logged import entries
from ror_assets_tests.projects import configure, table
from ror_assets_tests.video_files import write_video


def test_a_file_that_is_being_written_holds_no_other_up(tmp_path, monkeypatch):
    finished, growing = (write_video(tmp_path / "clips" / name) for name in ("a.mp4", "b.ts"))
    project = load_project(configure(tmp_path, recipe="cpu", incident_videos="clips", automation={"settle_seconds": 1}))
    (sensor,) = (one for one in sensors_for(project) if one.name == "new_clips")
    time.sleep(1.05)
    write_video(growing, frames=30)
    now = SimpleNamespace(time=lambda: growing.stat().st_ctime + 0.01)
    for module in ("ror_assets.defs.automation", "ror_assets.incidents.footage"):
        monkeypatch.setattr(f"{module}.time", now)
    assert sensor(dg.build_sensor_context(instance=dg.DagsterInstance.ephemeral())).run_requests
    assert [video.path for video in footage.still_written([probe(finished), probe(growing)], 1)] == [growing]


def test_the_graph_follows_the_events_of_ror_watch_in_a_project_with_no_clips(tmp_path, make):
    log = IncidentLog(configure(tmp_path / "project", recipe="cpu"))
    log.create()
    for count in (1, 2):
        film(tmp_path / "gate" / f"20260314_080{count}00.mp4", 0, 4, [2])
        with watching(log.root, None, f"gate={tmp_path / 'gate'}"):
            wait_for(lambda count=count: len(entries(log)) == count)
        assert "incident_pages" in make(log.root)
        assert len(table(log.root, "incident_log")) == len(pd.read_csv(log.root / "events.csv")) == count
    assert make(log.root) == set()
