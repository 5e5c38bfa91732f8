"""The judge that goes by facts and confidence, cautious routing, and edits that validation must allow."""

import pytest

from ror_assets.project.settings.answering import AnsweringSettings, GroundingSettings, JudgeSettings
from ror_assets.reasoning.judge.calibration import fit
from ror_assets.reasoning.judge.checking import check
from ror_assets.reasoning.judge.grounding import try_edits, without_harm
from ror_assets.reasoning.judge.hearing import hear
from ror_assets.reasoning.judge.routing import routing_table
from ror_assets.reasoning.judge.verdicts import decide
from ror_assets.reasoning.records import Hearing, Opinion, Verdict
from ror_assets.reasoning.specialists.candidates import answer_items
from ror_assets.scoring.records import ItemScore
from ror_assets_tests.reasoning.court import offer, routes_for
from ror_assets_tests.scripted import ScriptedModel, make_clip, make_item
from ror_assets_tests.scripted_reader import measured, scripted_checker

JUDGE = JudgeSettings(model="judge", policy="checked", compare=())
ASKED = make_item(stem="Is there a crash?")


def judged(candidates, facts, validation=(), scores=()):
    subsets, model = {"validation": validation, "holdout": [ASKED]}, ScriptedModel()
    clips = {item.video_id: make_clip(item.video_id) for item in (ASKED, *validation)}
    routes = routes_for(*dict.fromkeys(one.system for one in candidates))
    hearings = hear(model, subsets, candidates, routes, clips, JUDGE)
    hearings = check(hearings, subsets, candidates, facts, scripted_checker(), JUDGE)
    verdicts = decide(subsets, candidates, hearings, fit(hearings, scores, JUDGE), JUDGE)
    assert not model.requests
    return next((one.winner, one.ground) for one in verdicts if (one.policy, one.subset) == ("checked", "holdout"))


def trials(count, winner, fact, confidence):
    """Validation items on which recite says No and reason says Yes. The functions take the item's number."""
    items = [make_item(stem=ASKED.stem, video_id=f"{at}.mp4") for at in range(count)]
    candidates, scores = [], []
    for at, item in enumerate(items):
        for system, answer in (("recite", "No"), ("reason", "Yes")):
            candidates.append(offer(system, item, answer, "validation", confidence=confidence(at, system)))
            scores.append(
                ItemScore(system, "validation", item.item_id, item.video_id, "bcq", float(winner(at) == system))
            )
    return candidates, [measured(fact, item.video_id) for item in items], items, scores


def test_a_sure_fact_overrules_also_where_the_first_two_agree():
    candidates = [offer("recite", ASKED, "No"), offer("reason", ASKED, "No"), offer("observe", ASKED, "Yes")]
    assert judged(candidates, [measured("vehicles collide")]) == ("observe", "expected_refuted")
    assert judged(candidates, [measured("vehicles collide", confidence=0.7)]) == ("recite", "routing")


def test_a_guess_gives_way_to_a_specialist_that_saw_the_frames():
    candidates = [offer("observe", ASKED, "No", confidence=0.0), offer("recite", ASKED, "Yes")]
    assert judged(candidates, []) == ("recite", "expected_guessed")


@pytest.mark.parametrize(
    ("winner", "verdict"), [("recite", ("recite", "routing")), ("reason", ("reason", "expected_guessed"))]
)
def test_a_guess_stands_where_guesses_beat_their_rivals_on_validation(winner, verdict):
    candidates, facts, items, scores = trials(3, lambda _: winner, "clear", lambda _, who: 0.6 * (who == "reason"))
    candidates += [offer("recite", ASKED, "No", confidence=0.0), offer("reason", ASKED, "Yes", confidence=0.6)]
    assert judged(candidates, facts, items, scores) == verdict


def test_facts_that_misled_on_validation_overrule_nothing():
    candidates, facts, items, scores = trials(3, lambda _: "recite", "vehicles collide", lambda *_: None)
    candidates += [offer("recite", ASKED, "No"), offer("reason", ASKED, "Yes")]
    assert judged(candidates, [*facts, measured("vehicles collide")], items, scores) == ("recite", "routing")


@pytest.mark.parametrize(("videos", "verdict"), [(4, ("recite", "routing")), (30, ("reason", "judge_overruled"))])
def test_confidence_counts_once_validation_has_shown_that_it_tells(videos, verdict):
    def winner(at):
        return ("recite", "reason")[at % 2]

    candidates, facts, items, scores = trials(
        videos, winner, "clear", lambda at, who: 0.9 if who == winner(at) else 0.6
    )
    candidates += [offer("recite", ASKED, "No", confidence=0.6), offer("reason", ASKED, "Yes", confidence=0.9)]
    assert judged(candidates, facts, items, scores) == verdict


def test_a_specialist_gives_its_probability_of_the_answer_that_it_wrote():
    model = ScriptedModel(lambda clip, request: "No", lambda clip, choice: (0.3, 0.7))
    subsets, settings = {"holdout": [ASKED, make_item("open_qa")]}, AnsweringSettings(confidence=True)
    found = answer_items("recite", "answer", model, subsets, {"a.mp4": make_clip()}, settings, None, 0)
    assert {one.task: one.confidence for one in found} == {"bcq": 0.7, "open_qa": None}


def firsts(scores_by_video, group="", **settings):
    scores = [
        ItemScore(system, "validation", f"{task}{at}", f"{at}.mp4", task, score, group=group)
        for at, by_task in enumerate(scores_by_video)
        for task, pair in by_task.items()
        for system, score in zip(("observe", "recite"), pair, strict=True)
    ]
    routes = routing_table(
        scores, ["observe", "recite"], JudgeSettings(model="judge", **{"routing": "by_task"} | settings)
    )
    return [route.system for route in routes if route.rank == 1 and route.task in scores_by_video[0]]


def test_cautious_routing_leaves_the_best_overall_only_for_a_lead_on_many_videos():
    videos = [{"bcq": (1, 0), "open_qa": (0.5, 0.6)}, {"bcq": (1, 0), "open_qa": (0.5, 0.7)}]
    assert firsts(videos) == ["observe", "recite"]
    assert firsts(videos, routing="cautious") == ["observe", "observe"]
    assert firsts(videos * 5, routing="cautious") == ["observe", "recite"]
    assert firsts(videos * 5, group="one camera", routing="cautious") == ["observe", "observe"]


def test_the_favourite_keeps_its_place_against_luck_but_not_against_a_clear_lead():
    lucky, clear = ([{"open_qa": (0.5, score)} for score in scores] for scores in ((0.9, 0.6, 0.5), (0.7, 0.8, 0.7)))
    assert firsts(lucky, routing="cautious") == ["recite"]
    assert firsts(lucky, routing="cautious", favourite="observe") == ["observe"]
    assert firsts(clear, routing="cautious", favourite="observe") == ["recite"]


@pytest.mark.parametrize(("group", "errors"), [("", 4), ("one camera", 1)])
def test_the_judges_skill_counts_a_group_of_videos_once(group, errors):
    hearings, scores = [], []
    for at in range(16):
        about, better = ("validation", str(at), f"{at}.mp4", "bcq"), at % 2
        opinions = tuple(Opinion("neutral", first, 0.9 if better else 0.1) for first in (True, False))
        hearings.append(Hearing(*about, ("a", "b"), "a", "contested", opinions))
        scores += [ItemScore("a", *about, 1 - better, group=group), ItemScore("b", *about, better, group=group)]
    assert fit(hearings, scores, JUDGE).skill == pytest.approx(errors)


class SharedWords:
    def f1(self, candidates, references):
        pairs = [(set(one.split()), set(other.split())) for one, other in zip(candidates, references, strict=True)]
        return [len(one & other) / len(one | other) for one, other in pairs]


@pytest.mark.parametrize(
    ("gold", "validated", "applies"),
    [
        ("A junction.", True, False),
        ("A junction.", False, True),
        ("A junction. The text identifies the location as Elm Rd.", True, True),
    ],
)
def test_an_edit_that_lowers_the_validation_score_is_left_out(gold, validated, applies):
    item, settings = make_item("scene_description", answer=gold), GroundingSettings(validate_edits=validated)
    verdict = Verdict("checked", "validation", item.item_id, "a.mp4", item.task, "recite", "A junction.", "recite", "")
    found = try_edits([verdict], [item], {"a.mp4": "Elm Rd"}, None, settings, SharedWords())
    assert [(trial.edit, trial.edited) for trial in found] == [("place_name", 1)]
    assert without_harm(settings, found).place_names == applies
