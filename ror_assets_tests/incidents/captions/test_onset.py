import json

import pytest

from ror_assets.incidents.captions.onset import find_onsets
from ror_assets.incidents.records import FrameCaption
from ror_assets.project.settings.incidents import OnsetSettings
from ror_assets.vlm.interface import Reply
from ror_assets_tests.scripted import ScriptedModel

IN_PARTS = OnsetSettings(max_prompt_bytes=2000)


def captioned(texts, video_id="a"):
    return [
        FrameCaption(video_id, 10 * place, place / 3, text or "", failure=None if text else "refused")
        for place, text in enumerate(texts, start=1)
    ]


def reader(clip, request):
    lines = [json.loads(line) for line in request.prompt.splitlines() if line.startswith('{"frame"')]
    named = next((line["frame"] for word in ("crash", "swerve") for line in lines if word in line["caption"]), None)
    return json.dumps({"incident_frame": named})


@pytest.mark.parametrize("texts", [(None, None), ("A road.", None, None)])
def test_a_clip_that_was_mostly_unseen_is_a_failure_and_not_an_all_clear(texts):
    (onset,) = find_onsets(ScriptedModel(reader), captioned(texts), OnsetSettings())
    assert (onset.outcome, onset.frame) == ("failed", None)


@pytest.mark.parametrize(
    ("named", "outcome", "frame"),
    [
        ([10, 30, 30, 20, 900], "incident", 30),
        ([30, 20, 30, 20], "incident", 20),
        ([None, None, 10, 20, 30], "incident", 10),
        ([None, None, 30, 900, 900], "nothing", 20),
        ([900, 900], "failed", None),
    ],
)
def test_sampled_onsets_vote(named, outcome, frame):
    replies = (json.dumps({"incident_frame": one}) for one in named)
    model = ScriptedModel(lambda clip, request: next(replies))
    (onset,) = find_onsets(model, captioned(["A road."] * 3), OnsetSettings(samples=len(named)))
    assert (onset.outcome, onset.frame) == (outcome, frame)
    assert len({request.seed for request in model.requests if request.temperature == 0.6}) == len(named)


@pytest.mark.parametrize("filler", ["A road.", "swerve " + '道"\n' * 500])
def test_a_long_clip_is_read_in_parts_that_fit(filler):
    texts = [filler] * 600
    texts[40], texts[470] = "A swerve.", "A crash."
    model = ScriptedModel(reader)
    assert find_onsets(model, captioned(texts), IN_PARTS)[0].frame == 4710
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
    (onset,) = find_onsets(ScriptedModel(lambda clip, request: reply), captioned(["A road."] * 3), IN_PARTS)
    assert (onset.outcome, onset.frame) == (outcome, frame)


def test_several_incidents_in_one_clip_are_each_found_once():
    texts = ["crash" if place in (10, 11, 60, 120) else "calm" for place in range(150)]
    onsets = find_onsets(ScriptedModel(reader), captioned(texts), OnsetSettings(max_prompt_bytes=2000, most=5))
    assert [(onset.outcome, onset.frame) for onset in onsets] == [("incident", frame) for frame in (110, 610, 1210)]
