import csv

import pytest
from fastapi.testclient import TestClient

from ror_assets.errors import RorError
from ror_assets.incidents.desk.app import create_app
from ror_assets.incidents.log import edits, footage
from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.desk.served import SPOTTER
from ror_assets_tests.incidents.log.logged import entries
from ror_assets_tests.video_files import number_of


def open_desk(log):
    return TestClient(create_app(log, lambda: SPOTTER), base_url="http://127.0.0.1")


@pytest.fixture
def desk(log):
    return open_desk(log)


def test_other_sites_can_neither_read_nor_edit(desk, log):
    path, edit = f"/api/events/{entries(log)[0].event_id}", {"who": "Ana", "revision": 1, "status": "dismissed"}
    assert desk.get(path, headers={"host": "example.test"}).status_code == 403
    assert desk.post(path, json=edit, headers={"origin": "http://example.test"}).status_code == 403
    assert desk.post(path, data=edit).status_code == 415
    assert desk.get("/made/log.sqlite").status_code == 422
    assert entries(log)[0].status == "new"


def test_refusals_say_why(desk, log):
    path = f"/api/events/{entries(log)[0].event_id}"
    assert desk.post(path, json={"who": "Ana", "revision": 1, "status": "confirmed"}).status_code == 200
    for answer, code, words in [
        (desk.post(path, json={"who": "Ben", "revision": 1, "status": "dismissed"}), 409, "Ana changed"),
        (desk.post(path, json={"who": " ", "revision": 2, "status": "dismissed"}), 422, "Give your name"),
        (desk.get("/api/events?since=yesterday"), 422, "“since”. Change it"),
        (desk.get("/api/events?first_hour=24"), 422, "first hour"),
        (desk.post(path, json={"who": "Ben", "revision": 2, "status": "dismissed"}), 428, "Ana confirmed"),
        (desk.get("/api/events/ev-0"), 404, "no event"),
    ]:
        assert (answer.status_code, words in answer.json()["detail"]) == (code, True)


def test_each_piece_of_an_avi_starts_with_the_frame_of_its_time(desk, log, tmp_path):
    pieces = desk.get(f"/api/events/{entries(log)[0].event_id}").json()["recording"]["pieces"]
    assert [(piece["start"], piece["end"]) for piece in pieces] == [(4.5, 12), (0, 15), (15, 20)]
    for number, piece in enumerate(pieces):
        (path := tmp_path / f"{number}.mp4").write_bytes(desk.get(piece["url"]).content)
        assert number_of(next(stream_images(probe(path), [0], 160, 96))) == 10 * piece["start"]


def test_an_event_whose_video_is_gone_still_plays_and_shows(desk, log, tmp_path):
    next(tmp_path.glob("north/*")).unlink()
    event_id = entries(log)[0].event_id
    recording = desk.get(f"/api/events/{event_id}").json()["recording"]
    (piece,) = recording["pieces"]
    assert not recording["has_source"]
    assert desk.get(piece["url"]).headers["content-type"] == "video/mp4"
    assert desk.get(f"/thumbnails/{event_id}").headers["content-type"] == "image/jpeg"


def test_recordings_without_an_event_come_first(desk):
    assert [row["events"] for row in desk.get("/api/recordings").json()["rows"]] == [0, 1, 2]


def test_a_pack_needs_a_preview_of_the_event_as_it_stands(desk, log):
    asked = {"who": "Ana", "revision": 1, "key": "0" * 24}
    assert desk.post(f"/api/events/{entries(log)[0].event_id}/hand-over", json=asked).status_code == 409


def test_the_files_and_the_evidence_follow_the_edits_even_of_a_desk_that_was_killed(log):
    north = entries(log)[0]
    # Outside a `with` block the app neither starts nor ends its upkeep.
    open_desk(log).post(f"/api/recordings/{north.video_digest}/events", json={"who": "Ana", "values": {"contact": 17}})
    with open_desk(log):
        pass
    with (log.root / "events.csv").open(newline="") as file:
        assert [row["contact_seconds"] for row in csv.DictReader(file) if row["found_by"] == "person"] == ["17.0"]
    assert len(list((log.folder / "evidence" / north.video_digest).iterdir())) == 2


def test_a_stretch_that_cannot_be_decoded_does_not_hold_the_files_back(log, monkeypatch, capsys):
    def damaged(*_):
        raise RorError("It is damaged.")

    monkeypatch.setattr(footage, "write_video", damaged)
    edits.add(log, entries(log)[0].video_digest, "Ana", {"contact": 17, "text": "Mine."})
    with open_desk(log):
        pass
    assert "Mine." in (log.root / "events.csv").read_text()
    assert "No evidence of 2026-03-14_0800 at 17.0 s" in capsys.readouterr().err
