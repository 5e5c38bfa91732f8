import av
import numpy as np
import pytest

from ror_assets.perception.records import Course, Fact, Waypoint
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.reasoning.specialists.framing import framed
from ror_assets.video.frames import decode_clip
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Twenty black seconds, at ten frames each."""
    path = tmp_path_factory.mktemp("framing") / "a.mp4"
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=10, width=100, height=50)
        for _ in range(201):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((50, 100, 3), np.uint8), "rgb24")))
        file.mux(stream.encode())
    return Clip(probe(path), FrameSettings())


def crash(at, confidence=0.9, **more):
    return Fact("a", "collision", "collision", at - 1, at + 1, confidence, "Two cars collide.", at=at, **more)


def shown(clip, facts, **frames):
    return framed({"a": clip}, FrameSettings(**{"spacing": "events"} | frames), facts)["a"]


def test_half_of_the_frames_gather_around_an_event_and_the_model_is_told_their_times(clip):
    gathered = shown(clip, [crash(5)], count=6)
    assert decode_clip(gathered).times == pytest.approx((0, 4, 5, 6.5, 10, 20))
    assert "<4.0 seconds>, <5.0 seconds>, <6.5 seconds>" in gathered.facts


@pytest.mark.parametrize("count", [1, 2, 3, 8, 201, 300])
def test_the_frames_are_as_many_as_asked_and_show_the_surest_event(clip, count):
    frames = decode_clip(shown(clip, [crash(0.1, 0.6), crash(19.9), crash(19.8, 0.7), crash(3, 0.55)], count=count))
    assert len(set(frames.indices)) == min(count, 201)
    assert 199 in frames.indices


def test_without_a_sure_event_the_frames_and_so_the_stored_replies_stay(clip):
    assert shown(clip, [crash(5, 0.3)]).key == shown(clip, [crash(5)], spacing="even").key == clip.key


def test_a_box_follows_its_road_user_for_as_long_as_its_course_is_known(clip):
    course = Course((Waypoint(5, 0.2, 0.5, 0.2, 0.4), Waypoint(15, 0.8, 0.5, 0.2, 0.4)))
    boxed = shown(clip, [crash(10, courses=(course,))], spacing="even", boxes=True, count=3)
    first, middle, last = decode_clip(boxed).images.max(axis=3) > 200
    rows, columns = np.nonzero(middle)
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == pytest.approx((40, 60, 15, 35), abs=1)
    assert not any([first.any(), last.any(), middle[25, 50]])
    assert boxed.key != shown(clip, [], count=3).key
