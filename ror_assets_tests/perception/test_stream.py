import importlib
import sys
from itertools import chain

import numpy as np
import pytest

from ror_assets.incidents.events.measured import events_of
from ror_assets.perception import rules
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.clips import ClipWatcher
from ror_assets.perception.facts import facts_of
from ror_assets.perception.records import Frame
from ror_assets.perception.scene.buffer import Buffer
from ror_assets.perception.version import CODE_VERSION, watching_version
from ror_assets.perception.watcher import Watcher
from ror_assets.project.settings.incidents import IncidentSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.video.frames import stream_images
from ror_assets_tests.perception.films import HEIGHT, WIDTH, crash, film, passing, shot
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes

DARKNESS = """
from ror_assets.perception.records import Occurrence, Spot
from ror_assets.perception.rules.rule import Situation


class Darkness:
    situations = (Situation("lights out", "hazard", "Lights out", "the lights fail {where}", "unknown", 5),)
    cameras = ("fixed",)
    thresholds = 20

    def check(self, scene):
        if scene.ending and scene.picture(scene.time).mean() < self.thresholds:
            yield Occurrence("lights out", scene.start, scene.time, scene.time, Spot(0.5, 0.5), 0.9)


RULE = Darkness
"""


@pytest.fixture
def eyes(tmp_path):
    return ScriptedEyes(Stores(tmp_path / "stores"))


@pytest.fixture
def watch(tmp_path, eyes):
    return ClipWatcher(PerceptionSettings(), Stores(tmp_path / "stores"), eyes).watch


def fed(eyes, one_shot):
    """Each event, with the time of the frame that gave it."""
    (seconds, picture), watcher = one_shot, Watcher(CameraSetup(), eyes)
    found = [(time, one) for time in np.arange(0, seconds, 0.1) for one in watcher.feed(Frame(time, picture(time)))]
    return found + [(None, one) for one in watcher.finish()]


def test_a_crash_is_told_once_and_while_the_stream_goes_on(eyes):
    ((told, found),) = fed(eyes, shot(crash, 14, contact=3))
    assert (found.situation, found.at) == ("vehicles collide", pytest.approx(3, abs=0.2))
    assert told <= 3 + 8


def test_a_file_gives_what_its_frames_give_as_a_stream(tmp_path, eyes, watch):
    video = film(tmp_path / "a.mp4", shot(crash), rate=10)
    images = list(stream_images(video, range(video.frame_count), WIDTH, HEIGHT))
    ((_, streamed),) = fed(eyes, (video.duration - 0.01, lambda time: images[round(10 * time)]))
    (stored,) = watch(video).occurrences
    assert (streamed.spot, streamed.parties, streamed.cues) == (stored.spot, stored.parties, stored.cues)


def test_a_streams_clock_may_start_at_any_second(eyes):
    def watched(start, digits):
        watcher, (_, picture) = Watcher(CameraSetup(kind="fixed"), eyes), shot(crash)
        frames = (Frame(round(start + number / 15, digits), picture(number / 15)) for number in range(75))
        return [one.shifted(-start) for one in (*chain.from_iterable(map(watcher.feed, frames)), *watcher.finish())]

    assert watched(0, 4) == watched(1001, 9) == watched(86_400, 6) != []


def test_two_crashes_at_once_in_one_picture_are_two_events(eyes):
    (seconds, first), (_, second) = shot(crash, 5), shot(crash, 5, contact=2.2)
    found = [
        one for _, one in fed(eyes, (seconds, lambda time: np.hstack([first(time), second(time)[:, ::-1]])[:, 40:-40]))
    ]
    assert sorted((round(one.at, 1), one.spot.x < 0.5) for one in found) == [
        (pytest.approx(1.5, abs=0.25), True),
        (pytest.approx(2.2, abs=0.25), False),
    ]


def test_the_buffer_holds_no_more_after_an_hour_than_after_a_minute():
    def held(seconds):
        buffer = Buffer()
        for time in np.arange(0, seconds, 0.2).tolist():
            buffer.add(Frame(time, None))
        return len({buffer.time(time) for time in np.arange(seconds - 60, seconds, 0.1)}), buffer.time(0) - seconds

    assert held(3600) == pytest.approx(held(60), abs=1.5)


def test_a_new_kind_of_event_is_one_file(tmp_path, watch, monkeypatch, request):
    seconds, picture = shot(passing, 1)
    video = film(tmp_path / "a.mp4", (seconds, lambda time: picture(time) // 10))
    assert watch(video).occurrences == ()
    before = watching_version()

    (tmp_path / "darkness.py").write_text(DARKNESS)
    monkeypatch.setattr(rules, "__path__", [*rules.__path__, str(tmp_path)])
    request.addfinalizer(lambda: (rules.rules.cache_clear(), sys.modules.pop(f"{rules.__name__}.darkness", None)))
    importlib.invalidate_caches()
    rules.rules.cache_clear()

    seen = watch(video)
    (event,) = events_of(seen, video, IncidentSettings(labels={"lights out": "Power cut"}))
    sentence = "The lights fail in the middle of the picture."
    assert (event.kind, event.situation, event.label, event.text) == ("hazard", "lights out", "Power cut", sentence)
    assert sentence in [fact.text for fact in facts_of(seen)]
    assert not CameraSetup(events=("near miss",)).wants(seen.occurrences[0])
    assert watching_version() != before


def test_what_is_stored_is_of_this_version(tmp_path, watch):
    """If this fails, stored results are stale: raise CODE_VERSION, and pin the new figures."""
    (found,) = watch(film(tmp_path / "a.mp4", shot(crash, 6), rate=10)).occurrences
    pinned = {"bend": 0.9, "kick": 0.5, "closing": 2.4, "wrench": 2.2, "gains": 0, "recedes": 0, "all jerk": 0}
    pinned |= {"whole": 0.9, "crowd": 1.5, "border": 0, "goes on": 0.7, "stands": -1.4, "wreck": 0.8, "wreck is new": 0}
    pinned |= {"nothing stays": 0, "two parties": 1}
    assert CODE_VERSION == 5
    assert {one.name: one.value for one in found.cues} == pytest.approx(pinned, abs=0.2)
    assert (found.collision_type, [party.after for party in found.parties]) == ("side", ["rests", "rests"])
    assert (found.at, found.spot.x, found.spot.y) == pytest.approx((1.5, 0.5, 0.44), abs=0.03)
