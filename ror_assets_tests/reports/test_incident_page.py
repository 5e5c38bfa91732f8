import csv

import numpy as np
import pytest
from PIL import Image

from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset, Risk
from ror_assets.incidents.sheet import read_reports
from ror_assets.reports.incident_page import EVIDENCE, SPREADSHEET, write_incident_files
from ror_assets.video.records import Unreadable
from ror_assets_tests.incidents.made import CRASH, HAZARD, QUIET, film, like

MARKUP = '=</script><img src=x onerror="document.title=1">'
REPORTS = {"quiet": QUIET, "lost": None, MARKUP: like(HAZARD, reason=MARKUP), "crash": CRASH}


def write(folder, videos, unreadable=()):
    results, candidates, onsets, captions = [], [], [], []
    for name in (video.video_id for video in videos):
        report = REPORTS[name] and like(REPORTS[name], video_id=name)
        failure = None if report else MARKUP
        results.append(IncidentReport(name, report, 2, 1, 0.5 if name == MARKUP else 1.0, failure=failure))
        candidates.append(CandidateReport(name, "vlm", report, "window", (10, 20, 30, 35), failure))
        onsets.append(Onset(name, "incident", 20, 1.9, (Risk(10, 0.1), Risk(20, 0.9))))
        captions.append(FrameCaption(name, 10, 0.9, MARKUP, (MARKUP,)))
    return write_incident_files(folder, results, candidates, onsets, captions, videos, unreadable)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    return [film(folder, name, 35 + number) for number, name in enumerate(REPORTS)]


def test_the_csv_is_exact_and_the_spreadsheet_is_safe_and_complete(tmp_path, videos):
    write(tmp_path, videos, [Unreadable("broken", "not a video")])
    assert [report.video_id for report in read_reports(tmp_path / "reports.csv")] == ["quiet", MARKUP, "crash"]
    with (tmp_path / SPREADSHEET).open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["video"], row["Outcome"], row["Incident Detection"]) for row in csv.DictReader(file)]
    assert rows == [
        ("crash", "accident", "1"),
        (f"'{MARKUP}", "hazard", "0"),
        ("quiet", "no incident", "-1"),
        ("lost", "failed", ""),
        ("broken", "unreadable", ""),
    ]


def test_old_evidence_goes_and_other_files_stay(tmp_path, videos):
    write(tmp_path, videos)
    (tmp_path / EVIDENCE / "mine.jpg").touch()
    write(tmp_path, videos[-1:])
    assert len(list((tmp_path / EVIDENCE).iterdir())) == 4 + 1
    assert (tmp_path / EVIDENCE / "mine.jpg").exists()


def test_a_video_that_has_gone_keeps_its_report(tmp_path):
    video = film(tmp_path, "crash")
    video.path.unlink()
    page = write(tmp_path, [video]).read_text()
    assert "No frames can be shown" in page
    assert CRASH.reason in page


@pytest.mark.slow
def test_the_page_works_offline_and_text_stays_text(tmp_path, videos, browser):
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(write(tmp_path, videos, [Unreadable("broken", MARKUP)]).as_uri())
    assert page.locator("h2 a").all_text_contents() == ["crash", MARKUP, "quiet", "lost"]
    assert page.locator(".unreadable li").text_content() == f"broken {MARKUP}"
    assert page.locator("img").count() == 16
    assert page.title() == "Incident reports"

    onset = page.locator(".accident figure.start")
    assert onset.text_content() == "Onset · 2.9 s · frame 30"
    assert np.mean(Image.open(tmp_path / onset.locator("img").get_attribute("src"))) == pytest.approx(150, abs=2)

    page.get_by_role("button", name="Low agreement").click()
    assert page.locator("article:not([hidden]) h2").all_text_contents() == [MARKUP]
    page.get_by_role("button", name="All").click()
    page.get_by_role("searchbox").fill("WET van")
    assert page.locator("article:not([hidden]) h2").all_text_contents() == ["crash"]
    assert all(url.startswith(tmp_path.as_uri()) for url in fetched)
