import pytest

from ror_assets.errors import RorError
from ror_assets.video import library
from ror_assets.video.library import find_videos, list_videos
from ror_assets_tests.video_files import write_video


def test_all_missing_and_unreadable_videos_are_listed_together(tmp_path):
    write_video(tmp_path / "a/good.mp4", 3)
    (tmp_path / "a/bad.mp4").write_text("no")
    found, lost = find_videos(tmp_path, ["a/gone.mp4", "a/good.mp4", "a/bad.mp4", "a/good.mp4", "x" * 999], None)
    assert [video.video_id for video in found] == ["a/good.mp4"]
    assert [one.video_id for one in lost] == ["a/gone.mp4", "a/bad.mp4", "x" * 999]
    assert "is missing" in lost[0].problem
    assert "cannot be read" in lost[1].problem


@pytest.mark.parametrize(
    ("video_id", "file"),
    [
        ("s/a.mp4", "s/a.avi"),
        ("s/a.mp4", "s/a.MP4"),
        ("s\\a.mp4", "s/a.mp4"),
        ("./s/a.1", "s/a.1.mkv"),
        ("caf\u00e9/\u00e9.mp4", "cafe\u0301/e\u0301.mp4"),
    ],
)
def test_a_video_is_found_under_the_name_that_copying_gave_it(tmp_path, video_id, file):
    path = write_video(tmp_path / file, 3)
    (video,), lost = find_videos(tmp_path, [video_id], None)
    assert (video.video_id, lost) == (video_id, [])
    assert video.path.samefile(path)


def test_an_id_cannot_leave_the_folder(tmp_path):
    outside = write_video(tmp_path / "outside.mp4", 3)
    (tmp_path / "videos").mkdir()
    found, lost = find_videos(tmp_path / "videos", ["../outside.mp4", "..\\outside.mp4", str(outside), "a\0", ""], None)
    assert not found
    assert ["not a path inside" in one.problem for one in lost] == [True] * 5


def test_a_file_is_measured_again_only_when_it_changes(tmp_path, monkeypatch):
    probed = []
    monkeypatch.setattr(library, "probe", lambda *given, probe=library.probe: probed.append(given) or probe(*given))
    write_video(tmp_path / "a.mp4", 3)
    first = find_videos(tmp_path, ["a.mp4"], tmp_path / "cache")
    assert find_videos(tmp_path, ["a.mp4"], tmp_path / "cache") == first
    assert len(probed) == 1
    write_video(tmp_path / "a.mp4", 5)
    assert find_videos(tmp_path, ["a.mp4"], tmp_path / "cache")[0][0].frame_count == 5


def test_listed_ids_are_stems_made_unique(tmp_path):
    for name in ("10.mp4", "2.MOV", "x/a.mp4", "y/a.mp4", "b.mp4", "b.avi", "._2.MOV", "notes.txt", ".old/c.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    listed = list_videos([tmp_path, tmp_path / "x/../10.mp4"])
    assert list(listed) == ["2", "10", "b.avi", "b.mp4", "x/a", "y/a"]
    assert listed["y/a"] == tmp_path / "y/a.mp4"


def test_listing_nothing_is_an_error(tmp_path):
    with pytest.raises(RorError, match="holds no video"):
        list_videos([tmp_path])
    with pytest.raises(RorError, match="does not exist"):
        list_videos([tmp_path / "typo"])
