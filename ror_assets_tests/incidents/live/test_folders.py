import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.cameras import save_camera
from ror_assets.incidents.live import folder, outbox, station
from ror_assets.incidents.log import store
from ror_assets.incidents.log.footage import cutting_of
from ror_assets.incidents.log.incoming import delete_leftovers
from ror_assets.incidents.log.retention import Rules, prune
from ror_assets.incidents.log.watching import bookmarks, gaps, heard
from ror_assets.incidents.recordings.growing import frames_from
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.project.config import load_project
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.live import scripted
from ror_assets_tests.incidents.live.scripted import film, watching
from ror_assets_tests.incidents.live.servers import wait_for
from ror_assets_tests.incidents.log.logged import entries, event, run
from ror_assets_tests.incidents.recordings.runs import RATE, scene
from ror_assets_tests.video.test_lost_index import lose_power
from ror_assets_tests.video_files import write_video


@pytest.fixture
def recorder(tmp_path):
    (tmp_path / "gate").mkdir()
    return tmp_path / "gate"


def record(recorder, start, end, flashes=(), name=None):
    """Files appear whole."""
    path = recorder / (name or f"2026-03-14/20260314_08{start // 60:02}{start % 60:02}.mp4")
    path.parent.mkdir(exist_ok=True)
    return film(recorder / ".draft.mp4", start, end, flashes).rename(path)


def times(log):
    return sorted(f"{entry.details.occurred_at:%M:%S}" for entry in entries(log))


def has_reached(log, clock):
    with log.open() as transaction:
        camera = heard(transaction).get("gate")
    return camera and camera.watched_to and camera.watched_to % 900 >= clock


def test_a_crash_at_a_cut_or_in_an_overlap_is_one_event_and_a_missing_file_is_a_gap(log, webhook, recorder):
    flashes = (5, 9, 33)
    record(recorder, 0, 5, flashes)
    with watching(log.root, webhook.url, f"gate={recorder}"):
        for start, end in ((5, 11), (8, 14), (30, 36)):
            record(recorder, start, end, flashes)
        wait_for(lambda: len(webhook.taken) == 3)
    assert times(log) == ["00:05", "00:09", "00:33"]
    first = min(entries(log), key=lambda entry: entry.details.occurred_at)
    assert (first.details.contact, cutting_of(log, first).video.frame_count) == pytest.approx((3.5, 46), abs=1)
    with log.open() as transaction:
        assert [(gap.start.second, gap.end.second) for gap in gaps(transaction) if gap.end] == [(13, 30)]

    video = probe(recorder / "2026-03-14" / "20260314_080030.mp4")
    assert len(run(log, [video], [event(video, 3.2, x=0.5, y=0.5)])) == 3, "`ror report` logged a live event again"


def test_a_folder_keeps_the_name_that_it_was_watched_under(log, recorder):
    path = record(recorder, 0, 5, [2])
    with watching(log.root, None, f"north={recorder}"):
        wait_for(lambda: entries(log))
    assert Cameras.of(load_project(log.root)).id_of(path) == "north"


def test_the_time_for_which_a_lens_is_covered_is_a_gap(log, recorder):
    frames = [scene(number) for number in range(40 * RATE)]
    for frame in frames[18 * RATE : 36 * RATE]:
        frame[3:] = 9
    write_video(recorder / "20260314_080000.mp4", frames, RATE)
    with watching(log.root, None, f"gate={recorder}"):
        wait_for(lambda: has_reached(log, 39.5))
    with log.open() as transaction:
        (gap,) = (gap for gap in gaps(transaction) if "covered" in gap.reason)
    assert 14 <= gap.start.second <= 18
    assert gap.end.second == 36


def test_a_file_that_grows_is_watched_as_it_does_and_each_crash_once(log, webhook, recorder, tmp_path):
    whole = film(tmp_path / "whole.ts", 0, 20, (3, 15)).read_bytes()
    with watching(log.root, webhook.url, f"gate={recorder}"), (recorder / "20260314_080000.ts").open("wb", 0) as file:
        file.write(whole[: len(whole) // 2 + 77])
        wait_for(lambda: webhook.taken)
        file.write(whole[len(whole) // 2 + 77 :])
        wait_for(lambda: has_reached(log, 19.8))
    assert times(log) == ["00:03", "00:15"]


def test_an_mp4_is_watched_before_it_has_its_index_and_not_again_after(log, recorder, tmp_path, monkeypatch):
    shown, feed = [], scripted.FlashWatcher.feed
    monkeypatch.setattr(scripted.FlashWatcher, "feed", lambda self, one: shown.append(one.time) or feed(self, one))
    record(recorder, 0, 4, name="1.mp4")
    whole = film(tmp_path / "whole.mp4", 4, 14, (6, 12)).read_bytes()
    unfinished = lose_power(tmp_path / "whole.mp4").read_bytes()
    with watching(log.root, None, f"gate={recorder}"):
        for count, content in enumerate((unfinished[: len(unfinished) // 2], whole), 1):
            (recorder / ".draft").write_bytes(content)
            (recorder / ".draft").rename(recorder / "2.mp4")
            wait_for(lambda count=count: len(entries(log)) == count)
        wait_for(lambda: shown[-1] > 13.8)
    assert shown == pytest.approx([number / 10 for number in range(140)], abs=0.01)


@pytest.mark.parametrize("leap", [365 * 24 * 3600, -500])
def test_a_leap_of_a_files_clock_is_closed(tmp_path, leap):
    halves = [
        write_video(tmp_path / f"{half}.ts", 20, times=[600 + half * leap + n / 10 for n in range(20)]).read_bytes()
        for half in (0, 1)
    ]
    (tmp_path / "both.ts").write_bytes(b"".join(halves))
    times = [time for time, *_ in frames_from(tmp_path / "both.ts", 0)]
    assert times == pytest.approx([number / 10 for number in range(40)], abs=0.21)


def test_files_with_no_time_that_arrive_together_keep_their_own_events_and_a_bad_one_stops_nothing(
    log, recorder, monkeypatch, capsys
):
    monkeypatch.setattr(folder, "_UNREADABLE_AFTER", 0)
    os.utime(record(recorder, 0, 4, [2], "last_week.mp4"), (0, 1e9))
    (recorder / "a.mp4").write_bytes(b"no video")
    record(recorder, 0, 4, [2], "b.mp4")
    record(recorder, 40, 44, [42], "c.mp4")
    with watching(log.root, None, f"gate={recorder}"):
        wait_for(lambda: len(entries(log)) == 2)
    told = capsys.readouterr().err
    assert "a.mp4 is passed over" in told
    assert "are not watched. Give them to `ror report`" in told


def test_a_kill_loses_and_doubles_no_event_and_no_alert(log, webhook, recorder):
    flashes = (4, 31, 50, 57)
    for start in range(0, 50, 10):
        record(recorder, start, start + 10, flashes)
    webhook.mood = "hangs"
    with subprocess.Popen(
        [sys.executable, "-m", scripted.__name__, log.root, webhook.url, f"gate={recorder}"]
    ) as first:
        try:
            wait_for(lambda: webhook.tried and has_reached(log, 49), 120)
            with pytest.raises(RorError, match="Another `ror watch`"), watching(log.root, None, f"gate={recorder}"):
                pass
        finally:
            first.kill()
    with log.open() as transaction:
        assert [one.is_done for _, one in sorted(bookmarks(transaction, "gate").items())][:2] == [True, False]
    record(recorder, 50, 60, flashes)
    webhook.mood = "takes"
    with watching(log.root, webhook.url, f"gate={recorder}"):
        wait_for(lambda: has_reached(log, 59) and len(webhook.taken) >= 4)
    assert times(log) == ["00:04", "00:31", "00:50", "00:57"]
    assert sorted(alert["event_id"] for alert in webhook.taken) == sorted(entry.event_id for entry in entries(log))


@pytest.mark.parametrize(("mood", "words"), [("refuses", "answers with status 503"), ("hangs", "does not answer")])
def test_a_failing_webhook_holds_no_event_up_and_gets_each_once(
    log, webhook, recorder, mood, words, monkeypatch, capsys
):
    monkeypatch.setattr(outbox, "_ANSWER_SECONDS", 0.5)
    record(recorder, 0, 10, (2, 6))
    webhook.mood = mood
    with watching(log.root, webhook.url, f"gate={recorder}"):
        wait_for(lambda: len(webhook.tried) >= 3 and len(entries(log)) == 2)
        webhook.mood = "takes"
        wait_for(lambda: len({alert["event_id"] for alert in webhook.taken}) == 2)
    with log.open() as transaction:
        assert outbox.waiting(transaction) == 0
    told = capsys.readouterr().err
    assert words in told
    assert "s3cret" not in told


def test_a_locked_log_loses_no_event_and_a_new_mask_holds_at_once(log, webhook, recorder, monkeypatch, capsys):
    monkeypatch.setattr(store, "_BUSY_SECONDS", 0.2)
    with watching(log.root, webhook.url, f"gate={recorder}"):
        record(recorder, 0, 2)
        with closing(sqlite3.connect(log.path, isolation_level=None, timeout=30)) as browser:
            wait_for(lambda: browser.execute("SELECT count(*) FROM bookmarks").fetchone()[0])
            browser.execute("BEGIN")
            browser.execute("SELECT * FROM events").fetchall()
            record(recorder, 2, 8, [4])
            wait_for(lambda: any((log.folder / "evidence").glob("*/*.mp4")))
            wait_for(lambda: "Close the other program" in capsys.readouterr().err)
        wait_for(lambda: webhook.taken)
        monkeypatch.setattr(store, "_BUSY_SECONDS", 8)
        changes = {"ignore": [[[0.4, 0.4], [0.6, 0.4], [0.5, 0.7]]], "time_zone": "UTC"}
        save_camera(load_project(log.root), "gate", changes)

        def zone():
            with log.open() as transaction:
                return heard(transaction)["gate"].zone

        wait_for(zone)
        record(recorder, 8, 14, [10])
        wait_for(lambda: has_reached(log, 13.5))
    assert times(log) == ["00:04"]


def test_cameras_of_one_recorder_get_their_own_files_and_a_wrong_name_is_told(log, recorder, capsys):
    for name, flash in (("gate", 2), ("yard", 4)):
        film(recorder / "2026-03-14" / "17" / name / "00.00.mp4", 0, 6, [flash])
    with watching(log.root, None, *(f"{name}={recorder}" for name in ("gate", "yard", "lane"))):
        wait_for(lambda: len(entries(log)) == 2)
    found = {entry.details.camera_id: entry.details.occurred_at.second for entry in entries(log)}
    assert found == {"gate": 2, "yard": 4}
    assert "lane: not watched, as its folder has only files that name another camera" in capsys.readouterr().err


def test_a_fault_in_watching_is_a_gap_that_is_listed_and_watching_goes_on(log, recorder, monkeypatch, ror):
    feed = scripted.FlashWatcher.feed
    monkeypatch.setattr(station, "_PAUSE_AFTER_A_FAULT", 0)
    monkeypatch.setattr(scripted.FlashWatcher, "feed", lambda self, one: 1 / 0 if one.time == 20 else feed(self, one))
    record(recorder, 0, 26, [23])
    with watching(log.root, None, f"gate={recorder}"):
        wait_for(lambda: entries(log))
    gap = json.loads(ror("incidents", "-p", log.root, "--json").out)["gaps"][-1]
    assert (gap["start"][14:19], gap["end"][14:19]) == ("00:05", "00:20")
    assert gap["reason"] == "watching it failed (ZeroDivisionError)"
    assert "Not watched: gate from" in ror("incidents", "-p", log.root, "--kind", "hazard").err
    assert "Not watched" not in ror("incidents", "-p", log.root, "--until", "2026-03-13").err


def test_a_file_with_no_time_is_logged_once_under_any_name_and_by_any_command(log, webhook, recorder, tmp_path):
    path = record(recorder, 0, 5, [2], "incomplete.mp4")
    with watching(log.root, webhook.url, f"gate={recorder}"):
        wait_for(lambda: webhook.taken)
        path = path.rename(recorder / "812-video.mp4")
        record(recorder, 40, 45, [42], "other.mp4")
        wait_for(lambda: len(webhook.taken) >= 2)
    videos = [probe(path.rename(recorder / "kept.mp4")), probe(record(recorder, 80, 85, [82], "reported.mp4"))]
    assert len(run(log, videos, [event(video, 2.1, x=0.5, y=0.5) for video in videos])) == 3
    record(recorder, 120, 125, [122], "z.mp4")
    with watching(log.root, webhook.url, f"gate={recorder}"):
        wait_for(lambda: len(webhook.taken) >= 3)
    assert (len(entries(log)), len(webhook.taken)) == (4, 3)


def test_a_zone_that_is_set_later_reaches_earlier_live_events(log, recorder):
    record(recorder, 0, 5, [2])
    with watching(log.root, None, f"gate={recorder}"):
        wait_for(lambda: entries(log))
        save_camera(load_project(log.root), "gate", {"time_zone": "Asia/Tokyo"})
        wait_for(lambda: str(entries(log)[0].details.occurred_at) == "2026-03-14 08:00:02+09:00")
    (entry,) = run(log, [], [], time_zone="America/Los_Angeles")
    assert (str(entry.details.occurred_at), entry.corrected) == ("2026-03-14 08:00:02-07:00", [])


def test_read_only_settings_stop_nothing(log, recorder, monkeypatch, capsys):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    record(recorder, 0, 5, [2])
    with watching(log.root, None, f"gate={recorder}"):
        wait_for(lambda: entries(log))
    assert "could not be noted" in capsys.readouterr().err


@pytest.mark.parametrize("cleaner", [lambda log: prune(log, Rules(keep_days=9)), delete_leftovers])
def test_a_kill_before_an_event_is_stored_leaves_no_footage(log, recorder, monkeypatch, cleaner):
    monkeypatch.setattr(store.Transaction, "put", lambda *_: 1 / 0)
    record(recorder, 0, 5, [2])
    with pytest.raises(ZeroDivisionError), watching(log.root, None, f"gate={recorder}"):
        wait_for(lambda: any(log.folder.rglob("evidence/*/*.mp4")))
    cleaner(log)
    assert [*log.folder.glob("evidence/*"), *log.folder.glob("incoming/*")] == []
