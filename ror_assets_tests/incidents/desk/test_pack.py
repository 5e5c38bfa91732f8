import hashlib
import zipfile

import cv2
import numpy as np
import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.desk.pack.blurring import blurred, drawn_patches, patches_over, patches_over_lettering
from ror_assets.incidents.desk.pack.clip import Cut, project_spotter
from ror_assets.incidents.desk.pack.export import export_pack
from ror_assets.incidents.desk.pack.following import follow, key_frames
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.footage import cutting_of
from ror_assets.incidents.log.records import Region
from ror_assets.perception.records import Box, Detection
from ror_assets.project.config import load_project
from ror_assets.video.encode import write_video
from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.desk.served import MARKUP, SPOTTER
from ror_assets_tests.incidents.log.logged import entries, history
from ror_assets_tests.projects import configure
from ror_assets_tests.video_files import number_of


def test_a_plates_letters_are_gone_and_the_rest_of_the_picture_is_untouched():
    image = np.full((360, 640, 3), 90, np.uint8)
    # A car of 1.8 m in 360 pixels, and strokes of 2 cm.
    image[250:272, 270:374] = 255 * (np.arange(104) // 4 % 2)[None, :, None]
    result = blurred(image, patches_over([Detection("car", 0.9, Box(140 / 640, 0.2, 500 / 640, 0.9))]))
    assert np.abs(np.diff(result[260, 270:374, 0].astype(int))).max() < 6
    assert np.array_equal(result[:, :90], image[:, :90])


def test_a_car_that_fills_the_width_is_blurred_unless_it_is_the_dashcams_own():
    close, bonnet = (Detection("car", 0.9, Box(0, top, 0.99, 0.99)) for top in (0.2, 0.8))
    ahead, animal = Detection("car", 0.95, Box(0.4, 0.4, 0.5, 0.5)), Detection("animal", 0.9, Box(0, 0, 0.1, 0.1))
    assert len(patches_over([close], "moving")) == 1
    assert patches_over([bonnet, animal], "moving") == []
    assert patches_over([close, ahead], "moving") == patches_over([ahead])
    assert len(patches_over([close, ahead], "fixed")) == 2


@pytest.mark.slow
def test_a_close_plate_is_blurred_with_no_vehicle_found_and_a_burned_in_clock_is_not():
    image = np.full((360, 640, 3), 60, np.uint8)
    image[190:250, 210:440] = 235
    cv2.putText(image, "AB12 CDE", (220, 235), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (0, 0, 0), 4)
    cv2.putText(image, "2026-03-14 08:15:02", (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1)
    result = blurred(image, patches_over_lettering(image))
    assert np.abs(np.diff(result[220, 225:420, 0].astype(int))).max() < 6
    assert np.array_equal(result[:40], image[:40])


def test_a_region_covers_every_frame_that_is_on_show_during_its_time():
    region = Region(left=0, top=0, right=1, bottom=1, start=1.05, end=1.2)
    assert [bool(drawn_patches([region], n / 10, (n + 1) / 10)) for n in range(9, 14)] == [0, 1, 1, 1, 0]


def test_a_moving_person_whom_the_detector_misses_once_is_covered_in_every_frame(tmp_path):
    random = np.random.default_rng(0)
    ground, person = (np.kron(random.integers(0, 255, size), np.ones((6, 6, 3))) for size in ((30, 54, 1), (12, 6, 1)))
    lefts = [20 + 8 * frame for frame in range(25)]
    images = [ground.astype(np.uint8) for _ in lefts]
    for image, left in zip(images, lefts, strict=True):
        image[60:132, left : left + 36] = person
    write_video(tmp_path / "walk.mp4", images, [frame / 20 for frame in range(26)])
    video = probe(tmp_path / "walk.mp4")
    boxes = [Box(left / 324, 60 / 180, (left + 36) / 324, 132 / 180) for left in lefts]

    assert key_frames(video, range(25), 0.4) == [0, 8, 16, 24]
    found = {
        frame: [] if frame == 8 else patches_over([Detection("pedestrian", 0.9, boxes[frame])])
        for frame in (0, 8, 16, 24)
    }
    for frame, patches in follow(video, found).items():
        assert max(patch.box.shared_area(boxes[frame]) for patch in patches) > 0.9 * boxes[frame].area


def test_a_pack_has_true_hashes_and_names_no_folder(log, tmp_path):
    entry = entries(log)[1]
    edits.edit(log, entry.event_id, 1, "Ana", {"text": "Mine.", "parties": [], "ego": False}, "signed off")
    hashes = export_pack(log, entry.event_id, tmp_path / "pack.zip", SPOTTER)
    with zipfile.ZipFile(tmp_path / "pack.zip") as pack:
        files = {name: pack.read(name) for name in pack.namelist()}
    page = files["index.html"].decode()
    source, clip = (
        hashlib.sha256(data).hexdigest() for data in (next(tmp_path.glob("south/2*")).read_bytes(), files["clip.mp4"])
    )
    assert hashes == {"source_sha256": source, "clip_sha256": clip}
    assert f"{clip}  clip.mp4" in files["SHA256SUMS"].decode()
    for words in (source, clip, "Signed off by Ana", "Automatic blurring can miss", "white car, bus", "&lt;b&gt;bold"):
        assert words in page
    assert MARKUP not in page
    assert str(tmp_path) not in page
    assert history(log, entry)[-1].after["clip_sha256"] == clip
    with pytest.raises(RorError, match="overwrites nothing"):
        export_pack(log, entry.event_id, tmp_path / "pack.zip", SPOTTER)


def test_a_pack_has_paths_and_plain_words_and_neither_the_note_nor_a_region_outside_its_clip(log, tmp_path):
    entry = entries(log)[0]
    edits.edit(log, entry.event_id, 1, "Ben", {"note": "Between us."})
    edits.edit(log, entry.event_id, 2, "Ana", {"situation": "vehicle crashes alone"}, "signed off")
    export_pack(log, entry.event_id, tmp_path / "pack", SPOTTER, [Region(left=0, top=0, right=1, bottom=1, start=15)])
    page = (tmp_path / "pack" / "index.html").read_text()
    for words in ("<h1>One vehicle crashes", "<td>Vehicles collide", "Side impact", 'points="50.0,300.0 250.0,450.0"'):
        assert words in page
    for words in ("Between us", "Ben", "by hand", "ego-car", "drives into", "hits barrier"):
        assert words not in page


def test_a_pack_can_be_made_after_the_video_is_deleted(log, tmp_path):
    next(tmp_path.glob("north/*")).unlink()
    later = Region(left=0, top=0, right=1, bottom=0.5, start=8)
    export_pack(log, entries(log)[0].event_id, tmp_path / "pack", None, [later])
    before, after = stream_images(probe(tmp_path / "pack" / "clip.mp4"), [34, 35], 160, 96)
    assert number_of(before) == 79
    assert np.abs(np.diff(after[24, :, 1].astype(int))).max() < 20
    page = (tmp_path / "pack" / "index.html").read_text()
    for words in ("Not signed off", "blurring was off", "cut from the excerpt", "1 region was"):
        assert words in page


def test_a_clip_that_was_blurred_at_another_size_is_not_handed_over_again(log, tmp_path):
    def key(size):
        folder = configure(tmp_path / "sized", recipe="cpu", incidents={"log": {"blur_size": size}})
        return Cut(cutting_of(log, entries(log)[0]), (), project_spotter(load_project(folder))).key

    assert key(640) == key(640) != key(1280)
