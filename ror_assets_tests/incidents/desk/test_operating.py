"""In the browser: cameras, new events, times and counts."""

import re
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from ror_assets.incidents.desk import app
from ror_assets.incidents.desk.opening import desk_log
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.search import Hit
from ror_assets.incidents.log.watching import Heard, add_gap, report_on
from ror_assets.project.config import load_project
from ror_assets_tests.incidents.desk.looking import PHONE, fits, is_on, is_playing
from ror_assets_tests.incidents.log.logged import clip, entries, event, run
from ror_assets_tests.projects import configure

pytestmark = pytest.mark.slow


def arrive(log, path, **changes):
    with log.open() as transaction:
        videos = [recording.video for recording in transaction.recordings()]
    earlier = [
        event(
            next(v for v in videos if v.digest == one.video_digest),
            one.details.contact,
            one.confidence,
            kind=one.details.kind,
        )
        for one in entries(log)
    ]
    video = clip(path, seed=len(videos) + 1)
    found = run(log, [*videos, video], [*earlier, event(video, **changes)], time_zone="America/Los_Angeles")
    return next(one for one in found if one.video_digest == video.digest)


@pytest.mark.parametrize("width", [1280, PHONE])
def test_a_camera_is_set_up_its_gaps_are_shown_and_areas_are_drawn(log, port, sit, width):
    configure(log.root, recipe="cpu")
    lost = datetime.fromisoformat("2026-03-15T02:30:00+00:00").timestamp()
    with log.open(write=True) as transaction:
        report_on(transaction, Heard("north", "", "America/Los_Angeles", 0, time.time() - 7300, lost + 600))
        add_gap(transaction, "north", lost, lost + 300, "the stream was lost")
    page = sit(port, "Ana", width, "?view=counts")
    down, missed = "north has not been watched since 2026-03-14 19:40:00", "miss 1 gap, of 5 minutes"
    expect(page.locator("#unwatched a")).to_contain_text([down, missed])
    page.get_by_role("button", name="Queue").click()
    expect(page.locator("#unwatched a")).to_have_count(1)
    page.get_by_role("button", name="Cameras").click()
    expect(page.locator("#camera-rows li").first).to_contain_text(re.compile("Not watched.*2 hours ago.*2 gaps"))

    page.get_by_role("button", name="Add a camera").click()
    page.get_by_label("Name", exact=True).fill("gate")
    page.get_by_label("Source").fill("rtsp://me:secret@127.0.0.1:1/gate")
    page.get_by_label("Time zone").fill("Mars")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#camera-problem")).to_contain_text("must name a time zone")
    page.get_by_label("Time zone").fill("Europe/London")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Source")).to_have_value("rtsp://***@127.0.0.1:1/gate")
    expect(page.locator("#camera-saving")).to_contain_text("Start or restart")
    expect(page.locator("#camera-rows li").first).to_contain_text("gateNot watched")

    page.goto(f"http://127.0.0.1:{port}/?view=cameras&camera=north")
    expect(page.locator("#gaps li")).to_contain_text(["19:40:00, until now", "2026-03-14 19:30:00, for 5 minutes"])
    expect(page.locator(".still img")).to_have_js_property("naturalWidth", 160)
    box = page.locator(".still").bounding_box()

    def at(x, y):
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    page.mouse.move(*at(0.1, 0.1))
    page.mouse.down()
    page.mouse.move(*at(0.4, 0.5))
    page.mouse.up()
    for corner in [(0.6, 0.2), (0.9, 0.2), (0.9, 0.8), (0.6, 0.2)]:
        page.mouse.click(*at(*corner))
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#camera-saving")).to_contain_text("Saved")
    assert fits(page)
    cameras = load_project(log.root).inputs.cameras
    drawn = [[(round(x, 1), round(y, 1)) for x, y in area] for area in cameras["north"].ignore]
    assert drawn == [[(0.1, 0.1), (0.4, 0.1), (0.4, 0.5), (0.1, 0.5)], [(0.6, 0.2), (0.9, 0.2), (0.9, 0.8)]]
    assert (cameras["gate"].source, cameras["gate"].time_zone) == ("rtsp://me:secret@127.0.0.1:1/gate", "Europe/London")


def test_a_new_event_reaches_open_desks_and_each_bar_lists_what_it_counts(log, port, sit, tmp_path):
    crash, other, _ = entries(log)
    edits.edit(log, other.event_id, 1, "Ana", status="dismissed")
    queue, phone = sit(port, "Ana"), sit(port, "Ben", PHONE, "?view=counts")
    is_on(queue, crash)
    expect(phone.locator("#totals")).to_contain_text("1 accident")
    new = arrive(log, tmp_path / "south" / "2026-03-20_1930.mp4", confidence=0.99)
    expect(queue.locator("#rows li").first).to_contain_text("south · 2026-03-20 19:30")
    is_on(queue, crash)
    arrive(log, tmp_path / "south" / "undated.mp4")
    expect(phone.locator("#by-day a span:first-child")).to_have_text(
        ["2026-03-14", "2026-03-15", "2026-03-20", "Time not known"]
    )
    assert fits(phone)

    for chart, name, count in [("camera", "south", 3), ("day", "Time not known", 1), ("hour", "19", 1)]:
        queue.goto(f"http://127.0.0.1:{port}/?view=counts")
        bar = queue.locator(f"#by-{chart} a[title^='{name}:']")
        expect(bar.locator("b")).to_have_text(str(count))
        bar.click()
        expect(queue.locator("#rows li")).to_have_count(count)

    phone.goto(f"http://127.0.0.1:{port}/?event={new.event_id}")
    is_on(phone, new)
    is_playing(phone)
    expect(phone.locator("#about")).to_contain_text("2026-03-20 19:30:02 UTC-07:00")


def test_cameras_that_are_down_for_one_reason_share_a_line(log, port, sit):
    with log.open(write=True) as transaction:
        for number in range(8):
            report_on(transaction, Heard(f"junction {number}", "", "UTC", 0, 1e9, 1e9))
    page = sit(port, "Ana", PHONE)
    expect(page.locator("#unwatched a")).to_have_text(["8 cameras are not watched: ror watch was not running"])


def test_keys_work_after_a_choice_and_adding_an_event_keeps_ones_place(log, port, sit):
    crash, other, hazard = entries(log)
    page = sit(port, "Ana")
    is_on(page, crash)
    page.get_by_label("Speed").first.focus()
    page.get_by_label("Speed").first.select_option("2")
    page.keyboard.press("j")
    is_on(page, other)
    is_playing(page)
    page.keyboard.press(".")
    page.locator("#player .track input").fill("3.5")
    page.keyboard.press("a")
    expect(page.locator("#about")).to_contain_text("added by a person")
    expect(page.locator("#player .clock")).to_have_text("3.50 s")
    page.keyboard.press("j")
    is_on(page, hazard)


@pytest.fixture
def scripted_search(log, monkeypatch):
    crash = entries(log)[0]

    class Search:
        def __init__(self, project):
            pass

        def index(self, on_progress, among):
            on_progress(1, 2)

        def find(self, text, limit, among):
            return [Hit(crash.video_digest, text, "north", 15.0, 0.1, None)]

    configure(log.root, recipe="cpu")
    monkeypatch.setattr(app, "FootageSearch", Search)


def test_a_description_leads_to_its_moment_in_the_footage(scripted_search, port, sit):
    page = sit(port, "Ana", address="?view=recordings")
    page.get_by_label("Describe the picture").fill("overturned bus")
    page.keyboard.press("Enter")
    expect(page.locator("#rows li")).to_contain_text(["overturned busat 15.0 snorth · Time not known"])
    expect(page.locator("#player .clock")).to_have_text(re.compile(r"^1[3-9]\."))


@pytest.mark.parametrize("width", [1280, PHONE])
class TestBeforeAnythingIsWatched:
    @pytest.fixture
    def log(self, tmp_path):
        return desk_log(tmp_path / "first", may_start=True)

    def test_a_first_camera_is_set_up_and_masked(self, log, port, sit, tmp_path, width):
        clip(tmp_path / "nvr" / "20260314_080000.mp4", seconds=1)
        page = sit(port, "Ana", width)
        page.get_by_role("link", name="Nothing has been watched yet").click()
        page.get_by_role("button", name="Add a camera").click()
        page.get_by_label("Name", exact=True).fill("gate")
        page.get_by_role("button", name="Save").click()
        expect(page.locator(".no-still")).to_contain_text("Give the camera a source")
        # It needs a variable that is not set, so nothing is dialled.
        page.get_by_label("Source").fill("rtsp://me:secret@${UNSET_HERE}/gate")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_label("Source")).to_have_value("rtsp://***@${UNSET_HERE}/gate")
        expect(page.locator(".no-still")).to_contain_text("needs the environment variable UNSET_HERE")
        page.get_by_label("Source").fill(str(tmp_path / "nvr"))
        page.get_by_role("button", name="Save").click()
        still = page.locator(".still")
        for x, y in [(20, 20), (200, 20), (200, 100), (20, 20)]:
            still.click(position={"x": x, "y": y})
        expect(page.get_by_role("button", name="Save")).to_be_in_viewport()
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#camera-rows")).to_contain_text("1 area ignored")
        assert fits(page)
        assert [len(area) for area in load_project(log.root).inputs.cameras["gate"].ignore] == [3]
