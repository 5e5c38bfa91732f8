import json

import pytest

from ror_assets.dataset.groups import grouped, links_of, say_if_unmatched
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.items import RawItem
from ror_assets.dataset.sources import NO_LINKS, Links, source_groups
from ror_assets.dataset.splits import assign_splits, exclusions, leaks
from ror_assets.project.settings.data import SplitSettings
from ror_assets.project.settings.inputs import Inputs

CAMERAS = {f"{camera}/{number}.mp4": {camera} for camera in "abcdefghij" for number in range(4)}
CUTS = [
    f"{folder}/drive_{number}{cut}.mp4" for number in range(20) for folder, cut in (("x", "_c1"), ("y", "_track_3"))
]


def assign(video_ids, ledger=(), tested=(), **more):
    return assign_splits(video_ids, tested, {}, ledger, SplitSettings(), 0, **more)


def splits_by(key, ledger):
    found = {}
    for entry in ledger:
        found.setdefault(key(entry.video_id), set()).add(entry.split)
    return found


def asked(*video_ids, group=""):
    return [RawItem(video_id, video_id, "bcq", "Does it stop?", "Yes", group=group) for video_id in video_ids]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("clear/video_0002_track_8.mp4", "ambiguous/video_0002_track_0.mp4", True),
        ("clear/video_0002_track_8.mp4", "video_0002_c1.mp4", True),
        ("whole/drive_1.mp4", "cuts/drive_1-part2.mov", True),
        ("b_1a4411B7sb_clip_005.mp4", "b_1a4411B7sb_clip_012.mp4", True),
        ("0qfbmt4G8Rw_000306", "0qfbmt4G8Rw_001201", True),
        ("video_0002_track_8.mp4", "video_0003_track_8.mp4", False),
        ("clip_001.mp4", "clip_002.mp4", False),
        ("fixed_c224642.mp4", "fixed_c381348.mp4", False),
        ("crash_video_000001.mp4", "crash_video_000002.mp4", False),
    ],
)
def test_cuts_of_one_recording_are_told_by_name(first, second, same):
    assert len(source_groups([first, second], {})) == (1 if same else 2)


@pytest.mark.parametrize("name", ["crash", "CCTV", "DashCam", "NYC_night"])
def test_a_numbered_collection_is_not_one_recording(name):
    assert len(source_groups([f"{name}_clip_{number:03d}.mp4" for number in range(12)], {})) == 12


def test_the_cuts_of_a_recording_share_a_split():
    found = splits_by(lambda video_id: video_id.split("_")[1], assign(CUTS))
    assert sorted(split for (split,) in found.values()) == ["holdout"] * 2 + ["train"] * 16 + ["validation"] * 2


def test_a_group_stays_in_one_split_even_when_its_videos_are_replaced():
    first = assign(CAMERAS, links=Links(CAMERAS))
    homes = splits_by(lambda video_id: video_id[0], first)
    assert sorted(split for (split,) in homes.values()) == ["holdout"] + ["train"] * 8 + ["validation"]
    later = {f"{camera}/new.mp4": {camera} for camera in "abcdefghij"}
    second = assign(later, first, links=Links(later))
    assert splits_by(lambda video_id: video_id[0], [entry for entry in second if entry.video_id in later]) == homes


def test_a_test_video_takes_its_cuts_out_of_training_but_not_their_whole_group():
    links = Links(CAMERAS | {"a/0_c1.mp4": {"a"}})
    ledger = assign(CAMERAS, tested=["a/0_c1.mp4"], links=links)
    assert [entry.video_id for entry in ledger if entry.split == "excluded"] == ["a/0.mp4"]
    assert leaks(ledger, ["a/0_c1.mp4"], links=links) == []


def test_siblings_found_late_leave_evaluation():
    old = assign(CUTS, links=NO_LINKS)
    assert leaks(old)
    strict = assign(CUTS, old)
    assert exclusions(strict)
    assert leaks(strict) == []


def test_the_group_field_is_read_and_changes_no_id(tmp_path):
    item = {"video_id": "a.mp4", "task": "bcq", "question": "Does it stop?", "answer": "Yes"}
    (tmp_path / "plain.json").write_text(json.dumps([item]))
    (tmp_path / "grouped.json").write_text(json.dumps([item | {"Group": 7}]))
    [plain], [in_group] = (read_annotations(tmp_path / name) for name in ("plain.json", "grouped.json"))
    assert (in_group.item_id, in_group.group) == (plain.item_id, "7")


def test_linked_videos_get_one_group_and_a_notice_names_those_that_were_found(capsys):
    items = [*asked("a.mp4", group="North"), *asked("b.mp4", group="north "), *asked("cam7_x.mp4", "cam7_y.mp4")]
    items += asked("r1_c1.mp4", "r1_c2.mp4", "copy.avi", "alone.mp4", "v=abcdefghijk_0-1.mp4", "v=abcdefghijk_2-3.mp4")
    links = links_of(items, Inputs(group_pattern=r"cam(\d+)"), {"a.mp4": "same", "copy.avi": "same"})
    groups = [item.group for item in grouped(items, links)]
    assert groups == ["North", "North", "7", "7", "r1_c1.mp4", "r1_c1.mp4", "North", "", "", ""]
    assert "2 videos are cuts or copies of 1 recordings, such as r1_c1.mp4, r1_c2.mp4" in capsys.readouterr().err


def test_names_are_not_trusted_against_the_users_own_groups_or_setting():
    own = [*asked("r1_c1.mp4", group="x"), *asked("r1_c2.mp4", group="y")]
    assert grouped(own, links_of(own, Inputs())) == own
    bare = asked("r1_c1.mp4", "r1_c2.mp4")
    assert grouped(bare, links_of(bare, Inputs(find_groups=False))) == bare


def test_a_pattern_that_finds_nothing_gets_a_notice(capsys):
    say_if_unmatched(asked("cam7/a.mp4", "b.mp4"), Inputs(group_pattern=r"cam\d+"))
    assert capsys.readouterr().err == ""
    say_if_unmatched(asked("Cam7/a.mp4"), Inputs(group_pattern=r"cam\d+"))
    assert "such as Cam7/a.mp4" in " ".join(capsys.readouterr().err.split())
