from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.cameras import save_camera, still_of
from ror_assets.incidents.desk.snapshot import take_snapshot
from ror_assets.project.config import load_project
from ror_assets_tests.incidents.live.scripted import film
from ror_assets_tests.incidents.live.servers import LOGIN, Publisher

pytestmark = pytest.mark.slow


def snapshot(log, source):
    save_camera(load_project(log.root), "gate", {"source": source})
    take_snapshot(load_project(log.root), "gate")


def test_a_stream_gives_a_picture_before_it_is_watched(log, server, tmp_path):
    footage = film(tmp_path / "gate.mp4", 0, 60)
    with closing(Publisher(footage, f"rtsp://{server}/still", 4)) as camera, ThreadPoolExecutor() as pool:
        camera.play_to(1)
        taking = pool.submit(snapshot, log, f"rtsp://{LOGIN}{server}/still")
        camera.play_until(taking.done)
        taking.result()
    assert still_of(load_project(log.root), "gate")[:2] == b"\xff\xd8"


def test_a_wrong_password_is_told_and_not_shown(log, server):
    with pytest.raises(
        RorError, match=r"^No picture could be taken, as the camera refused the user name or the \w+\.$"
    ):
        snapshot(log, f"rtsp://admin:wrong@{server}/still")
