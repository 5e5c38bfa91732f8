import json
from itertools import product

import pytest
from scipy.stats import binomtest

from ror_assets.dataset.submissions import write_submission
from ror_assets.errors import RorError
from ror_assets.review.records import Vote
from ror_assets.review.results import Match, PairResult, Standing, export_winner, read_results
from ror_assets.review.statistics import Agreement, agreement, majority, sign_flip_p
from ror_assets.tables import read_records, write_records


def votes(*preferred):
    return [Vote(f"rater {n}", "pair", choice, 0) for n, choice in enumerate(preferred)]


@pytest.mark.parametrize(
    ("preferred", "expected"),
    [((0, 0, 1), 0), ((1,), 1), ((0, 1), None), ((0, 1, None), None), ((1, 1, 0, None), None)],
)
def test_a_majority_is_more_than_half(preferred, expected):
    assert majority(votes(*preferred)) == expected


@pytest.mark.parametrize(("wins", "losses"), [(9, 1), (5, 5), (0, 7), (380, 281)])
def test_one_pair_a_video_is_the_sign_test(wins, losses):
    assert sign_flip_p([1] * wins + [-1] * losses + [0] * 3) == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_a_videos_questions_change_sign_together():
    margins = [12, 3, -2, 5, 1, 1, -4]
    totals = [sum(flipped) for flipped in product(*((margin, -margin) for margin in margins))]
    assert sign_flip_p(margins) == pytest.approx(sum(abs(total) >= 16 for total in totals) / len(totals))
    assert sign_flip_p([12]) == sign_flip_p([]) == 1


def test_agreement_is_fleiss_kappa():
    found = agreement([votes(0, 0, 0), votes(1, 1, 1), votes(0, 1, None), votes(None, None, None), votes(0)])
    # Three of four shared pairs are unanimous, and each answer has a third of their votes: (3/4 - 1/3) / (2/3).
    assert found == Agreement(3, 13, 4, 0.75, pytest.approx(0.625), pytest.approx(5 / 9))
    assert agreement([votes(None, None)]).kappa is None


def test_three_systems_are_ranked_and_the_winner_exported_exactly(site, sheet, folder, tmp_path):
    best = sheet("best", [f'=3, "quoted"\nand long {n}' for n in range(13)])
    app = site(sheet("worst", ["1"] * 12), best, sheet("middle", ["22"] * 11 + ["1"]))
    assert len(app.rate("Ana", len)) == 11 * 3 + 1
    app.rate("Ben", len), app.rate("Contrary", lambda text: -len(text))
    results = read_results(folder)
    assert [(s.system, s.wins, s.losses, s.missing) for s in results.ranking] == [
        ("best", 24, 0, 0),
        ("middle", 11, 12, 1),
        ("worst", 0, 23, 1),
    ]
    assert (results.winner, results.clear, results.agreement.votes) == ("best", True, 102)
    assert results.matches[0].p_holm == pytest.approx(3 * 2 / 2**12)
    assert results.matches[2].identical == 1

    compared = best.read_bytes()
    sheet("best", ["Changed afterwards"])
    assert export_winner(folder, tmp_path / "final.csv") == "best"
    assert (tmp_path / "final.csv").read_bytes() == compared
    with pytest.raises(RorError, match="would be overwritten"):
        export_winner(folder, best)
    tables = {Standing: results.ranking, Match: results.matches, PairResult: results.pairs}
    for kind, records in (tables | {Agreement: (results.agreement,)}).items():
        write_records(tmp_path / "table.parquet", kind, records)
        assert tuple(read_records(tmp_path / "table.parquet", kind)) == records


def test_votes_follow_texts_through_swapped_and_edited_files(site, sheet, folder):
    site(sheet("a", ["long"] * 3), sheet("b", "xyz")).rate("Ana", len)
    assert (read_results(folder).winner, read_results(folder).clear) == ("a", False)

    app = site(sheet("a", "xyz"), sheet("b", ["long", "long", "edited"]))
    results = read_results(folder)
    assert (results.winner, results.other_votes) == ("b", 1)
    assert (results.matches[0].wins_b, results.matches[0].unvoted) == (2, 1)
    assert len(app.rate("Ana", len)) == 1


def test_level_or_unheard_systems_give_no_winner(site, sheet, folder, tmp_path):
    app = site(sheet("a", ["long", "x"]), sheet("b", ["y", "long"]))
    with pytest.raises(RorError, match="nobody has voted on a against b"):
        export_winner(folder, tmp_path / "final.csv")
    app.rate("Ana", len)
    assert [standing.rank for standing in read_results(folder).ranking] == [1, 1]
    with pytest.raises(RorError, match="a and b are level"):
        export_winner(folder, tmp_path / "final.csv")


def test_tar_submissions_are_compared_by_question_and_tested_by_video(site, folder, tmp_path):
    items = [
        {"item_index": f"q{n}", "video_id": f"{n % 2}.mp4", "task_type": "open_qa", "question": f"What is {n}?"}
        for n in range(24)
    ]
    (tmp_path / "test.json").write_text(json.dumps({"items": items}))
    files = [tmp_path / name / "submission.csv" for name in ("old", "new")]
    for file, answer in zip(files, ("A car.", "A red car."), strict=True):
        write_submission(file, {item["item_index"]: answer for item in items})
    shown = site(*files, test=tmp_path / "test.json").rate("Ana", len)
    assert {pair["question"] for pair in shown} == {item["question"] for item in items}
    [match] = read_results(folder).matches
    assert (match.a, match.wins_a, match.p_value, match.verdict) == ("new/submission", 24, 0.5, "too few to tell")
    export_winner(folder, tmp_path / "final.csv")
    assert (tmp_path / "final.csv").read_bytes() == files[1].read_bytes()
