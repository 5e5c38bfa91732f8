from dataclasses import replace

from ror_assets.project.settings.traces import TraceSettings
from ror_assets.reasoning.traces.figures import rouge_l, trace_figures
from ror_assets.reasoning.traces.form import compose
from ror_assets.reasoning.traces.support import contradicted_by_video
from ror_assets.reasoning.traces.writer import write_traces
from ror_assets.vlm.interface import Abilities
from ror_assets_tests.reasoning.traces.test_validator import PARTS
from ror_assets_tests.scripted import ScriptedModel, make_clip, make_item

CLIPS = {"a.mp4": make_clip()}
ORIGINAL = "The road is wet. From <2.0 seconds> to <4.0 seconds> a car brakes. At <60.0 seconds> it leaves."
ITEM = make_item(reasoning=ORIGINAL)
WHOLE = TraceSettings(style="whole", retries=2, check_truth=False)


def write(model, settings, items=(ITEM,)):
    return write_traces(model, items, CLIPS, settings, seed=0)


def test_a_capable_writer_thinks_and_sees_the_task_the_gold_and_the_original():
    clocked = PARTS | {"evidence": PARTS["evidence"].replace("<4.5 seconds>", "00:04.50")}
    model = ScriptedModel(lambda clip, request: f"Here it is:\n{compose(clocked)}", abilities=Abilities(thinking=True))
    (trace,) = write(model, WHOLE)
    assert (trace.accepted, trace.attempts, trace.text) == (True, 1, compose(PARTS))
    (request,) = model.requests
    assert request.thinking
    assert all(part in request.prompt for part in ("bcq", ITEM.stem, ORIGINAL, "The answer is Yes."))


def test_a_rejected_trace_is_tried_again_with_the_reason():
    short = compose(PARTS | {"scene": "Wet."})
    model = ScriptedModel(lambda clip, request: compose(PARTS) if "<scene> has 1 words" in request.prompt else short)
    (trace,) = write(model, WHOLE)
    assert (trace.accepted, trace.attempts) == (True, 2)


def test_after_the_last_retry_the_original_is_kept_and_marked():
    (trace,) = write(ScriptedModel(lambda clip, request: ""), WHOLE)
    assert (trace.accepted, trace.attempts, trace.text) == (False, 3, ORIGINAL)
    assert trace.faults[0].startswith("missing tag")


def test_rouge_l_matches_a_worked_example():
    # Lin (2004): the longest common subsequence is "police the gunman", 3 of 4 words on each side.
    assert rouge_l("police kill the gunman", "Police killed the gunman.") == 0.75


def test_the_figures_compare_the_original_with_what_is_taught():
    item = make_item(reasoning="A car stops.")
    traces = write(ScriptedModel(lambda clip, request: compose(PARTS)), WHOLE, [item])
    figures = {one.measure: (one.before, one.after) for one in trace_figures([item], traces)}
    assert figures["share accepted"] == (None, 1)
    assert figures["median anchored observations"] == (0, 2)
    assert figures["share with no time"] == (1, 0)


def test_a_gold_answer_is_flagged_only_when_the_model_doubts_it_both_ways():
    def pick(clip, choice):
        agrees = ("support" in choice.prompt) != ("bus" in choice.prompt)
        return (0.9, 0.1) if agrees else (0.1, 0.9)

    items = [make_item(), make_item(stem="Does a bus stop?")]
    assert [one.item_id for one in contradicted_by_video(ScriptedModel(pick=pick), items, CLIPS)] == [items[1].item_id]
    assert contradicted_by_video(ScriptedModel(pick=lambda clip, choice: (0.05, 0.95)), items, CLIPS) == []


def test_whole_traces_of_many_clips_are_asked_for_in_one_call(monkeypatch):
    model, calls = ScriptedModel(lambda clip, request: compose(PARTS)), []
    generate = model.generate
    monkeypatch.setattr(model, "generate", lambda batches: calls.append(len(batches)) or generate(batches))
    clips = {f"{name}.mp4": make_clip(f"{name}.mp4") for name in "abc"}
    write_traces(model, [replace(ITEM, item_id=name, video_id=name) for name in clips], clips, WHOLE, seed=0)
    assert calls == [3]
