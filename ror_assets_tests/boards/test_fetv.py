import csv
import json
import random
from datetime import date, time
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

from ror_assets.boards.fetv import FETV
from ror_assets.dataset.audit import audit
from ror_assets.dataset.canonical import canonicalise
from ror_assets.errors import RorError
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.reasoning.specialists import clock_answers
from ror_assets.reasoning.specialists.candidates import answer_items
from ror_assets.scoring import resampling, submission
from ror_assets.scoring.significance import estimate
from ror_assets.scoring.tar import score_answers, summarise
from ror_assets.video.burned_clock import ClockReading
from ror_assets_tests.overlap import Overlap
from ror_assets_tests.scripted import ScriptedModel, make_clip
from ror_assets_tests.video_files import write_video

pytestmark = pytest.mark.usefixtures("words")

CLOSED = {name: task.values for name, task in FETV.tasks.items() if task.values}


def forms(count, seed):
    chance = random.Random(seed)
    return [
        {
            "clip_name": f"{n:03}.mp4",
            "answer_date": "2018-07-17",
            "answer_time": "06:03:36",
            **{f"answer_{name}": chance.choice(values) for name, values in CLOSED.items()},
            "answer_description": " ".join(chance.choices(["a", "car", "bus", "turns", "left", "stops", "late"], k=8)),
        }
        for n in range(count)
    ]


def saved(name, content):
    Path(name).write_text(json.dumps(content))
    return Path(name)


def scored(ror, gold, given):
    return json.loads(ror("score", gold, given, "--board", "fetv", "--json").out)


def item_scores(gold, given):
    items = FETV.read_annotations(saved("gold.json", gold))
    answers = FETV.files.read_submission(saved("given.json", given), items)
    return score_answers("a", "holdout", items, answers, Overlap(), FETV)


@pytest.mark.slow
def test_every_figure_equals_the_official_evaluators(ror, shared, monkeypatch, tmp_path):
    from ror_assets.scoring.bertscore import BertScore

    monkeypatch.setattr(submission, "BertScore", lambda folder, settings: BertScore(tmp_path, settings))
    expected = json.loads((shared / "fetv/expected.json").read_text())
    found = scored(ror, shared / "fetv/gold.json", shared / "fetv/submission.json")
    assert found["per_field"] == pytest.approx(expected.pop("per_field"), abs=1e-5)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    assert found["leaderboard_mean"] == pytest.approx(expected["S_FETV"], abs=1e-5)


def test_macro_f1_is_over_all_values_and_an_unknown_one_is_wrong(ror):
    gold, given = forms(9, 0), forms(9, 1)
    given[0] |= {"answer_color": gold[0]["answer_color"].upper(), "answer_weather": "A", "answer_light": None}
    found = scored(ror, saved("gold.json", gold), saved("given.json", given))
    for name, values in CLOSED.items():
        sides = ([str(form[f"answer_{name}"]) for form in side] for side in (gold, given))
        assert found["per_field"][name] == pytest.approx(
            f1_score(*sides, labels=values, average="macro", zero_division=0)
        )
    assert found["leaderboard_mean"] == pytest.approx(found["S_FETV"])


def test_a_time_is_right_within_seven_seconds(ror):
    gold, given = forms(4, 0), forms(4, 0)
    gold[3]["answer_time"] = "00:03:36"
    for form, written in zip(given, ("6:03:43", "06:03:28", "soon", "03:30"), strict=True):
        form["answer_time"] = written
    assert scored(ror, saved("gold.json", gold), saved("given.json", given))["per_field"]["time"] == 0.5


def test_a_resample_has_the_macro_f1_of_its_own_clips():
    gold, given = forms(6, 0), forms(6, 1)
    scores = item_scores(gold, given)
    assert estimate(scores, 200, 0).value == pytest.approx(summarise(scores)["leaderboard_mean"])
    totals = resampling.totals([one for one in scores if one.task == "color"], [FETV.tasks["color"]])
    (draws,) = resampling.bootstrap([totals], 5, np.random.default_rng(0))
    for draw, clips in zip(draws, np.random.default_rng(0).integers(6, size=(5, 6)), strict=True):
        sides = ([side[clip]["answer_color"] for clip in clips] for side in (gold, given))
        assert draw[0] == pytest.approx(f1_score(*sides, labels=CLOSED["color"], average="macro", zero_division=0))


def test_compare_tells_a_right_form_from_a_random_one(ror):
    gold, chance = saved("gold.json", forms(12, 0)), saved("chance.json", forms(12, 1))
    found = json.loads(ror("compare", gold, chance, gold, "--board", "FETV", "--json").out)
    assert found["verdict"] == "better"
    assert found["difference"] == pytest.approx(found["b"]["S_FETV"] - found["a"]["S_FETV"])


def test_forms_from_a_spreadsheet_read_as_the_json_does():
    clean = forms(5, 0)
    with Path("gold.csv").open("w", newline="", encoding="utf-8-sig") as file:
        header = [key.removeprefix("answer_").replace("_", " ").title() for key in clean[0]]
        rows = [[value.upper() if key[7:] in CLOSED else value for key, value in form.items()] for form in clean]
        csv.writer(file, delimiter=";").writerows([["Our labels"], header, [], *rows])
    lanes = [form | {"answer_final_lane": float(form["answer_final_lane"].replace("na", "nan"))} for form in clean]
    expected = FETV.read_annotations(saved("gold.json", clean))
    assert FETV.read_annotations(Path("gold.csv")) == expected
    assert set(FETV.read_annotations(saved("lanes.json", lanes))) <= set(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda given: given[:2], "no form for 1 of 3 clips: 002.mp4"),
        (lambda given: [*given, given[0]], "000.mp4 is repeated (form 1 and form 4)"),
        (lambda given: [{k: v for k, v in form.items() if "light" not in k} for form in given], "field answer_light"),
        (lambda given: {"forms": given}, "must be a list of forms"),
        (lambda given: ["000.mp4"], "form 1: a form must be an object"),
    ],
)
def test_what_the_evaluator_refuses_is_an_error(ror, change, message):
    test = saved("test.json", [{"clip_name": form["clip_name"], "answer_date": ""} for form in forms(3, 0)])
    result = ror("validate", test, saved("given.json", change(forms(3, 0))), "--board", "fetv", "--json")
    assert result.code == 1
    assert message in json.loads(result.out)["errors"][0]


def test_a_misspelt_value_is_a_warning_and_its_copy_is_put_right(ror):
    gold, given = saved("gold.json", forms(2, 0)), forms(3, 0)
    given[1]["answer_light"] = given[1]["answer_light"].title()
    result = ror("validate", gold, saved("given.json", given), "--board", "fetv", "--out", "clean.json", "--json")
    extra, misspelt = json.loads(result.out)["warnings"]
    assert "002.mp4" in extra
    assert "answer_light will score nothing in 001.mp4" in misspelt
    assert json.loads(Path("clean.json").read_text()) == forms(2, 0)


def test_gold_with_a_value_that_the_field_lacks_is_refused(ror):
    gold = saved("gold.json", [forms(1, 0)[0] | {"answer_weather": "snow"}])
    result = ror("score", gold, gold, "--board", "fetv")
    assert "form 1: answer_weather is 'snow'. Write one of clear, rainy, cloudy" in " ".join(result.err.split())


def test_a_lane_is_a_number_however_it_is_spelt():
    def lane(written):
        return FETV.read_annotations(saved("gold.json", [{"clip_name": "a.mp4", "answer_final_lane": written}]))[0]

    assert {lane(written).answer for written in ("3", "3.0", "03", "3E+00")} == {"C"}
    with pytest.raises(RorError, match="is '-3'"):
        lane("-3")


def test_a_time_of_day_is_no_timestamp_fault():
    assert audit(FETV.read_annotations(saved("gold.json", forms(1, 0))), {"000.mp4": 10}) == []


def test_a_folder_of_clips_becomes_a_valid_submission_in_one_batch_a_clip(monkeypatch, tmp_path):
    for name in ("lit.mp4", "dark.mp4"):
        write_video(tmp_path / "clips" / name, 2)
    items = canonicalise(FETV.read_questions(tmp_path / "clips"), {})
    clock = ClockReading(time(23, 59, 58), date(2018, 7, 17), True, "")
    monkeypatch.setattr(clock_answers, "read_clock", lambda video: clock if video.video_id == "lit.mp4" else None)
    replies = {"date": "It shows 2019/3/4.", "time": "At 6:05 pm", "Describe": "A car turns.", "picture": "J"}
    model = ScriptedModel(lambda clip, ask: next((v for k, v in replies.items() if k in ask.prompt), "It is B."))
    clips = {name: make_clip(name, duration=10) for name in ("lit.mp4", "dark.mp4")}
    settings = AnsweringSettings(confidence=False)
    candidates = answer_items("m", "base", model, {"submission": items}, clips, settings, Overlap(), 0)
    FETV.files.write_submission(Path("out.json"), items, {one.item_id: one.answer for one in candidates})

    check = FETV.files.check_submission(Path("out.json"), items)
    assert (check.errors, check.warnings, FETV.files.needs_copy(Path("out.json"), items)) == ((), (), None)
    dark, lit = json.loads(Path("out.json").read_text())
    assert (lit["answer_date"], lit["answer_time"]) == ("2018-07-18", "00:00:03")
    assert (dark["answer_date"], dark["answer_time"]) == ("2019-03-04", "18:05:00")
    assert [lit[f"answer_{name}"] for name in ("violation_type", "final_position", "final_lane")] == [
        "uturn",
        "na",
        "2",
    ]
    assert [len(batch.requests) for batch in model.batches] == [13, 11]


def test_a_finding_names_its_form_and_no_copy_is_claimed(ror):
    gold = forms(2, 0)
    gold[1]["answer_description"] = "At 00:21:80 a car turns."
    [finding] = json.loads(ror("audit", saved("gold.json", gold), "--board", "fetv", "--json").out)["findings"]
    assert (finding["file"], finding["place"]) == ("gold.json", "form 2")
    assert "has forms" in " ".join(ror("audit", "gold.json", "--board", "fetv", "--fixed", "copies").err.split())
