"""The hazards of a fixed camera, on drawn traffic."""

from itertools import islice

import pytest

from ror_assets.perception.account import event_sentence
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.scene.memory import Memory
from ror_assets.perception.watcher import Watcher
from ror_assets.project.stores import Stores
from ror_assets_tests.perception.films import BLUE, RED
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes
from ror_assets_tests.perception.traffic import body, driving, frames, stopping, walking

HAZARDS = ("wrong way", "stopped vehicle", "person on the road")
MOTORWAY, STREET = {"motorway": 6}, {"street": 6}


@pytest.fixture
def watch(tmp_path):
    def watch(road, seconds, *users, memory=None, every=1):
        """Each hazard, with the time at which it was raised."""
        watcher = Watcher(CameraSetup(kind="fixed", events=HAZARDS), ScriptedEyes(Stores(tmp_path), road), memory)
        shown = islice(frames(seconds, *users), 0, None, every)
        found = [(frame.time, one) for frame in shown for one in watcher.feed(frame)]
        return found + [(seconds, one) for one in watcher.finish()]

    return watch


def stream(y, count, way=1, first=-2):
    return [driving(first + 1.3 * number, y, way) for number in range(count)]


def well_known(watch, *users):
    """The memory of a street, as if it had looked so for an hour."""
    watch(STREET, 9, *users, memory=(memory := Memory()))
    (view,) = memory.views
    view.seconds, view.passes = 3600, view.passes * 40
    return memory


def test_a_vehicle_against_its_lanes_flow_drives_the_wrong_way(watch):
    ((raised, found),) = watch(STREET, 12, *stream(60, 5, first=-1), *stream(180, 5, -1), driving(8, 60, -1, RED))
    assert (found.situation, found.parties[0].kind) == ("wrong way", "car")
    assert 8 < found.start < found.at < raised < 12
    assert found.spot.y == pytest.approx(0.25, abs=0.03)


def test_a_lane_that_is_used_both_ways_has_no_wrong_way(watch):
    memory = well_known(watch, driving(-1, 60), driving(2, 60, -1))
    assert watch(STREET, 4, driving(0, 60, -1, RED), memory=memory) == []


def test_one_vehicle_makes_no_flow_but_the_cameras_memory_does(watch):
    assert watch(MOTORWAY, 8, driving(-1, 60), driving(4, 60, -1, RED)) == []
    ((_, found),) = watch(STREET, 4, driving(0, 60, -1, RED), memory=well_known(watch, *stream(60, 3)))
    assert found.situation == "wrong way"


def test_a_line_of_vehicles_that_seems_to_go_backwards_on_a_slow_camera_raises_nothing(watch):
    line = [(body(BLUE), lambda time, x=x: (x + 50 * time, 60)) for x in range(-600, 320, 60)]
    assert watch(STREET, 11, *line, memory=well_known(watch, *stream(60, 3)), every=10) == []


def test_a_vehicle_that_others_drive_past_has_stopped(watch):
    ((raised, found),) = watch(MOTORWAY, 12, stopping(2.5, 160, 150), *stream(115, 7))
    assert (found.situation, found.at) == ("stopped vehicle", pytest.approx(2.5, abs=0.7))
    assert (found.spot.x, found.spot.y) == pytest.approx((0.5, 0.625), abs=0.03)
    assert raised < 12.5 - 2


def test_a_queue_is_no_hazard_though_the_next_lane_flows(watch):
    assert watch(MOTORWAY, 13, stopping(2.5, 200, 150), stopping(4, 155, 150), *stream(115, 7)) == []


def test_the_last_of_a_queue_to_drive_off_has_not_stopped(watch):
    queue = stopping(2, 200, 150, until=7), stopping(3, 155, 150, until=13)
    assert watch(MOTORWAY, 14, *queue, *stream(115, 9)) == []


def test_a_red_light_is_no_hazard_until_the_camera_knows_that_nobody_stops_there(watch):
    waiting = stopping(2.5, 160, 150), *stream(115, 6, -1)
    assert watch(STREET, 12, *waiting) == []
    ((_, found),) = watch(STREET, 12, *waiting, memory=well_known(watch, *stream(150, 3)))
    assert found.situation == "stopped vehicle"
    light = well_known(watch, stopping(2.5, 160, 150), driving(-2, 150))
    light.views[0].notes["stood"] *= 20
    assert watch(STREET, 12, *waiting, memory=light) == []


def test_someone_beside_a_motorway_is_a_hazard_and_on_a_streets_pavement_is_none(watch):
    ((_, found),) = watch(MOTORWAY, 7, walking(100, 150), *stream(115, 5))
    assert event_sentence([found]).startswith("A person is on the road in the middle")
    assert watch(STREET, 6, walking(100, 150), memory=well_known(watch, *stream(115, 3))) == []
    assert len(watch(STREET, 6, walking(100, 105), memory=well_known(watch, *stream(115, 3)))) == 1


def test_a_wrong_way_vehicle_is_one_event_though_it_is_hidden_again_and_again(watch):
    posts = [(body((0.5, 0.5, 0.5), 40, 40, seed), lambda time, x=x: (x, 60)) for seed, x in ((3, 100), (4, 220))]
    memory = well_known(watch, *stream(60, 3), *posts)
    assert [one.situation for _, one in watch(STREET, 6, driving(0, 60, -1, RED), *posts, memory=memory)] == [
        "wrong way"
    ]


def test_a_caption_that_appears_over_the_traffic_is_no_stopped_vehicle(watch):
    caption = body((1, 1, 1), 60, 14), lambda time: (160 if time > 2 else -99, 125)
    assert watch(MOTORWAY, 13, *stream(115, 9), caption) == []


def test_a_motorcyclist_who_keeps_up_with_the_traffic_is_no_person_on_the_road(watch):
    def at(pixels_a_second, sets_out):
        return lambda time: (pixels_a_second * (time - sets_out), 115)

    traffic = [(body(BLUE), at(40, sets_out)) for sets_out in (-6, -4, -2)]
    rider, _ = walking(0, 0)
    assert watch(MOTORWAY, 8, *traffic, (rider, at(40, 0))) == []
    assert len(watch(MOTORWAY, 8, *traffic, (rider, at(12, 0)))) == 1
