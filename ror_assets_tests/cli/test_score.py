"""`ror score` and `ror compare`."""

import csv
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.items import RawItem
from ror_assets.scoring import submission as scoring
from ror_assets.tables import write_records
from ror_assets_tests.overlap import Overlap

SPAN = '{"start": "00:02", "end": "00:06"}'
GOLD = {"bcq": "Yes", "mcq": "B", "open_qa": "a white van", "temporal_localization": SPAN}
QUESTIONS = {"mcq": "Which?\nA. A car\nB. A van"}


@pytest.fixture
def words(monkeypatch):
    """Score by words, and note where BERTScore's store would be."""
    folders = []
    monkeypatch.setattr(scoring, "BertScore", lambda folder, settings: folders.append((folder, settings)) or Overlap())
    return folders


@pytest.fixture(autouse=True)
def outside_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "user_cache_path", lambda name: tmp_path / "cache" / name)


def write_gold(videos, answers=GOLD):
    items = [
        {
            "item_index": f"{task}-{n}",
            "task_type": task,
            "video_id": f"{n}.mp4",
            "question": QUESTIONS.get(task, "What happens?"),
            "answer": answer,
        }
        for n in range(videos)
        for task, answer in answers.items()
    ]
    Path("gold.json").write_text(json.dumps({"format": "tao-vl-reason-v1.0", "metadata": {}, "items": items}))


def write_answers(path, videos, changes=(), without=()):
    rows = {f"{task}-{n}": answer for n in range(videos) for task, answer in GOLD.items()} | dict(changes)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("item_index", "prediction"), *(r for r in rows.items() if r[0] not in without)])
    return path


@pytest.mark.slow
def test_every_metric_equals_the_official_evaluators(ror, shared):
    folder = shared / "tar/scoring"
    expected = json.loads((folder / "expected.json").read_text())
    nine = [value for name, value in expected.items() if name not in ("mean", "temporal_localization_miou")]
    expected["leaderboard_mean"] = sum(nine) / 9
    found = json.loads(ror("score", folder / "references.json", folder / "submission.csv", "--json").out)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_blank_and_unreadable_answers_are_counted_beside_the_score(ror, words, tmp_path):
    write_gold(4)
    faults = {"open_qa-0": "", "open_qa-1": "None", "bcq-0": "Perhaps", "temporal_localization-0": "early on"}
    answers = write_answers(tmp_path / "a.csv", 4, faults)
    assert json.loads(ror("score", "gold.json", answers, "--json").out) == {
        "bcq_accuracy": 0.75,
        "mcq_accuracy": 1,
        "open_qa_bertscore_f1": 0.5,
        "temporal_localization_miou": 1,
        "mean": 3.25 / 4,
        "leaderboard_mean": 0.75,
        "items": 16,
        "blank_answers": 2,
        "unreadable_intervals": 1,
        "unreadable_choices": 1,
    }
    printed = [line.split() for line in ror("score", "gold.json", answers).out.splitlines()]
    assert ["temporal_localization_miou", "1.0000", "4", "1"] in printed


def test_a_missing_row_is_refused_unless_allowed(ror, words, tmp_path):
    write_gold(2)
    answers = write_answers(tmp_path / "a.csv", 2, {"stray": "x"}, without=["mcq-1"])
    refused = ror("score", "gold.json", answers, "--json")
    assert (refused.code, refused.out) == (1, "")
    assert "mcq-1" in refused.err
    allowed = ror("score", "gold.json", answers, "--json", "--allow-missing")
    assert json.loads(allowed.out)["items"] == 7
    assert "7 of 8" in allowed.err
    assert "ignored" in allowed.err


def test_answers_to_other_questions_are_refused(ror, words, tmp_path):
    write_gold(1, {"causal_linkage": "It brakes."})
    assert "no item_index matches" in ror("score", "gold.json", write_answers(tmp_path / "a.csv", 1)).err


def test_gold_that_is_no_answer_is_refused(ror, words, tmp_path):
    write_gold(1, GOLD | {"bcq": "Unclear"})
    refused = ror("score", "gold.json", write_answers(tmp_path / "a.csv", 1))
    assert refused.code == 1
    assert "Unclear" in refused.err


def test_the_store_is_the_projects_or_else_the_users_and_the_scorer_is_always_official(ror, words, tmp_path):
    write_gold(1)
    answers = write_answers(tmp_path / "a.csv", 1)
    ror("score", "gold.json", answers)
    (tmp_path / "ror.yaml").write_text("annotations: gold.json\nrecipe: cpu\nscoring: {bertscore_layer: 2}\n")
    ror("score", "gold.json", answers)
    assert [(folder, settings.is_official) for folder, settings in words] == [
        (tmp_path / "cache/reason-or-recite/embeddings", True),
        (tmp_path / "stores/embeddings", True),
    ]


def test_incident_reports_are_scored_by_the_same_command(ror, monkeypatch, tmp_path):
    from ror_assets.incidents.captions import scores
    from ror_assets.incidents.captions.sheet import COLUMNS

    monkeypatch.setattr(scores, "_caption_scores", lambda matched: ({}, []))
    for name, detections in {"gold.csv": (1, 0), "mine.csv": (1, 1)}.items():
        rows = [(n, 5, found, "", 0, "", 0, 0, 0, 1, "A van.", "It brakes.") for n, found in enumerate(detections)]
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS.values(), *rows])
    assert json.loads(ror("score", "gold.csv", "mine.csv", "--json").out)["accuracy"]["Incident Detection"] == 0.5
    assert "accuracy Incident Detection 0.5000" in " ".join(ror("score", "gold.csv", "mine.csv").out.split())

    (tmp_path / "one.csv").write_text("\n".join((tmp_path / "mine.csv").read_text().splitlines()[:2]))
    for flags, expected in {(): (2, 1, 0.5), ("--allow-missing",): (1, 1, 1)}.items():
        found = json.loads(ror("score", "gold.csv", "one.csv", "--json", *flags).out)
        assert (found["videos"], found["missing"], found["accuracy"]["Incident Detection"]) == expected


@pytest.mark.parametrize(("videos", "verdict"), [(12, "better"), (9, "too few to tell")])
def test_compare_gives_b_minus_a(ror, words, tmp_path, videos, verdict):
    write_gold(videos)
    a = write_answers(tmp_path / "a.csv", videos, {f"bcq-{n}": "No" for n in range(videos)})
    b = write_answers(tmp_path / "b.csv", videos, {"temporal_localization-0": "soon"})
    found = json.loads(ror("compare", "gold.json", a, b, "--json").out)
    assert [found[name] for name in ("difference", "low", "high")] == pytest.approx([1 / 3] * 3)
    assert (found["p_value"], found["verdict"]) == (2 / 2**videos, verdict)
    assert (found["by_task"]["bcq"]["difference"], found["by_task"]["mcq"]["p_value"]) == (1, 1)
    printed = ror("compare", "gold.json", a, b).out
    assert f"B against A: {verdict}" in printed
    assert "B has 1 unreadable intervals" in printed


def test_compare_counts_a_group_once(ror, words, tmp_path):
    write_gold(12)
    gold = json.loads(Path("gold.json").read_text())
    gold["items"] = [item | {"group": int(item["video_id"][:-4]) % 3} for item in gold["items"]]
    Path("gold.json").write_text(json.dumps(gold))
    a = write_answers(tmp_path / "a.csv", 12, {f"bcq-{n}": "No" for n in range(12)})
    found = json.loads(ror("compare", "gold.json", a, write_answers(tmp_path / "b.csv", 12), "--json").out)
    assert (found["videos"], found["p_value"], found["verdict"]) == (3, 2 / 2**3, "too few to tell")


def test_a_projects_own_tables_are_scored_or_named(ror, words, tmp_path):
    write_gold(1)
    items = read_annotations(Path("gold.json"))
    write_records(tmp_path / "raw_annotations.parquet", RawItem, items)
    answers = [{"item_id": item.item_id, "answer": "No" if item.task == "bcq" else item.answer} for item in items]
    pq.write_table(pa.Table.from_pylist(answers), "final_verdicts.parquet")
    assert json.loads(ror("score", "raw_annotations.parquet", "final_verdicts.parquet", "--json").out)["mean"] == 0.75
    pq.write_table(pa.table({"video_id": ["a"], "split": ["train"]}), "splits.parquet")
    for files in (("gold.json", "splits.parquet"), ("splits.parquet", "final_verdicts.parquet")):
        assert "is a Parquet table with the columns video_id, split" in ror("score", *files).err


def test_compare_on_one_video_gives_no_interval(ror, words, tmp_path):
    write_gold(1)
    answers = write_answers(tmp_path / "a.csv", 1)
    found = json.loads(ror("compare", "gold.json", answers, answers, "--json").out)
    assert (found["difference"], found["low"], found["high"], found["p_value"]) == (0, None, None, 1)
    assert "too few to tell" in ror("compare", "gold.json", answers, answers).out


def test_gold_in_a_teams_own_words_is_scored(ror, words, tmp_path):
    write_gold(1, GOLD | {"mcq": "A van", "temporal_localization": "00:02 to 00:06"})
    done = ror("score", "gold.json", write_answers(tmp_path / "a.csv", 1), "--json")
    assert (json.loads(done.out)["mean"], done.err) == (1, "")
