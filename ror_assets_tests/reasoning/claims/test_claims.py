from dataclasses import replace

import pytest

from ror_assets.errors import RorError
from ror_assets.perception.facts import sentence
from ror_assets.perception.records import Fact, Party
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.outcomes import answer_support, outcome_support
from ror_assets.reasoning.claims.reader import ModelReader
from ror_assets.reasoning.claims.sheet import as_seen, fact_sheet
from ror_assets.reasoning.claims.statements import option_statement, statement, untimed
from ror_assets_tests.scripted import make_clip, make_item
from ror_assets_tests.scripted_reader import measured, scripted_checker

CHECKER = scripted_checker()
CRASH, CALM = measured("collide on the left", at=4.0), measured("No collision")
DRIVE = [measured("slows down", start=0, end=4), measured("stands still", start=4, end=10)]


@pytest.mark.parametrize(
    ("question", "asserted"),
    [
        ("Is there a bus in this video?", "There is a bus."),
        ("Does the van stop at <2.0 seconds>?", "The van stop."),
        ("Did anyone fall, or not?", "Someone fall."),
        ("Can you see any snow?", "There is some snow."),
        ("Is it true that nothing moves?", "Nothing moves."),
        ("Based on the video, was it dark?", "It was dark."),
        ("", "."),
    ],
)
def test_a_question_becomes_what_yes_asserts(question, asserted):
    assert statement(question) == asserted


def test_only_a_phrase_needs_its_question():
    assert option_statement("Where is it?", "On the left") == "Where is it? On the left"
    assert option_statement("What happens?", "A bus turns left.") == "A bus turns left."
    assert untimed("Between <1.0 seconds> and <2.5 seconds>, a bus turns.") == "A bus turns."


def test_a_claim_is_as_likely_as_its_fact_is_sure():
    assert CHECKER.support("A crash occurs.", [CRASH]).probability == pytest.approx(0.95, abs=0.02)
    assert CHECKER.support("A crash occurs.", [replace(CALM, confidence=0.6)]).probability == pytest.approx(
        0.4, abs=0.02
    )


def test_facts_about_other_things_say_nothing_though_the_model_calls_them_contradictions():
    support = CHECKER.support("The weather is clear.", [CRASH, *DRIVE])
    assert (support.probability, support.fact) == (0.5, None)


def test_one_moment_proves_that_something_happens_and_disproves_that_it_never_does():
    assert CHECKER.support("The car comes to a stop.", DRIVE).probability > 0.9
    assert CHECKER.support("The car never stops.", DRIVE).probability < 0.1


def test_a_sentence_is_read_against_the_facts_of_its_own_times():
    assert CHECKER.contradiction("From <0.0 seconds> to <4.0 seconds> the car is stopped.", DRIVE) == DRIVE[0]
    assert CHECKER.contradiction("From <5.0 seconds> to <9.0 seconds> the car is stopped.", DRIVE) is None


def test_only_a_sure_fact_contradicts():
    assert CHECKER.contradiction("A van hits a bus.", [CALM]) == CALM
    assert CHECKER.contradiction("A van hits a bus.", [replace(CALM, confidence=0.8)]) is None


def test_free_text_is_as_likely_as_its_least_likely_sentence():
    item, facts = make_item("open_qa", "What happens?"), [CALM, measured("clear")]
    assert answer_support(CHECKER, item, "The sky is clear. Birds sing.", facts).probability > 0.9
    assert answer_support(CHECKER, item, "It is clear. At 00:02 a van hits a bus.", facts).fact == CALM


def test_the_sheet_gives_the_setting_and_then_events_by_time():
    lines = fact_sheet([CRASH, DRIVE[0], measured("clear", confidence=0.6)], FactSettings()).splitlines()
    assert lines[1:] == [
        "The weather is clear. (60%)",
        "From <0.0 seconds> to <4.0 seconds> the camera car slows down. (95%)",
        "At <4.0 seconds> two vehicles collide on the left of the picture. (95%)",
    ]


def test_a_tight_budget_keeps_the_event_whatever_the_order_of_the_facts():
    facts = [*(measured("slows down", start=at, end=at + 1) for at in range(500)), replace(CRASH, confidence=0.6)]
    sheet = fact_sheet(facts, FactSettings(tokens=80))
    assert "collide" in sheet
    assert len(sheet) <= 3 * 80
    assert sheet == fact_sheet(facts[::-1], FactSettings(tokens=80))


def test_each_view_of_a_clip_has_its_own_key_and_frames_alone_keep_theirs():
    clip = make_clip()
    views = [as_seen({"a.mp4": clip}, [CRASH], sees, FactSettings())["a.mp4"] for sees in ("frames", "facts", "both")]
    assert views[0] == clip
    assert [(bool(view.facts), view.shows_frames) for view in views] == [(False, True), (True, False), (True, True)]
    assert len({view.key for view in views}) == 3
    assert {view.frames_key for view in views} == {clip.key}


def test_a_model_that_cannot_be_loaded_is_named_with_its_setting(tmp_path):
    reader = ModelReader(FactSettings(entailment_model=str(tmp_path)), Stores(tmp_path))
    with pytest.raises(RorError, match=r"facts\.entailment_model"):
        reader.entailment(["It rains."], "It is wet.")


@pytest.mark.slow
def test_the_real_models_read_negation_and_direction_and_each_pair_once(tmp_path, monkeypatch):
    def answers(reader):
        def best(question, options, fact):
            supports = outcome_support(Checker(reader, 0.85), question, options, [fact])
            return max(supports, key=lambda outcome: supports[outcome].probability)

        ways = ("A man walks across from left to right.", "A man walks across from right to left.")
        return [
            *(best("Is the recording free of crashes?", (), fact) for fact in (CALM, CRASH)),
            best("Which way does he go?", ways, measured("right to left")),
        ]

    assert answers(ModelReader(FactSettings(), Stores(tmp_path))) == ["Yes", "No", "B"]
    monkeypatch.setattr(ModelReader, "_classify", lambda *_: pytest.fail("a stored pair was read again"))
    assert answers(ModelReader(FactSettings(), Stores(tmp_path))) == ["Yes", "No", "B"]


@pytest.fixture(scope="module")
def real_checker():
    return Checker(ModelReader(FactSettings(), None), 0.85)


def seen(topic, value, *kinds):
    parties = tuple(map(Party, kinds))
    return Fact("a.mp4", topic, value, 0, 10, 0.9, sentence(topic, value, parties), parties=parties)


NEAR_MISS, BRAKING = seen("hazard", "near miss"), seen("hazard", "hard braking")
WALKER = [seen("road user", "pedestrian"), seen("crossing", "from the left")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "facts", "yes"),
    [
        ("Is there a collision?", [CALM, NEAR_MISS], False),
        ("Is there a collision?", [CALM, BRAKING], False),
        ("Is there a collision?", [CRASH, NEAR_MISS], True),
        ("Is a pedestrian struck by a vehicle?", [CALM, *WALKER], False),
        ("Is anyone run over?", [CALM, *WALKER], False),
        ("Does the car hit a pedestrian?", [seen("collision", "ego", "pedestrian"), *WALKER], True),
        ("Does the car hit a pedestrian?", [seen("collision", "collision", "car", "bus"), *WALKER], False),
        ("Do the vehicles make contact?", [CALM], False),
        ("Do the vehicles make contact?", [CRASH], True),
        ("Do any two road users make contact?", [CALM], False),
        ("Do any two road users make contact?", [CRASH], True),
        ("Is a car T-boned?", [CALM, seen("road user", "car")], False),
        ("Is a collision narrowly avoided?", [CALM, NEAR_MISS], True),
        ("Is there a near miss?", [CALM, BRAKING], False),
        ("Does the car brake hard?", [CALM, NEAR_MISS], False),
        ("Does the car brake hard?", [CALM, NEAR_MISS, BRAKING], True),
    ],
)
def test_the_real_models_take_no_event_for_one_of_another_kind(real_checker, question, facts, yes):
    assert (outcome_support(real_checker, question, (), facts)["Yes"].probability > 0.5) == yes


@pytest.mark.slow
@pytest.mark.parametrize("question", ["Does a car catch fire?", "Does a truck overturn?", "Does a police car arrive?"])
def test_that_someone_is_in_view_does_not_show_what_they_do(real_checker, question):
    facts = [CALM, seen("road user", "car"), seen("road user", "lorry")]
    support = outcome_support(real_checker, question, (), facts)["Yes"]
    assert (support.probability, support.fact) == (0.5, None)
    assert outcome_support(real_checker, "Is there a truck?", (), facts)["Yes"].probability > 0.8


def test_a_doubted_all_clear_points_to_where_the_crash_would_be():
    doubted = replace(CALM, confidence=0.3, x=0.9)
    assert CHECKER.support("They collide on the right.", [doubted]).probability == pytest.approx(0.7, abs=0.02)
    assert CHECKER.support("They collide on the left.", [doubted]).probability < 0.1


def test_a_turn_says_nothing_of_the_speed():
    assert CHECKER.support("The car never stops.", [DRIVE[0], measured("turns left")]).probability > 0.6


def test_one_road_user_in_view_does_not_refute_another():
    assert CHECKER.support("A bus is in view.", [measured("A bus is in view")]).probability > 0.9
    assert CHECKER.support("A bus is in view.", [measured("A lorry is in view")]).probability < 0.5
    assert CHECKER.contradiction("A bus is in view.", [measured("A lorry is in view")]) is None


def test_where_perception_looked_and_reported_no_hazard_there_is_probably_none():
    assert CHECKER.support("There is a near miss.", [CALM]).probability == pytest.approx(0.2, abs=0.1)
    assert CHECKER.support("There is a near miss.", DRIVE).probability == 0.5


def test_one_moment_does_not_prove_what_must_hold_of_all():
    claim = statement("Is the car at a stop throughout the video?")
    assert CHECKER.support(claim, DRIVE).probability < 0.1
    assert CHECKER.support(claim, DRIVE[1:]).probability > 0.9
