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
