import re

import pytest

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_annotations
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import SpecialistSettings
from ror_assets.reasoning.specialists.candidates import answer_items
from ror_assets.reasoning.specialists.lessons import lessons_for
from ror_assets.reasoning.specialists.weighing import as_taught
from ror_assets.reasoning.traces.records import Trace
from ror_assets.vlm.interface import Abilities, Reply
from ror_assets.vlm.reply_store import StoredModel
from ror_assets_tests.scripted import ScriptedModel, make_clip, make_item

CLIPS = {"a.mp4": make_clip()}
SCENE = make_item("scene_description", "Describe the road.", "A wet junction.")
SUMMARY = make_item("video_summarization", "Summarize it.", "A van stops.")
MCQ = make_item("mcq", "What stops?", "C", options=("A bus.", "A car.", "A van.", "A tram."))
TIMED = make_item(
    "causal_linkage",
    "What follows from 00:04.83?",
    "At 00:04.83 it stops.",
    canonical_stem="What follows from <4.8 seconds>?",
    canonical_answer="At <4.8 seconds> it stops.",
    reasoning="It slows.",
)


class WordOverlap:
    def f1(self, candidates, references):
        return [len(set(a.split()) & set(b.split())) for a, b in zip(candidates, references, strict=True)]


def answers(style, model, items, clips=CLIPS, **settings):
    settings = {"confidence": False} | settings
    found = answer_items("it", style, model, {"holdout": items}, clips, AnsweringSettings(**settings), WordOverlap(), 0)
    assert len(found) == len(items)
    return [next(one for one in found if one.item_id == item.item_id) for item in items]


def replying(*replies, **options):
    queue = iter(replies)
    return ScriptedModel(lambda clip, request: next(queue), **options)


def lessons(target, items, traces=(), clips=CLIPS):
    return lessons_for(target, items, {trace.item_id: trace for trace in traces}, clips)


def test_reason_sees_canonical_times_and_answers_in_the_golds_spelling():
    trace = Trace(TIMED.item_id, "a.mp4", TIMED.task, "<scene>Wet.</scene>", True, 1)
    (target,) = lessons("trace", [TIMED], [trace])[0].targets
    assert (target.prompt, target.thinking) == ("What follows from <4.8 seconds>?", "<scene>Wet.</scene>")
    assert target.answer == "At 00:04.83 it stops."
    assert lessons("trace", [TIMED])[0].targets[0].thinking == "It slows."


def test_recite_learns_text_as_written_with_scene_and_summary_as_one_target():
    plain, merged = lessons("answer", [SUMMARY, TIMED, SCENE])[0].targets
    assert (plain.prompt, plain.answer, plain.thinking) == (TIMED.stem, TIMED.answer, None)
    assert merged.answer == "<scene>A wet junction.</scene>\n<summary>A van stops.</summary>"


def test_only_a_blind_specialist_learns_from_missing_videos():
    items = [TIMED, make_item(video_id="lost.mp4")]
    assert [lesson.clip for lesson in lessons("answer", items)] == [CLIPS["a.mp4"]]
    assert [lesson.clip for lesson in lessons("answer", items, clips=None)] == [None, None]


def parrot(taught):
    known = {(lesson.clip.key, target.prompt): target for lesson in taught for target in lesson.targets}

    def reply(clip, request):
        target = known[clip.key, request.prompt]
        assert request.thinking == (target.thinking is not None)
        return Reply(target.answer, target.thinking or "")

    return ScriptedModel(reply)


@pytest.mark.parametrize("style", ["trace", "answer"])
def test_a_specialist_that_knows_its_lessons_by_heart_gives_the_gold_answers(style, shared):
    items = canonicalise(read_annotations(shared / "street-qa/train"), {})
    clips = {item.video_id: make_clip(item.video_id, 60) for item in items}
    found = answers(style, parrot(lessons(style, items, clips=clips)), items, clips)
    assert [one.answer for one in found] == [item.answer for item in items]


@pytest.mark.parametrize(
    "items", [[SCENE], [SUMMARY], [SCENE, SUMMARY, make_item(SCENE.task, "And the sky?", "Grey.")]]
)
def test_any_number_of_scenes_and_summaries_is_sliced_back(items):
    model = parrot(lessons("answer", items))
    assert [one.answer for one in answers("answer", model, items)] == [item.answer for item in items]
    assert len(model.batches) == 1


@pytest.mark.parametrize(
    ("reply", "finishes"),
    [
        (Reply("<scene>Wet.</scene>\n<summary>It stops.", finish="length"), ["stop", "length"]),
        (Reply("<SCENE> Wet. <summary>It stops."), ["stop", "stop"]),
        (Reply("Wet.</scene><summary>It stops.</summary>"), ["stop", "stop"]),
    ],
)
def test_sections_are_sliced_despite_missing_tags(reply, finishes):
    found = answers("answer", replying(reply), [SCENE, SUMMARY])
    assert [(one.answer, one.finish) for one in found] == list(zip(["Wet.", "It stops."], finishes, strict=True))


@pytest.mark.parametrize("can_continue", [True, False])
def test_a_missing_summary_is_asked_for(can_continue):
    model = replying(Reply("<scene>Wet and", finish="length"), "It stops.", abilities=Abilities(start=can_continue))
    scene, summary = answers("answer", model, [SCENE, SUMMARY])
    assert (scene.answer, scene.finish, summary.answer, summary.finish) == ("Wet and", "length", "It stops.", "stop")
    again = model.requests[1]
    assert again.start == "<scene>Wet and</scene>\n<summary>" if can_continue else again.prompt == SUMMARY.stem


@pytest.mark.parametrize("finish", ["length", "stop"])
def test_a_think_block_that_never_closes_is_closed_and_the_answer_asked_for(finish):
    model = replying(Reply("", "<scene>Wet. At <1.5", finish), "\n\nAt <4.8 seconds> it stops, until <6.0 seconds>.")
    (found,) = answers("trace", model, [TIMED], trace_tokens=100, answer_tokens=30)
    assert (found.answer, found.finish) == ("At 00:04.83 it stops, until 00:06.", "stop")
    assert found.trace == "<scene>Wet. At <1.5"
    assert [one.max_tokens for one in model.requests] == [130, 30]
    assert model.requests[1].start == "<scene>Wet.</scene>\n</think>"


def test_silence_after_the_closed_block_is_asked_once_more_without_thinking():
    model = replying(Reply("", "<scene>Wet.</scene>\n<query>Wh", "length"), "", "It stops.")
    assert answers("trace", model, [TIMED])[0].answer == "It stops."
    asked = [(request.thinking, request.start) for request in model.requests]
    assert asked == [(True, ""), (True, "<scene>Wet.</scene>\n</think>"), (False, "")]


def test_an_answer_that_thinking_left_no_room_for_is_continued():
    model = replying(Reply("It stops at", "Wet.", "length"), " the light.")
    assert answers("trace", model, [TIMED])[0].answer == "It stops at the light."
    assert model.requests[1].start == "Wet.\n</think>\n\nIt stops at"


def test_a_model_that_cannot_continue_is_asked_again_without_thinking():
    model = replying(Reply("", "Wet and", "length"), "It stops.", abilities=Abilities(start=False))
    assert answers("trace", model, [TIMED])[0].answer == "It stops."
    assert (model.requests[1].start, model.requests[1].thinking) == ("", False)


@pytest.mark.parametrize(
    "replies",
    [
        ["Wet.</think> <answer>It stops.</answer>"],
        ["<reason>It is wet.</reason>\nIt stops.\n<conclusion>So it"],
        ["<scene>Wet.</scene><evidence>\n<1.0 seconds> A van", "<reason>Wet.</reason> It stops."],
    ],
)
def test_no_trace_or_tag_reaches_an_answer(replies):
    assert answers("trace", replying(*replies), [TIMED])[0].answer == "It stops."


@pytest.mark.parametrize(
    ("item", "odds", "answer"), [(MCQ, (0.1, 0.2, 0.6, 0.1), "C"), (make_item(), (0.3, 0.7), "No")]
)
def test_a_reply_that_names_no_option_is_settled_by_choice(item, odds, answer):
    model = ScriptedModel(lambda clip, request: "Hard to say.", lambda clip, choice: odds)
    assert answers("base", model, [item])[0].answer == answer
    assert answers("base", model, [item], settle_by_choice=False)[0].answer == ""


def test_an_item_without_its_video_is_answered_and_marked():
    model = replying("Yes")
    (found,) = answers("answer", model, [make_item()], clips={})
    assert (found.answer, found.saw_video, model.batches[0].clip) == ("Yes", False, None)


def test_votes_over_permuted_options_outweigh_a_liking_for_one_place():
    def reply(clip, request):
        van = re.search(r"([A-D])\. A van", request.prompt)[1]
        return "A" if van == "C" else van

    assert answers("answer", ScriptedModel(reply), [MCQ])[0].answer == "A"
    assert answers("answer", ScriptedModel(reply), [MCQ], votes=4)[0].answer == "C"
    assert answers("answer", ScriptedModel(lambda clip, request: "A van."), [MCQ], votes=8)[0].answer == "C"


def test_options_that_name_each_other_are_not_permuted():
    item = make_item("mcq", options=("A bus.", "A car.", "None of the above."))
    assert answers("answer", replying("C"), [item], votes=3)[0].answer == "C"


def test_the_most_central_finished_sample_is_kept():
    cut_off = Reply("red van stops here now and", finish="length")
    model = replying("a bus turns", "red van waits", cut_off, "red van stops here", "it stops here")
    assert answers("answer", model, [TIMED], samples=5)[0].answer == "red van stops here"
    assert [request.temperature for request in model.requests] == [0, 0.7, 0.7, 0.7, 0.7]
    assert len({request.seed for request in model.requests}) == 5


@pytest.mark.parametrize("style", ["trace", "answer", "base"])
def test_order_sharding_and_the_reply_store_change_no_answer(style, tmp_path):
    items = [make_item(one.task, one.stem, video_id=video) for video in "abc" for one in (SCENE, SUMMARY, TIMED)]
    clips = {video: make_clip(video) for video in "abc"}

    def reply(clip, request):
        return Reply("", "Hm") if request.thinking and not request.start else f"{clip.key} {request.seed}."

    def run(model, asked):
        return answers(style, model, asked, clips, samples=3)

    plain = run(ScriptedModel(reply), items)
    stored = StoredModel(ScriptedModel(reply), tmp_path)
    assert run(stored, items[3:6]) == plain[3:6]
    assert run(stored, items[::-1])[::-1] == plain
    again = StoredModel(ScriptedModel(), tmp_path)
    assert (run(again, items), again.asked) == (plain, 0)


@pytest.mark.parametrize(("clips_at_once", "visits"), [(1, "aaabbb"), (8, "ababab")])
def test_later_rounds_follow_each_clip_locally_and_run_together_on_a_server(clips_at_once, visits):
    model = ScriptedModel(
        lambda clip, request: "Hard to say." if request.start else Reply("", "Hm", "length"),
        lambda clip, choice: (0.9, 0.1) if clip.video.video_id == "a" else (0.1, 0.9),
        Abilities(clips_at_once=clips_at_once),
    )
    clips = {video: make_clip(video) for video in "ab"}
    found = answers("trace", model, [make_item(video_id=video) for video in clips], clips)
    assert [one.answer for one in found] == ["Yes", "No"]
    assert "".join(batch.clip.video.video_id for batch in model.batches) == visits


def test_a_liking_for_the_first_letter_cancels_over_the_orders():
    def pick(clip, choice):
        van = re.search(r"([A-D])\. A van", choice.prompt)[1]
        return tuple(0.1 + 0.4 * (letter == "A") + 0.2 * (letter == van) for letter in choice.options)

    (found,) = answers("answer", ScriptedModel(lambda clip, request: "A", pick), [MCQ], confidence=True, votes=4)
    assert found.probabilities == pytest.approx((0.2, 0.2, 0.4, 0.2))


def test_a_small_model_chooses_by_the_text_that_it_was_taught():
    model = ScriptedModel(pick=lambda clip, choice: (0.1, 0.2, 0.6, 0.1), abilities=Abilities(scores_text=True))
    (found,) = answers("answer", model, [MCQ], choose_by="text")
    assert (found.answer, found.confidence) == ("C", 0.6)
    taught = as_taught([MCQ], AnsweringSettings(choose_by="text"), ModelSettings(name="small"))
    ((target,),) = [
        one.targets for one in lessons_for(SpecialistSettings(model="", target="answer"), taught, {}, CLIPS)
    ]
    assert [(choice.prompt, choice.options[2]) for choice in model.requests] == [(target.prompt, target.answer)]


def test_a_server_that_cannot_score_text_writes_its_letter():
    assert answers("answer", replying("B"), [MCQ], choose_by="text")[0].answer == "B"
