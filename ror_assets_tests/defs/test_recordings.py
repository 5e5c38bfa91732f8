"""Recorders' files and live events, through the graph."""

import time
from types import SimpleNamespace

import dagster as dg
import pandas as pd
import pytest

from ror_assets.api.asking import open_session
from ror_assets.dataset.items import RawItem
from ror_assets.defs.automation import sensors_for
from ror_assets.incidents import footage
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.project.config import load_project
from ror_assets.reasoning.senses import KeptSenses
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.live import scripted
from ror_assets_tests.incidents.live.servers import wait_for
from ror_assets_tests.incidents.log.logged import entries
from ror_assets_tests.perception.films import crash, film, shot
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes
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
    (sensor,) = (one for one in sensors_for(load_project(log.root)) if one.name == "log_changed")
    context = dg.build_sensor_context(instance=dg.DagsterInstance.ephemeral())
    for count in (1, 2):
        scripted.film(tmp_path / "gate" / f"20260314_080{count}00.mp4", 0, 4, [2])
        with scripted.watching(log.root, None, f"gate={tmp_path / 'gate'}"):
            wait_for(lambda count=count: len(entries(log)) == count)
        assert isinstance(sensor(context), dg.RunRequest)
        assert "incident_pages" in make(log.root)
        assert isinstance(sensor(context), dg.SkipReason)
        assert len(table(log.root, "incident_log")) == len(pd.read_csv(log.root / "events.csv")) == count
    assert make(log.root) == set()


def start(tmp_path, **settings):
    incidents = {"log": {"read_clocks": False}}
    return configure(tmp_path / "out", recipe="cpu", incident_videos="../clips", incidents=incidents, **settings)


@pytest.mark.parametrize("second_starts", [3, 1], ids=["cut at the contact", "overlapping"])
def test_a_crash_across_two_files_is_one_event_and_one_fact(tmp_path, make, second_starts):
    _, picture = shot(crash, contact=3)
    film(tmp_path / "clips" / "north" / "20260314_081500.mp4", (3 + (second_starts < 3), picture), rate=10)
    later = (6 - second_starts, lambda time: picture(time + second_starts))
    film(tmp_path / "clips" / "north" / f"20260314_08150{second_starts}.mp4", later, rate=10)
    make(folder := start(tmp_path), "incident_pages", "video_facts")
    (entry,) = entries(IncidentLog(folder))
    assert (entry.details.kind, entry.details.camera_id) == ("accident", "north")
    assert f"{entry.details.occurred_at:%M:%S}" in ("15:02", "15:03")
    facts = pd.read_parquet(folder / "tables" / "video_facts.parquet")
    assert len(facts[(facts.topic == "collision") & (facts.value != "none")]) == 1


def test_each_camera_has_its_own_threshold_events_and_mask(tmp_path, make):
    cameras = {
        "plain": {},
        "strict": {"threshold": 1},
        "choosy": {"events": ["near miss"]},
        "masked": {"ignore": [[[0.2, 0.2], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]]]},
        "masked elsewhere": {"ignore": [[[0, 0], [0.2, 0], [0, 0.2]]]},
    }
    for seed, name in enumerate(cameras):
        film(tmp_path / "clips" / name / f"{name}.mp4", shot(crash, seed=seed), rate=10)
    make(folder := start(tmp_path, cameras=cameras), "incident_log")
    assert {entry.details.camera_id for entry in entries(IncidentLog(folder))} == {"plain", "masked elsewhere"}


def test_two_dismissals_end_an_alarm_at_its_place_of_its_view_and_not_of_another_in_the_folder(
    tmp_path, make, monkeypatch
):
    for name, seed, seconds in (("a", 0, 3.6), ("b", 0, 3.7), ("c", 0, 3.8), ("other view", 1, 3.6)):
        film(tmp_path / "clips" / f"{name}.mp4", shot(crash, seconds, seed), rate=10)
    make(folder := start(tmp_path), "incident_log")
    log = IncidentLog(folder)
    found = sorted(entries(log), key=lambda entry: (entry.video_id == "other view", -entry.confidence))
    edits.edit(log, found[0].event_id, 1, "Ana", {"note": "No verdict."})
    assert make(folder, "moments") == {"dismissals"}
    edits.edit(log, found[0].event_id, 2, "Ana", status="dismissed")
    edits.edit(log, found[1].event_id, 1, "Ana", status="dismissed")
    make(folder, "incident_log")
    assert [entry.video_id for entry in entries(log) if entry.status == "new"] == ["other view"]
    assert len(entries(log)) == 3
    monkeypatch.setattr(KeptSenses, "eyes", lambda *_: ScriptedEyes(load_project(folder).stores))
    with open_session(load_project(folder)) as session:
        asked = [RawItem("1", "", "bcq", "Is there a collision?")]
        answers = [session.ask(probe(tmp_path / "clips" / f"{one.video_id}.mp4"), asked)[0] for one in found[2:]]
    assert [one.answer == "Yes" for one in answers] == [False, True]

    configure(folder, incidents={"log": {"learn": False}})
    make(folder, "incident_log")
    assert {entry.event_id for entry in entries(log)} == {entry.event_id for entry in found}


@pytest.mark.slow
def test_real_recorders_files_give_each_crash_once_with_its_camera_and_time(shared, tmp_path, ror):
    cases = ("01_cut", "02_overlap", "06_time_in_path", "07_camera", "08_no_index")
    configure(tmp_path, recipe="cpu", incidents={"log": {"time_zone": "UTC"}})
    assert ror("report", *(shared / "cases" / "recordings" / case for case in cases), "--out", tmp_path).code == 0
    events = pd.read_csv(tmp_path / "events.csv").query("kind == 'accident'")
    assert sorted(zip(events.camera_id, events.occurred_at.str[5:19], strict=True)) == [
        ("01_cut", "04-02T17:45:03"),
        ("02_overlap", "03-14T09:15:03"),
        ("06_time_in_path", "04-02T17:45:11"),
        ("08_no_index", "03-14T10:15:04"),
        ("North Gate", "03-14T23:21:13"),
        ("front", "04-02T17:45:11"),
        ("north_gate", "03-14T08:15:03"),
        ("north_gate", "03-14T17:06:57"),
        ("north_gate", "04-02T19:53:48"),
    ]
