"""Whole runs on small data sets of odd but ordinary shapes, on scripted models."""

import pandas as pd
import pytest

from ror_assets_tests.defs.scripted_project import run_scripted
from ror_assets_tests.projects import SHORT_REPLIES, configure, table, write_questions

OPTIONS = "What stops?\nA. A bus.\nB. A long red van.\nC. A tram."


def run(folder, asked, *assets, **columns):
    paths = write_questions(folder, 5)
    videos = pd.read_csv(paths.annotations).video_id.unique()
    rows = pd.DataFrame([(name, *asked) for name in videos], columns=["video_id", "task", "question", "answer"])
    rows.assign(**columns).to_csv(paths.annotations, index=False)
    configure(folder, recipe="cpu", annotations="train.csv", test="test.csv", videos="videos", **SHORT_REPLIES)
    run_scripted(folder, *assets)
    return table(folder, "scores").groupby("system").score.mean()


def test_the_oracle_may_take_every_answer_that_the_judge_may(tmp_path):
    """Only the blind baseline knows this answer."""
    scores = run(tmp_path, ("mcq", OPTIONS, "C"), "scores")
    assert scores["reason"] == scores["recite"] == 0
    assert scores["oracle"] == scores["blind"] == 1


@pytest.mark.parametrize(
    ("asked", "columns"),
    [
        (("mcq_openended", OPTIONS, "C. The tram stops."), {"group": "one camera"}),
        (("temporal_localization", "When does it stop?", "00:00.50 to 00:01.50"), {}),
    ],
)
def test_one_task_with_one_answer_is_submitted_and_reported_though_the_test_file_asks_others(tmp_path, asked, columns):
    scores = run(tmp_path, asked, **columns)
    # One group cannot be split, so nothing is held out.
    assert scores.get("blind") == (None if columns else 1)
    assert pd.read_csv(tmp_path / "out" / "submission.csv").prediction.notna().tolist() == [True, True]
    assert (tmp_path / "out" / "report.html").is_file()
