import io

import numpy as np
import pytest
from PIL import Image

from ror_assets.project.settings.frames import FrameSettings
from ror_assets.video.encode import jpeg, playable
from ror_assets.video.frames import decode_clip
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip
from ror_assets.video.timeline import frame_times
from ror_assets_tests.video.awkward_files import FILES
from ror_assets_tests.video_files import number_of, numbered_image, write_video

ALL = FrameSettings(count=1024)


def test_a_jpeg_shrinks_but_never_grows():
    small, same = (Image.open(io.BytesIO(jpeg(numbered_image(77), size))) for size in (80, 999))
    assert (small.size, same.size) == ((80, 48), (160, 96))
    assert number_of(np.asarray(small)) == 77


def test_ordinary_h264_is_played_as_it_is(tmp_path):
    video = probe(write_video(tmp_path / "a.mp4"))
    assert playable(video, tmp_path / "copies") == video.path


@pytest.mark.parametrize("name", ["mpeg4.mp4", "variable_rate.webm", "late_start.mp4", "mjpeg.avi"])
def test_a_playable_copy_keeps_every_frame_its_time_and_its_colours(tmp_path, name):
    video = probe(FILES[name][0](tmp_path / name))
    copy = probe(playable(video, tmp_path / "copies"))
    assert copy.path != video.path
    assert playable(copy, tmp_path / "copies") == copy.path
    assert frame_times(copy) == pytest.approx(frame_times(video), abs=1e-4)
    before, after = (decode_clip(Clip(one, ALL)).images.astype(int) for one in (video, copy))
    assert np.abs(before - after).mean() < 3


def test_a_copy_of_odd_sides_has_even_ones(tmp_path):
    video = probe(write_video(tmp_path / "a.avi", 3, size=(161, 97), codec="mjpeg"))
    copy = probe(playable(video, tmp_path))
    assert (copy.width, copy.height, copy.frame_count) == (160, 96, 3)
