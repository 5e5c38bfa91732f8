"""Recordings that power loss or a leaping clock has marked."""

import av
import numpy as np
import pytest

from ror_assets.errors import RorError
from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe
from ror_assets_tests.video_files import number_of, numbered_image, write_video

YEAR = 365 * 24 * 3600


def record(path, codec="libx264", size=(160, 96)):
    """Three seconds at 12 frames a second, with noise on its sound track."""
    chance = np.random.default_rng(0)
    with av.open(path, "w") as file:
        options = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        video = file.add_stream(codec, 12, options, width=size[0], height=size[1])
        sound = file.add_stream("aac", 12_000, layout="mono")
        for number in range(36):
            file.mux(video.encode(av.VideoFrame.from_ndarray(numbered_image(number, *size), "rgb24")))
            noise = av.AudioFrame.from_ndarray(chance.uniform(-1, 1, (1, 1000)).astype("f4"), "fltp", "mono")
            noise.sample_rate, noise.pts = 12_000, number * 1000
            file.mux(sound.encode(noise))
        file.mux([*video.encode(None), *sound.encode(None)])
    return path


def lose_power(path):
    """The index was never written, nor the length of the frames' box."""
    content = path.read_bytes()
    start = content.index(b"mdat")
    path.write_bytes(content[: start - 4] + bytes(4) + content[start : content.rindex(b"moov") - 4])
    return path


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_an_mp4_without_its_index_is_read_with_the_settings_of_the_file_before(codec, tmp_path):
    record(tmp_path / "rec_0009.mp4", codec)
    video = probe(lose_power(record(tmp_path / "rec_0010.mp4", codec)))
    assert (video.frame_count, video.duration) == (36, pytest.approx(3))
    assert [number_of(image) for image in stream_images(video, range(36), 160, 96)] == list(range(36))


def test_the_settings_of_another_camera_are_not_used(tmp_path):
    record(tmp_path / "2.mp4", size=(320, 240))
    path = lose_power(record(tmp_path / "3.mp4"))
    with pytest.raises(RorError, match=r"lost its index.*same camera beside it"):
        probe(path)
    record(tmp_path / "1.mp4")
    assert probe(path).width == 160


def test_a_real_recording_without_its_index_is_read(shared):
    video = probe(shared / "cases/recordings/08_no_index/20260314_101502.mp4")
    assert (video.frame_count, video.duration) == (55, pytest.approx(55 / 15))


def test_a_leap_of_a_year_is_closed_and_a_pause_of_minutes_is_kept(tmp_path):
    times = [number / 10 + 300 * (number >= 10) + YEAR * (number >= 23) for number in range(46)]
    video = probe(write_video(tmp_path / "a.mkv", 46, times=times, options={"bf": "0"}))
    assert (video.frame_count, video.duration) == (46, pytest.approx(304.6))


def test_a_few_frames_that_claim_days_are_refused(tmp_path):
    with pytest.raises(RorError, match=r"46 frames in 37\.5 hours"):
        probe(write_video(tmp_path / "a.mkv", 46, times=[3000 * number for number in range(46)]))
