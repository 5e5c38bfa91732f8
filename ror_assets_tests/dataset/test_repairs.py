import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ror_assets
from ror_assets.dataset.audit import audit
from ror_assets.dataset.intake import read_annotations

TRACE = "At 00:21:80 the café's van brakes."
SPAN = {"start": "00:03", "end": "00:04:75"}
ITEMS = [
    {"video_id": "a.mp4", "task": "bcq", "question": "Does it turn?", "answer": "No", "note": "00:21:80 is odd"},
    {"video_id": "a.mp4", "task": "bcq", "question": "Does it stop?", "answer": "Yes", "reasoning": TRACE},
    {"video_id": "a.mp4", "task": "temporal_localization", "question": "When?", "answer": SPAN},
]
CHAT = [{"from": "human", "value": "<video>Does it stop?"}, {"from": "gpt", "value": f"<think>{TRACE}</think>Yes"}]


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("x.json", json.dumps({"license": "CC", "items": ITEMS}, indent="\t", ensure_ascii=False) + "\n", "item 2"),
        ("x.jsonl", "\n\n".join(map(json.dumps, ITEMS)), "line 3"),
        ("x.json", json.dumps([{"video": "a.mp4", "conversations": CHAT}]), "item 1"),
        (
            "x.csv",
            '\ufeffOurs\r\nVideo;Question;Answer;Reasoning\r\na.mp4;"Does it turn?";No;\r\n'
            f'a.mp4;"Does it\r\nstop?";Yes;{TRACE}\r\n;;;\r\n',
            "line 4",
        ),
    ],
)
def test_a_repaired_copy_differs_in_its_times_alone(ror, tmp_path, name, text, place):
    (tmp_path / name).write_bytes(text.encode())
    result = json.loads(ror("audit", tmp_path / name, "--fixed", tmp_path / "fixed", "--json").out)
    assert [(one["file"], one["place"]) for one in result["findings"] if one["words"] == "00:21:80"] == [(name, place)]
    expected = (
        text.replace("At 00:21:80", "At 00:21.80").replace("00:04:75", "00:04.75").replace('"00:03"', '"00:03.00"')
    )
    assert (tmp_path / "fixed" / name).read_bytes() == expected.encode()


def test_a_table_is_repaired_and_the_originals_are_never_overwritten(ror, tmp_path):
    pq.write_table(pa.Table.from_pylist(ITEMS[1:2]), tmp_path / "x.parquet")
    assert "x.parquet, row 1" in ror("audit", tmp_path, "--fixed", tmp_path / "fixed").out
    assert read_annotations(tmp_path / "fixed")[0].reasoning == TRACE.replace("21:80", "21.80")
    assert "would be overwritten" in ror("audit", tmp_path, "--fixed", tmp_path).err


def test_a_copy_that_was_edited_since_is_kept(ror, tmp_path):
    (tmp_path / "b.json").write_text(json.dumps(ITEMS[:2]))
    assert [ror("audit", tmp_path, "--fixed", tmp_path / "fixed").code for _ in range(2)] == [0, 0]
    edited = (tmp_path / "fixed/b.json").read_text().replace('"No"', '"Yes"')
    (tmp_path / "fixed/b.json").write_text(edited)
    (tmp_path / "a.json").write_text(json.dumps(ITEMS[2:]))
    assert "may hold your edits" in " ".join(ror("audit", tmp_path, "--fixed", tmp_path / "fixed").err.split())
    assert {file.name: file.read_text() for file in (tmp_path / "fixed").iterdir()} == {"b.json": edited}


def test_a_video_is_left_alone_if_a_repair_would_change_how_its_other_times_read(ror, tmp_path):
    traces = ["At 00:21:80 it brakes.", "At 00:07:46 it turns.", "At 00:09:10 it stops, or at 09:10."]
    (tmp_path / "x.json").write_text(json.dumps([ITEMS[1] | {"reasoning": trace} for trace in traces]))
    ror("audit", tmp_path / "x.json", "--fixed", tmp_path / "fixed")
    assert (tmp_path / "fixed/x.json").read_text() == (tmp_path / "x.json").read_text()


def test_a_long_list_of_missing_videos_goes_to_a_file(ror, tmp_path):
    (tmp_path / "x.json").write_text(json.dumps([ITEMS[0] | {"video_id": f"{n}.mp4"} for n in range(50)]))
    done = ror("audit", tmp_path / "x.json", "--videos", tmp_path, "--out", tmp_path / "found.csv")
    assert len(ror_assets.audit(str(tmp_path / "x.json"), tmp_path)["unreadable_videos"]) == 50
    assert len(done.err.splitlines()) == 1
    assert len((tmp_path / "found_missing_videos.txt").read_text().splitlines()) == 50


@pytest.mark.slow
def test_the_real_training_set_keeps_its_items_and_loses_its_misspelt_times(ror, shared, tar_raw, tmp_path):
    assert ror("audit", shared / "tar/train", "--fixed", tmp_path).code == 0
    repaired = read_annotations(tmp_path)
    assert [(item.video_id, item.task) for item in repaired] == [(item.video_id, item.task) for item in tar_raw]
    before, after = (Counter(finding.rule for finding in audit(items, {})) for items in (tar_raw, repaired))
    print(before, after)
    for rule in ("colon_decimal", "mixed_spellings"):
        assert after.pop(rule, 0) < before.pop(rule) / 10
    assert after == before
