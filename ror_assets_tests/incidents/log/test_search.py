import numpy as np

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
    assert eyes.embedded == [50, 90, 110, 150]
    (hit,) = search.find("frame 160")
    assert (hit.video_id, hit.camera_id, str(hit.occurred_at)) == (video.video_id, "north", "2026-03-14 08:15:15")
    video.path.unlink()
    assert [hit.seconds for hit in search.find("frame 160")] == [11]
    prune(log, Rules(keep_days=0))
    assert search.find("frame 160") == []
