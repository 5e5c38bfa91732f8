import random
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest

from ror_assets.dataset.audit import audit
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_annotations, read_questions
from ror_assets.dataset.splits import Assignment
from ror_assets.dataset.tasks import TASKS
from ror_assets.errors import RorError
from ror_assets.files import file_digest
from ror_assets.incidents.captions.sheet import read_reports
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.sample.dataset import write_sample
from ror_assets.sample.drawing import write_scene
from ror_assets.sample.project import demo_project
from ror_assets.sample.questions import items_about
from ror_assets.sample.scenes import COLOURS, STOP_LINE, Vehicle, invent_scene
from ror_assets.sample.story import tell
from ror_assets.tables import read_records
from ror_assets.video.frames import decode_clip
from ror_assets.video.library import find_videos
from ror_assets.video.overlay import read_place
from ror_assets.video.probe import probe
from ror_assets.video.records import Clip

SCENES = [invent_scene(number, random.Random(number)) for number in range(240)]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"), videos=3, test_videos=1, incident_videos=3)


def test_the_files_are_ordinary_tar_files_with_twelve_questions_a_video(sample):
    training, test = read_annotations(sample.annotations), read_questions(sample.test)
    assert Counter(item.task for item in training) == {task: 6 if "bcq" in task else 3 for task in TASKS}
    assert (len(test), {item.answer for item in test}) == (12, {""})
    assert [item.item_id for item in read_annotations(sample.test_answers)] == [item.item_id for item in test]
    assert {len(item.options) for item in canonicalise(test, {}) if "mcq" in item.task} == {4}
    videos, lost = find_videos(sample.videos, [item.video_id for item in training + test], None)
    assert (len({video.digest for video in videos}), lost) == (4, [])


def test_the_audit_finds_the_planted_defects_and_no_contradiction(sample):
    found = {(one.video_id[-5], one.task, one.defect) for one in audit(read_annotations(sample.annotations), {})}
    assert found == {
        ("1", "scene_description", "invisible_source"),
        ("2", "open_qa", "timestamp"),
        ("3", "video_summarization", "unanchored"),
    }


def test_a_seed_fixes_the_clips_whatever_the_counts(sample, tmp_path):
    name = "junctions/junction001.mp4"
    same, other = (write_sample(tmp_path / str(seed), seed, 1, 0, 0).videos / name for seed in (0, 1))
    assert file_digest(sample.videos / name) == file_digest(same) != file_digest(other)


def column_of(colour, image):
    """The middle of what has this colour's hue, in the rows of the main road."""
    hue, saturation, _ = cv2.split(cv2.cvtColor(image[150:240], cv2.COLOR_RGB2HSV))
    wanted = cv2.cvtColor(np.uint8([[COLOURS[colour]]]), cv2.COLOR_RGB2HSV)[0, 0, 0]
    columns = np.nonzero((np.abs(hue.astype(int) - wanted) < 6) & (saturation > 110))[1]
    assert len(columns) > 200
    return np.median(columns)


def test_a_reference_starts_at_the_frame_where_the_crash_is_drawn(sample):
    crash, near_miss, quiet = read_reports(sample.references)
    assert [report.detection for report in (crash, near_miss, quiet)] == [1, 0, -1]
    assert crash.caption_before.startswith("A blue car comes from the left")
    images = decode_clip(Clip(probe(sample.incidents / "0.mp4"), FrameSettings(count=99))).images
    before, at, after, last = (column_of("blue", images[crash.onset_frame - 1 + step]) for step in (-4, 0, 4, 15))
    assert at - before > 1.4 * (after - at) > 0
    assert column_of("blue", images[-1]) == pytest.approx(last, abs=2)


def test_vehicles_do_what_the_story_says():
    for scene in SCENES:
        times = np.arange(0, scene.duration, 0.05)
        gaps = [
            max(
                abs(main.x - side.x) - (scene.main.length + scene.side.width) / 2,
                abs(main.y - side.y) - (scene.main.width + scene.side.length) / 2,
            )
            for main, side in ((scene.main_pose(time), scene.side_pose(time)) for time in times)
        ]
        front = [scene.side_pose(time).y * scene.side.direction + scene.side.length / 2 for time in times]
        story = tell(scene)
        assert (min(gaps) <= 0) == (scene.kind == "collision")
        assert (max(front) > -STOP_LINE) == ("runs the red light" in story.cause)
        assert 0 < story.cause_time < story.effect_time < scene.duration
        assert 0 < story.window[0] < story.window[1] < scene.duration


def test_neither_order_nor_letter_gives_an_answer_away():
    items = [items_about("v.mp4", scene, random.Random(-number - 999)) for number, scene in enumerate(SCENES)]
    assert 90 < sum(its[0].answer == "Yes" for its in items) < 150
    letters = Counter(item.answer for its in items for item in its if item.task == "mcq")
    assert all(40 < letters[letter] < 80 for letter in "ABCD")


@pytest.mark.slow
def test_the_picture_shows_the_named_colour_side_and_place(tmp_path):
    scene = replace(SCENES[1], main=Vehicle("purple", "car", -1))
    write_scene(tmp_path / "a.mp4", scene)
    video = probe(tmp_path / "a.mp4")
    image = decode_clip(Clip(video, FrameSettings(), (round(scene.moment * 10) - 6,))).images[0]
    assert scene.main_origin == "right"
    assert column_of("purple", image) > video.width / 2
    assert read_place(video) == scene.place


def test_the_demo_trains_and_tests_on_every_kind_of_clip_and_keeps_to_its_seed(tmp_path, monkeypatch):
    monkeypatch.setattr("ror_assets.sample.dataset.write_scene", lambda path, scene: None)
    project = demo_project(tmp_path, seed=2)
    placed = {one.video_id: one.split for one in read_records(project.ledger, Assignment)}
    stories = [item for item in read_annotations(project.inputs.annotations) if item.task == "video_summarization"]
    for split in ("train", "holdout"):
        told = [item.answer for item in stories if placed[item.video_id] == split]
        assert [sum(words in one for one in told) for words in ("it hits", "brakes", "safely")] == [2, 2, 2]
    assert demo_project(tmp_path).recipe.seed == 2
    with pytest.raises(RorError, match="seed 2"):
        demo_project(tmp_path, seed=0)
