import csv
from datetime import datetime

import pytest
from PIL import Image

from ror_assets.errors import RorError
from ror_assets.incidents.captions.sheet import read_reports
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.findings import Findings
from ror_assets.incidents.log.footage import cutting_of, excerpts
from ror_assets.incidents.log.hand_edits import edited_copies
from ror_assets.incidents.log.intake import start_afresh, take_in
from ror_assets.incidents.pages.outputs import write_outputs
from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.log.logged import TEXT, clip, entries, event, hazard, run
from ror_assets_tests.video_files import number_of, numbered_image

CORRECTION = {"text": "The van runs a red light.", "contact": 2.2}


@pytest.fixture
def corrected(log, video):
    (entry,) = run(log, [video], [event(video)])
    return edits.edit(log, entry.event_id, entry.revision, "Ana", CORRECTION, "confirmed")


def outputs(log):
    write_outputs(log)
    with (log.root / "events.csv").open(encoding="utf-8", newline="") as file:
        return read_reports(log.root / "reports.csv"), list(csv.DictReader(file))


def assert_survives(log, corrected, video_id="0800"):
    (entry,) = entries(log)
    assert (entry.event_id, entry.status, entry.details) == (corrected.event_id, "confirmed", corrected.details)
    assert entry.said.text == TEXT
    reports, (row,) = outputs(log)
    assert [report.reason for report in reports if report.video_id == video_id] == [CORRECTION["text"]]
    assert (row["video"], row["contact_seconds"], row["corrected"]) == (video_id, "2.2", "contact text")


def test_a_correction_survives_a_threshold_that_drops_the_event_and_one_that_brings_it_back(log, video, corrected):
    run(log, [video], [])
    assert_survives(log, corrected)
    run(log, [video], [event(video)])
    assert_survives(log, corrected)


def test_a_correction_survives_a_new_model_whose_words_are_kept_beside_it(log, video, corrected):
    (entry,) = run(log, [video], [event(video, 2.6, 0.4, text="A lorry tips over.")])
    assert_survives(log, corrected)
    assert entry.latest.text == "A lorry tips over."


def test_a_correction_survives_a_renamed_video(log, video, corrected):
    renamed = probe(video.path.rename(video.path.with_name("junction.mp4")), "junction")
    run(log, [renamed], [event(renamed)])
    assert_survives(log, corrected, "junction")


def test_a_correction_and_its_evidence_survive_a_deleted_video(log, video, corrected, tmp_path):
    outputs(log)
    video.path.unlink()
    run(log, [clip(tmp_path / "north" / "0900.mp4", seed=1)], [])
    assert_survives(log, corrected)
    assert probe(excerpts(log, video.digest)[0].path, "kept").frame_count == 40
    page = (log.root / "index.html").read_text()
    assert "What is shown here was kept" in page
    assert page.count("<img") == 8


def test_a_file_that_is_overwritten_leaves_its_events_in_the_log(log, video, corrected):
    newer = clip(video.path, seed=1)
    run(log, [newer], [])
    assert_survives(log, corrected, f"0800~{video.digest[:8]}")


def test_an_unchecked_event_follows_the_models_and_keeps_its_id(log, video):
    (first,) = run(log, [video], [event(video)])
    assert run(log, [video], []) == []
    (again,) = run(log, [video], [event(video, 2.4)])
    assert (again.event_id, again.details.contact) == (first.event_id, 2.4)
    with pytest.raises(edits.StaleEdit, match="A new run"):
        edits.edit(log, first.event_id, first.revision, "Ana", status="confirmed")


def test_a_dismissed_event_is_not_raised_again_and_clears_its_clip(log, video):
    (entry,) = run(log, [video], [event(video)])
    edits.edit(log, entry.event_id, entry.revision, "Ana", status="dismissed")
    assert [one.status for one in run(log, [video], [event(video, 2.1)])] == ["dismissed"]
    assert outputs(log)[0][0].detection == -1


def test_a_fresh_start_drops_the_models_events_and_keeps_peoples(log, video, corrected, tmp_path):
    other, third = clip(tmp_path / "b.mp4", seed=1), clip(tmp_path / "c.mp4", seed=2)
    run(log, [video, other], [event(video), event(other)])
    other.path.unlink()
    start_afresh(log)
    assert [entry.event_id for entry in run(log, [third], [])] == [corrected.event_id]
    assert [report.video_id for report in outputs(log)[0]] == ["c"]


def test_the_evidence_of_a_long_recording_is_the_stretch_around_the_event(log, tmp_path):
    video = clip(tmp_path / "long.avi", seconds=20, codec="mpeg4")
    run(log, [video], [event(video, 12.0)])
    (kept,) = excerpts(log, video.digest)
    assert (kept.start, kept.end) == (8.5, 16.0)
    assert number_of(next(stream_images(probe(kept.path, "kept"), [0], 160, 96))) == 85


def test_a_hand_edited_file_is_kept_and_named(log, video, capsys):
    run(log, [video], [event(video), hazard(video, 0.5)])
    outputs(log)
    outputs(log)
    assert edited_copies(log) == []
    edited = (log.root / "reports.csv").read_text().replace("We hit a van.", "Mine.")
    (log.root / "reports.csv").write_text(edited)
    outputs(log)
    (copy,) = edited_copies(log)
    assert (log.root / copy).read_text() == edited
    assert copy in capsys.readouterr().err


def test_the_camera_and_the_time_come_from_the_path(log, tmp_path):
    video = clip(tmp_path / "in" / "cam12_2026-03-14_08-00-59.mp4")
    (entry,) = run(log, [video], [event(video)])
    assert (entry.details.camera_id, entry.details.occurred_at) == ("in", datetime(2026, 3, 14, 8, 1, 1))
    (entry,) = run(log, [video], [event(video)], camera_pattern=r"(cam\d+)_")
    assert entry.details.camera_id == "cam12"


def test_a_burned_in_clock_is_read_once_for_each_setting(log, video):
    read = []

    def read_clock(video, day_first):
        read.append(day_first)
        return datetime(2026, 4, 3) if day_first else datetime(2026, 3, 4)

    def time_with(**settings):
        return str(run(log, [video], [event(video)], **settings)[0].details.occurred_at)

    times = [time_with(read_clock=read_clock, day_first=first) for first in (False, False, True, True)]
    assert times == ["2026-03-04 00:00:02"] * 2 + ["2026-04-03 00:00:02"] * 2
    assert read == [False, True]
    assert time_with(read_clock=None) == "None"


def test_a_damaged_log_is_named_and_left_alone(log, video):
    run(log, [video], [])
    log.path.write_bytes(b"not a database" * 100)
    with pytest.raises(RorError, match="ror restore"):
        run(log, [video], [])
    assert log.path.read_bytes() == b"not a database" * 100


def test_a_collision_found_later_is_raised_where_a_hazard_was_dismissed(log, video):
    (entry,) = run(log, [video], [hazard(video)])
    edits.edit(log, entry.event_id, entry.revision, "Ana", status="dismissed")
    for _ in range(2):
        found = [(one.details.kind, one.status) for one in run(log, [video], [event(video)])]
        assert found == [("accident", "new"), ("hazard", "dismissed")]


def test_a_clip_that_got_no_report_leaves_with_its_file(log, video):
    take_in(log, Findings([video], [], []))
    video.path.unlink()
    run(log, [], [])
    with log.open() as transaction:
        assert transaction.recordings() == []


def test_a_folder_of_pictures_at_its_own_rate_is_not_taken_for_gone(log, tmp_path):
    (tmp_path / "frames").mkdir()
    for number in range(22):
        Image.fromarray(numbered_image(number)).save(tmp_path / "frames" / f"{number:03}.png")
    video = probe(tmp_path / "frames", fps=7)
    run(log, [video], [event(video)])
    assert [probe(kept.path).frame_count for kept in excerpts(log, video.digest)] == [22]


def test_without_its_video_an_event_is_cut_from_its_own_excerpt_and_not_the_next_ones(log, tmp_path):
    video = clip(tmp_path / "long.avi", seconds=20, codec="mpeg4")
    first, _ = run(log, [video], [event(video, 10.0), event(video, 13.0, 0.6)])
    video.path.unlink()
    assert cutting_of(log, first).span == (6.5, 14.0)


def test_a_damaged_record_of_the_outputs_is_written_again(log, video):
    run(log, [video], [event(video)])
    before = outputs(log)
    (log.folder / "outputs.json").write_text("{")
    assert (outputs(log), edited_copies(log)) == (before, [])


def test_an_addition_that_was_taken_back_does_not_freeze_what_the_models_find_there(log, video):
    run(log, [video], [])
    added = edits.add(log, video.digest, "Ana", {"contact": 2.0})
    edits.undo(log, added.event_id, added.revision, "Ana")
    assert [entry.changed_by for entry in run(log, [video], [event(video)])] == [None]
    assert run(log, [video], []) == []
