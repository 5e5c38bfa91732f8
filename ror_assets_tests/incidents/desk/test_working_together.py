"""In the browser: nobody's work is lost or overturned."""

import zipfile

import pytest
from playwright.sync_api import expect

from ror_assets.incidents.log import edits
from ror_assets_tests.incidents.desk.looking import PHONE, fits, hold_back, is_on, is_playing
from ror_assets_tests.incidents.log.logged import entries

pytestmark = pytest.mark.slow


def test_an_older_draft_shows_every_change_and_clash_until_each_is_resolved(log, port, sit):
    crash = entries(log)[0]
    ben = sit(port, "Ben", PHONE, f"?event={crash.event_id}")
    is_on(ben, crash)
    hold_back(ben, "api/news")
    ben.locator("#form [name=note]").fill("Ben's note.")
    ben.get_by_label("What happened").fill("Ben's account.")
    edits.edit(log, crash.event_id, 1, "Ana", {"note": "Ana's note.", "before": "Wet."})
    edits.edit(log, crash.event_id, 2, "Ana", status="confirmed")

    ben.get_by_role("button", name="Save").click()
    expect(ben.locator("#problem")).to_contain_text("not saved")
    for _ in range(2):
        expect(ben.locator("#meanwhile ol > li")).to_contain_text(["Ana corrected", "Ana confirmed"])
        expect(ben.locator("#clashes li")).to_contain_text(["Note now reads: Ana's note."])
        ben.get_by_role("button", name="Save").click()
        expect(ben.locator("#problem")).to_contain_text("Choose which to keep")
        assert fits(ben)
        ben.reload()
    assert entries(log)[0].details.note == "Ana's note."

    ben.get_by_role("button", name="Keep both").click()
    ben.get_by_role("button", name="Save").click()
    expect(ben.locator("#history")).to_contain_text("Ben corrected")
    expect(ben.locator("#meanwhile")).to_be_hidden()
    details = entries(log)[0].details
    assert (details.note, details.text, details.before) == ("Ana's note.\nBen's note.", "Ben's account.", "Wet.")


def test_what_is_typed_or_pressed_during_a_save_is_kept_and_a_draft_left_behind_is_marked(log, port, sit):
    crash, other, _ = entries(log)
    page = sit(port, "Ana")
    is_on(page, crash)
    let_through = hold_back(page, f"api/events/{crash.event_id}")
    page.get_by_label("What happened").fill("First.")
    page.keyboard.press("Control+Enter")
    page.keyboard.press("d")
    page.get_by_label("What happened").fill("First. Second.")
    let_through()
    is_on(page, crash, "Dismissed")
    expect(page.get_by_label("What happened")).to_have_value("First. Second.")
    expect(page.locator("#meanwhile")).to_be_hidden()
    assert entries(log)[0].details.text == "First."

    page.keyboard.press("Escape")
    page.keyboard.press("j")
    is_on(page, other)
    expect(page.locator("#rows .unsaved").first).to_be_visible()
    page.locator("#left").get_by_role("link", name="Vehicles collide").click()
    expect(page.get_by_label("What happened")).to_have_value("First. Second.")


def test_going_on_skips_a_colleagues_decision_and_overturning_one_asks_first(log, port, sit):
    crash, other, hazard = entries(log)
    page = sit(port, "Ben")
    is_on(page, crash)
    edits.edit(log, other.event_id, 1, "Ana", status="dismissed")
    page.keyboard.press("c")
    is_on(page, hazard)

    edits.edit(log, hazard.event_id, 1, "Ana", status="signed off")
    is_on(page, hazard, "Signed off")
    for answer, status in (("No, leave it", "Signed off"), ("Yes", "To check")):
        page.get_by_role("button", name="Undo the last change").click()
        expect(page.locator("#question")).to_contain_text("Ana signed off this event")
        page.get_by_role("button", name=answer).click()
        is_on(page, hazard, status)
    assert [entry.status for entry in entries(log)] == ["confirmed", "dismissed", "new"]


def test_the_packs_page_is_previewed_and_has_the_note_only_by_choice(log, port, sit):
    crash = entries(log)[0]
    late = {"left": 0, "top": 0, "right": 1, "bottom": 1, "start": 15}
    edits.edit(log, crash.event_id, 1, "Ben", {"note": "The driver is known to us.", "regions": [late]})
    page = sit(port, "Ana")
    is_on(page, crash)
    expect(page.locator("#paths p span")).to_have_text(["white car", "bus"])
    expect(page.locator("#paths img").last).to_have_js_property("complete", True)
    page.keyboard.press("s")
    expect(page.locator("#form [name=note]")).to_be_disabled()
    page.keyboard.press("h")
    is_playing(page, "#pack")
    expect(page.locator("#regions")).to_contain_text("This blurs nothing: the clip runs from 4.5 to 12.0 s.")

    page.get_by_role("button", name="The page").click()
    shown = page.frame_locator("#pack-page").locator("body")
    expect(shown).to_contain_text("Signed off by Ana")
    expect(shown).not_to_contain_text("known to us")
    page.get_by_label("Include the internal note").check()
    expect(shown).to_contain_text("Note by Ben")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the pack").click()
    assert b"known to us" in zipfile.ZipFile(download.value.path()).read("index.html")
