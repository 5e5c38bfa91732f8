import csv
import json
import shutil

import pytest

from ror_assets.dataset.intake import read_annotations
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.outputs import write_outputs
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.desk.served import MARKUP
from ror_assets_tests.incidents.log.logged import clip, entries, event, hazard, run


def test_the_json_is_keyed_as_events_csv_and_can_be_filtered(ror, log):
    write_outputs(log)
    listed = json.loads(ror("incidents", "-p", log.root, "--json").out)
    assert list(listed["events"][0]) == (log.root / "events.csv").read_text().splitlines()[0].split(",")
    assert listed["counts"]["kind"] == {"accident": 2, "hazard": 1}
    chosen = ror("incidents", "-p", log.root, "--search", "crash", "--since", "2026-03-15", "--party", "bus", "--json")
    assert [row["text"] for row in json.loads(chosen.out)["events"]] == [MARKUP]
    assert "By camera: south (2), north (1)" in ror("incidents", "-p", log.root).out


def test_the_export_for_spreadsheets_runs_no_formula(ror, log, tmp_path):
    ror("incidents", "-p", log.root, "--camera", "south", "--kind", "accident", "--csv", tmp_path / "list.csv")
    with (tmp_path / "list.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{MARKUP}"]


def test_events_are_chosen_by_light_hour_and_situation(ror, log):
    def chosen(*arguments):
        return [
            row["contact_seconds"]
            for row in json.loads(ror("incidents", "-p", log.root, *arguments, "--json").out)["events"]
        ]

    assert chosen("--light", "night") == chosen("--hours", "22-8") == [8]
    assert chosen("--hours", "9", "--situation", "Vehicles-collide") == [2.5]


def test_no_sheet_but_the_challenges_runs_a_note_name_or_folder_as_a_formula(ror, log, tmp_path):
    edits.edit(log, entries(log)[1].event_id, 1, "@Ana", {"note": "=1+1", "camera_id": "+gate"}, "signed off")
    write_outputs(log)
    ror("incidents", "-p", log.root, "--annotations", tmp_path / "set")
    sheets = {path.name: path for path in tmp_path.rglob("*.csv")}
    assert set(sheets) == {"reports.csv", "reports.spreadsheet.csv", "events.csv", "annotations.csv"}
    for name in set(sheets) - {"reports.csv"}:
        with sheets[name].open(encoding="utf-8-sig", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "+", "@"))]
    assert "'=1+1" in sheets["events.csv"].read_text()


def test_signed_off_events_become_annotations_on_their_clips_own_clock(ror, log, tmp_path):
    crash, _, danger = entries(log)
    edits.edit(log, crash.event_id, 1, "Ana", {"text": "At 8.0 s a car hits a bus."}, "signed off")
    edits.edit(log, danger.event_id, 1, "Ana", status="signed off")
    assert ror("incidents", "-p", log.root, "--annotations", tmp_path / "set").code == 0
    items = read_annotations(tmp_path / "set" / "annotations.csv")
    answers = {item.task: item.answer for item in items if item.video_id == f"{crash.event_id}.mp4"}
    assert answers == {
        "bcq": "Yes",
        "temporal_description": "At 00:03.50 a car hits a bus.",
        "temporal_localization": '{"start": "00:03.00", "end": "00:04.50"}',
        "open_qa": "White car, bus.",
    }
    assert probe(tmp_path / "set" / "videos" / f"{crash.event_id}.mp4").frame_count == 75
    # The hazard's clip also shows an accident that nobody has checked.
    assert [item.group for item in items if item.task == "bcq"] == ["north"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--export", "ev-0"], "needs both"),
        (["--export", "ev-0", "--out", "pack", "--no-blur"], "no event 'ev-0'"),
        (["--export", "ev-0", "--out", "pack", "--region", "10,10,50,50"], "fractions of the frame"),
        (["--export", "ev-0", "--out", "pack", "--csv", "a.csv"], "a command of their own"),
        (["--since", "2026-03-15", "--until", "2026-03-14"], "is after --until"),
        (["--hours", "22-25"], "from 0 to 23"),
        (["--situation", "flood"], "near miss"),
        (["--annotations", "set"], "is signed off"),
    ],
)
def test_bad_requests_say_what_to_do(ror, log, arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = ror("incidents", "-p", log.root, *arguments)
    assert (outcome.code, words in outcome.err) == (1, True)


@pytest.mark.parametrize("command", ["desk", "incidents"])
def test_a_folder_without_a_log_is_left_as_it_is(ror, tmp_path, command):
    assert "has no incident log" in ror(command, "-p", tmp_path).err
    assert list(tmp_path.iterdir()) == []


def test_a_time_outside_the_clip_is_not_taught(ror, log, tmp_path):
    edits.edit(log, entries(log)[0].event_id, 1, "Ana", {"text": "The bus that came at 1.0 s is hit."}, "signed off")
    ror("incidents", "-p", log.root, "--annotations", tmp_path / "set")
    tasks = {item.task for item in read_annotations(tmp_path / "set" / "annotations.csv")}
    assert tasks == {"bcq", "temporal_localization", "open_qa"}


def test_an_export_of_no_annotation_fails_and_can_be_tried_again(ror, log, tmp_path):
    edits.edit(log, entries(log)[0].event_id, 1, "Ana", status="signed off")
    for folder in (tmp_path / "north", log.folder / "evidence"):
        shutil.rmtree(folder)
    assert ror("incidents", "-p", log.root, "--annotations", tmp_path / "set").code == 1
    assert not (tmp_path / "set").exists()


def test_a_failed_export_leaves_no_sheet_in_the_way_of_the_next(ror, log, tmp_path):
    assert ror("incidents", "-p", log.root, "--csv", tmp_path / "a.csv", "--annotations", tmp_path / "set").code == 1
    assert not (tmp_path / "a.csv").exists()


def test_a_mistyped_camera_does_not_read_as_calm(ror, log):
    assert "knows no camera 'North'" in ror("incidents", "-p", log.root, "--camera", "North").err
    assert "knows no" not in ror("incidents", "-p", log.root, "--camera", "north", "--kind", "hazard").err


def test_no_collision_is_denied_that_the_cameras_next_file_holds(ror, tmp_path):
    log = IncidentLog(tmp_path / "two")
    first, second = (clip(tmp_path / "east" / f"20260314_08000{at}.mp4", seed=at, seconds=8) for at in (0, 4))
    _, danger = run(log, [first, second], [hazard(first, 3.0), event(second, 2.0)])
    edits.edit(log, danger.event_id, danger.revision, "Ana", status="signed off")
    assert ror("incidents", "-p", log.root, "--annotations", tmp_path / "set").code == 0
    assert "bcq" not in {item.task for item in read_annotations(tmp_path / "set" / "annotations.csv")}
