import json

import pytest

from ror_assets.dataset.submissions import read_submission, write_submission

ANSWERS = {
    "0012345678901234": ("bcq", "Yes"),
    "1234567890123456": ("mcq", "B"),
    "1234e56789012345": ("temporal_localization", '{"start": "00:01", "end": "00:02"}'),
    "abcdef0123456789": ("open_qa", "- A van,\nthen a bus."),
}
CLEAN = {item_id: text for item_id, (_, text) in ANSWERS.items()}


@pytest.fixture
def validate(tmp_path, ror):
    questions = [
        {"item_index": item_id, "task_type": task, "video_id": "a.mp4", "question": "What? A. Van B. Bus C. Car D. Cab"}
        for item_id, (task, _) in ANSWERS.items()
    ]
    (tmp_path / "test.json").write_text(json.dumps({"items": questions}))

    def run(predictions=CLEAN, edit=lambda text: text, *options):
        path = tmp_path / "submission.csv"
        write_submission(path, predictions)
        path.write_bytes(edit(path.read_text()).encode())
        return ror("validate", tmp_path / "test.json", path, "--json", *options)

    return run


def test_a_clean_submission_passes_in_silence(validate):
    result = validate()
    assert (result.code, result.err) == (0, "")
    assert json.loads(result.out) == {"valid": True, "items": 4, "errors": [], "warnings": [], "structure": {}}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("prediction", "answer", "no column prediction"),
        ("1234567890123456,B\n", "", "1 item is missing: 1234567890123456"),
        ("1234567890123456,B\n", "1234567890123456,B\n" * 2, "repeated: 1234567890123456 (lines 3 and 4)"),
        ('"- A van,\nthen a bus."', " ", "1 open answer is blank"),
        ('"- A van,\nthen a bus."', "None", "1 open answer is blank"),
        ("1234567890123456", "1.23457E+15", "spreadsheet"),
        ("1234567890123456", '"1,23E+15"', "spreadsheet"),
        ("1234567890123456", "1234567890123450", "was 1234567890123456"),
        ("0012345678901234", "12345678901234", "was 0012345678901234"),
        ("1234e56789012345", "inf", "spreadsheet"),
    ],
)
def test_a_faulty_submission_fails_with_its_cause(validate, old, new, message):
    result = validate(CLEAN, lambda text: text.replace(old, new))
    assert result.code == 1
    [error] = json.loads(result.out)["errors"]
    assert message in error
    assert error in result.err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"other": "Yes"}, "1 extra row"),
        ({"0012345678901234": ""}, "1 bcq answer is unreadable"),
        ({"1234567890123456": "I think it is C"}, "reads as I"),
        ({"1234567890123456": "I cannot tell"}, "1 mcq answer is unreadable"),
        ({"1234e56789012345": "Never."}, "1 temporal_localization answer is unreadable"),
        ({"1234e56789012345": '{"start": "00:00:86", "end": "00:01:90"}'}, "01:26.00"),
        ({"abcdef0123456789": "#NAME?"}, "formula error"),
    ],
)
def test_what_only_costs_score_is_a_warning(validate, change, message):
    result = validate(CLEAN | change)
    assert result.code == 0
    [warning] = json.loads(result.out)["warnings"]
    assert message in warning


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("item_index,prediction", "Run 3\nItem Index,Prediction"),
        ("abcdef", "ABCDEF"),
        ("0012345678901234", "'0012345678901234"),
        ("0012345678901234", '"=""0012345678901234"""'),
    ],
)
def test_a_file_that_only_the_official_evaluator_would_refuse_can_be_written_clean(validate, tmp_path, old, new):
    result = validate(CLEAN, lambda text: text.replace(old, new))
    assert (result.code, result.out) == (0, validate().out)
    assert "--out" in result.err
    validate(CLEAN, lambda text: text.replace(old, new), "--out", tmp_path / "clean.csv")
    assert read_submission(tmp_path / "clean.csv") == CLEAN


def test_pandas_reads_a_written_submission_as_written(tmp_path):
    import pandas as pd

    predictions = CLEAN | {"x": '=a "b"\rc'}
    write_submission(tmp_path / "out.csv", predictions)
    assert dict(pd.read_csv(tmp_path / "out.csv").to_numpy()) == predictions


@pytest.mark.parametrize("name", ["qwen25vl_4bit", "qwen3vl_8b", "tau_agent_final", "tau_agent_raw"])
def test_real_submissions_pass(ror, shared, name):
    result = ror("validate", shared / "tar/test/test.json", shared / f"tar/submissions/{name}.csv")
    assert (result.code, result.err) == (0, "")
    assert ("3 temporal_localization answers are unreadable" in result.out) == (name == "qwen25vl_4bit")
    assert ("unreadable" in result.out) == (name == "qwen25vl_4bit")


@pytest.mark.parametrize("name", ["test.json", "submission.csv"])
def test_the_clean_copy_never_replaces_an_input(validate, tmp_path, name):
    validate(CLEAN, lambda text: f"Our run\n{text}")
    before = (tmp_path / name).read_bytes()
    result = validate(CLEAN, lambda text: f"Our run\n{text}", "--out", tmp_path / name)
    assert (result.code, (tmp_path / name).read_bytes()) == (1, before)


def test_a_nul_in_a_models_answer_leaves_the_file_readable(tmp_path):
    write_submission(tmp_path / "submission.csv", {"a": "Ye\0s"})
    assert read_submission(tmp_path / "submission.csv") == {"a": "Yes"}
