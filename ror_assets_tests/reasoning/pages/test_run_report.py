import math
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from ror_assets.dataset.audit import Finding
from ror_assets.errors import RorError
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.reasoning.pages.plots import loss_curve_png
from ror_assets.reasoning.pages.run_report import RunReport, write_report
from ror_assets.reasoning.pages.variant_table import Setting, VariantScore
from ror_assets.reasoning.records import EditTrial
from ror_assets.scoring.tar import summarise
from ror_assets_tests.reasoning.pages.made_up_run import made_up_items, made_up_run

MARKUP = """</script><!--<script>document.title="run"</script><img id=made src=x>"'{{7*7}}&amp;事故"""


def test_four_thousand_items_can_be_filtered_sorted_and_paged(show):
    run = made_up_run(made_up_items(400))
    page = show(run)
    count, detail = page.locator("#count"), page.locator("#detail")
    expect(count).to_have_text("1–50 of 4,000")
    assert page.locator("*").count() < 3000
    page.click("#next")
    expect(count).to_have_text("51–100 of 4,000")
    page.select_option("#only", "overruled")
    expect(count).to_have_text("1–50 of 1,334")
    page.select_option("#only", "flagged")
    expect(count).to_have_text("1–3 of 3")
    page.select_option("#only", "missed")
    score = {(each.system, each.item_id): each.score for each in run.scores}
    missed = sum(round(score["oracle", i.item_id], 4) > round(score["judged", i.item_id], 4) for i in run.items)
    expect(count).to_have_text(f"1–50 of {missed:,}")
    page.select_option("#only", "")
    page.select_option("#task", "open_qa")
    page.select_option("#order", "lowest")
    expect(count).to_have_text("1–50 of 400")
    worst = min((item for item in run.items if item.task == "open_qa"), key=lambda i: score["judged", i.item_id])
    expect(detail).to_contain_text(f"{worst.video_id} · {worst.item_id}")
    page.fill("#search", "CLIPS/0123 cyclist")
    expect(count).to_have_text("1–1 of 1")
    page.fill("#search", "zebra")
    expect(detail).to_have_text("No item matches.")


def test_an_item_shows_its_frames_trace_candidates_verdict_and_gold(show):
    page = show(made_up_run(made_up_items(6)))
    detail = page.locator("#detail")
    for text in ("Question 0?", "Gold.", "reason says 0.", "recite says 0.", "overruled recite", "<1.5 seconds>"):
        expect(detail).to_contain_text(text)
    expect(detail.locator(".measured li")).to_have_text("0.5–2.0 sA van stops. 91% sure")
    expect(detail.locator("img")).to_have_js_property("naturalWidth", 4 * 64)
    expect(detail.locator(".strip b")).to_have_text(["0.0 s", "1.0 s", "2.5 s", "3.5 s"])
    page.locator("#list button").last.click()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#count")).to_have_text("51–60 of 60")
    expect(detail).to_contain_text("Question 5?")


def test_a_row_names_its_video_and_a_validation_item_says_why_it_has_no_pick(show):
    run = made_up_run(made_up_items(2))
    tried = [replace(one, subset="validation") for one in run.candidates if one.item_id == "1-bcq"]
    page = show(replace(run, candidates=[*run.candidates, *tried]))
    expect(page.locator("#list button").first).to_contain_text("clips/0000.mp4")
    expect(page.locator("#subsets")).to_contain_text("Validation: The judge was fitted on these videos")
    page.select_option("#subset", "validation")
    expect(page.locator("#list button")).to_contain_text(["bcq · validation"])
    expect(page.locator("#detail")).to_contain_text("so they have no pick")


def test_each_step_is_shown_with_its_gain_and_each_variant_with_its_cost(show):
    steps = [(EditTrial("settle", 4, 0.25), True), (EditTrial("second_pass", 9, -0.01), False)]
    variants = [
        VariantScore(MARKUP, (Setting("prompts", MARKUP),), 1200, 30, 4.2, 0.6),
        VariantScore("few", (), 600, 30, None, 0.5, -0.1, -0.15, -0.05, 0.01, "worse"),
    ]
    page = show(made_up_run(made_up_items(1), steps=steps, variants=variants))
    expect(page.locator("#steps tbody td")).to_have_text(["4", "+0.250", "applied", "9", "−0.010", "left out"])
    best, few = page.locator("#variants tbody tr").all()
    expect(best.locator("td")).to_have_text([f"prompts: {MARKUP}", "0.600", "best", "1,200", "30", "4"])
    expect(few).to_contain_text("−0.100 −0.150 to −0.050 worse 600 30 not known")


def test_the_figures_on_the_page_are_the_runs(show):
    run = made_up_run(made_up_items(12))
    page = show(run)
    judged = summarise(score for score in run.scores if score.system == "judged")
    expect(page.locator(".tile.main b")).to_have_text(f"{judged['leaderboard_mean']:.3f}")
    expect(page.locator("#systems tbody th").first).to_have_text("oracle")
    expect(page.locator("#systems tbody th").last).to_have_text("base")
    expect(page.locator("#tasks .left-out")).to_have_text("6 of 12 unreadable")
    expect(page.locator("#differences tr", has_text="judged vs base")).to_contain_text("better")
    expect(page.locator("#judge .tile b")).to_have_text("72%")
    expect(page.locator("#audit summary")).to_contain_text("3 items")
    expect(page.locator("#metric")).to_have_text("official metrics")


def test_text_from_users_and_models_stays_text(show):
    page = show(made_up_run(made_up_items(2, MARKUP), MARKUP))
    assert page.locator("#made").count() == 0
    assert page.title().startswith("Junctions </script>")
    for place in (
        "h1",
        ".warnings",
        "#systems",
        "#differences",
        "#judge",
        "#training",
        "#audit",
        "#list",
        ".trace",
        ".measured",
    ):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    assert page.locator("#detail .answer .text", has_text=MARKUP).count() == 6


def test_long_words_do_not_widen_the_page(show):
    page = show(made_up_run(made_up_items(2, "w" * 400), "w" * 400))
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_scores_from_another_model_do_not_pass_as_official(show):
    page = show(made_up_run(made_up_items(1), scoring=ScoringSettings(bertscore_model="tiny")))
    expect(page.locator("#metric")).to_have_text("unofficial metrics")
    expect(page.locator(".warnings")).to_contain_text("not official scores")
    expect(page.locator(".tile.main")).to_contain_text("no interval")
    expect(page.locator("#summary")).to_contain_text("too few videos to be sure")


def test_a_run_with_nothing_in_it_still_has_a_page(show):
    page = show(RunReport(scoring=ScoringSettings(), losses={"reason": [], "recite": [math.nan]}))
    expect(page.locator("h2")).to_have_text(["Audit of the annotations"])


def test_test_questions_without_gold_score_or_video_are_listed(show):
    class Gone:
        def load(self, clip):
            raise RorError("The file has gone.")

    run = made_up_run(
        [replace(item, answer="") for item in made_up_items(1)], scores=[], significance=[], frames=Gone()
    )
    page = show(replace(run, verdicts=[replace(verdict, saw_video=False) for verdict in run.verdicts]))
    page.select_option("#order", "highest")
    page.select_option("#only", "unseen")
    expect(page.locator("#count")).to_have_text("1–10 of 10")
    expect(page.locator("#detail")).to_contain_text("without video")
    expect(page.locator("#detail")).not_to_contain_text("Gold")


@pytest.mark.parametrize("losses", [[], [1.0], [2.0, math.nan, 1.0]])
def test_any_run_of_losses_gives_a_picture(losses):
    assert loss_curve_png(losses).startswith(b"\x89PNG")


@pytest.mark.parametrize("rule", ["video", "twins_disagree"])
def test_the_page_names_the_table_that_holds_a_finding(tmp_path, rule):
    findings = [Finding("1", "a.mp4", "bcq", "contradiction", rule, "Yes")]
    write_report(tmp_path / "report.html", RunReport(ScoringSettings(), findings=findings))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("video_contradictions.parquet" in page) == (rule == "video")


def test_filters_and_the_open_item_hold_through_back_and_reload(show, tmp_path):
    page = show(made_up_run(made_up_items(6)))
    page.select_option("#task", "open_qa")
    page.click("nav a[href='#audit']")
    page.fill("#search", "recite says")
    page.keyboard.press("Enter")
    page.select_option("#only", "overruled")
    page.locator("#list button").last.click()
    opened = page.locator("#detail").inner_text()
    (tmp_path / "other.html").write_text("<link rel=icon href=data:,>")
    page.goto((tmp_path / "other.html").as_uri())
    for move in (page.go_back, page.reload, page.go_back):
        move()
        expect(page.locator("#count")).to_have_text("1–2 of 2")
        expect(page.locator("#task")).to_have_value("open_qa")
        assert page.locator("#detail").inner_text() == opened


def test_a_phone_shows_scores_verdicts_and_frames(show):
    page = show(made_up_run(made_up_items(12)))
    page.set_viewport_size({"width": 390, "height": 800})
    for cell in page.locator("#differences .chip, #systems .strong").all():
        box = cell.bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < 390
    page.locator("#list button").nth(1).click()
    expect(page.locator(".answer.submitted")).to_be_in_viewport(ratio=1)
    assert page.locator(".strip span").first.bounding_box()["width"] > 240
