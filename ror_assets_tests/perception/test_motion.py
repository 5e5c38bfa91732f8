import math

import cv2
import numpy as np
import pytest

from ror_assets.perception.clips import ClipWatcher
from ror_assets.perception.score import cue_of
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets_tests.perception.films import (
    crash,
    driven,
    film,
    moved,
    near_miss,
    passing,
    road,
    shot,
    steps,
    with_cars,
)
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes

WHITE = (1, 1, 1)


@pytest.fixture
def see(tmp_path):
    stores = Stores(tmp_path / "stores")
    watcher = ClipWatcher(PerceptionSettings(), stores, ScriptedEyes(stores))
    return lambda *shots, rate=15: watcher.watch(film(tmp_path / f"{watcher.watched}.mp4", *shots, rate=rate))


def bend(seen):
    return max((cue_of(moment.cues, "bend") for moment in seen.moments), default=0)


@pytest.mark.parametrize("rate", [6, 15, 30])
def test_a_blow_is_found_at_its_time_and_place_whatever_the_frame_rate(see, rate):
    (found,) = see(shot(crash), rate=rate).occurrences
    assert found.at == pytest.approx(1.5, abs=0.2)
    assert math.dist((found.spot.x, found.spot.y), (160 / 320, 105 / 240)) < 0.08
    assert cue_of(found.cues, "bend") > 0.6
    assert cue_of(found.cues, "wrench") > 1


def test_a_car_that_moves_its_own_length_between_frames_is_followed():
    ground = road()
    *_, last, step = steps((0.6, lambda time: with_cars(ground, (WHITE, (30 + 480 * time, 120)))))
    here, there = step.shared(last)
    moves = step.places[here] - last.places[there]
    assert np.count_nonzero(np.hypot(*(moves - (48, 0)).T) < 1) >= 10
    assert np.count_nonzero(np.hypot(*moves.T) > 1) <= np.count_nonzero(moves[:, 0] > 47) + 2


def test_a_car_that_drives_away_recedes_and_one_that_crashes_does_not(see):
    ground = road()

    def picture(time):
        size = 1.8 / (1 + 1.2 * time)
        matrix = np.float32([[size, 0, 60 + 90 * size - 160 * size], [0, size, 30 + 90 * size - 120 * size]])
        car = cv2.warpAffine(with_cars(np.zeros_like(ground), (WHITE, (160, 120))), matrix, (320, 240))
        return np.where(car > 60, car, ground)

    seen = see((4, picture))
    assert max(cue_of(one.cues, "recedes") for one in seen.moments) > 0.4
    assert not [one for one in seen.occurrences if one.confidence >= 0.5]
    assert cue_of(see(shot(crash)).occurrences[0].cues, "recedes") < 0.1


def test_repeated_frames_are_no_stops_and_starts(see):
    seconds, picture = shot(passing)
    seen = see((seconds, lambda time: picture(math.floor(time * 5 + 1e-6) / 5)))
    assert bend(seen) < 0.35
    assert seen.occurrences == ()


def test_a_shaking_pole_is_no_impact_and_no_journey(see):
    seconds, picture = shot(passing)
    seen = see((seconds, lambda time: moved(picture(time), 4 * math.sin(9 * time), 4 * math.cos(7 * time))))
    assert bend(seen) < 0.35
    assert (seen.camera, seen.cuts) == ("fixed", ())


def test_a_cut_is_found_and_is_no_impact(see):
    seen = see(shot(passing, 1.6), shot(passing, 1.6, seed=5))
    assert seen.cuts == (pytest.approx(1.6),)
    assert bend(seen) < 0.35


def test_a_wiper_and_a_flash_of_headlights_are_no_cut_and_no_impact(see):
    ground = road()

    def picture(time):
        image = (ground * (1.5 if 2 < time < 2.3 else 1)).clip(0, 255).astype(np.uint8)
        if 0.8 < time < 1.4:
            blade = round(abs(time - 1.1) * 900)
            image[:, blade : blade + 25] = 10
        return image

    seen = see((3, picture))
    assert seen.cuts == ()
    assert bend(seen) < 0.35


def test_hard_braking_is_a_near_miss_with_something_crossing_ahead(see):
    (found,) = (one for one in see(shot(near_miss)).occurrences if one.confidence >= 0.5)
    assert (found.situation, found.at) == ("near miss", pytest.approx(1.9, abs=0.5))


@pytest.mark.parametrize("rate", [6, 10, 30])
def test_a_near_miss_that_leaves_no_wreck_is_no_accident_whatever_the_frame_rate(tmp_path, rate):
    stores = Stores(tmp_path / "stores")
    watcher = ClipWatcher(PerceptionSettings(), stores, ScriptedEyes(stores, {"during the day": 6}))
    seen = watcher.watch(film(tmp_path / "clip.mp4", shot(near_miss), rate=rate))
    assert [one.situation for one in seen.occurrences if one.confidence >= 0.5] == ["near miss"]


def test_a_dashcam_drives_is_jolted_and_stops(see):
    ground = road()
    seen = see((5, lambda time: moved(driven(ground, min(time, 3)), 14 * (time > 1.5))))
    assert seen.camera == "moving"
    assert max(seen.moments, key=lambda moment: moment.risk).time == pytest.approx(1.5, abs=0.25)
    (stop,) = (one for one in seen.manoeuvres if one.name == "stops")
    assert (stop.start, stop.end) == pytest.approx((3, 5), abs=0.5)


@pytest.mark.parametrize("frames", [1, 2, 12])
def test_a_blank_or_very_short_video_has_no_motion(see, frames):
    seen = see((frames / 15, lambda time: np.zeros((18, 200, 3), np.uint8)))
    assert (seen.moments, seen.cuts, seen.camera, seen.blank) == ((), (), "fixed", True)


def test_a_fixed_camera_that_zooms_is_no_dashcam(see):
    ground = road()
    assert see((3, lambda time: moved(ground, zoom=math.exp(0.25 * time)))).camera == "fixed"


def test_driving_into_the_dark_is_no_stop(see):
    ground = road()

    def picture(time):
        return (driven(ground, 1.6 * time) * np.clip(2.5 - time, 0, 1)).astype(np.uint8)

    assert "brakes hard" not in {one.name for one in see((4.5, picture)).manoeuvres}
