import re
from collections import Counter

import pytest

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_questions
from ror_assets.dataset.items import by_video
from ror_assets_tests.reasoning.court import offer, sit
from ror_assets_tests.scripted import make_item

STEM = "What does the van do?"
MCQ = make_item("mcq", STEM, options=("It stops.", "It turns left.", "It reverses."))


def twin(*options, stem=STEM):
    return make_item("mcq_openended", stem, options=options)


def follow(item, recite, reason, pick=None, closed=MCQ, letter="B", **settings):
    candidates = [offer(system, closed, letter) for system in ("recite", "reason")]
    candidates += [offer("recite", item, recite), offer("reason", item, reason)]
    return sit([item, closed], candidates, pick, policy="routing", compare=(), **settings)


def picking(text):
    def pick(clip, choice):
        options = re.findall(r"^[A-E]\. (.*)$", choice.prompt, re.MULTILINE)
        return tuple(float(option == text) for option in options)

    return pick


def first_position(clip, choice):
    return (1.0,) + (0.0,) * (len(choice.options) - 1)


SHUFFLED = twin("It reverses.", "It stops.", "it  turns left")


def test_the_candidate_that_explains_the_twins_option_is_submitted_unchanged():
    session = follow(SHUFFLED, "B. It brakes hard.", "C. Its wheels swing left.")
    verdict = session.of("routing", SHUFFLED)
    assert (verdict.answer, verdict.winner, verdict.ground) == ("C. Its wheels swing left.", "reason", "twin")
    assert session.of("only_recite", SHUFFLED).answer == "B. It brakes hard."
    assert session.model.batches == []


@pytest.mark.parametrize("reason", ["A. It backs away.", "C", ""])
def test_with_no_such_explanation_the_options_own_text_is_submitted(reason):
    assert follow(SHUFFLED, "B. It brakes hard.", reason).of("routing", SHUFFLED).answer == "C. it  turns left"


@pytest.mark.parametrize(("twins", "answer"), [("option_text", "C. it  turns left"), ("independent", "B. It brakes.")])
def test_the_recipe_chooses_how_twins_follow(twins, answer):
    assert follow(SHUFFLED, "B. It brakes.", "C. It swings.", twins=twins).of("routing", SHUFFLED).answer == answer


@pytest.mark.parametrize(
    ("pick", "answer"),
    [
        (picking("It swings to the left."), "C. It swings to the left."),
        (picking("None of these."), "B. It brakes."),
        (first_position, "B. It brakes."),
        (lambda clip, choice: None, "B. It brakes."),
    ],
)
def test_an_edited_option_is_matched_only_on_the_models_word(pick, answer):
    item = twin("It reverses.", "It stops.", "It swings to the left.")
    assert follow(item, "B. It brakes.", "B. It brakes.", pick).of("routing", item).answer == answer


def test_equal_options_under_another_question_are_not_matched_by_text():
    closed = make_item("mcq", "Which vehicle struck first?", options=("The bus.", "The van."))
    item = twin("The bus.", "The van.", stem="Which vehicle was struck first?")
    session = follow(item, "B. It is hit.", "B. It is hit.", picking("The bus."), closed)
    assert session.of("routing", item).answer == "A. The bus."


def test_an_option_about_other_options_is_not_carried_over():
    closed = make_item("mcq", STEM, options=("It stops.", "It turns.", "It skids.", "Both A and B."))
    item = twin("It skids.", "It turns.", "It stops.", "Both A and B.")
    assert follow(item, "C. It brakes.", "", None, closed, "D").of("routing", item).answer == "C. It brakes."


def test_a_twin_follows_each_policys_own_verdict():
    candidates = [offer("recite", MCQ, "A"), offer("reason", MCQ, "B")]
    candidates += [offer(system, SHUFFLED, "B. It brakes.") for system in ("recite", "reason")]
    session = sit([MCQ, SHUFFLED], candidates, first_position)
    assert session.of("routing", SHUFFLED).answer == "B. It brakes."
    assert session.of("winner_last", SHUFFLED).answer == "C. it  turns left"


def test_a_stock_answer_is_not_followed():
    assert follow(SHUFFLED, "C. It swings.", "", letter="").of("routing", SHUFFLED).answer == "C. It swings."


@pytest.fixture(scope="module")
def real_pairs(shared):
    raw = [item for item in read_questions(shared / "tar/test/test.json") if item.task.startswith("mcq")]
    return [sorted(pair, key=lambda item: item.task) for pair in by_video(canonicalise(raw, {})).values()]


def test_real_twins_are_matched_by_text_only_where_nothing_was_edited(real_pairs):
    matched = Counter()
    for closed, item in real_pairs:
        for letter, option in zip("ABCD", closed.options, strict=True):
            session = follow(item, "", "", first_position, closed, letter)
            verdict = session.of("routing", item)
            if closed.stem == item.stem and option in item.options:
                assert verdict.answer == f"{'ABCD'[item.options.index(option)]}. {option}"
                assert session.model.batches == []
                matched[closed.item_id] += 1
            else:
                assert verdict.ground == "fallback"
                assert [option in choice.prompt for choice in session.model.requests] == [True, True]
    assert len(real_pairs) == 80
    # 44 pairs share all four options, and two of those reword the question.
    assert list(matched.values()).count(4) == 42


def test_the_real_pair_with_reversed_roles_goes_to_the_model(real_pairs):
    closed, item = next(pair for pair in real_pairs if pair[0].item_id == "d7c874c105b05bbb")
    letter = "ABCD"[closed.options.index("A T-bone collision where the red sedan struck the side of the green SUV.")]
    session = follow(item, "A. Its own.", "", picking("None of these."), closed, letter)
    assert session.of("routing", item).answer == "A. Its own."
    assert "the green SUV struck the side of the red sedan" in session.model.requests[0].prompt
