import csv
import re
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from ror_assets.incidents.captions.sheet import read_reports
from ror_assets.incidents.log.edits import edit
from ror_assets.incidents.log.intake import Findings, take_in
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.outputs import SPREADSHEET, write_outputs
from ror_assets.incidents.pages.pictures import EVIDENCE, coarse
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.perception.records import Moment, Party
from ror_assets.video import timeline
from ror_assets.video.encode import write_video
from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe
from ror_assets.video.records import Unreadable
from ror_assets_tests.incidents.log.logged import clip, entries, event, run
from ror_assets_tests.incidents.made import CRASH, HAZARD, QUIET, film, like
from ror_assets_tests.projects import configure

MARKUP = '=</script><img src=x onerror="document.title=1">'
REPORTS = {"quiet": QUIET, "lost": None, MARKUP: like(HAZARD, reason=MARKUP), "crash": CRASH}


def write_incident_files(folder, results, candidates, onsets, captions, videos, unreadable=()):
    log = IncidentLog(folder)
    take_in(log, Findings(videos, results, [], [], candidates, onsets, captions, unreadable))
    write_outputs(log)
    return folder / "index.html"


def write(folder, videos, unreadable=()):
    results, candidates, onsets, captions = [], [], [], []
    for name in (video.video_id for video in videos):
        report = REPORTS[name] and like(REPORTS[name], video_id=name)
        failure = None if report else MARKUP
        results.append(IncidentReport(name, report, 2, 1, 0.5 if name == MARKUP else 1.0, failure=failure))
        candidates.append(CandidateReport(name, "vlm", report, "window", (10, 20, 30, 35), failure))
        onsets.append(Onset(name, "incident", 20, 1.9))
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
    write(configure(tmp_path / "project", recipe="cpu", incidents={"log": {"blur_page": False}}), [video])
    video.path.unlink()
    configure(tmp_path / "project", incidents={"log": {"blur_page": True}})
    write_outputs(IncidentLog(tmp_path / "project"))
    page = (tmp_path / "project" / "index.html").read_text()
    assert CRASH.reason in page
    assert page.count("<img") == 4
    assert [path.stem[-4:] for path in (tmp_path / "project" / EVIDENCE).iterdir()] == ["-b80"] * 4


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

    page.get_by_role("button", name="Doubtful").click()
    assert page.locator("article:not([hidden]) h2").all_text_contents() == [MARKUP]
    page.get_by_role("button", name="All").click()
    page.get_by_role("searchbox").fill("WET van")
    assert page.locator("article:not([hidden]) h2").all_text_contents() == ["crash"]
    assert all(url.startswith(tmp_path.as_uri()) for url in fetched)


def card_text(tmp_path, video, result, reports, onset, captions=()):
    candidates = [CandidateReport("a", "vlm", report, "window", (10, 20)) for report in reports]
    page = write_incident_files(tmp_path, [result], candidates, [onset], captions, [replace(video, video_id="a")])
    return re.search("<article.*</article>", page.read_text(), re.DOTALL)[0]


def test_a_clip_that_the_onset_stage_cleared_says_so_and_claims_no_agreement(tmp_path, videos):
    cleared, result = Onset("a", "nothing", 10, 0.9), IncidentReport("a", QUIET, 2, 2, 1.0)
    card = card_text(tmp_path, videos[0], result, [QUIET, like(QUIET, caption_before="No crash here.")], cleared)
    assert "named no incident. No candidate was asked." in card
    assert "agree" not in card
    assert "doubtful" not in card
    card = card_text(tmp_path, videos[0], result, [QUIET, like(QUIET, caption_before="Two cars crash.")], cleared)
    assert "A model wrote: “Two cars crash.”" in card


def test_a_split_on_severity_shows_the_dissent(tmp_path, videos):
    reports = [CRASH] * 3 + [like(CRASH, severity=2)] * 3 + [like(CRASH, severity=5)] * 2
    card = card_text(tmp_path, videos[0], IncidentReport("a", CRASH, 8, 8, 3 / 8), reports, Onset("a", "incident", 30))
    votes = re.findall(r"<div><b>(\d)</b> Accident: [^<]* (\S+ \w+)</div>", card)
    assert votes == [("3", "drove on"), ("3", "drive on"), ("2", "camera&#39;s vehicle")]


def test_an_all_clear_is_doubtful_if_captions_failed_or_candidates_saw_an_accident(tmp_path, videos):
    captions = [FrameCaption("a", 2 * n + 2, n / 5, "A road.", failure="timeout" if n < 7 else None) for n in range(15)]
    cleared = Onset("a", "nothing", 10, 0.9)
    card = card_text(tmp_path, videos[0], IncidentReport("a", QUIET, 1, 1, 1.0), [QUIET], cleared, captions)
    assert "7 of 15 captions failed" in card
    assert card.count('class="unseen"') == 7
    split = IncidentReport("a", QUIET, 8, 5, 5 / 8)
    card = card_text(tmp_path, videos[0], split, [QUIET] * 5 + [CRASH] * 3, Onset("a", "incident", 30))
    assert 'class="doubtful no-incident"' in card
    assert "3 of 8 candidates said accident." in card


def test_a_clip_that_perception_cleared_gives_its_riskiest_moment(tmp_path):
    log, video = IncidentLog(tmp_path / "project"), clip(tmp_path / "a.mp4")
    run(log, [video], [], [Moment("a", 1.2, 0.5, 0.5, "fixed", (), 0.31)])
    write_outputs(log)
    page = (log.root / "index.html").read_text()
    assert "The riskiest moment, at 1.2 s, scored 31%" in page
    assert 'class="doubtful no-incident"' in page
    assert " agree" not in page


def test_the_likelier_of_two_like_events_is_first_and_a_persons_own_label_is_shown(tmp_path):
    log, videos = IncidentLog(tmp_path / "project"), [clip(tmp_path / f"{seed}.mp4", seed) for seed in range(3)]
    *_, least = run(log, videos, [event(one, confidence=0.6 + place / 10) for place, one in enumerate(videos)])
    edit(log, least.event_id, 1, "Ana", {"label": "dooring", "severity": "Slight injury"})
    write_outputs(log)
    page = (log.root / "index.html").read_text()
    assert re.findall(r"(\d+)% likely</span>", page) == ["80", "70"]
    assert "dooring" in page


@pytest.mark.slow
def test_a_copied_folder_plays_an_avi_from_before_its_event_and_keeps_its_filter(tmp_path, browser):
    log = IncidentLog(tmp_path / "project")
    crash, calm = clip(tmp_path / "a.avi", codec="mpeg4", seconds=6), clip(tmp_path / "b.mp4", seed=1)
    run(log, [crash, calm], [event(crash, 3.4)], [Moment("b", 3.0, 0.5, 0.5, "fixed", (), 0.31)])
    write_outputs(log)
    copy = tmp_path / "far" / "away"
    shutil.copytree(log.root / EVIDENCE, copy / EVIDENCE)
    links = re.findall(
        '(?:href|src)="(?!data:)([^"#]+)', shutil.copy(log.root / "index.html", copy / "index.html").read_text()
    )
    assert links
    assert all((copy / link).is_file() for link in links)
    page = browser.new_page()
    page.goto((copy / "index.html").as_uri())
    page.get_by_role("link", name="Play from 1.4 s").first.click()
    page.wait_for_function("document.querySelector('video').played.length")
    assert page.evaluate("document.querySelector('video').played.start(0)") == pytest.approx(1.4, abs=0.1)
    page.get_by_role("button", name="Close").click()

    page.get_by_role("button", name="No incident").click()
    page.locator("article:not([hidden]) figure a").first.click()
    page.go_back()
    expect(page.locator("article:not([hidden]) h2")).to_have_text(["b"])
    page.get_by_role("link", name="Play from 1.5 s").click()
    page.wait_for_function("document.querySelector('video').played.length")
    page.get_by_role("button", name="Close").click()

    page.get_by_role("button", name="All").click()
    for word in ("collision", "bus"):
        page.get_by_role("searchbox").fill(word)
        expect(page.locator("article:not([hidden]) h2")).to_have_text(["a"])


@pytest.mark.slow
def test_of_many_clips_the_gravest_is_on_top_after_each_filter(tmp_path, videos, browser):
    many = [replace(videos[0], video_id=str(number)) for number in range(120)]
    results = [IncidentReport(str(n), like(HAZARD if n % 2 else CRASH, video_id=str(n)), 1, 1, 1.0) for n in range(120)]
    broken = [Unreadable(f"x{n}", f"{tmp_path}/x{n}.mp4 cannot be read as a video.") for n in range(24)]
    path = write_incident_files(tmp_path, results, [], [], [], many, broken)
    page = browser.new_page()
    page.goto(path.as_uri())
    expect(page.locator("article").first).to_be_in_viewport()
    assert str(tmp_path) not in page.locator("main").text_content()
    page.locator("article").nth(100).scroll_into_view_if_needed()
    page.get_by_role("button", name="Hazards").click()
    expect(page.locator("article:not([hidden])").first).to_be_in_viewport()


def test_a_cards_words_status_and_confidence_are_those_of_one_event(tmp_path):
    log, video = IncidentLog(tmp_path / "project"), clip(tmp_path / "a.mp4", seconds=8)
    cars, cyclist = event(video, 2, 0.9), event(video, 6, 0.6, parties=(Party("cyclist"),), text="A cyclist is hit.")
    report = like(CRASH, video_id="a", reason=cars.text)
    take_in(log, Findings([video], [IncidentReport("a", report, 0)], [cars, cyclist]))

    def shown():
        write_outputs(log)
        standing = re.search(
            r'class="agreement">(?:<span.*</span> )?(.*)</span>', (log.root / "index.html").read_text()
        )
        return read_reports(log.root / "reports.csv")[0].reason, standing[1]

    assert shown() == (cars.text, "90% likely")
    (chosen,) = (entry for entry in entries(log) if entry.details.text == cyclist.text)
    edit(log, chosen.event_id, 1, "Ana", status="confirmed")
    assert shown() == (cyclist.text, "confirmed")


def test_writing_the_files_again_reads_no_video(tmp_path, monkeypatch):
    log = IncidentLog(tmp_path / "project")
    videos = [clip(tmp_path / "a.mp4"), clip(tmp_path / "b.mp4", 1), clip(tmp_path / "c.avi", 2, codec="mpeg4")]
    (entry,) = run(log, videos, [event(videos[0])])
    edit(log, entry.event_id, 1, "Ana", {"text": "Mine."})
    write_outputs(log)
    monkeypatch.setattr(timeline, "verified_states", lambda video: pytest.fail(f"{video.path} was read"))
    edit(log, entry.event_id, 2, "Ana", {"text": "Ours."})
    write_outputs(log)
    assert read_reports(log.root / "reports.csv")[0].reason == "Ours."


def test_a_doubtful_clip_shows_and_plays_its_doubted_moment_however_long_it_is(tmp_path):
    log, video = IncidentLog(tmp_path / "project"), clip(tmp_path / "a.avi", seconds=60, codec="mpeg4")
    run(log, [video], [], [Moment("a", 33.0, 0.5, 0.5, "fixed", (), 0.31)])
    write_outputs(log)
    page = (log.root / "index.html").read_text()
    assert re.findall(r"<figcaption>([\d.]+) s", page) == ["32.0", "33.0", "34.0", "35.0"]
    assert re.findall("Play from (.*?) s", page) == ["31.5"]
    (path,) = (log.root / EVIDENCE).glob("*.mp4")
    assert probe(path).duration == pytest.approx(8)


def test_an_accident_that_is_barely_likely_is_doubtful_until_someone_decides(tmp_path):
    log, videos = IncidentLog(tmp_path / "project"), [clip(tmp_path / f"{seed}.mp4", seed) for seed in range(2)]
    _, unsure = run(log, videos, [event(videos[0], confidence=0.9), event(videos[1], confidence=0.51)])
    write_outputs(log)
    page = (log.root / "index.html").read_text()
    assert re.findall('<article class="(.*?)"', page) == ["accident", "doubtful accident"]
    assert "Vehicles collide" in page
    assert "drives into" not in page
    edit(log, unsure.event_id, 1, "Ana", status="confirmed")
    write_outputs(log)
    assert "doubtful accident" not in (log.root / "index.html").read_text()


def test_every_picture_and_clip_is_blurred_unless_the_project_says_not(tmp_path):
    stripes = np.broadcast_to((255 * (np.arange(640) // 2 % 2)).astype(np.uint8)[None, :, None], (360, 640, 3))
    write_video(tmp_path / "a.mp4", [stripes] * 8, [number / 2 for number in range(9)])
    log, video = IncidentLog(tmp_path / "project"), probe(tmp_path / "a.mp4", "a")
    run(log, [video], [event(video)])

    def contrasts():
        write_outputs(log)
        stills = [np.asarray(Image.open(path)) for path in (log.root / EVIDENCE).glob("*.jpg")]
        (shown,) = map(probe, (log.root / EVIDENCE).glob("*.mp4"))
        return [image.std() for image in (*stills, *stream_images(shown, [0], shown.width, shown.height))]

    assert max(contrasts()) < 30
    configure(log.root, recipe="cpu", incidents={"log": {"blur_page": False}})
    assert min(contrasts()) > 60


def test_the_plate_of_a_car_just_ahead_leaves_no_letters_on_the_page():
    image = np.full((360, 640, 3), 60, np.uint8)
    image[170:250, 170:480] = 235
    cv2.putText(image, "AB12 CDE", (180, 230), cv2.FONT_HERSHEY_SIMPLEX, 1.9, (0, 0, 0), 6)
    assert coarse(image, "moving")[23:29, 24:56].std() < 2


@pytest.mark.parametrize(
    "folder", ["/home/ana/My clips", "/mnt/cam.1/2026-03-14 08:15", r"C:\Users\Ana\clips", r"\\nas\share"]
)
def test_a_failure_names_no_folder(tmp_path, videos, folder):
    failure = f"Watching failed: {folder}/7.mp4 is damaged. See http://127.0.0.1:8000/v1/models."
    result, video = IncidentReport("a", None, 0, failure=failure), replace(videos[0], video_id="a")
    page = write_incident_files(tmp_path, [result], [], [], [], [video], [Unreadable("b", failure)]).read_text()
    assert page.count("Watching failed: 7.mp4 is damaged. See http://127.0.0.1:8000/v1/models.") == 2
