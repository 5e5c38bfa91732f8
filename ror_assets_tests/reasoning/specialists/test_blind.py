import random
from dataclasses import replace

import pytest

import ror_assets
from ror_assets.boards.tar import TAR
from ror_assets.dataset.canonical import canonicalise
from ror_assets.reasoning.specialists.blind import blind_candidates, cross_fitted_blind
from ror_assets.reasoning.specialists.shortcuts import LONGEST, shortcuts
from ror_assets_tests.scripted import make_item


def guess(train, item):
    (found,) = blind_candidates(train, {"holdout": [item]})
    assert blind_candidates(train[::-1], {"holdout": [item]}) == [found]
    assert not found.saw_video
    return found


def blind(train, item):
    return guess(train, item).answer


def right(items):
    return sum(one.answer == item.answer for item, one in zip(items, cross_fitted_blind(items), strict=True))


def leaky(videos=30):
    """Whatever skids does so, and whatever yields does not."""
    return [
        make_item(stem=f"Does car {n} {verb}?", answer=answer, video_id=f"{n}.mp4")
        for n in range(videos)
        for verb, answer in (("skid", "Yes"), ("yield", "No"))
    ]


@pytest.mark.parametrize("groups", [1, 2, 3])
def test_too_few_groups_to_hold_out_do_not_stop_the_learning(groups):
    items = [replace(item, group=f"camera {at // 2 % groups}") for at, item in enumerate(leaky())]
    assert [blind(items, make_item(stem=f"Would the bus {verb}?")) for verb in ("skid", "yield")] == ["Yes", "No"]
    assert right(items) == len(items)


def test_a_word_that_gives_the_answer_away_is_learnt_for_new_questions():
    yes, no = (guess(leaky(), make_item(stem=f"Would the bus {verb}?")) for verb in ("skid", "yield"))
    assert (yes.answer, no.answer) == ("Yes", "No")
    assert yes.probabilities[0] > 0.9 > 0.1 > no.probabilities[0]
    assert sum(yes.probabilities) == pytest.approx(1)


def test_an_explained_answer_follows_its_closed_twin():
    explained = [make_item("bcq_openended", answer=text) for text in ("Yes. It skids.", "No. It drives on.")]
    assert blind([*leaky(), *explained], make_item("bcq_openended", "Does a van yield?")) == "No. It drives on."


def test_the_option_that_was_usually_right_is_picked_wherever_it_stands():
    orders = (("Stops.", "Turns."), "A"), (("Turns.", "Stops."), "B")
    train = [make_item("mcq", "?", orders[n % 2][1], f"{n}.mp4", orders[n % 2][0]) for n in range(8)]
    assert blind(train, make_item("mcq_openended", options=("Skids.", "Turns.", "Stops."))) == "C. Stops."


def test_a_chance_majority_in_training_is_not_trusted():
    train = [make_item(answer="No" if n < 11 else "Yes", video_id=f"{n}.mp4") for n in range(20)]
    assert guess(train, make_item()).probabilities == (0.5, 0.5)


def test_blind_recites_the_most_typical_text_and_the_median_interval():
    texts = ["A red van stops.", "A red van turns left.", "A blue van stops.", "Snow falls on an empty motorway."]
    assert blind([make_item("open_qa", answer=text) for text in texts], make_item("open_qa")) == "A red van stops."
    task = "temporal_localization"
    train = [make_item(task, answer=f'{{"start": "00:0{at}", "end": "00:{at}0"}}') for at in (1, 2, 5)]
    assert blind(train, make_item(task)) == '{"start": "00:02.00", "end": "00:20.00"}'


def test_blind_answers_a_task_that_training_lacks():
    assert blind([], make_item("mcq", options=("Left.", "Right."))) == "A"


def test_the_blind_baseline_gets_half_of_evenly_split_answers():
    items = [make_item(video_id=f"{n}.mp4", answer=("Yes", "No")[n % 5 % 2 == n % 2]) for n in range(40)]
    golds = {item.item_id: item.answer for item in items}
    assert list(golds.values()).count("Yes") == 20
    assert sum(one.answer == golds[one.item_id] for one in cross_fitted_blind(items)) == 20


def test_the_blind_baseline_learns_nothing_from_a_videos_own_group():
    items = [make_item("open_qa", "Where?", f"Place{n // 4}", f"{n}.mp4", group=f"camera {n // 4}") for n in range(28)]
    golds = {item.item_id: item.answer for item in items}
    assert [one.answer == golds[one.item_id] for one in cross_fitted_blind(items)] == [False] * 28


@pytest.mark.parametrize("seed", range(12))
def test_no_fall_of_the_folds_takes_it_below_chance(seed):
    dice = random.Random(seed)
    groups = [(f"camera {n}", dice.choice(("Yes", "No"))) for n in range(dice.randint(2, 8))]
    items = [
        make_item(stem=dice.choice(("A crash?", "Is it calm?")), answer=answer, video_id=f"{name}/{n}", group=name)
        for name, answer in groups
        for n in range(dice.randint(5, 12))
    ]
    assert right(items) >= len(items) / 2


def test_the_words_that_give_answers_away_are_named():
    options = [("Stops.", f"Turns left at number {n} of the road.") for n in range(30)]
    choices = [
        make_item("mcq", "?", "AB"[n % 2], f"{n}.mp4", one if n % 2 else one[::-1]) for n, one in enumerate(options)
    ]
    found = shortcuts([*leaky(), *choices])
    assert {task: (one.blind, one.chance) for task, one in found.items()} == {"bcq": (1, 0.5), "mcq": (1, 0.5)}
    assert [(one.words, one.means, one.share) for one in found["bcq"].words] == [("skid", "Yes", 1), ("yield", "No", 1)]
    assert LONGEST in [one.words for one in found["mcq"].words]


def test_wording_alone_answers_most_of_tars_closed_questions(shared):
    bcq, mcq = (shared / f"tar/train/{task}.json" for task in ("bcq", "mcq"))
    assert ror_assets.audit(bcq)["shortcuts"]["bcq"]["blind"] >= 0.87
    assert ror_assets.audit(mcq)["shortcuts"]["mcq"]["blind"] >= 0.75


def test_wording_gives_nothing_away_in_balanced_questions_with_or_without_groups(shared):
    items = canonicalise(TAR.read_annotations(shared / "crashes/questions.csv"), {})
    for asked in (items, [replace(item, group="") for item in items]):
        found = shortcuts(asked)
        assert 0.45 <= found["bcq"].blind <= 0.62
        assert 0.45 <= found["mcq"].blind <= 0.62
        assert not found["bcq"].words


@pytest.mark.parametrize(("videos", "usual"), [(10, 8), (20, 14), (40, 26), (100, 60)])
def test_a_model_that_always_gives_the_usual_answer_does_not_beat_blind(videos, usual):
    """Too few to trust the wording, and yet the first outcome is plainly the wrong one to fall back on."""
    yes_or_no = [make_item(answer="No" if n < usual else "Yes", video_id=f"{n}.mp4") for n in range(videos)]
    assert blind(yes_or_no, make_item()) == "No"
    options = [(f"Car {n}.", f"Bus {n}.") for n in range(videos)]
    choices = [make_item("mcq", "?", "AB"[n < usual], f"{n}.mp4", one) for n, one in enumerate(options)]
    assert blind(choices, make_item("mcq", options=("Tram.", "Bike."))) == "B"
