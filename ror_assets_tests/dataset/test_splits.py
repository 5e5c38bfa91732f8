from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ror_assets.dataset.intake import read_annotations, read_questions
from ror_assets.dataset.sources import source_groups
from ror_assets.dataset.splits import Assignment, assign_splits, exclusions, leaks
from ror_assets.project.settings.data import SplitSettings
from ror_assets.tables import read_records, write_records
from ror_assets_tests.dataset.building import seeded


def videos(count):
    return [f"road/{number}.mp4" for number in range(count)]


def assign(video_ids, ledger=(), tested=(), digests=None, seed=0):
    return assign_splits(video_ids, tested, digests or {}, ledger, SplitSettings(), seed)


def splits(ledger):
    return {entry.video_id: entry.split for entry in ledger}


def sizes(ledger):
    counts = Counter(entry.split for entry in ledger)
    return counts["train"], counts["validation"], counts["holdout"]


def first_in(ledger, split):
    return next(entry.video_id for entry in ledger if entry.split == split)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("UCF/a/Normal_Videos_781_x264.mp4", "UCF/b/Normal_Videos_781_x264.mp4", True),
        ("Accident-Bench/land/medium/videos/X.mp4", "Accident-Bench/land/long/videos/X.mp4", True),
        ("Accident-Bench/land/medium/videos/X.mp4", "Accident-Bench/land/long/videos/X_multi.mp4", True),
        ("Accident-Bench/land/medium/videos/X.mp4", "Accident-Bench/land/medium/videos/X_repeat.mp4", True),
        ("ours/-ab_cd3EfGh.mp4", "tar_test/v=-ab_cd3EfGh_0-32_0-40.mp4", True),
        ("XD/1/v=abcdefghijk__#00-01_00-03_label_B6.mp4", "XD/2/v=abcdefghijk__#1_label_A.mp4", True),
        ("XD/Film.2001__#00-01_00-03_label_A.mp4", "XD/Film.2001__#00-05_00-07_label_A.mp4", True),
        ("ours/a.mp4", "ours/a.avi", True),
        ("ours/a.mp4", "ours/a - Copy (2).mp4", True),
        ("so-tad/train/1883.mp4", "Vad-R1/SFT/ECVA/1883.mp4", False),
        ("so-tad/train/1.mp4", "so-tad/test/1.mp4", False),
        ("north/video_00001.mp4", "south/video_00001.mp4", False),
        ("ours/crash (1).mp4", "ours/crash (2).mp4", False),
        ("UCF/a/Normal_Videos_781_x264.mp4", "UCF/b/Normal_Videos781_x264.mp4", False),
    ],
)
def test_names_that_show_one_source(first, second, same):
    assert len(source_groups([first, second], {})) == (1 if same else 2)


def test_a_source_is_followed_through_names_and_content():
    digests = {"a_multi.mp4": "same", "z.mp4": "same"}
    assert source_groups(["a.mp4", "b.mp4", *digests], digests) == [["a.mp4", "a_multi.mp4", "z.mp4"], ["b.mp4"]]


@pytest.mark.parametrize(
    ("count", "expected"), [(1, (1, 0, 0)), (2, (1, 0, 1)), (3, (1, 1, 1)), (27, (21, 3, 3)), (200, (160, 20, 20))]
)
def test_the_shares(count, expected, capsys):
    assert sizes(assign(videos(count))) == expected
    assert ("No video is left for validation" in capsys.readouterr().err) == (count < 3)


def test_sources_larger_than_a_share_still_fill_every_split():
    names = videos(12)
    assert sizes(assign(names, digests={name: str(place % 3) for place, name in enumerate(names)})) == (4, 4, 4)


def test_the_seed_decides_and_order_does_not():
    assert assign(videos(40)) == assign(videos(40)[::-1]) != assign(videos(40), seed=1)


def test_videos_added_one_at_a_time_fill_the_shares_and_move_none():
    ledger = []
    for count in range(1, 61):
        before, ledger = splits(ledger), assign(videos(count), ledger, seed=count)
        assert before.items() <= splits(ledger).items()
    assert sizes(ledger) == (48, 6, 6)


def test_a_removed_video_comes_back_to_its_split(tmp_path):
    first = assign(videos(20))
    gone = {first_in(first, "train"), first_in(first, "holdout")}
    without = assign(set(videos(40)) - gone, first)
    assert {entry.video_id for entry in without if entry.reason == "removed"} == gone
    write_records(tmp_path / "splits.parquet", Assignment, without)
    back = assign(videos(40), read_records(tmp_path / "splits.parquet", Assignment))
    assert splits(first).items() <= splits(back).items()


@pytest.mark.parametrize(("kept", "left"), [("train", "holdout"), ("train", "validation"), ("validation", "holdout")])
def test_a_copy_found_late_leaves_evaluation(kept, left):
    first = assign(videos(20))
    original, copy = first_in(first, kept), first_in(first, left)
    digests = {original: "same", copy: "same"}
    assert len(leaks(first, digests=digests)) == 1
    second = assign(videos(20), first, digests=digests)
    assert splits(second) == splits(first) | {copy: "excluded"}
    assert exclusions(second) == [f"{copy} has left {left}: it proved to share its source with {original}."]
    assert leaks(second) == []
    assert assign(videos(20), second) == second


def test_a_renamed_training_video_cannot_enter_evaluation():
    first = assign(videos(3), digests={name: name for name in videos(3)})
    old = first_in(first, "train")
    for seed in range(20):
        renamed = assign(["new.mp4", *set(videos(6)) - {old}], first, digests={"new.mp4": old}, seed=seed)
        assert splits(renamed)["new.mp4"] == "train"


def test_a_video_that_overlaps_the_test_file_is_left_out_until_it_no_longer_does():
    first = assign(videos(10))
    tested, digests = ["road/1.mp4", "t.mp4"], {"t.mp4": "same", "road/2.mp4": "same"}
    assert len(leaks(first, tested, digests)) == 2
    second = assign(videos(10), first, tested, digests)
    assert splits(second) == splits(first) | {"road/1.mp4": "excluded", "road/2.mp4": "excluded"}
    assert leaks(second, tested, digests) == []
    assert splits(assign(videos(10), second)) == splits(first)


_names = st.sampled_from(videos(25))


@seeded
@given(
    st.lists(st.tuples(st.sets(_names), st.sets(_names, max_size=2), st.dictionaries(_names, st.sampled_from("abc"))))
)
def test_no_history_of_changes_leaks_or_moves_a_video(history):
    ledger, used = [], {}
    for present, tested, digests in history:
        ledger = assign(present, ledger, tested, digests)
        assert leaks(ledger, tested, digests) == []
        assert present == {entry.video_id for entry in ledger if entry.reason != "removed"}
        for entry in ledger:
            if entry.split != "excluded":
                assert used.setdefault(entry.video_id, entry.split) == entry.split


def test_the_real_training_set_leaks_nothing(shared, tar_raw):
    tested = {item.video_id for item in read_questions(shared / "tar/test/test.json")}
    ledger = assign({item.video_id for item in tar_raw}, tested=tested)
    [left_out] = [entry for entry in ledger if entry.split == "excluded"]
    assert "ir8j5bGBTiE" in left_out.video_id
    assert sizes(ledger) == (1106, 138, 138)
    twice = [entry.split for entry in ledger if entry.video_id.endswith("Normal_Videos_781_x264.mp4")]
    assert twice == [twice[0]] * 2
    assert leaks(ledger, tested) == []


def test_the_street_clips_split_21_3_3(shared):
    assert sizes(assign({item.video_id for item in read_annotations(shared / "street-qa/train")})) == (21, 3, 3)
