"""An event belongs to a camera and a moment, whatever becomes of the files."""

from datetime import UTC, datetime

import numpy as np
import pytest

from ror_assets.incidents.log import edits
from ror_assets.incidents.log.footage import cutting_of, excerpts
from ror_assets.incidents.log.reporting import event_row
from ror_assets.incidents.recordings.pictures import is_same, pictures
from ror_assets.perception.records import Condition, Party
from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe, probe_stream
from ror_assets_tests.incidents.log.logged import clip, event, run
from ror_assets_tests.incidents.recordings.runs import cut, scene


def sign_off(log, entry):
    return edits.edit(log, entry.event_id, entry.revision, "Ana", status="signed off")


@pytest.mark.parametrize("second_starts", [5, 4], ids=["follows", "overlaps"])
def test_evidence_spans_the_files_and_shows_each_frame_once(log, tmp_path, second_starts):
    first = cut(tmp_path / "north" / "20260314_081500.mp4", 0, 5)
    second = cut(tmp_path / "north" / f"20260314_08150{second_starts}.mp4", second_starts, 12)
    (entry,) = run(log, [first, second], [event(second, 5.2 - second_starts)])
    cutting = cutting_of(log, entry)
    assert np.add(cutting.span, second_starts) == pytest.approx((1.7, 9.2))
    shown = stream_images(cutting.video, cutting.frames, 160, 96)
    errors = [np.abs(image - scene(number).astype(int)).max(2) for number, image in enumerate(shown, 17)]
    assert len(errors) == 75
    assert max((error > 80).sum() for error in errors) < 20


@pytest.mark.parametrize("name", ["20260314_081500.ts", "current.ts"])
def test_a_file_that_grows_keeps_its_event_its_verdict_and_its_evidence(log, tmp_path, name):
    short = cut(tmp_path / "north" / name, 0, 4)
    signed = sign_off(log, *run(log, [short], [event(short)]))
    for seconds in (6, 9):
        grown = cut(short.path, 0, seconds)
        (entry,) = run(log, [grown], [event(grown, 2.1)])
        assert (entry.event_id, entry.status, entry.video_id) == (signed.event_id, "signed off", short.video_id)
    with log.open() as transaction:
        assert [one.video for one in transaction.recordings()] == [grown]
    assert [(one.start, one.end) for one in excerpts(log, grown.digest)] == [(0, 6)]
    assert [folder.name for folder in (log.folder / "evidence").iterdir()] == [grown.digest]


def test_other_footage_of_the_same_view_under_the_same_name_gets_no_verdict(log, tmp_path):
    old = cut(tmp_path / "north" / "latest.mp4", 0, 4)
    sign_off(log, *run(log, [old], [event(old)]))
    new = cut(old.path, 20, 26)
    assert sorted(entry.status for entry in run(log, [new], [event(new)])) == ["new", "signed off"]


@pytest.mark.parametrize("is_checked", [True, False])
def test_an_event_keeps_its_id_when_the_file_before_arrives_and_takes_its_contact(log, tmp_path, is_checked):
    first, second = (cut(tmp_path / "north" / f"part{number}.mp4", 5 * number, 5 * number + 5) for number in (0, 1))
    (before,) = run(log, [second], [event(second, 0.3)])
    if is_checked:
        sign_off(log, before)
    (entry,) = run(log, [first, second], [event(first, 4.9)])
    assert entry.event_id == before.event_id
    assert (entry.video_id, entry.details.contact) == (("part1", 0.3) if is_checked else ("part0", 4.9))


def test_files_that_are_merged_into_one_do_not_log_their_event_again(log, tmp_path):
    second = cut(tmp_path / "north" / "20260314_081505.mp4", 5, 10)
    signed = sign_off(log, *run(log, [second], [event(second)]))
    second.path.unlink()
    whole = cut(tmp_path / "north" / "20260314_081500.mp4", 0, 10)
    assert [entry.event_id for entry in run(log, [whole], [event(whole, 7.1)])] == [signed.event_id]


def test_two_crashes_at_once_keep_their_own_verdicts(log, video):
    left, _ = run(log, [video], [event(video, x=0.1), event(video, 2.3, 0.8, x=0.9)])
    edits.edit(log, left.event_id, left.revision, "Ana", status="dismissed")
    found = run(log, [video], [event(video, 2.0, x=0.85), event(video, 2.3, x=0.15)])
    assert {entry.latest.x: entry.status for entry in found} == {0.15: "dismissed", 0.85: "new"}


def test_an_instant_is_listed_and_counted_in_its_cameras_zone_also_after_sign_off(log, tmp_path):
    video = clip(tmp_path / "2026-07-02" / "02" / "gate" / "30.00.mp4")
    sign_off(log, *run(log, [video], [event(video)], time_zone="UTC"))
    (entry,) = run(log, [video], [event(video)], time_zone="America/Los_Angeles")
    assert (event_row(entry).occurred_at, entry.day, entry.corrected) == ("2026-07-01T19:30:02-07:00", "2026-07-01", [])
    assert entry.details.occurred_at == datetime(2026, 7, 2, 2, 30, 2, tzinfo=UTC)
    with log.open() as transaction:
        assert transaction.entries("hour = 19 AND day = '2026-07-01'") == [entry]


def test_an_event_with_no_known_time_counts_on_no_day(log, video):
    (entry,) = run(log, [video], [event(video)])
    assert (event_row(entry).occurred_at, event_row(entry).day) == (None, "")


def test_a_row_has_plain_words_and_the_light_of_its_clip(log, video):
    night = {video.video_id: [Condition("light", "night", 0, 4, 0.99)]}
    (entry,) = run(log, [video], [event(video, situation="vehicles collide", collision_type="side")], conditions=night)
    row = event_row(entry)
    assert (row.situation, row.title, row.collision_type, row.light) == (
        *("vehicles collide", "Vehicles collide"),
        *("side", "night"),
    )


def test_an_event_on_a_rear_camera_has_that_stream_as_its_evidence(log, shared):
    video = probe(shared / "cases" / "recordings" / "03_two_streams" / "dash.mp4")
    run(log, [video], [event(video, 2.3, stream=1)])
    (kept,) = excerpts(log, video.digest)
    shown = pictures(probe(kept.path), [0])
    assert [is_same(shown, pictures(probe_stream(video, number), [0])) for number in (0, 1)] == [False, True]


def test_harm_to_people_goes_before_a_surer_crash_of_cars(log, video):
    rider = event(video, 0.5, 0.6, parties=(Party("car"), Party("cyclist")))
    assert [entry.confidence for entry in run(log, [video], [event(video, 3.0, 0.99), rider])] == [0.6, 0.99]


def test_an_event_with_a_verdict_takes_its_camera_and_time_from_its_recording_unless_corrected(log, tmp_path):
    video = clip(tmp_path / "clips" / "cam7_20260314_193000.mp4")
    events = [event(video, 1.0, x=0.1), event(video, 3.0, 0.8, x=0.9)]
    left, right = run(log, [video], events, time_zone="Europe/London")
    edits.edit(log, left.event_id, left.revision, "Ana", {"contact": 2.0}, "signed off")
    edits.edit(log, right.event_id, right.revision, "Ana", {"camera_id": "gate", "occurred_at": "2026-03-14 20:00"})
    added = edits.add(log, video.digest, "Ana", {"contact": 0.0, "kind": "hazard"})
    for videos, zone, offset in (([video], "America/Los_Angeles", "-07:00"), ([], "Asia/Tokyo", "+09:00")):
        if not videos:
            video.path.unlink()
        found = run(log, videos, events * len(videos), time_zone=zone, camera_pattern=r"(cam\d)_")
        rows = {entry.event_id: event_row(entry) for entry in found}
        for entry, second in ((left, 1 + 1), (added, 0)):
            row = rows[entry.event_id]
            assert (row.camera_id, row.occurred_at) == ("cam7", f"2026-03-14T19:30:0{second}{offset}")
        row = rows[right.event_id]
        assert (row.camera_id, datetime.fromisoformat(row.occurred_at).astimezone(UTC).hour) == ("gate", 20)


def test_an_event_with_a_verdict_and_no_time_gets_one(log, tmp_path):
    video = clip(tmp_path / "03-04-2026_08-15-00.mp4")
    sign_off(log, *run(log, [video], [event(video)]))
    (entry,) = run(log, [video], [event(video)], day_first=True)
    assert (event_row(entry).occurred_at, entry.corrected) == ("2026-04-03T08:15:02", [])
