import pytest

from ror_assets.reasoning.pages.significance import SignificanceRow, significance_rows
from ror_assets.scoring.records import ItemScore
from ror_assets.tables import read_records, write_records


def level(system, value, videos=12, subset="holdout"):
    return [ItemScore(system, subset, f"{subset}{n}", f"{subset}{n}", "open_qa", value) for n in range(videos)]


def test_the_submitted_system_meets_its_rivals_and_each_edit_meets_the_policy(tmp_path):
    levels = {"base": 0.1, "calibrated": 0.4, "with_place_names": 0.45, "judged": 0.5, "oracle": 0.9}
    scores = [score for system, value in levels.items() for score in level(system, value)]
    rows = significance_rows([*scores, *level("base", 1.0, subset="validation")], 1000, 0, "calibrated")
    overall = {(row.system, row.against): row.value for row in rows if row.task == "all"}
    assert overall == pytest.approx(
        {(system, ""): value for system, value in levels.items()}
        | {("judged", "base"): 0.4, ("judged", "calibrated"): 0.1, ("with_place_names", "calibrated"): 0.05}
    )
    assert {row.task for row in rows} == {"all", "open_qa"}
    assert {row.verdict for row in rows if row.kind == "difference"} == {"better"}
    write_records(tmp_path / "rows.parquet", SignificanceRow, rows)
    assert read_records(tmp_path / "rows.parquet", SignificanceRow) == rows


def test_a_rival_that_answered_some_items_is_compared_on_those():
    rows = significance_rows([*level("judged", 0.5), *level("outside", 0.2, videos=3)], 1000, 0)
    assert {(row.items, row.verdict) for row in rows if row.against} == {(3, "too few to tell")}


def test_an_empty_holdout_gives_no_rows():
    assert significance_rows([], 1000, 0) == []
