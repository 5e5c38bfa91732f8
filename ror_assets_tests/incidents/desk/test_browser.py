import hashlib
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

from ror_assets.video.frames import stream_images
from ror_assets.video.probe import probe
from ror_assets_tests.incidents.desk.looking import PHONE, fits, is_on, is_playing
from ror_assets_tests.incidents.desk.served import MARKUP
from ror_assets_tests.incidents.log.logged import entries, history

pytestmark = pytest.mark.slow


@contextmanager
def running(log, port=0):
    """Ends with SIGKILL."""
    command = [
        sys.executable,
        "-m",
        "ror_assets_tests.incidents.desk.served",
        "desk",
        "-p",
        log.root,
        "--port",
        str(port),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield int(re.search(rb"127.0.0.1:(\d+)", process.stdout.readline())[1])
        finally:
            process.kill()


def test_by_keyboard_to_a_signed_off_blurred_pack_across_a_kill(log, sit, tmp_path):
    crash, other, hazard = entries(log)
    with running(log) as port:
        page = sit(port, "Ana")
        is_on(page, crash)
        is_playing(page)
        # The AVI's excerpt begins at 4.5 s, and the event at 7.5 s.
        expect(page.locator("#player .clock")).to_have_text(re.compile(r"^[6-9]\."))
        expect(page.locator("#player .ring")).to_be_visible()
        expect(page.locator("#player .risk")).to_have_count(1)
        page.keyboard.press("c")
        is_on(page, other)
        expect(page.locator("#models")).to_contain_text(MARKUP)
        page.keyboard.press("d")
        is_on(page, hazard)
        page.keyboard.press("u")
        is_on(page, other)
        page.keyboard.press("k")
        is_on(page, crash, "Confirmed")
        page.keyboard.press("e")
        page.keyboard.press("Control+a")
        page.keyboard.type("The bus pulls out.")

    page.keyboard.press("Control+Enter")
    expect(page.locator("#problem")).to_contain_text("does not answer")
    assert [entry.status for entry in entries(log)] == ["confirmed", "new", "new"]

    with running(log, port):
        page.reload()
        expect(page.get_by_label("What happened")).to_have_value("The bus pulls out.")
        is_playing(page)
        page.keyboard.press(".")
        page.locator("#player .track input").fill("8.3")
        for key in ("t", "m", "ArrowRight", "Escape", "s"):
            page.keyboard.press(key)
        is_on(page, crash, "Signed off")
        page.keyboard.press("h")
        is_playing(page, "#pack")
        box = page.locator("#pack .frame").bounding_box()
        page.mouse.move(box["x"] + 1, box["y"] + 1)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] + 5, box["y"] + box["height"] / 2)
        page.mouse.up()
        expect(page.locator("#regions fieldset")).to_have_count(1)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the pack").click()
        zipfile.ZipFile(download.value.path()).extractall(tmp_path / "pack")

    signed = entries(log)[0]
    assert (signed.details.text, signed.details.contact, signed.details.x) == ("The bus pulls out.", 8.3, 0.26)
    clip = tmp_path / "pack" / "clip.mp4"
    assert history(log, signed)[-1].after["clip_sha256"] == hashlib.sha256(clip.read_bytes()).hexdigest()
    assert np.abs(np.diff(next(stream_images(probe(clip), [0], 160, 96))[24, 4:, 1].astype(int))).max() < 20
    page.goto((tmp_path / "pack" / "index.html").as_uri())
    expect(page.locator("header")).to_contain_text("Signed off by Ana")
    is_playing(page, "body")


def test_on_a_phone_filters_outlast_the_way_back(log, port, sit):
    page = sit(port, "Ben", PHONE)
    page.get_by_role("searchbox").fill("crash")
    expect(page.locator("#rows li")).to_have_count(2)
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Filter by light").select_option("night")
    expect(page.locator("#rows li")).to_have_count(1)
    assert fits(page)
    page.locator("#rows a").click()
    page.locator("#form [name=situation]").select_option(label="Near miss")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#title")).to_have_text("Near miss")
    assert fits(page)
    assert "drives into" not in page.locator("body").text_content()
    page.go_back()
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("crash")
    expect(page.get_by_label("Filter by light")).to_have_value("night")


def test_a_double_press_judges_one_event_and_the_tab_lists_what_is_left(log, port, sit):
    crash, other, hazard = entries(log)
    page = sit(port, "Ana")
    is_on(page, crash)
    # However slow the machine, the second press is 150 ms after the first, and finds the next event open.
    press = """(value) => {
        const press = new KeyboardEvent("keydown", { key: "d", bubbles: true });
        document.body.dispatchEvent(Object.defineProperty(press, "timeStamp", { value }));
    }"""
    page.evaluate(press, 1000)
    is_on(page, other)
    page.evaluate(press, 1150)
    page.keyboard.press("c")
    is_on(page, hazard)
    page.locator("#statuses button", has_text="To check").click()
    expect(page.locator("#rows li")).to_have_count(1)
    assert [entry.status for entry in entries(log)] == ["dismissed", "confirmed", "new"]
