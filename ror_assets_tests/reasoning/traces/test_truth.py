import pytest

from ror_assets.project.settings.traces import TraceSettings
from ror_assets.reasoning.traces.form import compose, sections
from ror_assets.reasoning.traces.support import contradicted_by_facts
from ror_assets.reasoning.traces.truth import Grounds, untruths
from ror_assets.reasoning.traces.writer import write_traces
from ror_assets_tests.reasoning.traces.test_validator import PARTS
from ror_assets_tests.scripted import ScriptedModel, make_clip, make_item
from ror_assets_tests.scripted_reader import measured, scripted_checker

SETTING = "The video shows a long street with 3 lanes and trees."
SLOWING = "From <1.0 seconds> to <4.0 seconds> the car in front of the bus slows down."
STOPS = make_item(stem="Does the car come to a stop?", reasoning=f"{SETTING} {SLOWING}")
CALM = make_item(stem="Is there a crash?", answer="No", reasoning=STOPS.reasoning)
MOMENT = make_item(stem="Is there a crash at <2.0 seconds>?", answer="No")
FACTS = [measured("clear"), measured("No pedestrian crosses", confidence=0.6)]
ASSEMBLED = TraceSettings(style="assembled", check_truth=True)


@pytest.mark.parametrize(
    ("item", "section", "sentence", "rule"),
    [
        (STOPS, "reason", "The car never stops.", "contradicts the answer"),
        (STOPS, "evidence", SLOWING, None),
        (CALM, "reason", "At <2.0 seconds> the car hits a bus.", "contradicts the answer"),
        (MOMENT, "reason", "At <2.0 seconds> the car hits a bus.", "contradicts the answer"),
        (MOMENT, "reason", "At <6.0 seconds> the car hits a bus.", None),
        (CALM, "query", "Whether the car hits a bus.", None),
        (CALM, "scene", "Snow is falling.", "contradicts a fact"),
        (CALM, "scene", "A pedestrian crosses from left to right.", None),
        (CALM, "reason", "It drives at 40 km/h.", "invented number"),
        (CALM, "scene", "There are five lanes.", "invented number"),
        (CALM, "scene", "There are three lanes at <7.5 seconds>.", None),
        (CALM, "evidence", "<2.0 seconds> A dog barks.", "unfounded evidence"),
    ],
)
def test_the_rules_of_truth(item, section, sentence, rule):
    found = untruths(compose({section: sentence}), item, Grounds(scripted_checker(), {"a.mp4": FACTS}))
    assert [fault.partition(":")[0] for fault in found] == ([rule] if rule else [])


def write(item, facts, settings=ASSEMBLED, model=None):
    (trace,) = write_traces(model, [item], {"a.mp4": make_clip()}, settings, 0, facts, scripted_checker())
    return trace


def test_an_untrue_trace_is_tried_again_with_the_reason():
    true = PARTS | {"scene": SETTING, "evidence": SLOWING, "reason": SLOWING}
    untrue = true | {"scene": "Snow is falling on all the roofs and all the trees."}
    model = ScriptedModel(lambda clip, request: compose(true if "contradicts a fact" in request.prompt else untrue))
    trace = write(STOPS, FACTS, TraceSettings(style="whole", check_truth=True), model)
    assert (trace.accepted, trace.attempts) == (True, 2)


def test_an_assembled_trace_keeps_the_annotators_sentences_and_facts_only_fill_gaps():
    facts = [measured("speeds up", start=5, end=9), measured("left to right", start=2, end=3)]
    trace = write(CALM, facts)
    assert trace.accepted
    assert sections(trace.text)["scene"] == SETTING
    assert sections(trace.text)["evidence"].splitlines() == [
        SLOWING,
        "From <2.0 seconds> to <3.0 seconds> a pedestrian crosses in front of the car from left to right.",
    ]


def test_with_no_original_reasoning_a_trace_rests_on_the_facts_that_agree_with_the_answer():
    facts = [measured("clear"), measured("is a street"), measured("vehicles collide", at=4.0)]
    agreeing, denying = (write(make_item(stem=CALM.stem, answer=gold), facts) for gold in ("Yes", "No"))
    assert agreeing.accepted
    assert "At <4.0 seconds> two vehicles collide" in sections(agreeing.text)["evidence"]
    assert "collide" not in denying.text


def test_an_unsure_fact_that_the_gold_answer_confirms_is_the_reason():
    facts = [measured("clear"), measured("vehicles collide", at=4.0, confidence=0.7)]
    trace = write(make_item(stem=CALM.stem, answer="Yes"), facts)
    assert trace.accepted
    assert sections(trace.text)["reason"].startswith("At <4.0 seconds> two vehicles collide")


def test_the_audit_lists_gold_answers_that_a_sure_fact_contradicts():
    items = [make_item(stem=CALM.stem, answer="No", video_id=name) for name in ("sure", "unsure", "calm", "unmeasured")]
    facts = [
        measured("vehicles collide", "sure"),
        measured("vehicles collide", "unsure", 0.7),
        measured("No collision", "calm"),
    ]
    (finding,) = contradicted_by_facts(items, facts, scripted_checker())
    assert (finding.video_id, finding.defect, finding.rule) == ("sure", "contradiction", "facts")
    assert "collide" in finding.words
