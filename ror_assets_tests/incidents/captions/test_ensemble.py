import csv
import json
from collections import Counter
from dataclasses import replace

import pytest

from ror_assets.incidents.captions.ensemble import merge_reports
from ror_assets.incidents.captions.sheet import read_reports, write_reports
from ror_assets.incidents.events.from_captions import crash_risks, gravest_reports
from ror_assets.incidents.records import CandidateReport, Report
from ror_assets.incidents.vocabulary import LABELS, SEVERITIES
from ror_assets.project.settings.incidents import EnsembleSettings
from ror_assets.vlm.interface import Reply
from ror_assets_tests.incidents.made import CRASH, HAZARD, QUIET, like
from ror_assets_tests.scripted import ScriptedModel

SPLIT = [HAZARD, like(HAZARD, reason="A brown deer crosses."), CRASH]


def merged(reports, reply=None):
    model = reply and ScriptedModel(lambda clip, request: reply)
    candidates = [CandidateReport("a", "vlm", report, failure=None if report else "refused") for report in reports]
    return merge_reports(model, candidates, EnsembleSettings())[0], model


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_only_captions_that_agree_with_the_vote_are_merged():
    result, model = merged(SPLIT, "A brown deer steps out.")
    assert (result.report, result.rewritten) == (like(HAZARD, reason="A brown deer steps out."), True)
    (request,) = model.requests
    assert "A brown deer crosses." in request.prompt
    assert CRASH.reason not in request.prompt


@pytest.mark.parametrize(
    "reply", [Reply("", finish="error"), "Sure, here is your merged sentence!", "A brown deer steps out and is hit."]
)
def test_a_failed_or_invented_merge_leaves_a_candidates_caption(reply):
    assert merged(SPLIT, reply)[0] == merged(SPLIT)[0]


def test_a_failed_candidate_has_no_vote_but_lowers_the_agreement():
    result, _ = merged([None, None, None, QUIET])
    assert (result.report, result.votes, result.candidates, result.agreement) == (QUIET, 1, 4, 0.25)


def test_a_clip_whose_candidates_all_failed_has_no_report():
    result, _ = merged([None, None])
    assert (result.report, result.failure) == (None, "refused")


def test_the_command_merges_files_that_cover_different_videos(ror, tmp_path):
    risky = like(CRASH, video_id="b", reason="=HYPERLINK(1)")
    write_reports(tmp_path / "1.csv", [QUIET, risky])
    write_reports(tmp_path / "2.csv", [like(HAZARD, video_id="a.mp4")])
    done = ror(
        "ensemble", tmp_path / "1.csv", tmp_path / "2.csv", "--out", tmp_path / "o.csv", "--no-rewrite", "--json"
    )
    assert json.loads(done.out)["agreement"] == {"a": 0.5, "b": 1.0}
    assert "not in every file" in done.err
    assert read_reports(tmp_path / "o.csv") == [HAZARD, risky]
    export = rows(tmp_path / "o.spreadsheet.csv")
    assert [(row["video"], row["Agreement"]) for row in export] == [("b", "1.00"), ("a", "0.50")]
    assert export[0]["Reason of Incident"] == "'=HYPERLINK(1)"


def test_the_command_rewrites_with_the_recipes_model(ror, tmp_path, monkeypatch):
    model = ScriptedModel(lambda clip, request: "A brown deer steps out.")
    monkeypatch.setattr("ror_assets.vlm.backends.backend_for", lambda *_: model)
    files = [tmp_path / f"{number}.csv" for number in range(3)]
    for path, report in zip(files, SPLIT, strict=True):
        write_reports(path, [report])
    for _ in range(2):
        assert ror("ensemble", *files, "--out", tmp_path / "o.csv", "--recipe", "cpu").code == 0
    assert read_reports(tmp_path / "o.csv")[0].reason == "A brown deer steps out."
    assert len(model.requests) == 1


def test_the_command_neither_overwrites_a_candidate_nor_counts_it_twice(ror, tmp_path):
    path = tmp_path / "1.csv"
    write_reports(path, [like(CRASH, label="fog")])
    assert "would be overwritten" in ror("ensemble", path, "--out", path, "--no-rewrite").err
    assert "given twice" in ror("ensemble", path, path, "--out", tmp_path / "o.csv", "--no-rewrite").err
    assert read_reports(path)[0].label == "fog"


def test_the_published_runs_merge_into_consistent_reports(ror, shared, tmp_path):
    files = sorted((shared / "2coool/candidates").glob("*.csv"))
    assert ror("ensemble", *files, "--out", tmp_path / "o.csv", "--no-rewrite").code == 0
    runs = [{row["video"]: row for row in rows(path)} for path in files]
    result = rows(tmp_path / "o.csv")
    assert [row["video"] for row in result] == list(runs[0])
    assert len(result) == 661
    for row in result:
        theirs = [run[row["video"]] for run in runs]
        assert row["Label"] in LABELS
        assert row["Crash Severity"] in SEVERITIES
        assert (row["Incident Detection"] == "1") == (row["Crash Severity"] != "0. No Crash")
        detection, votes = Counter(their["Incident Detection"] for their in theirs).most_common(1)[0]
        assert votes <= 3 or row["Incident Detection"] == detection
        agreeing = [their for their in theirs if their["Incident Detection"] == row["Incident Detection"]]
        assert row["Reason of Incident"] in [their["Reason of Incident"].strip() for their in agreeing]


def test_an_off_list_severity_is_reported(ror, tmp_path):
    write_reports(tmp_path / "a.csv", [replace(CRASH, severity="Fatal")])
    done = ror("ensemble", tmp_path / "a.csv", "--out", tmp_path / "merged.csv", "--no-rewrite", "--json")
    assert json.loads(done.out)["off_list_severities"] == {"Fatal": 1}
    assert "'Fatal', are off the list" in done.err


def test_each_incident_of_a_clip_has_its_own_vote_and_the_gravest_is_its_report():
    def candidate(incident, detection):
        severity = SEVERITIES[4] if detection == 1 else SEVERITIES[0]
        said = Report("a", 1 + 100 * incident, detection, severity, 0, "unknown", 0, 0, 0, 0, "Before.", "Why.")
        return CandidateReport("a", "vlm", said, incident=incident)

    candidates = [candidate(0, 0), candidate(0, 0), candidate(1, 1), candidate(1, 1), candidate(1, 0)]
    results = merge_reports(None, candidates, EnsembleSettings())
    assert [(one.incident, one.report.detection, one.votes) for one in results] == [(0, 0, 2), (1, 1, 2)]
    assert [one.report.onset_frame for one in gravest_reports(results)] == [101]
    assert [one.risk for one in crash_risks(results, candidates)] == [2 / 3]
