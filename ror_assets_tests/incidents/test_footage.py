from ror_assets.incidents.footage import find_clips, find_heatmaps
from ror_assets_tests.incidents.made import film


def test_a_link_to_nowhere_is_listed_and_stops_no_other_clip(tmp_path):
    clips, gaze = tmp_path / "clips", tmp_path / "gaze"
    clips.mkdir()
    gaze.mkdir()
    film(clips, frames=3)
    (clips / "1.mp4").symlink_to(tmp_path / "unmounted.mp4")
    (gaze / "0.mp4").symlink_to(tmp_path / "unmounted.mp4")

    videos, unreadable = find_clips([clips], tmp_path / "cache")
    assert ([video.video_id for video in videos], [clip.video_id for clip in unreadable]) == (["0"], ["1"])
    assert [heatmap.video_id for heatmap in find_heatmaps(gaze, videos, tmp_path / "cache")[1]] == ["0"]
