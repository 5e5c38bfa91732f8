import numpy as np
import pytest

from ror_assets.perception.records import Box, Frame
from ror_assets.perception.scene.learning import Learner
from ror_assets.perception.scene.memory import Memory
from ror_assets.perception.scene.points import grey_of
from ror_assets.perception.scene.standing import _median
from ror_assets.perception.scene.tracker import Tracker
from ror_assets_tests.perception.films import RED, moved, road
from ror_assets_tests.perception.traffic import body, driving, frames, steps, stopping

RIGHT, LEFT = (1, 0), (-1, 0)


def followed(shown, memory=None):
    first, *others = steps(shown)
    tracker, learner, due = Tracker(), Learner(memory or Memory(), first), first.time + 1
    for step in (first, *others):
        tracker.update(step)
        if step.time >= due:
            learner.learn(step, tracker.recent)
            due += 1
    return tracker, learner


def point(x, y):
    return Box(x / 320, y / 240, x / 320, y / 240)


def test_two_vehicles_that_brush_past_each_other_keep_their_tracks():
    tracker, _ = followed(frames(5, driving(0, 110), driving(0, 126, -1, RED)))
    # A corner of a vehicle may have a track of its own.
    whole = [one for one in tracker.recent if one.at(2).box.width * 320 > 20]
    right, left = sorted(whole, key=lambda one: one.path[0].box.x)
    for time in (1.0, 2.2, 3.4):
        assert right.at(time).box.x * 320 == pytest.approx(80 * time - 20, abs=8)
        assert left.at(time).box.x * 320 == pytest.approx(340 - 80 * time, abs=8)
    assert (right.at(1).box.width * 320, right.at(1).box.height * 240) == pytest.approx((30, 20), abs=8)
    assert tracker.live == []


def test_a_vehicle_keeps_its_track_while_it_stands_and_when_it_drives_on():
    tracker, _ = followed(frames(9, stopping(2.5, 160, 120)))
    (car,) = tracker.recent
    assert (car.ended, car.resting_since) == (False, pytest.approx(2.5, abs=0.7))
    tracker, _ = followed(frames(10, stopping(2.5, 160, 120, until=7)))
    (car,) = [one for one in tracker.live if one.born < 1]
    assert car.resting_since is None
    assert car.box.x * 320 == pytest.approx(160 + 12 * 2.8**2, abs=12)


def test_a_swaying_pole_makes_no_track():
    ground = road()
    tracker, _ = followed(Frame(number / 10, moved(ground, 2 * np.sin(number))) for number in range(30))
    assert tracker.recent == []


def test_what_no_point_holds_on_is_followed_by_its_outline():
    glare = np.full_like(body(RED, 90, 70), 255)
    tracker, _ = followed(frames(2.5, (glare[:50, :50], lambda time: (140 * time - 20, 120))))
    longest = max(tracker.recent, key=lambda one: len(one.path))
    assert [longest.at(time).box.x * 320 for time in (0.8, 2)] == pytest.approx([92, 260], abs=12)


@pytest.fixture(scope="module")
def learnt():
    users = driving(0, 60), driving(1.5, 60), driving(3, 60), driving(1, 180, -1)
    followed(frames(7.1, *users), memory := Memory([]))
    return memory.dumps()


def test_the_memory_counts_who_went_which_way(learnt):
    (view,) = Memory.loads(learnt).views
    assert view.flow(point(160, 60), RIGHT) == (3, 0, 0)
    assert view.flow(point(160, 180), RIGHT) == (0, 1, 0)
    assert view.flow(point(160, 180), (0, 1)) == (0, 0, 1)
    assert (view.traffic(point(160, 120)), view.seconds) == (0, pytest.approx(7, abs=0.3))
    assert Memory.loads(learnt).dumps() == learnt


def test_a_view_is_known_again_at_dusk_and_another_starts_empty(learnt):
    memory = Memory.loads(learnt)
    (view,) = memory.views
    assert memory.view(grey_of(road() // 2)) is view
    assert memory.view(grey_of(road(seed=5))).traffic(point(160, 60)) == 0
    assert len(memory.views) == 2


def test_the_memory_of_a_view_is_put_aside_when_the_camera_is_turned(learnt):
    memory, ground = Memory.loads(learnt), road()
    _, learner = followed((Frame(n / 10, moved(ground, 2 * min(n, 15))) for n in range(40)), memory)
    assert learner.view is not memory.views[0]
    assert 1 <= learner.since <= 2.5


def test_a_new_layout_of_the_road_is_learnt_as_the_old_fades(learnt):
    (view,) = Memory.loads(learnt).views
    view.passes *= 100
    view.note("wreck", 0.5, 0.5, 3)
    view.note("wreck", 0.52, 0.5, 1)
    view.age(24 * 3600)
    assert (view.flow(point(160, 60), LEFT), view.usual("wreck", 0.5, 0.5)) == ((0, 150, 0), (1, 2))


def test_a_damaged_memory_is_a_value_error(learnt):
    with pytest.raises(ValueError, match="decompress"):
        Memory.loads(learnt[:40] + "AAAA" + learnt[44:])


@pytest.mark.parametrize("count", [1, 2, 6, 9])
def test_the_median_of_pictures_is_the_middle_of_their_sorted_pixels(count):
    images = np.random.default_rng(count).integers(0, 256, (count, 8, 8), np.uint8)
    assert (_median(list(images)) == np.sort(images, 0)[count // 2]).all()
