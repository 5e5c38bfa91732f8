import math

import numpy as np
import pytest

from ror_assets.perception.rules.impacts import find_impacts
from ror_assets.perception.scene.motion import measure_motion
from ror_assets.perception.scene.points import follow, grey_frames
from ror_assets.perception.scene.trails import Trails
from ror_assets.perception.watcher import MOTION_VERSION
from ror_assets_tests.perception.films import crash, film, moved, near_miss, passing, road, shot


def cue(impact, name):
    return next(one.value for one in impact.cues if one.name == name)


def hardest(motion):
    return max(motion.impacts, key=lambda impact: cue(impact, "bend"))


def bend(motion):
    return max((cue(impact, "bend") for impact in motion.impacts), default=0)


@pytest.mark.parametrize("rate", [6, 15, 30])
def test_a_blow_is_found_at_its_time_and_place_whatever_the_frame_rate(tmp_path, rate):
    impact = hardest(measure_motion(film(tmp_path / "a.mp4", shot(crash), rate=rate)))
    assert impact.time == pytest.approx(1.5, abs=0.2)
    assert math.dist((impact.meeting.x, impact.meeting.y), (160 / 320, 105 / 240)) < 0.08
    assert cue(impact, "bend") > 0.6
    assert cue(impact, "slowing") > 1


def test_repeated_frames_are_no_stops_and_starts(tmp_path):
    seconds, picture = shot(passing)
    motion = measure_motion(film(tmp_path / "a.mp4", (seconds, lambda time: picture(math.floor(time * 5 + 1e-6) / 5))))
    assert bend(motion) < 0.35
    assert motion.brakings == ()


def test_a_shaking_pole_is_no_impact_and_no_journey(tmp_path):
    seconds, picture = shot(passing)
    shaken = (seconds, lambda time: moved(picture(time), 4 * math.sin(9 * time), 4 * math.cos(7 * time)))
    motion = measure_motion(film(tmp_path / "a.mp4", shaken))
    assert bend(motion) < 0.35
    assert (motion.travelling, motion.cuts) == (0, ())


def test_a_cut_is_found_and_is_no_impact(tmp_path):
    motion = measure_motion(film(tmp_path / "a.mp4", shot(passing, 1.6), shot(passing, 1.6, seed=5)))
    assert motion.cuts == (pytest.approx(1.6),)
    assert bend(motion) < 0.35
    assert motion.shot(1.0, 3.2) == (0, pytest.approx(1.4))


def test_a_wiper_and_a_flash_of_headlights_are_no_cut_and_no_impact(tmp_path):
    ground = road()

    def picture(time):
        image = (ground * (1.5 if 2 < time < 2.3 else 1)).clip(0, 255).astype(np.uint8)
        if 0.8 < time < 1.4:
            blade = round(abs(time - 1.1) * 900)
            image[:, blade : blade + 25] = 10
        return image

    motion = measure_motion(film(tmp_path / "a.mp4", (3, picture)))
    assert (motion.cuts, motion.jolts) == ((), ())
    assert bend(motion) < 0.35


def test_hard_braking_counts_only_with_something_crossing_ahead(tmp_path):
    (braking,) = measure_motion(film(tmp_path / "a.mp4", shot(near_miss))).brakings
    assert braking.time == pytest.approx(1.5, abs=0.4)
    assert measure_motion(film(tmp_path / "b.mp4", shot(passing))).brakings == ()


def test_a_dashcam_drives_is_jolted_and_stops(tmp_path):
    ground = road()
    drive = (5, lambda time: moved(ground, 14 * (time > 1.5), 0, math.exp(0.25 * min(time, 3))))
    motion = measure_motion(film(tmp_path / "a.mp4", drive))
    assert motion.travelling == pytest.approx(3 / 5, abs=0.1)
    assert [jolt.time for jolt in motion.jolts] == [pytest.approx(1.5, abs=0.25)]
    (stop,) = (one for one in motion.manoeuvres if one.name == "stops")
    assert (stop.start, stop.end) == pytest.approx((3, 5), abs=0.5)


def test_reading_in_stretches_gives_what_reading_it_whole_gives(tmp_path):
    video = film(tmp_path / "a.mp4", shot(crash, 14, contact=10.0), rate=10)
    whole = find_impacts(Trails(list(follow(grey_frames(video)))))
    streamed = measure_motion(video).impacts
    assert [(one.time, one.spot) for one in streamed] == [(one.time, one.spot) for one in whole]
    assert len([one for one in streamed if abs(one.time - 10) < 0.3]) == 1


@pytest.mark.parametrize("frames", [1, 2, 12])
def test_a_blank_or_very_short_video_has_no_motion(tmp_path, frames):
    motion = measure_motion(film(tmp_path / "a.mp4", (frames / 15, lambda time: np.zeros((18, 200, 3), np.uint8))))
    assert (motion.impacts, motion.cuts, motion.lively, motion.travelling) == ((), (), (), 0)


def test_stored_motion_is_of_this_version(tmp_path):
    """If this fails, stored motion is stale: raise MOTION_VERSION, and pin the new figures."""
    impact = hardest(measure_motion(film(tmp_path / "a.mp4", shot(crash))))
    pinned = {"bend": 0.9, "crowd": 0.7, "border": 0.0, "closing": 3.0, "slowing": 2.3, "resting": 4.2}
    assert MOTION_VERSION == 1
    assert {one.name: one.value for one in impact.cues} == pytest.approx(pinned, abs=0.25)


def test_driving_into_the_dark_is_no_stop(tmp_path):
    ground = road()

    def picture(time):
        return (moved(ground, zoom=np.exp(0.4 * time)) * np.clip(2.5 - time, 0, 1)).astype(np.uint8)

    motion = measure_motion(film(tmp_path / "a.mp4", (4.5, picture)))
    assert "brakes hard" not in {one.name for one in motion.manoeuvres}
