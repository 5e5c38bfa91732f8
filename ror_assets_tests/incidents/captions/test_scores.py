import json

import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.captions.scores import score_reports
from ror_assets.scoring.captions import CaptionScores
from ror_assets_tests.incidents.made import CRASH, HAZARD, QUIET, like


@pytest.fixture
def without_java(monkeypatch):
    monkeypatch.setattr("ror_assets.scoring.captions._toolkit", lambda: None)


def numbered(*reports):
    return [like(report, video_id=str(number)) for number, report in enumerate(reports)]


def test_fields_and_onsets_are_scored_without_java(without_java):
    references = numbered(CRASH, HAZARD, QUIET, CRASH)
    scores = score_reports(references, numbered(like(CRASH, onset_frame=36), CRASH, HAZARD)[::-1])
    assert (scores["videos"], scores["missing"]) == (4, 1)
    assert scores["accuracy"]["Incident Detection"] == 0.25
    assert scores["accuracy"]["Crash Severity"] == 0.5
    assert scores["incidents"] == {"in_references": 3, "misses": 1, "false_alarms": 1}
    assert scores["accidents"] == {"in_references": 2, "misses": 1, "false_alarms": 1}
    assert scores["onset_error"] == {"videos": 2, "mean_frames": 8, "median_frames": 8}
    assert scores["cider_d"] is scores["final_score"] is None
    assert "`captions` extra" in scores["notes"][0]


@pytest.mark.parametrize(("spice", "final"), [(0.3, pytest.approx(0.5)), (None, None)])
def test_the_final_score_is_the_mean_of_all_three_or_absent(monkeypatch, spice, final):
    def scored(corpora):
        return dict(zip(corpora, [CaptionScores(0.8, 0.1, spice), CaptionScores(1.2, 0.3, spice)], strict=True)), []

    monkeypatch.setattr("ror_assets.incidents.captions.scores.score_captions", scored)
    assert score_reports([CRASH], [CRASH])["final_score"] == final


def test_files_about_other_videos_are_refused():
    with pytest.raises(RorError, match="No report names a video of the references"):
        score_reports([CRASH], numbered(CRASH))


def test_an_endless_caption_is_refused_before_scoring():
    with pytest.raises(RorError, match="2000 words"):
        score_reports([CRASH], [like(CRASH, reason="word " * 2000)])


@pytest.mark.slow
def test_cider_and_meteor_match_pycocoevalcap(ror, shared):
    pytest.importorskip("pycocoevalcap")
    folder = shared / "2coool"
    scores = json.loads(ror("score", folder / "authors_ensemble.csv", folder / "candidates/run3.csv", "--json").out)
    for column, expected in json.loads((folder / "expected_metrics.json").read_text()).items():
        assert {metric: scores[column][metric] for metric in expected} == pytest.approx(expected, abs=1e-6)


def test_references_without_a_caption_are_noted(without_java):
    notes = score_reports(numbered(CRASH, like(HAZARD, reason="")), numbered(CRASH, HAZARD))["notes"]
    assert notes[1:] == ["1 of the references have no `Reason of Incident`, which lowers its scores."]
