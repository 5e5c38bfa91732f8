import numpy as np

from ror_assets.incidents.log.query import Filters, find
from ror_assets.incidents.log.retention import Rules, prune
from ror_assets.incidents.log.search import FootageSearch
from ror_assets.project.config import load_project
from ror_assets_tests.incidents.log.logged import clip, event, run
from ror_assets_tests.projects import configure
from ror_assets_tests.video_files import number_of


class NumberEyes:
    """A frame is like the text that ends in a number near its own."""

    def __init__(self):
        self.embedded = []

    def embed_in(self, image, size):
        self.embedded.append(number_of(image))
        return self._vector(self.embedded[-1])

    def sentences(self, texts):
        return [self._vector(int(text.split()[-1].rstrip("."))) for text in texts]

    def identity(self, role):
        return "numbers"

    def _vector(self, number):
        return np.array([np.cos(number / 200), np.sin(number / 200)], "f4")


def test_footage_is_embedded_once_and_found_for_as_long_as_it_can_be_shown(log, tmp_path):
    video, eyes = clip(tmp_path / "north" / "20260314_081500.mp4", seconds=20), NumberEyes()
    run(log, [video], [event(video, 9.0)])
    search = FootageSearch(load_project(configure(log.root, recipe="cpu")), eyes)
    search.index()
    search.index()
    assert eyes.embedded == [50, 90, 100, 110, 150]
    (hit,) = search.find("frame 160")
    assert (hit.video_id, hit.camera_id, str(hit.occurred_at)) == (video.video_id, "north", "2026-03-14 08:15:15")
    video.path.unlink()
    assert [hit.seconds for hit in search.find("frame 160")] == [11]
    prune(log, Rules(keep_days=0))
    assert search.find("frame 160") == []


def test_what_a_crash_at_the_end_of_a_file_leaves_is_looked_at(log, tmp_path):
    video, eyes = clip(tmp_path / "north" / "a.mp4", seconds=6), NumberEyes()
    run(log, [video], [event(video, 4.7)])
    FootageSearch(load_project(configure(log.root, recipe="cpu")), eyes).index()
    assert eyes.embedded == [30, 47, 57, 59]


def test_a_cameras_name_finds_that_camera_and_not_its_like(log, tmp_path):
    names = ["Gate A", "Gate B", "cam1", "cam10"]
    videos = [clip(tmp_path / name / f"{name}.mp4", seed, video_id=name) for seed, name in enumerate(names)]
    run(log, videos, [event(video) for video in videos])
    search = FootageSearch(load_project(configure(log.root, recipe="cpu")), NumberEyes())
    search.index()
    for words, expected in [("gate a", names[:1]), ("gate b", names[1:2]), ("CAM1", ["cam1"]), ("gate", names[:2])]:
        with log.open() as transaction:
            events = find(transaction, Filters(f"crash at {words}"))
        assert sorted(entry.details.camera_id for entry in events) == expected
        assert sorted(hit.camera_id for hit in search.find("frame 1", among=words)) == expected
