import csv
import subprocess
import sys
import time
from contextlib import closing

import pytest

from ror_assets.incidents.cameras import known_cameras, still_of
from ror_assets.incidents.live import stream
from ror_assets.incidents.log.footage import cutting_of
from ror_assets.incidents.log.reporting import EVENT_COLUMNS
from ror_assets.incidents.log.watching import NOT_RUNNING, gaps, heard
from ror_assets.project.config import load_project
from ror_assets.video.encode import plays_as_it_is
from ror_assets.video.frames import stream_images
from ror_assets.video.timeline import timeline_of
from ror_assets_tests.incidents.live import scripted
from ror_assets_tests.incidents.live.scripted import film, is_flash, watching
from ror_assets_tests.incidents.live.servers import LOGIN, Publisher, wait_for
from ror_assets_tests.incidents.log.logged import entries

pytestmark = pytest.mark.slow

SPEED = 8


def status(log):
    with log.open() as transaction:
        return heard(transaction).get("gate")


def reasons(log):
    with log.open() as transaction:
        return [(gap.reason, gap.end is None) for gap in gaps(transaction)]


def show_a_crash(log, webhook, camera):
    """A flash comes every 30 s. Plays until the camera is watched, and then through the next."""
    camera.play_until(lambda: status(log) and status(log).problem is None)
    count = len(webhook.taken)
    camera.play_to(camera.reached + 1)
    camera.play_until(lambda: len(webhook.taken) > count)


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return film(tmp_path_factory.mktemp("live") / "gate.mp4", 0, 200, range(20, 200, 30))


def assert_no_password(log, capsys):
    told = capsys.readouterr()
    assert "hunter" not in told.out + told.err + repr(known_cameras(load_project(log.root)))
    assert not [path for path in log.root.rglob("*") if path.is_file() and b"hunter" in path.read_bytes()]
    return told.err


def test_a_dropped_stream_is_taken_up_again_and_leaves_a_gap(log, webhook, server, footage, capsys, monkeypatch):
    monkeypatch.setattr(stream, "_LONGEST_STEP", 0)
    monkeypatch.setattr("ror_assets.incidents.live.coverage._SHORTEST_GAP", 0)
    with watching(log.root, webhook.url, f"gate=rtsp://{LOGIN}{server}/drops"):
        for _ in range(2):
            with closing(Publisher(footage, f"rtsp://{server}/drops", SPEED)) as camera:
                show_a_crash(log, webhook, camera)
            wait_for(lambda: status(log).problem)
    assert ("the stream ended", False) in reasons(log)
    assert reasons(log)[0] == (NOT_RUNNING, True)
    assert sorted(alert["event_id"] for alert in webhook.taken) == sorted(entry.event_id for entry in entries(log))
    with (log.root / "events.csv").open(newline="") as file:
        assert len(list(csv.DictReader(file))) == len(webhook.taken) == 2
    alert = webhook.taken[0]
    assert set(alert) == {*EVENT_COLUMNS, "url", "key", "received"}
    assert (alert["url"], alert["key"]) == (f"http://127.0.0.1:8766/?event={alert['event_id']}", alert["event_id"])
    assert (alert["camera_id"], alert["situation"]) == ("gate", "vehicles collide")
    assert still_of(load_project(log.root), "gate")
    assert "not watched, as the stream ended" in assert_no_password(log, capsys)


def test_a_kill_loses_no_event_of_a_stream_nor_its_alert_and_leaves_a_gap(log, webhook, server, footage):
    source, webhook.mood = f"gate=rtsp://{LOGIN}{server}/killed", "hangs"
    with subprocess.Popen([sys.executable, "-m", scripted.__name__, log.root, webhook.url, source]) as first:
        try:
            wait_for(lambda: status(log), 120)
            with closing(Publisher(footage, f"rtsp://{server}/killed", SPEED)) as camera:
                camera.play_until(lambda: webhook.tried)
                first.kill()
        finally:
            first.kill()
    (before,), webhook.mood = entries(log), "takes"
    with watching(log.root, webhook.url, source):
        wait_for(lambda: webhook.taken)
        with closing(Publisher(footage, f"rtsp://{server}/killed", SPEED)) as camera:
            camera.play_until(lambda: len(webhook.taken) == 2)
    assert [alert["event_id"] for alert in webhook.taken[:1]] == [before.event_id]
    assert sorted(alert["event_id"] for alert in webhook.taken) == sorted(entry.event_id for entry in entries(log))
    assert (NOT_RUNNING, False) in reasons(log)


@pytest.mark.parametrize(
    ("codec", "options"), [("libx264", {}), ("libx265", {"x265-params": "keyint=5:log-level=none"})]
)
def test_the_evidence_plays_in_browsers_and_shows_the_contact(log, webhook, server, tmp_path, codec, options):
    footage = film(tmp_path / "gate.mp4", 0, 60, range(4, 60, 8), codec=codec, options=scripted.KEYFRAMES | options)
    with (
        closing(Publisher(footage, f"rtsp://{server}/{codec}", SPEED)) as camera,
        watching(log.root, webhook.url, f"gate=rtsp://{LOGIN}{server}/{codec}"),
    ):
        camera.play_until(lambda: webhook.taken)
    entry = entries(log)[0]
    video = cutting_of(log, entry).video
    flashes = map(is_flash, stream_images(video, range(video.frame_count), 160, 96))
    shown = [time for time, flash in zip(timeline_of(video).times, flashes, strict=True) if flash]
    assert plays_as_it_is(video)
    assert shown == pytest.approx([entry.details.contact], abs=0.01)
    assert abs(entry.details.occurred_at.timestamp() - webhook.taken[0]["received"]) < 30


def test_a_wrong_password_is_named_and_not_shown(log, server, capsys):
    with watching(log.root, None, f"gate=rtsp://admin:hunter3@{server}/any?password=hunter4"):
        wait_for(lambda: reasons(log))
        assert reasons(log) == [("the camera refused the user name or the password", True)]
    assert_no_password(log, capsys)


def test_a_slow_machine_first_watches_fewer_frames_and_then_skips_and_says_so(
    log, server, footage, monkeypatch, capsys
):
    for name, seconds in {"SLOW_FROM": 0.3, "SKIP_FROM": 1.2, "_CAUGHT_UP": 0.1, "_LONGEST_STEP": 0}.items():
        monkeypatch.setattr(stream, name, seconds)
    monkeypatch.setattr("ror_assets.incidents.live.coverage._SHORTEST_GAP", 0)
    monkeypatch.setattr(scripted.FlashWatcher, "feed", lambda self, frame: time.sleep(0.1) or [])
    with (
        closing(Publisher(footage, f"rtsp://{server}/slow", SPEED)) as camera,
        watching(log.root, None, f"gate=rtsp://{LOGIN}{server}/slow"),
    ):
        camera.play_until(lambda: ("this machine could not keep up", False) in reasons(log))
    told = capsys.readouterr().err
    assert told.index("watches 5 frames a second") < told.index("could not keep up")
