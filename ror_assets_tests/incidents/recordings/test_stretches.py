from pathlib import Path

import pytest

from ror_assets.incidents.recordings.links import Link
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.incidents.recordings.stretches import watch_recordings
from ror_assets.perception.clips import DamagedVideoError
from ror_assets.perception.records import Condition, Moment, Occurrence, Seen, Spot
from ror_assets.video.records import Unreadable, Video


class Crashes:
    """Sees a crash at these seconds of the run, if it is shown the 3 s on either side. Each look errs another way."""

    def __init__(self, times, damaged=None):
        self.times, self.damaged, self.stored, self.seconds = times, damaged, {}, 0

    def watch(self, video, camera, advance):
        return self.watch_joined([(video, 0)], camera)

    def watch_joined(self, pieces, camera, until=None):
        if any(video.video_id == self.damaged for video, _ in pieces):
            raise DamagedVideoError("It breaks off.")
        key, end = (*pieces, until), until or pieces[-1][1] + pieces[-1][0].duration
        if key not in self.stored:
            self.seconds += end
            origin, error = int(pieces[0][0].video_id) - pieces[0][1], 0.2 * (-1) ** len(self.stored)
            times = [time - origin + error for time in self.times if 3 <= time - origin <= end - 3]
            found = tuple(Occurrence("vehicles collide", at - 1, at, at + 1, Spot(0.5, 0.5), 0.9) for at in times)
            moments = tuple(Moment("", at, 0.5, 0.5, "fixed", (), 0.9) for at in times)
            night = (Condition("light", "night", 0, end, 1),)
            self.stored[key] = Seen(pieces[0][0].video_id, end, "fixed", (), night, (), (), moments, found)
        return self.stored[key]


def watch(watcher, starts, duration=10):
    videos = [Video(str(at), Path(f"/north/{at}.mp4"), f"hash {at}", duration, 100, 160, 96) for at in starts]
    links = [Link(video.video_id, "0", at, at) for video, at in zip(videos, starts, strict=True)]
    return watch_recordings(watcher, videos, links, Cameras())


@pytest.mark.parametrize("duration", [10, 12], ids=["following", "overlapping"])
def test_each_crash_goes_once_to_the_file_that_shows_it_also_between_stretches(duration):
    crashes = [20, 55, 120, 122 + 120, 360]
    results = watch(Crashes(crashes), range(0, 400, 10), duration)
    found = [(int(seen.video_id), one.at) for seen in results for one in seen.occurrences]
    assert [start + at for start, at in found] == pytest.approx(crashes, abs=0.21)
    assert all(0 <= at < duration for _, at in found)
    assert {(seen.duration, *seen.conditions) for seen in results} == {
        (duration, Condition("light", "night", 0, duration, 1))
    }
    assert [(one.video_id, round(one.time)) for one in results[5].moments] == [("50", 5)]


def test_a_new_file_costs_its_stretch_however_long_the_run():
    watcher = Crashes([])
    watch(watcher, range(0, 3650, 10))
    watcher.seconds = 0
    watch(watcher, range(0, 3660, 10))
    assert watcher.seconds == 75


def test_a_damaged_file_costs_its_neighbours_nothing():
    results = watch(Crashes([25], damaged="10"), range(0, 30, 10))
    assert results[1] == Unreadable("10", "It breaks off.")
    assert len(results[2].occurrences) == 1
