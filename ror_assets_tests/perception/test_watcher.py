import shutil

import pytest

from ror_assets.perception.clips import ClipWatcher
from ror_assets.perception.records import Seen
from ror_assets.perception.score import cue_of
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.video.records import Unreadable
from ror_assets_tests.perception.films import RED, crash, film, moved, passing, road, shot, with_cars
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes


@pytest.fixture
def watch(tmp_path):
    def watch(*videos, leads=None, **settings):
        stores = Stores(tmp_path / "stores")
        eyes = ScriptedEyes(stores, leads)
        return list(ClipWatcher(PerceptionSettings(**settings), stores, eyes).watch_all(videos)), eyes.asked

    return watch


def test_nothing_is_looked_at_twice_and_damaged_stores_are_made_again(watch, tmp_path):
    video = film(tmp_path / "a.mp4", shot(crash), rate=10)
    seen, asked = watch(video)
    assert asked > 0
    assert watch(video) == (seen, 0)
    for file in (tmp_path / "stores").rglob("*.json"):
        file.write_text("{")
    assert watch(video) == (seen, asked)


def test_calm_traffic_costs_one_look_at_the_scene(watch, tmp_path):
    through = shot(lambda time, ground: with_cars(ground, (RED, (110 * time - 30, 120))))
    (seen,), asked = watch(film(tmp_path / "a.mp4", through, rate=10))
    assert (seen.occurrences, asked) == ((), 1)


def test_a_last_frame_that_looks_like_a_wreck_counts_for_little(watch, tmp_path):
    def wreck(seconds):
        (seen,), _ = watch(film(tmp_path / f"{seconds}.mp4", shot(crash, seconds), rate=10), leads={"crash": 12})
        return max(cue_of(one.cues, "wreck") for one in seen.moments)

    assert 0 < wreck(2) < 0.6 * wreck(4)


def test_a_parked_dashcam_is_told_by_its_view_and_a_setting_overrides_that(watch, tmp_path):
    video, leads = film(tmp_path / "a.mp4", shot(passing, 1), rate=10), {"windscreen": 25}
    assert watch(video, leads=leads)[0][0].camera == "moving"
    assert watch(video, leads=leads, camera="fixed")[0][0].camera == "fixed"


def test_a_clip_that_was_replaced_stops_no_other_and_is_seen_once_it_is_back(watch, tmp_path):
    crashing, calm = (film(tmp_path / f"{one.__name__}.mp4", shot(one), rate=10) for one in (crash, passing))
    kept = shutil.copy(crashing.path, tmp_path / "kept")
    shutil.copy(calm.path, crashing.path)
    (failed, seen), _ = watch(crashing, calm)
    assert isinstance(failed, Unreadable)
    assert "has changed" in failed.problem
    assert isinstance(seen, Seen)
    shutil.copy(kept, crashing.path)
    assert [one.situation for one in watch(crashing)[0][0].occurrences] == ["vehicles collide"]


def test_a_jolt_is_the_ego_cars_and_blames_nobody_far_ahead(watch, tmp_path):
    ground = with_cars(road(), (RED, (160, 130)))
    video = film(tmp_path / "a.mp4", (3, lambda time: moved(ground, 12 * (time > 1.5), 0, 1 + 0.1 * time)))
    ((seen,), _) = watch(video, leads={}, camera="moving")
    assert [(one.situation, one.ego, one.parties) for one in seen.occurrences] == [("ego is hit", True, ())]
    assert watch(film(tmp_path / "slow.mp4", shot(crash), rate=1))[0][0].too_few_frames
