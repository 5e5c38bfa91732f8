import json
import re

import pytest

from ror_assets.incidents.captions.onset import find_onsets
from ror_assets.incidents.records import FrameCaption
from ror_assets.project.settings.incidents import OnsetSettings
from ror_assets.vlm.interface import Abilities, Reply
from ror_assets_tests.scripted import ScriptedModel

BY_SCHEMA = OnsetSettings(method="schema", max_prompt_bytes=2000)


def captioned(texts, video_id="a"):
    return [
        FrameCaption(video_id, 10 * place, place / 3, text or "", failure=None if text else "refused")
        for place, text in enumerate(texts, start=1)
    ]


def rater(clip, choice):
    risk = re.search(r"risk=([\d.]+)", choice.prompt)
    if not risk:
        return None
    hazard = "crash" if "bang" in choice.prompt else "animal"
    return tuple({hazard: float(risk[1]), "none": 1 - float(risk[1])}.get(word.lower(), 0) for word in choice.options)


def rated(*risks):
    texts = [risk if risk in (None, "?") else f"risk={risk}" for risk in risks]
    return find_onsets(ScriptedModel(pick=rater), captioned(texts), OnsetSettings(threshold=0.5))[0]


def reader(clip, request):
    lines = [json.loads(line) for line in request.prompt.splitlines() if line.startswith('{"frame"')]
    named = next((line["frame"] for word in ("crash", "swerve") for line in lines if word in line["caption"]), None)
    return json.dumps({"incident_frame": named})


def test_the_onset_is_where_the_rise_to_the_riskiest_caption_starts():
    onset = rated(0.1, 0.6, 0.1, 0.2, 0.8, 0.9, 0.1)
    assert (onset.outcome, onset.frame, onset.time, len(onset.risks)) == ("incident", 50, 5 / 3, 7)


def test_an_incident_that_fills_the_clip_starts_with_it():
    assert rated(0.8, 0.85, 0.9, 0.8).frame == 10


def test_a_crash_outranks_a_surer_hazard():
    assert rated(0.1, 0.99, 0.99, "0.7 bang", 0.1).frame == 40


def test_a_back_end_that_cannot_continue_is_given_no_start():
    model = ScriptedModel(pick=rater, abilities=Abilities(start=False))
    assert find_onsets(model, captioned(["risk=0.1", "risk=0.9"]), OnsetSettings())[0].frame == 20
    assert not any(choice.start for choice in model.requests)


def test_calm_captions_mean_that_nothing_happened():
    assert rated(0.1, 0.4, 0.2).outcome == "nothing"


@pytest.mark.parametrize("risks", [(None, None), ("?", "?"), (0.1, None, None), (0.1, "?", "?")])
def test_a_clip_that_was_mostly_unseen_is_a_failure_and_not_an_all_clear(risks):
    onset = rated(*risks)
    assert (onset.outcome, onset.frame) == ("failed", None)


def test_clips_share_one_batch_and_a_repeated_caption_is_rated_once():
    model = ScriptedModel(pick=rater)
    captions = captioned(["risk=0.1", "risk=0.9"]) + captioned(["risk=0.9", "risk=0.2"], "b")
    onsets = find_onsets(model, captions, OnsetSettings())
    assert [(onset.video_id, onset.frame) for onset in onsets] == [("a", 20), ("b", 10)]
    assert [len(batch.requests) for batch in model.batches] == [3]


@pytest.mark.parametrize("filler", ["A road.", "swerve " + '道"\n' * 500])
def test_a_long_clip_is_read_in_parts_that_fit(filler):
    texts = [filler] * 600
    texts[40], texts[470] = "A swerve.", "A crash."
    model = ScriptedModel(reader)
    assert find_onsets(model, captioned(texts), BY_SCHEMA)[0].frame == 4710
    assert max(len(request.prompt.encode()) for request in model.requests) <= 2000


@pytest.mark.parametrize(
    ("reply", "outcome", "frame"),
    [
        ('{"incident_frame": null}', "nothing", 20),
        ('It is {"incident_frame": 29}', "incident", 30),
        ('{"incident_frame": 900}', "failed", None),
        ('{"incident_frame": 0}', "failed", None),
        ("{}", "failed", None),
        ("I cannot tell.", "failed", None),
        (Reply("", thinking="Hmm", finish="length"), "failed", None),
    ],
)
def test_only_a_readable_reply_gives_an_onset(reply, outcome, frame):
    (onset,) = find_onsets(ScriptedModel(lambda clip, request: reply), captioned(["A road."] * 3), BY_SCHEMA)
    assert (onset.outcome, onset.frame) == (outcome, frame)


@pytest.mark.parametrize("settings", [OnsetSettings(most=5), BY_SCHEMA.model_copy(update={"most": 5})])
def test_several_incidents_in_one_clip_are_each_found_once(settings):
    texts = ["crash risk=0.9" if place in (10, 11, 60, 120) else "calm risk=0.1" for place in range(150)]
    onsets = find_onsets(ScriptedModel(reader, rater), captioned(texts), settings)
    assert [(onset.outcome, onset.frame) for onset in onsets] == [("incident", frame) for frame in (110, 610, 1210)]
