import numpy as np
import pytest

from ror_assets.perception.records import Box, Detection, Sighting, Track
from ror_assets.perception.rules.path import in_the_way
from ror_assets.perception.scene.tracks import Tracks, road_users
from ror_assets_tests.perception.films import passing, shot, steps


def box_at(x, y):
    return Box((x - 20) / 320, (y - 15) / 240, (x + 20) / 320, (y + 15) / 240)


def test_points_carry_a_box_between_detections_that_do_not_overlap():
    seen = {0.2: [Detection("lorry", 0.6, box_at(96, 120))], 1.4: [Detection("car", 0.9, box_at(192, 120))]}
    tracks = Tracks()
    for step in steps(shot(passing, 2.4)):
        tracks.update(step, seen.get(round(step.time, 1)))
    (red,) = tracks.live
    assert red.kind == "car"
    assert [one.time for one in red.detections] == pytest.approx([0.2, 1.4])
    between = red.at(0.8)
    assert between.box.x * 320 == pytest.approx(160 + 80 * (between.time - 1), abs=8)


def test_a_rider_is_one_with_the_cycle_and_a_parked_bicycle_is_nobody():
    found = [
        Detection("cyclist", 0.9, Box(0.1, 0.5, 0.2, 0.7)),
        Detection("pedestrian", 0.9, Box(0.12, 0.4, 0.18, 0.65)),
        Detection("cyclist", 0.9, Box(0.5, 0.5, 0.6, 0.7)),
        Detection("car", 0.9, Box(0.7, 0.5, 0.9, 0.7)),
        Detection("lorry", 0.6, Box(0.7, 0.5, 0.9, 0.71)),
    ]
    assert {(one.kind, one.box.top) for one in road_users(found)} == {("cyclist", 0.4), ("car", 0.5)}


def walker(aside, distance, turn=lambda time: 0):
    """A person 1.7 m tall as a 16:9 camera sees them, from their metres to the right and ahead at each time."""
    path = []
    for time in np.arange(0, 4, 0.5):
        height = 1.7 / distance(time)
        x = 0.5 + aside(time) / distance(time) * 9 / 16 + turn(time)
        path.append(Sighting(time, Box(x - 0.01, 0.5, x + 0.01, 0.5 + height), turn(time), True))
    return in_the_way(Track("pedestrian", 0.95, tuple(path)), 16 / 9)


@pytest.mark.parametrize(("direction", "side"), [(1, "left"), (-1, "right")])
def test_a_crossing_is_seen_from_a_car_that_drives_towards_it(direction, side):
    found = walker(lambda time: direction * 1.4 * (time - 2), lambda time: 25 - 4 * time)
    assert (found.situation, found.parties[0].origin, found.at) == ("pedestrian crosses", side, 2)
    assert found.confidence > 0.9


def test_someone_who_walks_across_the_next_lane_towards_the_car_is_crossing():
    assert walker(lambda time: 1.4 * time - 6.7, lambda time: 25 - 5 * time).confidence > 0.5


def test_passing_someone_on_the_pavement_is_no_crossing_though_they_sweep_across_the_picture():
    assert walker(lambda time: 4, lambda time: 25 - 5 * time).confidence < 0.1


def test_turning_past_someone_who_stands_is_no_crossing():
    assert walker(lambda time: 6, lambda time: 25, turn=lambda time: -0.06 * time).confidence < 0.5


def test_someone_who_stands_in_the_lane_is_in_the_path():
    found = walker(lambda time: 0.3, lambda time: 14 - 2 * time)
    assert found.situation == "pedestrian in the path"
    assert found.confidence > 0.5
