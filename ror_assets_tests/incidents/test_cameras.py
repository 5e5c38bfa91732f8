import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.cameras import known_cameras, save_camera, still_of
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.project.config import load_project
from ror_assets_tests.incidents.log.logged import clip, event, run
from ror_assets_tests.projects import configure

ADDRESS = "rtsp://admin:hunter2@127.0.0.1:9/main"
AREA = [[0, 0], [0.5, 0], [0.5, 0.5]]


@pytest.fixture
def project(tmp_path):
    return load_project(configure(tmp_path / "project", recipe="cpu", cameras={"gate": {"source": ADDRESS}}))


def test_cameras_come_from_the_settings_and_the_log_without_a_password(project, tmp_path):
    video = clip(tmp_path / "north" / "20260314_081500.mp4")
    run(IncidentLog(project.root), [video], [event(video)])
    gate, north = known_cameras(project)
    assert (gate.source, gate.heard_at, gate.watching) == ("rtsp://***@127.0.0.1:9/main", None, False)
    assert "hunter2" not in gate.settings.model_dump_json()
    assert (str(north.heard_at), north.events) == ("2026-03-14 08:15:04", 1)
    assert (still_of(project, "north")[:2], still_of(project, "gate")) == (b"\xff\xd8", None)


def test_saving_a_form_keeps_the_password_that_it_was_not_shown(project):
    (gate,) = known_cameras(project)
    save_camera(project, "gate", {"source": gate.source, "ignore": [AREA], "time_zone": "europe/london"})
    save_camera(project, "yard", {"threshold": None})
    cameras = load_project(project.root).inputs.cameras
    assert (cameras["gate"].source, cameras["gate"].time_zone) == (ADDRESS, "Europe/London")
    assert Cameras.of(load_project(project.root)).setup("gate").ignore == (((0, 0), (0.5, 0), (0.5, 0.5)),)
    assert list(cameras) == ["gate", "yard"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"time_zone": "Mars"}, "must name a time zone"),
        ({"events": ["near mis"]}, "Did you mean `near miss`"),
        ({"ignore": [AREA[:2]]}, "at least 3"),
        ({"source": "rtsp://***@127.0.0.1:9/other"}, "whole address"),
    ],
)
def test_wrong_settings_are_explained_and_not_written(project, changes, words):
    before = (project.root / "ror.yaml").read_text()
    with pytest.raises(RorError, match=words):
        save_camera(project, "gate", changes)
    assert (project.root / "ror.yaml").read_text() == before


def test_a_file_in_a_cameras_folder_takes_its_name_and_settings(tmp_path):
    settings = {"gate": {"source": "recorder", "kind": "fixed", "threshold": 0.8, "events": "near miss"}}
    cameras = Cameras.of(load_project(configure(tmp_path, recipe="cpu", cameras=settings)))
    setup = cameras.setup_for(tmp_path / "recorder" / "ch1" / "a.mp4")
    assert (setup.camera_id, setup.kind, setup.threshold, setup.events) == ("gate", "fixed", 0.8, ("near miss",))


@pytest.mark.parametrize(
    ("name", "camera_id"),
    [
        ("2026-03-14/17/gate/06.56.mp4", "gate"),
        ("2026-03-14/17/yard/06.56.mp4", "yard"),
        ("Lane - 3-14-2026, 11.21.12pm.mp4", "Lane"),
        ("2026-04-02/001/dav/19/19.53.47-19.53.50[M].dav", "gate"),
        ("2026-04-02/002/dav/19/19.53.47-19.53.50[M].dav", "porch_002"),
        ("2026-04-02/003/dav/19/19.53.47-19.53.50[M].dav", "nvr_003"),
    ],
)
def test_cameras_that_share_a_recorders_folder_keep_their_own_files(tmp_path, name, camera_id):
    settings = {"porch_002": {"source": "nvr"}, "gate": {"source": "nvr"}}
    cameras = Cameras.of(load_project(configure(tmp_path, recipe="cpu", cameras=settings)))
    assert cameras.id_of(tmp_path / "nvr" / name) == camera_id
