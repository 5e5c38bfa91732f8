import pytest

from ror_assets.project.settings.traces import Floors
from ror_assets.reasoning.traces.form import compose, sections
from ror_assets.reasoning.traces.validator import faults
from ror_assets_tests.scripted import make_item

PARTS = {
    "scene": "A wet two-lane road at dusk, with a van and a cyclist.",
    "query": "I need to find out whether any car comes to a halt.",
    "evidence": "<1.0 seconds> A grey car approaches the line.\n<4.5 seconds> It stands still.",
    "reason": "The car stays in one place while the cyclist goes past it.",
    "conclusion": "A grey car does halt at the line. The answer is Yes.",
}
MCQ = make_item("mcq", "What halts?", "B", options=("A van", "A car"))
WHEN = make_item("temporal_localization", "When?", '{"start": "00:01.00", "end": "00:04.50"}')
OPEN = make_item("open_qa", "What happens?", "The car stays in one place.")
EXPLAINED = make_item("bcq_openended", answer="Yes. The car stays in one place.")
LEAD = "All of this points one way, and only one way. "


def rules(item=None, text=None, **changes):
    parts = {name: part for name, part in (PARTS | changes).items() if part is not None}
    return [fault.split(":")[0] for fault in faults(text or compose(parts), item or make_item(), 10.0, Floors())]


def test_a_sound_trace_passes_and_parses_back():
    assert rules() == []
    assert sections(compose(PARTS)) == PARTS


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"query": None}, "missing tag"),
        ({"reason": "The car stays in one place, so yes </think> it has halted."}, "misplaced tag"),
        ({"scene": "A wet road."}, "short section"),
        ({"evidence": " ".join(f"<{second}.0 seconds>" for second in range(9))}, "short section"),
        ({"evidence": "A grey car approaches the line and stands still."}, "no time"),
        ({"reason": "At <12.0 seconds> the car stays in one place by the line."}, "time outside the clip"),
        ({"reason": "According to the provided captions, the car halts at the line."}, "invisible source"),
        ({"conclusion": LEAD + "The answer is No."}, "changed outcome"),
        ({"conclusion": "No, nothing halts anywhere in the video. The answer is Yes."}, "changed outcome"),
        ({"conclusion": LEAD}, "changed outcome"),
    ],
)
def test_each_fault_is_named(changes, rule):
    assert rules(**changes) == [rule]


def test_sections_must_keep_their_order():
    assert rules(text=compose(dict(reversed(PARTS.items())))) == ["misplaced tag"]


@pytest.mark.parametrize("item", [OPEN, EXPLAINED])
def test_the_gold_text_may_not_be_repeated_in_any_case_or_punctuation(item):
    assert rules(item) == ["copied answer"]
    assert rules(item, reason="The grey car does not move while the cyclist goes past.") == []


@pytest.mark.parametrize(
    ("item", "right", "wrong"),
    [
        (MCQ, "Answer: B", "The answer is A."),
        (
            WHEN,
            "The answer is from <1.0 seconds> to <4.5 seconds>.",
            "The answer is from <1.0 seconds> to <6.0 seconds>.",
        ),
    ],
)
def test_letters_and_intervals_are_frozen_too(item, right, wrong):
    assert rules(item, conclusion=LEAD + right) == []
    assert rules(item, conclusion=LEAD + wrong) == ["changed outcome"]
