import numpy as np
import pytest

from ror_assets.perception.moments import contact_time
from ror_assets.perception.records import Cue, Moment
from ror_assets.perception.scene.motion import measure_motion
from ror_assets_tests.perception.films import film, passing, shot


class WreckedSince:
    """Eyes to which every place looks like a crash from a time on."""

    def __init__(self, time):
        self.time = time

    def embed(self, video, looks):
        return np.array([[4.0 * (look.time >= self.time)] for look in looks])

    def likeness(self, vectors, sentences):
        return np.tile(vectors * ("a car crash." in sentences), len(sentences))


@pytest.mark.parametrize(
    ("since", "new", "closing", "contact"),
    [(1.3, 0.2, 0, 1.4), (1.3, 3.5, 0, 3), (1.3, 0.2, 4, 3), (0, 0.2, 0, 3)],
    ids=["wrecked earlier", "newly wrecked", "two things meet", "it always looks so"],
)
def test_a_crash_that_is_noticed_late_is_dated_from_when_its_place_was_wrecked(tmp_path, since, new, closing, contact):
    video = film(tmp_path / "a.mp4", shot(passing), rate=5)
    cues = (Cue("wreck", 4), Cue("wreck is new", new), Cue("closing", closing))
    first = Moment(video.video_id, 3, 0.5, 0.5, "fixed", cues, 0.9)
    assert contact_time(video, measure_motion(video), first, WreckedSince(since)) == contact
