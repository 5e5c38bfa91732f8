import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.live.sources import sources_of
from ror_assets.project.settings.camera import CameraSettings


def test_a_source_is_an_address_a_folder_or_a_camera_of_the_project(tmp_path, monkeypatch):
    monkeypatch.setenv("GATE", "p@ss/1%")
    (tmp_path / "nvr").mkdir()
    cameras = {"gate": CameraSettings(source="rtsp://me:${GATE}@127.0.0.1/a"), "yard": CameraSettings(source="nvr")}
    gate, yard = sources_of([], cameras | {"clips": CameraSettings()}, tmp_path)
    assert (gate.place, gate.shown) == ("rtsp://me:p%40ss%2F1%25@127.0.0.1/a", "rtsp://***@127.0.0.1/a")
    assert yard.place == tmp_path / "nvr"
    (typed,) = sources_of(["lane=RTSP://me:a#b@c@127.0.0.1:8554/x?ch=1"], cameras, tmp_path)
    assert typed.place == "rtsp://me:a%23b%40c@127.0.0.1:8554/x?ch=1"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([], "Name a camera"),
        (["gate"], "'gate' names no camera"),
        (["rtsp://me:hunter2@127.0.0.1/a?ch=1"], "A source names no camera"),
        (["a=rtsp:/me:hunter2@127.0.0.1"], "is no folder"),
        (["a=ftp://me:hunter2@127.0.0.1"], "must have the form"),
        (["a=rtsp://me:hunter2@127.0.0.1:port"], "must have the form"),
        (["a=rtsp://me:${UNSET_ON_PURPOSE}@127.0.0.1"], "UNSET_ON_PURPOSE"),
        (["a=rtsp://127.0.0.1/1", "a=rtsp://127.0.0.1/2"], "Two sources"),
    ],
)
def test_a_wrong_source_is_explained_without_its_password(tmp_path, given, words):
    with pytest.raises(RorError, match=words) as caught:
        sources_of(given, {}, tmp_path)
    assert "hunter2" not in str(caught.value)


ADDRESS = "rtsp://me:hunter2@127.0.0.1:9/a"


@pytest.mark.parametrize(
    "settings",
    [
        f"cameras:\n  gate: {ADDRESS}",
        f"cameras:\n  - {ADDRESS}",
        f"cameras:\n  gate:\n    url: {ADDRESS}",
        f"cameras:\n  gate:\n    kind: {ADDRESS}",
        f"cameras:\n  gate:\n    events: {ADDRESS}",
        f"cameras:\n  gate:\n    source: '{ADDRESS}",
        f"cameras:\n  gate:\n    source: {ADDRESS}\n   kind: fixed",
        f"cameras:\n  gate:\n    source: {ADDRESS}\n    source: {ADDRESS}",
        f"cameras:\n  gate:\n    source:{ADDRESS}",
    ],
)
def test_a_slip_in_the_settings_is_told_without_the_password(tmp_path, ror, settings):
    (tmp_path / "ror.yaml").write_text(f"recipe: cpu\n{settings}\n")
    outcome = ror("watch", "yard", "-p", tmp_path)
    assert outcome.code == 1
    assert "hunter2" not in outcome.out + outcome.err


@pytest.mark.parametrize("command", [("report", ADDRESS, "--out"), ("frames", ADDRESS, "--out")])
def test_an_address_that_is_given_in_place_of_a_file_keeps_its_password(tmp_path, ror, command):
    outcome = ror(*command, tmp_path / "out")
    assert outcome.code
    assert "hunter2" not in outcome.out + outcome.err


def test_two_sources_that_would_take_one_file_are_refused(tmp_path):
    (tmp_path / "north-1.mp4").touch()
    given = [f"north={tmp_path}", f"south={tmp_path}"]
    with pytest.raises(RorError, match=r"north and south would both take .*camera_pattern"):
        sources_of(given, {}, tmp_path)
    assert len(sources_of(given, {}, tmp_path, r"(north|south)-")) == 2
