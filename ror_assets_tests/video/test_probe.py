import json
from pathlib import Path

import pytest
from PIL import Image

from ror_assets.errors import RorError
from ror_assets.video.probe import probe
from ror_assets_tests.video import awkward_files as awkward
from ror_assets_tests.video_files import write_video


@pytest.mark.parametrize(
    ("name", "expected", "last"),
    [
        ("video_0.mov", {"frames": 3, "width": 568, "height": 320}, None),
        ("video_90.mov", {"frames": 3, "width": 320, "height": 568}, None),
        ("sample_h264.ts", {"frames": 30}, None),
        ("no_duration.webm", {"frames": 74}, 4.872),
        ("iibbibb_editlist_videoonly.mp4", {"frames": 12}, 11.0),
        ("sample.avi", {"frames": 96}, None),
    ],
)
def test_real_awkward_files_read_as_their_table_says(ror, shared, tmp_path, name, expected, last):
    result = json.loads(ror("frames", shared / "videos/awkward" / name, "--out", tmp_path, "--json").out)
    assert {key: result[key] for key in expected} == expected
    assert result["times"][0] == 0
    assert last is None or result["times"][-1] == last
    assert len(result["times"]) == len(result["files"]) == min(8, result["frames"])
    assert Image.open(result["files"][-1]).size == (result["width"], result["height"])


def test_a_real_file_with_sound_only_is_a_clear_error(ror, shared):
    outcome = ror("frames", shared / "videos/awkward/sample_audio_only.mp4", "--json")
    assert (outcome.code, outcome.out) == (1, "")
    assert "sample_audio_only.mp4 has no video stream" in outcome.err


def test_the_command_lists_and_saves_the_frames(ror, tmp_path):
    path = write_video(tmp_path / "a.mp4", 21)
    result = json.loads(ror("frames", path, "--count", 3, "--json").out)
    assert result == {"frames": 21, "width": 160, "height": 96, "duration": 2.1, "times": [0, 1, 2]} | {
        "indices": [0, 10, 20]
    }
    assert "21 frames, 160x96, 2.10 s" in ror("frames", path, "--count", 99, "--size", 80, "--out", tmp_path / "o").out
    assert [Image.open(file).size for file in (tmp_path / "o").iterdir()] == [(80, 48)] * 21


@pytest.mark.parametrize(
    "name", ["a#b.mp4", "v=1.mp4", "12:30.mp4", "pipe:0", "a%03d.mp4", "路口.mp4", "-y.mp4", "a?b"]
)
def test_any_name_is_just_a_name(tmp_path, monkeypatch, name):
    write_video(tmp_path / name, 3, format="mp4")
    monkeypatch.chdir(tmp_path)
    assert probe(Path(name)).frame_count == 3


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_does_not_open_the_files_that_it_names(tmp_path, name, playlist):
    write_video(tmp_path / "other.ts")
    (tmp_path / name).write_text(playlist)
    with pytest.raises(RorError, match="a playlist"):
        probe(tmp_path / name)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"version https://git-lfs.github.com/spec/v1\n"])
def test_other_content_is_refused_by_name(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(RorError, match=r"a\.mp4 cannot be read as a video"):
        probe(tmp_path / "a.mp4")


def test_an_mp4_that_lost_its_index_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(RorError, match="cut short"):
        probe(path)


def test_a_folder_or_a_missing_file_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "none.mp4"):
        with pytest.raises(RorError, match="is not a file"):
            probe(path)


def test_cover_art_is_not_a_video(tmp_path):
    with pytest.raises(RorError, match="no video stream"):
        probe(awkward.with_cover_art(tmp_path / "song.mp4", frames=0))


def test_one_frame_is_a_video(tmp_path):
    video = probe(write_video(tmp_path / "a.mp4", 1, rate=10))
    assert (video.frame_count, video.duration) == (1, 0.1)


def test_frames_up_to_the_size_limit_are_read_and_larger_ones_refused(tmp_path):
    assert probe(write_video(tmp_path / "a.mp4", 1, size=(8192, 16))).width == 8192
    with pytest.raises(RorError, match="8194x16, and the limit is 8192"):
        probe(write_video(tmp_path / "b.mp4", 1, size=(8194, 16)))
    with pytest.raises(RorError, match="9600x96, and the limit is 8192"):
        probe(write_video(tmp_path / "c.mp4", 1, options={"x264-params": "sar=60/1"}))
