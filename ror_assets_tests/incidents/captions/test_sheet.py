from dataclasses import replace

import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.captions.sheet import COLUMNS, is_report_sheet, read_reports, respelt, write_reports
from ror_assets.incidents.records import CandidateReport, IncidentReport, Onset, Report, Risk
from ror_assets.tables import read_records, write_records
from ror_assets_tests.incidents.made import CRASH, HAZARD, QUIET, like

ROW = "a,30,1,1. Ego-car collided but did not stop,1,ego-car hits a vehicle,0,0,0,1,A wet street.,We hit a van."


def sheet(tmp_path, *rows):
    path = tmp_path / "reports.csv"
    path.write_text("\n".join([",".join(COLUMNS.values()), *rows]))
    return path


def test_reports_survive_a_round_trip_unescaped(tmp_path):
    reports = [like(CRASH, video_id="007", reason='=1+1, "so"\nit goes'), like(QUIET, onset_frame=None)]
    write_reports(tmp_path / "r.csv", reports)
    assert read_reports(tmp_path / "r.csv") == reports


def test_the_columns_are_the_challenges(shared):
    header = (shared / "2coool/candidates/run1.csv").read_text().splitlines()[0]
    assert header.split(",") == list(COLUMNS.values())


@pytest.mark.parametrize(
    "row",
    [
        "a,30.0,1.0,1,TRUE,Ego-Car Hits A Vehicle,0.00,0,0,1,A wet street.,We hit a van.",
        "a, 30 ,Accident,ego-car collided but did not stop,yes,ego car hits a vehicle.,0,0,0,+1,"
        "A wet street.,We hit a van.",
    ],
)
def test_a_row_as_people_type_it_reads_like_a_clean_one(tmp_path, row):
    assert read_reports(sheet(tmp_path, row)) == [CRASH]


def test_an_off_list_label_is_kept_as_written(tmp_path):
    assert read_reports(sheet(tmp_path, ROW.replace("ego-car hits a vehicle", "Fog")))[0].label == "Fog"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROW.replace("30,1", "30,2")], "line 2: `Incident Detection` is '2'"),
        ([ROW.replace("30,1", "30,")], "line 2: `Incident Detection` is ''"),
        ([ROW.replace("30", "1.000")], "line 2: `Incident window start frame` is '1.000'"),
        ([ROW.replace("0,0,0,1", "0,0,-1,1")], "line 2: `Number of pedestrians involved` is '-1'"),
        ([ROW, ROW], "line 3: video 'a' already has a report on line 2"),
        ([ROW[1:]], "line 2: every report needs a video"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, rows, message):
    with pytest.raises(RorError, match=message):
        read_reports(sheet(tmp_path, *rows))


def test_an_empty_report_is_left_out_and_not_read_as_a_hazard(tmp_path, capsys):
    assert read_reports(sheet(tmp_path, ROW, "b" + "," * 11)) == [CRASH]
    assert "'b' has an empty report" in capsys.readouterr().err


def test_a_report_sheet_is_told_from_a_submission(tmp_path):
    assert is_report_sheet(sheet(tmp_path, ROW))
    assert is_report_sheet(sheet(tmp_path, ROW + ",one cell too many"))
    (tmp_path / "s.csv").write_text("item_index,prediction\n1,Incident Detection\n")
    assert not is_report_sheet(tmp_path / "s.csv")
    assert not is_report_sheet(tmp_path)


def test_ids_are_matched_across_files_only_where_that_is_unambiguous():
    reports = [like(CRASH, video_id=name) for name in ("7.mp4", "008", "x.mp4", "x.avi", "9.mp4", "9", "0.0", "Y.wmv")]
    names = [report.video_id for report in respelt(reports, {"7", "8", "x", "9", "0", "y"})]
    assert names == ["7", "8", "x.mp4", "x.avi", "9.mp4", "9", "0", "y"]


@pytest.mark.parametrize(
    "records",
    [
        [CandidateReport("a", "vlm", HAZARD, "w", (1, 2)), CandidateReport("b", "vlm", None, failure="refused")],
        [IncidentReport("a", CRASH, 2, 1, 0.5), IncidentReport("b", None, 2, failure="refused")],
        [Onset("a", "incident", 10, 0.3, (Risk(10, 0.9),)), Onset("b", "failed", failure="refused")],
    ],
)
def test_failures_are_stored_in_tables(tmp_path, records):
    write_records(tmp_path / "t.parquet", type(records[0]), records)
    assert read_records(tmp_path / "t.parquet", type(records[0])) == records


def test_an_onset_of_minus_one_is_no_onset_and_a_projects_table_reads_as_its_csv(tmp_path):
    quiet = Report("2", -1, -1, "0. No Crash", 0, "unknown", 0, 0, 0, 0, "An empty street.", "Nothing happens.")
    write_reports(tmp_path / "reports.csv", [quiet])
    write_records(
        tmp_path / "reports.parquet", IncidentReport, [IncidentReport("1", None, 0), IncidentReport("2", quiet, 1)]
    )
    for name in ("reports.csv", "reports.parquet"):
        assert is_report_sheet(tmp_path / name)
        assert read_reports(tmp_path / name) == [replace(quiet, onset_frame=None)]
