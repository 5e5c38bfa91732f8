import pytest

from ror_assets.incidents.recordings.links import find_links
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.video.encode import write_excerpt
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.recordings.runs import cut


@pytest.mark.parametrize(
    ("second", "start", "seed", "offset"),
    [
        ("20260314_081504.mp4", 4.3, 0, 4.3),
        ("20260314_081503.mp4", 3.6, 0, 3.6),
        ("20260314_081501.mp4", 1.2, 0, 1.2),
        ("Event/20260314_081502.mp4", 2.0, 0, 2.0),
        ("20260314_081504.mp4", 4.3, 1, None),
        ("20260314_081530.mp4", 4.3, 0, None),
        ("../south/20260314_081504.mp4", 4.3, 0, None),
    ],
    ids=["follows", "overlaps a little", "overlaps much", "protected copy", "other view", "later", "other camera"],
)
def test_a_file_is_placed_on_the_one_before_to_a_frame(tmp_path, second, start, seed, offset):
    first = cut(tmp_path / "north" / "20260314_081500.mp4", 0, 4.3)
    other = cut((tmp_path / "north" / second).resolve(), start, start + 3, seed)
    expected = [] if offset is None else [0, offset]
    assert [link.offset for link in find_links([other, first], Cameras())] == expected


def test_two_files_that_begin_in_one_second_are_joined_though_the_first_is_the_shorter(tmp_path):
    videos = [
        cut(tmp_path / f"20260314_081500_{name}.mp4", *times) for name, times in (("a", (0, 0.8)), ("b", (0.8, 5)))
    ]
    assert [(link.video_id[-1], link.offset) for link in find_links(videos, Cameras())] == [("a", 0), ("b", 0.8)]


def test_a_front_and_a_rear_camera_in_one_folder_are_two_runs(tmp_path):
    names = [(start, side) for start in (0, 3, 6) for side in "FR"]
    videos = [cut(tmp_path / f"20260314_08150{start}_{side}.mp4", start, start + 3, ord(side)) for start, side in names]
    links = find_links(videos, Cameras())
    assert sorted((link.run[-1], link.video_id[-1], link.offset) for link in links) == sorted(
        (side, side, start) for start, side in names
    )


def test_numbered_files_are_joined_only_where_the_picture_goes_on(tmp_path):
    videos = [cut(tmp_path / f"FILE{number}.mp4", *times) for number, times in enumerate([(0, 3), (3, 6), (10, 13)], 9)]
    assert [(link.video_id, link.offset) for link in find_links(videos, Cameras())] == [("FILE9", 0), ("FILE10", 3)]


def test_a_seam_is_measured_once(tmp_path):
    videos = [cut(tmp_path / f"{start // 3}.mp4", start, start + 3) for start in (0, 3)]
    links = find_links(videos, Cameras(), tmp_path / "store")
    videos[0].path.unlink()
    assert find_links(videos, Cameras(), tmp_path / "store") == links != []


@pytest.mark.parametrize(("case", "shared_seconds"), [("01_cut", 0), ("02_overlap", 2)])
def test_real_files_that_follow_or_overlap(shared, case, shared_seconds):
    first, second = map(probe, sorted((shared / "cases" / "recordings" / case).iterdir()))
    _, link = find_links([first, second], Cameras())
    assert first.duration - link.offset == pytest.approx(shared_seconds, abs=0.05)


def test_a_short_still_file_is_not_taken_for_a_copy_of_the_next(shared, tmp_path):
    video = probe(shared / "crashes" / "whole" / "c670ee1.mp4")
    paths = [tmp_path / f"20260314_081500_{number}.mp4" for number in (0, 1)]
    write_excerpt(video, range(11), paths[0])
    write_excerpt(video, range(11, video.frame_count), paths[1])
    links = find_links([probe(path, path.stem[-1]) for path in paths], Cameras())
    assert [(link.video_id, round(link.offset, 2)) for link in links] == [("0", 0), ("1", 0.73)]
