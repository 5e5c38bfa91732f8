import json
from pathlib import Path

import duckdb
import pytest

from ror_assets.dataset.audit import Finding, audit, audit_video, defect_counts, fit_for_training
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.items import Item, by_video
from ror_assets.dataset.phrases import invisible_sources
from ror_assets.dataset.sheets import read_sheet
from ror_assets.dataset.splits import Assignment
from ror_assets.tables import write_records
from ror_assets_tests.dataset.building import CHOICE, raw


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The GT annotations list a bus.", "GT annotations"),
        ("This matches the ground-truth label.", "ground-truth label"),
        ("The human-annotated events have a van.", "human-annotated events"),
        ("The annotator saw a van.", "annotator"),
        ("According to the caption, it rains.", "According to the caption"),
        ("The captions mention rain.", "The captions mention"),
        ("The description explicitly notes a queue.", "The description explicitly notes"),
        ("Fog is mentioned in the scene description.", "mentioned in the scene description"),
        ("From the provided summary, it rains.", "provided summary"),
        ("The event log has a crash.", "event log"),
    ],
)
def test_a_source_that_the_model_never_sees_is_found(text, words):
    assert invisible_sources(text) == [words]


@pytest.mark.parametrize(
    "text",
    [
        "A text overlay gives the date, beside logos and captions.",
        "The caption says CRASH in the top corner.",
        "A digital annotation marks the van.",
        "Option B is the only accurate description of the crash.",
        "A Mustang GT passes a truck carrying logs.",
        "According to the visual evidence, it stops. In summary, nothing happens.",
    ],
)
def test_what_is_on_screen_is_not_an_invisible_source(text):
    assert invisible_sources(text) == []


def when(start, end):
    return raw("temporal_localization", "When?", json.dumps({"start": start, "end": end}))


REORDERED = "What happens?\nA) A bus stops.\nB) A van hits a wall."


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([raw(reasoning="At 00:04 the annotations show it.")], ["invisible_source cites_unseen_source annotations"]),
        ([raw(reasoning="At 00:02:80 and 00:03:90.")], ["timestamp colon_decimal 00:02:80; 00:03:90"]),
        ([raw(reasoning="At 00:00:04.")], ["timestamp doubtful 00:00:04 (read as 4 s)"]),
        ([raw(reasoning="At 00:00:04, that is 00:04.")], []),
        ([raw(reasoning="At 00:30.")], ["timestamp time_past_end 00:30 (the clip lasts 10.0 s)"]),
        ([raw("mcq", "When?\nA. At 00:02\nB. At 00:30", "A")], []),
        ([when("00:04", "00:07.46")], ['timestamp mixed_spellings {"start": "00:04", "end": "00:07.46"}']),
        ([raw(reasoning="It stops.")], ["unanchored no_time It stops."]),
        ([raw("bcq", "Does it?", "No", "It never does.")], ["unanchored unverified_no It never does."]),
        ([raw("scene_description", reasoning="A road."), raw(reasoning="It stops at the 3-second mark.")], []),
        ([when("00:07", "00:04")], ["contradiction reversed_interval"]),
        ([when("00:07", "00:14")], ["contradiction interval_past_end"]),
        ([when("00:07", "00:11")], []),
        ([raw("bcq", "Does it?", "Perhaps"), raw("mcq", CHOICE, "F")], ["contradiction no_outcome"] * 2),
        ([raw("mcq_openended", CHOICE, "C. A bus stops.")], ["contradiction letter_and_text_disagree"]),
        (
            [raw("bcq", "Does it?\nAnswer with Yes or No.", "Yes"), raw("bcq_openended", "does it?", "No. Never.")],
            ["contradiction twins_disagree"] * 2,
        ),
        ([raw("bcq", "Does it?", "Yes"), raw("bcq", "Does it?", "No", video_id="b.mp4")], []),
        ([raw("mcq", CHOICE, "B"), raw("mcq_openended", REORDERED, "A) It stops.")], []),
        ([raw("mcq", CHOICE, "B"), raw("mcq_openended", REORDERED, "B) It hits.")], ["contradiction twins_dis"] * 2),
        ([raw("mcq", CHOICE, "C"), raw("mcq_openended", REORDERED, "B) It hits.")], []),
    ],
)
def test_each_defect_is_found_with_its_words(items, expected):
    found = [f"{finding.defect} {finding.rule} {finding.words}" for finding in audit(items, {"a.mp4": 10.0})]
    assert len(found) == len(expected)
    assert all(line.startswith(start) for line, start in zip(found, expected, strict=True))


MIXED = [
    raw("bcq", "=Does it?", "No", "The annotations deny it."),
    when("00:02:80", "00:04"),
    raw("bcq", "Does it turn?", "Yes", "At 00:01 it does.", video_id="b.mp4"),
]


def test_chosen_defects_keep_items_out_of_training():
    items, findings = canonicalise(MIXED, {}), audit(MIXED, {})
    assert fit_for_training(items, findings, ()) == items
    assert fit_for_training(items, findings, ("timestamp", "contradiction")) == [items[0], items[2]]


def test_the_command_counts_items_and_exports_findings(ror, tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_text("\n".join(json.dumps(vars(item)) for item in MIXED))
    result = json.loads(ror("audit", path, "--json", "--out", tmp_path / "findings.csv").out)
    assert (result["items"], result["videos"], len(result["findings"])) == (3, 2, 4)
    assert result["defects"] == {"invisible_source": 1, "timestamp": 1, "unanchored": 1, "contradiction": 0}
    assert "'=Does it?" in [row.cells["asked"] for row in read_sheet(tmp_path / "findings.csv", ["asked"])]
    assert "unverified_no: 1" in ror("audit", path).out
    assert ror("audit", path, "--out", path).code == 1


def test_findings_saved_among_the_annotations_are_not_read_as_annotations(ror, tmp_path):
    (tmp_path / "own.jsonl").write_text("\n".join(json.dumps(vars(item)) for item in MIXED))
    for _ in range(2):
        assert json.loads(ror("audit", tmp_path, "--json", "--out", tmp_path / "findings.csv").out)["items"] == 3
    assert "holds the annotations" in ror("audit", tmp_path, "--out", tmp_path / "own.jsonl").err
    assert "is not a folder" in ror("audit", tmp_path, "--videos", tmp_path / "typo").err


def test_the_command_reads_clip_lengths_from_the_videos(ror, shared, tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_text(json.dumps(vars(when("00:01", "00:59")) | {"video_id": "jaad/video_0004.mp4"}))
    result = json.loads(ror("audit", path, "--json", "--videos", shared / "street-qa/videos").out)
    assert [finding["rule"] for finding in result["findings"]] == ["interval_past_end"]


def test_the_summaries_count_items_and_videos(tmp_path):
    ledger = [Assignment("a.mp4", "train"), Assignment("b.mp4", "holdout"), Assignment("gone.mp4", "excluded")]
    database = duckdb.connect()
    for name, kind, records in (
        ("annotation_audit", Finding, audit(MIXED, {})),
        ("canonical_annotations", Item, canonicalise(MIXED, {})),
        ("splits", Assignment, ledger),
    ):
        write_records(tmp_path / f"{name}.parquet", kind, records)
        database.read_parquet(str(tmp_path / f"{name}.parquet")).create_view(name)

    def rows(name):
        return database.sql((Path(__file__).parents[2] / "dbt_like_sql" / f"{name}.sql").read_text()).fetchall()

    assert rows("split_sizes") == [("train", 1, 2, 0.5), ("holdout", 1, 1, 0.5)]
    summary = {row[:2]: row[2:4] for row in rows("audit_summary")}
    assert summary["timestamp", "all"] == (1, 3)
    assert summary["unanchored", "bcq"] == (1, 2)
    assert summary["contradiction", "all"] == (0, 3)


def test_the_real_training_set_has_the_known_faults(tar_items):
    findings = [finding for items in by_video(tar_items).values() for finding in audit_video(items, None)]
    assert sum(finding.rule == "mixed_spellings" for finding in findings) == 107
    assert all(finding.words for finding in findings)
    assert 0.15 < defect_counts(findings)["unanchored"] / len(tar_items) < 0.35
    scenes = [finding for finding in findings if finding.task == "scene_description"]
    assert sum(finding.defect == "invisible_source" for finding in scenes) / 1384 > 0.1
