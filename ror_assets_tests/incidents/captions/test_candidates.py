import json
import re
from dataclasses import asdict

import pytest
from pydantic import ValidationError

from ror_assets.incidents.captions.candidates import window_frames, write_candidates
from ror_assets.incidents.records import Onset
from ror_assets.incidents.vocabulary import LABELS
from ror_assets.project.settings.incidents import ReportSettings, Window
from ror_assets.vlm.interface import Abilities, Reply
from ror_assets_tests.incidents.made import CRASH, like
from ror_assets_tests.scripted import ScriptedModel, make_clip

VIDEO = make_clip("a").video
WINDOW = Window(before=2, after=1, step=5)
AT_30 = Onset("a", "incident", 30, 1.0)


def candidate(model, onset=AT_30, **settings):
    (only,) = write_candidates(model, "vlm", [VIDEO], [onset], ReportSettings(windows=(WINDOW,), **settings))
    return only


def witness(*beliefs):
    """Leans to what it believes, but far more to the first option."""

    def pick(clip, choice):
        options = re.findall(r"^[A-Z]\. (.*)", choice.prompt, re.MULTILINE)
        if choice.options == ("Yes", "No"):
            return (0.7, 0.3) if any(belief in choice.prompt for belief in beliefs) else (0.2, 0.8)
        if not options:
            return tuple(float(option == str(int("vehicles" in choice.prompt))) for option in choice.options)
        weights = [1 + 5 * (place == 0) + any(b in text for b in beliefs) for place, text in enumerate(options)]
        return tuple(weight / sum(weights) for weight in weights)

    def reply(clip, request):
        return "We hit a van." if "hits a vehicle" in request.prompt else "A wet street."

    return ScriptedModel(reply, pick, Abilities(start=False))


@pytest.mark.parametrize(
    ("onset", "frames"), [(30, (20, 25, 30, 35)), (6, (1, 6, 11)), (1, (1, 6)), (40, (30, 35, 40))]
)
def test_a_window_is_clipped_to_the_video(onset, frames):
    assert window_frames(onset, WINDOW, 40) == frames


def test_closed_questions_see_through_a_first_option_bias():
    model = witness("crash", "with the camera", "did not stop", "hits a vehicle")
    written = candidate(model)
    assert (written.report, written.frames) == (CRASH, (20, 25, 30, 35))
    assert {batch.clip.indices for batch in model.batches} == {(19, 24, 29, 34)}
    assert not any(request.start for request in model.requests)


def test_a_hazard_is_labelled_and_counted_by_what_was_seen():
    report = candidate(witness("in the car's way", "animal")).report
    assert (report.detection, report.label, report.animals, report.pedestrians) == (0, "animal on the road", 1, 0)


def test_a_crash_has_no_victim_who_was_not_seen():
    model = witness("crash", "with the camera", "at-least one person", "crossing cyclist", "stop", "hits a vehicle")
    report = candidate(model).report
    assert (report.severity[0], report.cyclists, report.pedestrians) == ("1", 0, 0)


def test_the_frames_can_clear_what_the_captions_suspected():
    assert candidate(witness("traffic is normal")).report.detection == -1


@pytest.mark.parametrize(
    ("pick", "failure"),
    [
        (lambda clip, choice: None, "no readable answer"),
        (lambda clip, choice: (0.0, 1.0) if "Yes" in choice.options else (1.0, 0.0), "one letter in every order"),
    ],
)
def test_no_answer_or_always_the_first_is_a_failure_and_never_a_hazard(pick, failure):
    written = candidate(ScriptedModel(lambda clip, request: "A road.", pick))
    assert written.report is None
    assert failure in written.failure


@pytest.mark.parametrize("method", ["choose", "schema"])
def test_where_nothing_happened_the_scene_is_only_described(method):
    report = candidate(witness("crash"), Onset("a", "nothing", 30, 1.0), method=method, second_look=False).report
    assert (report.detection, report.onset_frame, report.caption_before) == (-1, 1, "A wet street.")


def test_a_second_look_can_overrule_the_all_clear():
    model = witness("crash", "with the camera", "did not stop", "hits a vehicle")
    assert candidate(model, Onset("a", "nothing", 30, 1.0), second_look=True).report == CRASH


def test_a_failed_onset_is_passed_on_without_asking():
    assert candidate(ScriptedModel(), Onset("a", "failed", failure="no captions")).failure == "no captions"


def filed(**changes):
    return ScriptedModel(lambda clip, request: json.dumps(asdict(CRASH) | changes), abilities=Abilities(schema=True))


def test_a_schema_holds_the_model_to_the_lists():
    model = filed(label="Ego-car hits a vehicle", detection="1")
    assert candidate(model, method="schema").report == CRASH
    assert json.loads(model.requests[0].schema)["properties"]["label"]["enum"] == list(LABELS)


def test_a_report_that_contradicts_itself_is_made_consistent():
    assert candidate(filed(severity="0. No Crash", vehicles=0), method="schema").report == like(CRASH, severity=1)


@pytest.mark.parametrize("changes", [{"label": "fog"}, {"detection": 2}, {"detection": "maybe"}, {"reason": " "}])
def test_a_server_that_ignores_the_schema_gives_a_failure(changes):
    written = candidate(filed(**changes), method="schema")
    assert written.report is None
    assert next(iter(changes)) in written.failure


def test_a_refusal_is_recorded():
    model = ScriptedModel(lambda clip, request: Reply("No.", finish="refused"))
    assert candidate(model, method="schema").failure == "the model refused"


def test_windows_that_clip_to_the_same_frames_each_give_a_candidate():
    settings = ReportSettings(method="schema", windows=(WINDOW, Window(before=9, after=1, step=5)))
    written = write_candidates(filed(), "vlm", [VIDEO], [Onset("a", "incident", 2, 0.0)], settings)
    assert [(one.frames, one.report.onset_frame) for one in written] == [((2, 7), 2)] * 2


def test_a_window_cannot_be_listed_twice():
    with pytest.raises(ValidationError, match="vote twice"):
        ReportSettings(windows=(WINDOW, WINDOW))
