"""From answers, through the real judge, scores and statistics, to the words on the page."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.reasoning.judge.bias import bias_report
from ror_assets.reasoning.pages.run_report import RunReport
from ror_assets.reasoning.pages.significance import significance_rows
from ror_assets.scoring.tar import oracle_scores, score_answers
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.reasoning.court import offer, sit
from ror_assets_tests.scripted import make_item

ITEMS = [make_item(video_id=f"{number}.mp4") for number in range(20)]


def yes_or_no(**right):
    """Each system's candidates, of which the first so many are right."""
    return [
        offer(system, item, "Yes" if place < count else "No")
        for system, count in right.items()
        for place, item in enumerate(ITEMS)
    ]


def scored(items, offers):
    answers = {}
    for system, given in offers:
        answers.setdefault(system, {})[given.item_id] = given.answer
    return [
        score
        for system, given in answers.items()
        for score in score_answers(system, "holdout", [i for i in items if i.item_id in given], given, Overlap())
    ]


def judged(candidates, items=ITEMS, pick=None, policy="routing"):
    session = sit(items, candidates, pick, policy=policy, compare=())
    verdicts = [verdict for verdict in session.verdicts if verdict.policy == policy]
    offers = [(one.system, one) for one in candidates] + [("judged", verdict) for verdict in verdicts]
    scores = scored(items, offers + [(one.policy, one) for one in session.verdicts if "only_" not in one.policy])
    scores += oracle_scores(scores, ("reason", "recite"))
    return RunReport(
        ScoringSettings(),
        items=items,
        candidates=candidates,
        verdicts=verdicts,
        scores=scores,
        significance=significance_rows(scores, 500, 0, policy),
        bias=bias_report(session.hearings, session.verdicts, scores),
    )


@pytest.mark.parametrize(
    ("right", "words", "alarm"),
    [
        (
            {"recite": 18, "reason": 17, "blind": 8},
            "The submitted system scores best, with 0.900. It is level with recite. It beats blind (answering "
            "without the video) by 0.500, which is more than chance would give.",
            False,
        ),
        (
            {"recite": 10, "reason": 11, "blind": 9},
            "The best score is 0.550, by reason. The submitted system scores 0.500. It trails reason by 0.050, which "
            "could be chance. It beats blind (answering without the video) by 0.050, which could be chance.",
            False,
        ),
        (
            {"recite": 6, "reason": 5, "blind": 16},
            "The best score is 0.800, by blind. The submitted system scores 0.300. It is level with recite. It loses "
            "to blind (answering without the video) by 0.500, which is more than chance would give.",
            True,
        ),
    ],
)
def test_the_first_screen_says_who_is_best_how_sure_that_is_and_whether_it_beats_blind(show, right, words, alarm):
    page = show(judged(yes_or_no(**right)))
    expect(page.locator("#summary")).to_have_text(words)
    expect(page.locator("#summary")).to_be_in_viewport(ratio=1)
    expect(page.locator(".alarm", has_text="loses to the blind baseline, 0.300 against 0.800")).to_have_count(
        int(alarm)
    )
    expect(page.locator("#method")).to_contain_text("routing: it gives each task to the specialist that did best")


def test_a_judge_that_goes_by_position_is_warned_of_and_its_flips_can_be_listed(show):
    run = judged(yes_or_no(recite=19, reason=1), pick=lambda clip, choice: (0.1, 0.9), policy="neutral")
    page = show(run)
    flips = sum(verdict.winner == "reason" for verdict in run.verdicts)
    calls = next(figure.items for figure in run.bias if figure.measure == "last_position_rate")
    assert 0 < flips < 18 <= calls
    expect(page.locator(".warnings")).to_contain_text(f"The judge chose the last candidate in all {calls} calls")
    expect(page.locator(".warnings")).to_contain_text(f"It changed {flips} of the submitted answers")
    page.select_option("#ground", label="The judge overruled the expected winner")
    expect(page.locator("#count")).to_have_text(f"1–{flips} of {flips}")


def test_the_share_of_the_oracles_gap_is_given_and_a_loss_is_no_percentage(show):
    def says_yes_on_five(clip, choice):
        first_is_yes = 'Candidate 1: "Yes"' in choice.prompt
        return (0.9, 0.1) if first_is_yes == (int(clip.video.video_id.removesuffix(".mp4")) < 15) else (0.1, 0.9)

    run = judged(yes_or_no(recite=10, reason=20), pick=says_yes_on_five, policy="neutral")
    expect(show(run).locator("#method")).to_contain_text("recovers 50% of that gap")
    page = show(replace(run, bias=[replace(one, value=-178.89) for one in run.bias if "gap" in one.measure]))
    expect(page.locator("#method")).to_contain_text("recovers none of that gap")
    expect(page.locator("main")).not_to_contain_text("17889")


def test_an_answer_that_followed_its_twin_loses_by_what_was_submitted(show):
    options, gold = ("It stops.", "It turns left."), "A. It brakes hard and stops."
    closed = make_item("mcq", "What does it do?", "A", options=options)
    explained = make_item("mcq_openended", "What does it do?", gold, options=options)
    candidates = [offer(system, closed, "B") for system in ("recite", "reason")]
    candidates += [offer("recite", explained, gold), offer("reason", explained, "A. It slows.")]
    page = show(judged(candidates, [closed, explained]))
    page.select_option("#only", "missed")
    expect(page.locator("#count")).to_have_text("1–1 of 1")
    expect(page.locator(".answer.submitted")).to_contain_text("B. It turns left.")
    expect(page.locator("#detail")).not_to_contain_text("picked")


def test_an_evaluation_compares_models_and_speaks_of_no_judge(show):
    candidates = yes_or_no(**{"blind": 10, "base": 12, "org/big_model": 20})
    scores = scored(ITEMS, [(one.system, one) for one in candidates])
    rows = significance_rows(scores, 500, 0)
    page = show(RunReport(ScoringSettings(), items=ITEMS, candidates=candidates, scores=scores, significance=rows))
    expect(page.locator("#summary")).to_contain_text("org/big_model scores best, with 1.000. It leads base by 0.400")
    expect(page.locator("#systems .role")).to_have_text(["model", "model", "baseline"])
    pairs = ["org/big_model vs blind", "org/big_model vs base", "base vs blind"]
    expect(page.locator("#differences tbody th")).to_have_text(pairs)
    page.select_option("#only", "apart")
    expect(page.locator("#count")).to_have_text("1–8 of 8")
    text = page.locator("body").inner_text().lower()
    assert not [word for word in ("judge", "oracle", "holdout", "winner", "specialist", "audit") if word in text]
