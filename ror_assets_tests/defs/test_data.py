"""From a user's files to the splits."""

import csv
import shutil
from contextlib import suppress

import numpy as np
import pytest

from ror_assets.dataset.splits import Assignment
from ror_assets.errors import RorError
from ror_assets.tables import write_records
from ror_assets_tests.defs.scripted_project import ScriptedModels
from ror_assets_tests.projects import configure, table
from ror_assets_tests.video.junctions import junction
from ror_assets_tests.video_files import numbered_image, write_video


def write_questions(folder, video_ids):
    rows = [(video_id, "Does it stop?", "Yes") for video_id in video_ids]
    with (folder / "bcq.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Film", "question", "answer"), *rows])


@pytest.fixture
def folder(start):
    return start(1, annotations="bcq.csv", columns={"video_id": "Film"})


def splits(folder):
    return dict(table(folder, "splits")[["video_id", "split"]].values)


def test_groups_cuts_and_copies_share_a_split_and_a_group(folder, make):
    images = [numbered_image(number) for number in range(20)]
    write_video(folder / "videos/original.mp4", images)
    write_video(folder / "videos/upload.avi", images, codec="mpeg4")
    write_video(folder / "videos/mirrored.mp4", list(map(np.fliplr, images)))
    write_video(folder / "videos/alone.mp4", seed=1)
    copies = ["original.mp4", "upload.avi", "mirrored.mp4"]
    together = [copies, ["cam1/a.mp4", "cam1/b.mp4"], ["r7_c1.mp4", "x/r7_track_2.mp4"]]
    write_questions(folder, ["alone.mp4", *(video_id for same in together for video_id in same)])
    make(configure(folder, videos="videos", group_pattern=r"^cam\d+"), "splits")
    groups = dict(table(folder, "canonical_annotations")[["video_id", "group"]].values)
    assert sorted(set(groups.values())) == ["", "cam1", "mirrored.mp4", "r7_c1.mp4"]
    assert [len({(splits(folder)[one], groups[one]) for one in same}) for same in together] == [1, 1, 1]


def test_a_copy_that_is_found_late_leaves_evaluation_and_no_video_moves(folder, make):
    write_video(folder / "videos/a.mp4", junction(1))
    write_video(folder / "videos/b.mp4", [image[8:80, 150:30:-1] for image in junction(1)[9:45]])
    write_video(folder / "videos/c.mp4", junction(2))
    homes = {"a.mp4": "train", "b.mp4": "holdout", "c.mp4": "validation"}
    write_questions(folder, list(homes))
    write_records(folder / "split_ledger.parquet", Assignment, [Assignment(*one, one[1]) for one in homes.items()])
    make(configure(folder, videos="videos"), "splits")
    assert splits(folder) == homes | {"b.mp4": "excluded"}
    assert dict(table(folder, "splits")[["video_id", "home"]].values) == homes


def test_a_ledger_from_before_the_groups_stays_valid(folder, make, capsys):
    write_questions(folder, [f"drive_{number}_c{cut}.mp4" for number in range(10) for cut in range(3)])
    make(configure(folder, find_groups=False), "splits")
    before = splits(folder)
    make(configure(folder, find_groups=True), "splits")
    moved = {split for video_id, split in splits(folder).items() if split != before[video_id]}
    assert moved == {"excluded"}
    assert "have left evaluation" in capsys.readouterr().err


def test_a_clip_overwritten_during_a_run_gets_its_own_result_in_the_next(tmp_path, make, capsys):
    moving = write_video(tmp_path / "moving.mp4")
    quiet = write_video(tmp_path / "quiet.mp4", [numbered_image(0)] * 20)
    clip = shutil.copyfile(moving, tmp_path / "clip.mp4")
    disturbed, clean = (
        configure(tmp_path / name, recipe="cpu", incident_videos=str(clip)) for name in ("disturbed", "clean")
    )

    class Overwriting(ScriptedModels):
        def eyes(self, *settings):
            shutil.copyfile(quiet, clip)
            return super().eyes(*settings)

    with suppress(RorError):
        make(disturbed, "moments", models=Overwriting)
    assert "has changed" in capsys.readouterr().err
    shutil.copyfile(moving, clip)
    assert "moments" in make(disturbed, "moments")
    make(clean, "moments")
    stored, right = (
        [file.read_bytes() for file in (one / "stores/watched").rglob("*.*")] for one in (disturbed, clean)
    )
    assert stored == right != []
