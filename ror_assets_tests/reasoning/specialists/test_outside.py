import pytest

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_questions
from ror_assets.dataset.submissions import check_submission, write_submission
from ror_assets.errors import RorError
from ror_assets.reasoning.specialists.outside import outside_candidates
from ror_assets_tests.reasoning.court import offer, routes_for, sit
from ror_assets_tests.scripted import make_item


def test_a_submission_challenges_on_the_items_that_it_answers(tmp_path):
    test, holdout = make_item(), make_item(video_id="b.mp4")
    subsets = {"submission": [test], "holdout": [holdout]}
    write_submission(tmp_path / "theirs.csv", {test.item_id: "<think>Yes?</think> No, it does not.", "other": "Yes"})
    candidates = outside_candidates("theirs", tmp_path / "theirs.csv", subsets, {})
    for subset, (item,) in subsets.items():
        candidates += [offer(system, item, "Yes", subset) for system in ("recite", "reason")]
    session = sit(subsets, candidates, lambda clip, choice: (0.99, 0.01), routes_for("recite", "theirs", "reason"))
    assert (session.of("winner_last", test).winner, session.of("winner_last", test).answer) == ("theirs", "No")
    assert session.of("winner_last", holdout).ground == "agreed"
    assert {one.subset for one in session.verdicts if one.policy == "only_theirs"} == {"submission"}


def test_a_submission_for_other_questions_is_refused(tmp_path):
    write_submission(tmp_path / "theirs.csv", {"other": "Yes"})
    with pytest.raises(RorError, match=r"theirs\.csv: no item_index"):
        outside_candidates("theirs", tmp_path / "theirs.csv", {"submission": [make_item()]}, {})


def test_real_submissions_are_judged_into_a_valid_one(shared, tmp_path):
    questions = read_questions(shared / "tar/test/test.json")
    subsets = {"submission": canonicalise(questions, {})}
    names = ["tau_agent_raw", "qwen25vl_4bit"]
    files = {name: shared / "tar/submissions" / f"{name}.csv" for name in names}
    candidates = [one for name in names for one in outside_candidates(name, files[name], subsets, {})]
    verdicts = sit(subsets, candidates, routes=routes_for(*names), compare=()).verdicts
    for policy in ("calibrated", "only_tau_agent_raw", "only_qwen25vl_4bit"):
        write_submission(tmp_path / "judged.csv", {one.item_id: one.answer for one in verdicts if one.policy == policy})
        check = check_submission(questions, tmp_path / "judged.csv")
        assert (check.errors, check.warnings) == ((), ())
