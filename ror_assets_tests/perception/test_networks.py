"""The real networks, on the demo's drawn clips and on real crashes."""

import math
from dataclasses import astuple

import pytest

from ror_assets.incidents.events.measured import events_of
from ror_assets.perception.clips import ClipWatcher
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.project.settings.incidents import IncidentSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.sample.dataset import write_sample
from ror_assets.video.probe import probe


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    settings, stores = PerceptionSettings(), Stores(tmp_path_factory.mktemp("stores"))
    watcher = ClipWatcher(settings, stores, Eyes(settings.matcher, settings.detector, stores))
    return lambda path: events_of(watcher.watch(video := probe(path)), video, IncidentSettings())


@pytest.mark.slow
def test_the_demos_collision_and_near_miss_are_found_with_their_parties(events, tmp_path):
    clips = write_sample(tmp_path, videos=0, test_videos=0, incident_videos=3).incidents
    (collision,), (near_miss,), quiet = (events(clips / f"{number}.mp4") for number in range(3))
    assert collision.kind == "accident"
    assert {astuple(one)[:3] for one in collision.parties} == {("car", "blue", "left"), ("car", "red", "top")}
    assert near_miss.text == "A green lorry from the left brakes hard and narrowly misses a yellow car from the bottom."
    assert quiet == []


@pytest.mark.slow
def test_a_real_crash_is_found_and_its_calm_twin_is_not(events, shared):
    (crash,) = events(shared / "crashes" / "pairs" / "c104ae5.mp4")
    assert (crash.kind, crash.camera, crash.ego) == ("accident", "fixed", False)
    assert crash.contact == pytest.approx(0.98, abs=0.5)
    assert math.dist((crash.x, crash.y), (0.51, 0.55)) < 0.15
    assert events(shared / "crashes" / "pairs" / "cd5b09a.mp4") == []
