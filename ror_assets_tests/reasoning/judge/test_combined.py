import random

import pytest

from ror_assets.boards.tar import TAR
from ror_assets.project.settings.answering import JudgeSettings
from ror_assets.reasoning.judge.bias import bias_report
from ror_assets.reasoning.judge.combining import fit_weights, weigh
from ror_assets.reasoning.judge.hearing import hear
from ror_assets.reasoning.judge.verdicts import decide
from ror_assets.reasoning.records import Calibration
from ror_assets.scoring.tar import score_answers
from ror_assets_tests.reasoning.court import offer, routes_for
from ror_assets_tests.scripted import ScriptedModel, make_clip, make_item

OPTIONS = ("A bus.", "A car.", "A van.")


class SharedWords:
    def f1(self, candidates, references):
        pairs = ((set(one.split()), set(other.split())) for one, other in zip(candidates, references, strict=True))
        return [2 * len(one & other) / (len(one) + len(other)) for one, other in pairs]


def judged(subsets, candidates, ranking):
    """The holdout's verdicts by item id."""
    settings, similarity = JudgeSettings(model="judge"), SharedWords()
    scores = [
        score
        for system in {one.system for one in candidates}
        for answers in [{one.item_id: one.answer for one in candidates if one.system == system}]
        for score in score_answers(system, "validation", subsets.get("validation", []), answers, similarity)
    ]
    heard = hear(ScriptedModel(), subsets, candidates, routes_for(*ranking), {}, settings)
    heard = weigh(heard, subsets, candidates, [], None, TAR, similarity)
    calibration = Calibration(weights=fit_weights(heard, subsets, candidates, scores))
    verdicts = decide(subsets, candidates, heard, calibration, settings)
    return {one.item_id: one for one in verdicts if (one.policy, one.subset) == ("combined", "holdout")}


def says(system, item, yes, subset="holdout", **fields):
    return offer(system, item, "Yes" if yes > 0.5 else "No", subset, probabilities=(yes, 1 - yes), **fields)


def test_two_that_err_differently_beat_either_and_a_loud_guesser_is_not_heard():
    draw, subsets, candidates = random.Random(0), {"validation": [], "holdout": []}, []
    for subset, count in (("validation", 100), ("holdout", 400)):
        for number in range(count):
            sign = draw.choice((1, -1))
            item = make_item(answer="Yes" if sign > 0 else "No", video_id=f"{subset}{number}")
            subsets[subset].append(item)
            # Each is right 84% of the time, and their sum 92%. The first is far too modest.
            for system, scale in (("observe", 0.4), ("blind", 2)):
                candidates.append(says(system, item, 1 / (1 + 2.718 ** (-scale * draw.gauss(sign, 1))), subset))
            candidates.append(says("recite", item, draw.choice((0.001, 0.999)), subset))
    verdicts = judged(subsets, candidates, ("observe", "recite"))
    assert sum(verdicts[item.item_id].answer == item.answer for item in subsets["holdout"]) / 400 > 0.885


def test_with_no_validation_a_sure_leader_stands_and_a_guess_gives_way():
    sure, guessed = make_item(stem="Sure?"), make_item(stem="Guessed?")
    candidates = [
        says("observe", sure, 0.9),
        offer("observe", guessed, "Yes", confidence=0),
        *(says("recite", item, 0.02) for item in (sure, guessed)),
    ]
    verdicts = judged({"holdout": [sure, guessed]}, candidates, ("observe", "recite"))
    assert [(one.winner, one.answer) for one in map(verdicts.get, (sure.item_id, guessed.item_id))] == [
        ("observe", "Yes"),
        ("recite", "No"),
    ]


def test_everyones_second_choice_can_win_and_its_twin_follows():
    plain, explained = (make_item(task, "What stops?", "C", options=OPTIONS) for task in ("mcq", "mcq_openended"))
    candidates = [
        offer("observe", plain, "A", probabilities=(0.55, 0.01, 0.44)),
        offer("blind", plain, "B", probabilities=(0.01, 0.55, 0.44), saw_video=False),
        offer("observe", explained, "A. The bus stops."),
    ]
    verdicts = judged({"holdout": [plain, explained]}, candidates, ("observe",))
    assert (verdicts[plain.item_id].answer, verdicts[explained.item_id].answer) == ("C", "C. A van.")
    assert verdicts[plain.item_id].probabilities[2] == pytest.approx(0.44**2 / (0.44**2 + 2 * 0.0055))


def test_an_open_answer_that_the_others_bear_out_beats_a_lone_leader():
    item = make_item("open_qa", "What happens?", "")
    said = {"observe": "nothing moves", "recite": "a red van stops", "reason": "a red van stops late"}
    said["third"] = "the red van stops"
    verdicts = judged({"holdout": [item]}, [offer(system, item, text) for system, text in said.items()], said)
    assert verdicts[item.item_id].winner == "recite"


@pytest.mark.parametrize(("videos", "lead", "winner"), [(3, 8, "observe"), (10, 8, "recite"), (40, 1, "recite")])
def test_a_few_videos_cannot_overturn_the_leader_and_many_do_so_by_a_small_lead(videos, lead, winner):
    gold = [f"w{number}" for number in range(60)]
    subsets = {
        subset: [make_item("open_qa", "What?", " ".join(gold), f"{subset}{number}") for number in range(count)]
        for subset, count in (("validation", videos), ("holdout", 1))
    }
    candidates = [
        offer(system, item, " ".join(gold[:right]), subset)
        for subset, items in subsets.items()
        for item in items
        for system, right in (("observe", 30), ("recite", 30 + lead))
    ]
    assert [one.winner for one in judged(subsets, candidates, ("observe", "recite")).values()] == [winner]


def test_the_weights_do_not_depend_on_which_question_the_leader_left_blank():
    items = [make_item(answer="Yes", video_id=f"{number}.mp4") for number in range(4)]
    subsets = {"validation": items}

    def weights(blank):
        candidates = [says("recite", item, 0.6, "validation") for item in items]
        candidates += [
            offer("observe", item, "", "validation") if item is blank else says("observe", item, 0.7, "validation")
            for item in items
        ]
        routes = routes_for("observe", "recite")
        heard = hear(ScriptedModel(), subsets, candidates, routes, {}, JudgeSettings(model="judge"))
        return {one.system: one.value for one in fit_weights(heard, subsets, candidates, [])}

    first, *others = map(weights, items)
    assert others == [pytest.approx(first, abs=1e-3)] * 3
    assert first["observe"] > 1 > first["recite"]


def test_the_oracle_is_a_ceiling_where_the_judge_takes_the_blind_baselines_answer():
    items = [make_item(answer="Yes", video_id=f"{number}.mp4") for number in range(4)]
    chances = {"observe": (0.4, 0.4, 0.4, 0.01), "recite": (0.6, 0.4, 0.4, 0.4), "blind": (0.9, 0.9, 0.9, 0.9)}
    candidates = [says(system, *pair) for system, its in chances.items() for pair in zip(items, its, strict=True)]
    subsets, settings = {"holdout": items}, JudgeSettings(model="judge")
    clips = {item.video_id: make_clip() for item in items}
    heard = hear(ScriptedModel(), subsets, candidates, routes_for("observe", "recite"), clips, settings)
    verdicts = decide(subsets, candidates, heard, Calibration(), settings)
    answers = {}
    for system, one in [*((one.system, one) for one in candidates), *((one.policy, one) for one in verdicts)]:
        answers.setdefault(system, {})[one.item_id] = one.answer
    scores = [one for system, its in answers.items() for one in score_answers(system, "holdout", items, its, None)]
    figures = {
        (one.measure, one.subject): one.value for one in bias_report(heard, verdicts, scores) if one.task == "all"
    }
    # Routing gets none right, the judge three, and a perfect one all four.
    assert figures["oracle_gap_recovered", "combined"] == 0.75
    assert sum(figures["combined_share", system] for system in chances) == 1
