import json
from dataclasses import asdict, replace

import pytest
from pydantic import ValidationError

from ror_assets.files import digest
from ror_assets.incidents.captions.candidates import window_frames, write_candidates
from ror_assets.incidents.records import Onset
from ror_assets.incidents.vocabulary import LABELS
from ror_assets.project.settings.incidents import ReportSettings, Window
from ror_assets.vlm.interface import Abilities, Reply
from ror_assets_tests.incidents.made import CRASH, HAZARD, like
from ror_assets_tests.scripted import ScriptedModel, make_clip

VIDEO = make_clip("a").video
WINDOW = Window(before=2, after=1, step=5)
AT_30 = Onset("a", "incident", 30, 1.0)


def candidate(model, onset=AT_30, **settings):
    (only,) = write_candidates(model, "vlm", [VIDEO], [onset], ReportSettings(windows=(WINDOW,), **settings))
    return only


@pytest.mark.parametrize(
    ("onset", "frames"), [(30, (20, 25, 30, 35)), (6, (1, 6, 11)), (1, (1, 6)), (40, (30, 35, 40))]
)
def test_a_window_is_clipped_to_the_video(onset, frames):
    assert window_frames(onset, WINDOW, 40) == frames


def test_where_nothing_happened_the_scene_is_only_described():
    for reconcile in (False, True):
        model = ScriptedModel(lambda clip, request: "A wet street.")
        report = candidate(model, Onset("a", "nothing", 30, 1.0), reconcile=reconcile, samples=4).report
        assert (report.detection, report.onset_frame, report.caption_before) == (-1, 1, "A wet street.")
        assert len(model.requests) == 1


def test_a_second_look_can_overrule_the_all_clear():
    model = filed()
    written = candidate(model, Onset("a", "nothing", 30, 1.0), second_look=True)
    assert (written.report, written.frames) == (CRASH, (20, 25, 30, 35))
    assert [batch.clip.indices for batch in model.batches] == [(19, 24, 29, 34)]


def in_turn(*replies):
    said = (reply if isinstance(reply, str) else json.dumps(reply) for reply in replies)
    return ScriptedModel(lambda clip, request: next(said), abilities=Abilities(schema=True))


def test_the_authors_steps_vote_on_the_fields_then_the_captions_and_then_reconcile_them():
    crash, hazard = asdict(CRASH) | {"begins": 2}, asdict(HAZARD) | {"begins": 4}
    model = in_turn(
        *(hazard, hazard, crash, "unreadable"),
        *(crash, hazard, crash, crash),
        *(hazard, crash, crash | {"vehicles": 7, "begins": 99}, crash),
    )
    assert candidate(model, reconcile=True, samples=4).report == replace(CRASH, onset_frame=25)
    fields, words, whole = (model.requests[start : start + 4] for start in (0, 4, 8))
    asked = [set(json.loads(step[0].schema)["properties"]) for step in (fields, words, whole)]
    assert (asked[1], asked[2]) == ({"caption_before", "reason"}, asked[0] | asked[1])
    assert ["10 to 18 words" in step[0].prompt for step in (fields, words, whole)] == [False, True, True]
    assert '{"begins": 4, "detection": 0,' in whole[0].prompt
    assert '"reason": "We hit a van."' in whole[0].prompt
    assert {(one.temperature, one.top_p) for one in model.requests} == {(0.6, 0.95)}
    assert len({one.seed for one in whole}) == 4


def test_a_step_with_no_readable_sample_fails_only_its_own_candidate():
    crash = asdict(CRASH) | {"begins": 3}
    settings = ReportSettings(reconcile=True, windows=(Window(before=1, after=1, step=5), WINDOW))
    first, second = write_candidates(in_turn(crash, "Sorry.", *[crash] * 3), "vlm", [VIDEO], [AT_30], settings)
    assert ("does not fit" in first.failure, second.report) == (True, CRASH)


def test_a_report_in_one_reply_is_asked_for_as_its_stored_replies_were():
    model = filed()
    candidate(model, max_tokens=768)
    assert digest(model.requests[0].prompt, model.requests[0].schema)[:12] == "9fe01180387b"


def test_a_failed_onset_is_passed_on_without_asking():
    assert candidate(ScriptedModel(), Onset("a", "failed", failure="no captions")).failure == "no captions"


def filed(**changes):
    return ScriptedModel(lambda clip, request: json.dumps(asdict(CRASH) | changes), abilities=Abilities(schema=True))


def test_a_schema_holds_the_model_to_the_lists():
    model = filed(label="Ego-car hits a vehicle", detection="1")
    assert candidate(model).report == CRASH
    assert json.loads(model.requests[0].schema)["properties"]["label"]["enum"] == list(LABELS)


def test_a_report_that_contradicts_itself_is_made_consistent():
    assert candidate(filed(severity="0. No Crash", vehicles=0)).report == like(CRASH, severity=1)


@pytest.mark.parametrize("changes", [{"label": "fog"}, {"detection": 2}, {"detection": "maybe"}, {"reason": " "}])
def test_a_server_that_ignores_the_schema_gives_a_failure(changes):
    written = candidate(filed(**changes))
    assert written.report is None
    assert next(iter(changes)) in written.failure


def test_a_refusal_is_recorded():
    model = ScriptedModel(lambda clip, request: Reply("No.", finish="refused"))
    assert candidate(model).failure == "the model refused"


def test_windows_that_clip_to_the_same_frames_each_give_a_candidate():
    settings = ReportSettings(windows=(WINDOW, Window(before=9, after=1, step=5)))
    written = write_candidates(filed(), "vlm", [VIDEO], [Onset("a", "incident", 2, 0.0)], settings)
    assert [(one.frames, one.report.onset_frame) for one in written] == [((2, 7), 2)] * 2


def test_a_window_cannot_be_listed_twice():
    with pytest.raises(ValidationError, match="vote twice"):
        ReportSettings(windows=(WINDOW, WINDOW))
