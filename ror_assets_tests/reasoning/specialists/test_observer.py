from dataclasses import replace

import pytest

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intervals import intended_interval, write_interval
from ror_assets.dataset.items import RawItem
from ror_assets.reasoning.specialists.observer.casebook import write_casebook
from ror_assets.reasoning.specialists.observer.specialist import observe
from ror_assets_tests.scripted_reader import measured, scripted_checker

CRASH, CALM = measured("collide on the left", start=3, end=7, at=4.0), measured("No collision")
RIGHTWARDS, LEFTWARDS = measured("left to right", start=2, end=5), measured("right to left", start=1, end=8)
NOBODY = measured("No pedestrian crosses")
CLEAR, SNOW, STREET, PARK = map(measured, ("clear", "snow", "is a street", "car park"))


def answer(task, question, facts, taught=()):
    """`taught` holds each training video's facts and answer, and its question if that is another."""
    raw = [
        RawItem(f"i{at}", f"{at}.mp4", task, (*asked, question)[0], gold) for at, (_, gold, *asked) in enumerate(taught)
    ]
    known = [replace(fact, video_id=f"{at}.mp4") for at, (its, *_) in enumerate(taught) for fact in its]
    durations = {item.video_id: 10.0 for item in raw} | {"a.mp4": 10.0}
    casebook = write_casebook(canonicalise(raw, durations), known, durations)
    asked = canonicalise([RawItem("asked", "a.mp4", task, question)], durations)
    (candidate,) = observe(casebook, {"holdout": asked}, facts, durations, scripted_checker())
    return candidate


def test_it_answers_with_no_training_and_shows_the_fact():
    found = answer("bcq", "Is there a crash?", [CLEAR, CRASH])
    assert (found.answer, found.trace) == ("Yes", "At <4.0 seconds> two vehicles collide on the left of the picture.")
    assert found.confidence == pytest.approx(0.95, abs=0.02)
    where = "Where do they collide?\nA. On the right\nB. On the left\nC. There is no collision"
    assert [answer("mcq", where, [fact]).answer for fact in (CRASH, CALM)] == ["B", "C"]


def test_a_question_of_the_opposite_sense_is_not_answered_from_the_training_one():
    taught = [([CRASH], "Yes", "Does it pass with a crash?")] * 4
    assert answer("bcq", "Does it pass without a crash?", [CRASH], taught).answer == "No"


@pytest.mark.parametrize("task", ["bcq", "bcq_openended", "open_qa", "temporal_localization"])
def test_it_says_when_it_only_guesses(task):
    found = answer(task, "Is the driver singing?", [CLEAR, CRASH])
    assert (found.confidence, found.trace) == (0, "")
    assert found.answer


def test_a_fact_that_training_shows_to_mislead_gives_way_to_the_usual_answer():
    taught = [([fact], "Yes") for fact in (CLEAR, SNOW) * 5]
    assert answer("bcq", "Is the weather clear?", [SNOW]).answer == "No"
    assert answer("bcq", "Is the weather clear?", [SNOW], taught).answer == "Yes"


def test_it_learns_a_link_that_no_reading_gives():
    taught = [([SNOW], "Yes"), ([CLEAR], "No")] * 5
    assert [answer("bcq", "Are chains needed?", [fact], taught).answer for fact in (SNOW, CLEAR)] == ["Yes", "No"]


def test_an_option_is_followed_to_its_new_letter():
    taught = [([CLEAR], "A", "Which bird?\nA. A crow\nB. A gull"), ([CLEAR], "B", "Which bird?\nA. A gull\nB. A crow")]
    assert answer("mcq", "Which bird?\nA. A gull\nB. An owl\nC. A crow", [CLEAR], taught * 3).answer == "C"


def test_it_localises_the_longest_or_the_first_of_what_is_asked_about():
    drive = [
        measured("slows down", start=0, end=1),
        measured("speeds up", start=1, end=7),
        measured("slows down", start=7),
    ]
    found = [
        answer("temporal_localization", f"When does the car {what}?", drive)
        for what in ("slow down", "first slow down")
    ]
    assert [intended_interval(one.answer) for one in found] == [(7, 10), (0, 1)]


def test_it_learns_where_annotators_let_an_event_start_and_end():
    taught = [([replace(CRASH, at=at)], write_interval(at - 0.5, at + 1)) for at in (2, 5, 8)]
    nearest_miss = replace(CALM, at=9.5)
    found = [answer("temporal_localization", "When is the crash?", [fact], taught) for fact in (CRASH, nearest_miss)]
    assert [intended_interval(one.answer) for one in found] == [(3.5, 5), (9, 10)]


@pytest.mark.parametrize("facts", [[CRASH], [CLEAR]], ids=["the fact misleads", "nothing was measured"])
def test_times_that_training_bears_out_are_no_guess_for_the_judge_to_overrule(facts):
    taught = [([replace(CRASH, start=at - 1, end=at + 1, at=at)], write_interval(0, 4)) for at in (2, 5, 8)]
    found = answer("temporal_localization", "When is the crash?", facts, taught)
    assert (intended_interval(found.answer), found.confidence) == ((0, 4), 1)


def test_an_open_answer_joins_phrases_that_no_training_answer_had_together():
    said = "The clip shows a {} in {} weather.".format
    taught = [
        ([STREET, CLEAR], said("street", "clear")),
        ([STREET, SNOW], said("street", "snowy")),
        ([PARK, CLEAR], said("parking lot", "clear")),
    ]
    assert answer("scene_description", "Describe it.", [PARK, SNOW], taught * 3).answer == said("parking lot", "snowy")


def test_times_come_from_the_question_and_the_facts_and_never_from_another_video():
    story = "Between 00:02.00 and 00:05.00, a pedestrian crosses from {}."
    taught = [([RIGHTWARDS], story.format("left to right")), ([LEFTWARDS], story.format("right to left"))]
    found = answer("video_summarization", "Summarize.", [replace(LEFTWARDS, start=1.5, end=8.2)], taught * 3)
    assert found.answer == "Between 00:01.50 and 00:08.20, a pedestrian crosses from right to left."
    taught = [
        ([NOBODY], f"Nobody crosses by 00:0{at}.00.", f"What happened between 00:01 and 00:0{at}.00?")
        for at in (3, 4, 5)
    ]
    found = answer("temporal_description", "What happened between 00:02 and 00:07.25?", [NOBODY], taught)
    assert found.answer == "Nobody crosses by 00:07.25."


def test_another_videos_story_is_never_told():
    stories = ("A taxi hits a van.", "One tram collides with scaffolding.", "Two lorries crash head on.")
    taught = [*(([CRASH], story) for story in stories), *[([CALM], "Nothing collides today.")] * 3]
    assert answer("video_summarization", "What happens?", [CALM], taught).answer == "Nothing collides today."
    told = answer("video_summarization", "What happens?", [CRASH], taught).answer
    assert told == "At 00:04 two vehicles collide on the left of the picture."


def test_a_habit_gives_way_to_a_sure_fact_that_training_never_met():
    taught = [([CALM, CLEAR], "The day is clear. No collision occurs.")] * 6
    told = answer("video_summarization", "Summarize.", [CRASH, CLEAR], taught).answer
    assert told == "The day is clear. At 00:04 two vehicles collide on the left of the picture."


def test_an_unreadable_video_still_gets_answers_fit_to_submit():
    raw = [
        RawItem(task, "gone.mp4", task, "When is the crash?") for task in ("bcq", "temporal_localization", "open_qa")
    ]
    found = observe(write_casebook([], [], {}), {"submission": canonicalise(raw, {})}, [], {}, scripted_checker())
    assert [(bool(one.answer), one.saw_video, one.confidence) for one in found] == [(True, False, 0)] * 3


def test_a_colour_is_named_only_if_it_was_measured_or_is_always_there():
    said = "The {} car runs the red light and crashes.".format
    taught = [([CRASH], said(colour)) for colour in ("red", "blue", "green", "red")]
    assert (
        answer("video_summarization", "Summarize.", [CRASH], taught).answer == "The car runs the red light and crashes."
    )
    blue = replace(CRASH, text="A blue car and a bus collide on the left of the picture.")
    assert answer("video_summarization", "Summarize.", [blue], taught).answer == said("blue")


def test_no_habit_invents_a_crash_that_was_surely_not_measured():
    taught = [([CALM], "A van hits a bus.")] * 6
    assert answer("video_summarization", "Summarize.", [CALM], taught).answer == "No collision occurs."
