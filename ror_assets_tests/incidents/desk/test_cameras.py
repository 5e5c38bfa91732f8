"""Setting cameras up at the desk, also before anything has been watched."""

import io
import time
from datetime import datetime

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from ror_assets.errors import RorError
from ror_assets.incidents.desk.app import create_app
from ror_assets.incidents.desk.opening import desk_log
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.backups import back_up
from ror_assets.incidents.log.watching import Heard, add_gap, report_on
from ror_assets.project.config import load_project
from ror_assets_tests.incidents.desk.served import SPOTTER
from ror_assets_tests.incidents.log.logged import clip, entries
from ror_assets_tests.projects import configure


@pytest.fixture
def first(tmp_path):
    return desk_log(tmp_path / "first", may_start=True)


@pytest.fixture
def desk(first):
    return TestClient(create_app(first, lambda: SPOTTER), base_url="http://127.0.0.1")


def save(desk, **changes):
    return desk.post("/api/cameras", json={"name": "gate", "changes": changes})


def test_a_project_without_a_log_opens_and_says_that_nothing_was_watched(tmp_path):
    log = desk_log(configure(tmp_path / "settings", recipe="cpu"), may_start=False)
    desk = TestClient(create_app(log, lambda: SPOTTER), base_url="http://127.0.0.1")
    assert desk.get("/api/news").json()["unwatched"]["is_unused"]


@pytest.mark.parametrize("has_settings", [True, False])
def test_a_lost_log_is_not_replaced_by_an_empty_one(log, has_settings):
    if has_settings:
        configure(log.root, recipe="cpu")
    edits.edit(log, entries(log)[0].event_id, 1, "Ana", status="confirmed")
    back_up(log)
    log.path.unlink()
    with pytest.raises(RorError, match="ror restore"):
        desk_log(log.root, may_start=True)
    assert not log.path.exists()


@pytest.mark.parametrize(
    "source", ["admin:hunter2@127.0.0.1/main", "rtsp:/admin:hunter2@127.0.0.1", "http://127.0.0.1/", "no/such/folder"]
)
def test_a_source_that_could_not_be_watched_is_refused_and_shows_no_password(desk, first, source):
    answer = save(desk, source=source)
    assert (answer.status_code, "rtsp://" in answer.text, "hunter2" in answer.text) == (422, True, False)
    assert not load_project(first.root).inputs.cameras


def test_a_password_from_the_environment_need_not_be_known_to_the_desk(desk):
    assert save(desk, source="rtsp://admin:${UNSET_HERE}@127.0.0.1/a").json() == {"source": "rtsp://***@127.0.0.1/a"}


def test_a_folders_camera_gets_its_picture_from_the_newest_file_that_can_be_read(desk, tmp_path):
    (tmp_path / "nvr").mkdir()
    save(desk, source=str(tmp_path / "nvr"))
    assert "has no video" in desk.post("/api/cameras/snapshot", json={"name": "gate"}).json()["detail"]
    clip(tmp_path / "nvr" / "20260314_080000.mp4", seconds=1)
    (tmp_path / "nvr" / "20260314_080100.mp4").write_bytes(b"still being written")
    assert desk.post("/api/cameras/snapshot", json={"name": "gate"}).status_code == 200
    assert Image.open(io.BytesIO(desk.get("/cameras/still?name=gate").content)).width == 160


def test_gaps_take_a_new_zone_at_once_and_count_only_within_the_chosen_days(desk, first):
    lost = datetime.fromisoformat("2026-03-01T02:30:00+00:00").timestamp()
    with first.open(write=True) as transaction:
        report_on(transaction, Heard("gate", "", "UTC", time.time()))
        add_gap(transaction, "gate", lost, lost + 30 * 86_400, "the stream ended")
    save(desk, time_zone="America/Los_Angeles")
    assert desk.get("/api/cameras").json()[0]["gaps"][0]["start"] == "2026-02-28T18:30:00-08:00"

    def hours(days):
        return desk.get(f"/api/news?{days}").json()["unwatched"]["seconds"] / 3600

    # Summer time starts on 8 March.
    assert (hours(""), hours("until=2026-02-28"), hours("since=2026-03-08&until=2026-03-08")) == (720, 5.5, 23)
