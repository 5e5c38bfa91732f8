import pytest
from pydantic import ValidationError

from ror_assets.dataset.intake import read_questions
from ror_assets.errors import RorError
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.section import STORED
from ror_assets.project.stores import Stores
from ror_assets.reasoning.records import Calibration, Margin
from ror_assets.reasoning.specialists.models import Tuned
from ror_assets.reasoning.system import System, answer_with
from ror_assets.reasoning.system_formats import from_format_2
from ror_assets.reasoning.typed_questions import typed_question
from ror_assets.vlm import backends
from ror_assets.vlm.interface import Reply
from ror_assets_tests.reasoning.court import routes_for, shown
from ror_assets_tests.scripted import ScriptedModel, make_clip, make_item

TRACE = "<scene>Wet at <0.1 seconds>.</scene>\n<evidence>\n<0.2 seconds> A van slows.\nHm.\n<0.8 seconds> It stands."
FRAMES = FrameSettings(count=2, size=64)
SYSTEM = System(
    frames=FRAMES,
    specialists=[
        Tuned(
            name=name,
            model={"name": "small"},
            frames=FRAMES,
            answering={"confidence": False},
            target=target,
            adapter=f"adapters/{name}",
        )
        for name, target in (("reason", "trace"), ("recite", "answer"))
    ],
    judge_model={"name": "large"},
    judge={"model": "large", "policy": "calibrated"},
    routes=routes_for("recite", "reason"),
    calibration=Calibration((Margin("bcq", 1.0, 0.1, 9), Margin("mcq", None, 0, 2))),
)


@pytest.fixture
def models(monkeypatch):
    """Stands in for the back ends, and notes when each is opened and closed."""
    scripted = {
        "reason": ScriptedModel(lambda clip, ask: Reply("B" if "B. " in ask.prompt else "Yes", TRACE), identity="1"),
        "recite": ScriptedModel(lambda clip, ask: "B" if "B. " in ask.prompt else "No", identity="2"),
        "judge": ScriptedModel(pick=lambda clip, ask: tuple(0.9 if one == "Yes" else 0.1 for one in shown(ask))),
        "log": [],
    }

    def backend_for(settings, stores, adapter):
        model = scripted[adapter.name if adapter else "judge"]
        scripted["log"].append(adapter or settings.name)
        model.close = lambda: scripted["log"].append("closed")
        return model

    monkeypatch.setattr(backends, "backend_for", backend_for)
    return scripted


def test_a_system_survives_json_and_names_no_place_outside_its_folder():
    assert System.model_validate_json(SYSTEM.model_dump_json()) == SYSTEM
    with pytest.raises(ValidationError, match="inside the system's folder"):
        Tuned(name="reason", model={"name": "small"}, target="trace", adapter="../adapter")


def test_a_system_of_an_earlier_format_keeps_its_frames_its_settings_and_its_observer():
    old = SYSTEM.model_dump(mode="json") | {
        "frames": {"count": 3, "size": 96},
        "answering": {"answer_tokens": 9},
        "specialists": [{"name": "recite", "model": {"name": "small"}, "target": "answer", "adapter": "adapters/a"}],
        "casebook": {"cases": [], "facts": []},
    }
    recite, observer = System.model_validate(from_format_2(old), context=STORED).specialists
    assert (recite.frames, recite.sees) == (FrameSettings(count=3, size=96, spacing="even"), "frames")
    assert (recite.answering.answer_tokens, recite.answering.confidence) == (9, False)
    assert (recite.kind, str(recite.adapter), observer.name) == ("tuned", "adapters/a", "observe")
    assert from_format_2(from_format_2(old)) == from_format_2(old)


def test_a_system_answers_with_its_own_frames_and_policy_one_model_at_a_time(models, tmp_path):
    verdicts, candidates = answer_with(SYSTEM, tmp_path, Stores(tmp_path), [make_item()], {"a.mp4": make_clip()})
    assert [(one.policy, one.winner, one.answer) for one in verdicts] == [("calibrated", "reason", "Yes")]
    assert [one.answer for one in candidates] == ["Yes", "No"]
    assert models["log"][::2] == [tmp_path / "adapters/reason", tmp_path / "adapters/recite", "large"]
    assert models["log"][1::2] == ["closed"] * 3
    assert [(batch.clip.frames, len(batch.requests)) for batch in models["judge"].batches] == [(SYSTEM.frames, 2)]


def test_a_failing_server_is_not_passed_off_as_the_systems_answers(models, tmp_path):
    models["recite"].reply = lambda clip, request: Reply("", finish="error")
    with pytest.raises(RorError, match="small ended in an error"):
        answer_with(SYSTEM, tmp_path, Stores(tmp_path), [make_item()], {"a.mp4": make_clip()})


@pytest.mark.parametrize(
    ("question", "task"),
    [
        ("is there a crash", "bcq"),
        ("After the crash, does the van move or not?", "bcq"),
        ("Did the bus yield? Explain.", "bcq_openended"),
        ("Is the van red or blue?", "open_qa"),
        ("Who is at fault, do you think?", "open_qa"),
        ("Describe the van.", "open_qa"),
        ("When the light changes, what does the bus do?", "open_qa"),
        ("Can you describe the scene?", "scene_description"),
        ("What happens?", "video_summarization"),
        ("When does the van stop?", "temporal_localization"),
        ("What happens between 2 and 5 seconds?", "temporal_description"),
        ("How is the skid at 0:02 related to the crash at 0:05?", "causal_linkage"),
        ("Is it a) a bus b) a van", "mcq"),
        ("What stops?\nA. A bus.\nB. A van.\nExplain briefly.", "mcq_openended"),
    ],
)
def test_a_questions_task_is_told_from_its_wording(question, task):
    assert typed_question("a.mp4", question).task == task


def test_real_test_questions_are_taken_for_their_tasks(shared):
    questions = read_questions(shared / "tar/test/test.json")
    assert [item.question for item in questions if typed_question("", item.question).task != item.task] == []


def test_a_typed_question_has_the_limit_of_one_in_a_file():
    assert typed_question("v", "Describe the link a) " + "1" * 19_000).task == "open_qa"
    with pytest.raises(RorError, match="the limit is 20,000"):
        typed_question("v", "Why? " * 5000)
