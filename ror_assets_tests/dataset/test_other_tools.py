"""Questions as Excel, Label Studio and VLMEvalKit write them. The items are invented."""

import json
from datetime import time

import pytest
from openpyxl import Workbook

from ror_assets.dataset.intake import read_annotations, read_questions
from ror_assets.dataset.repairs import write_repaired
from ror_assets.errors import RorError
from ror_assets.progress import heard_notices
from ror_assets.project.settings.inputs import Columns

HEADER = ["Video ID", "Question", "Answer"]


def read(path):
    with heard_notices(lambda message: None) as notices:
        items = read_annotations(path)
    return [(item.video_id, item.answer) for item in items], "\n".join(notices)


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["XFD9000"].number_format = "0.0"
        sheet["C4"].number_format = "h:mm"
    book.save(path)
    return path


def test_a_workbook_among_the_annotations_is_read_sheet_by_sheet(tmp_path):
    (tmp_path / "a.csv").write_text("video_id,question,answer\na.mp4,Does it stop?,No\n")
    rows = [["North gate"], [], HEADER, [12.0, "At what time does it stop?", time(0, 3)], [], ["b.mp4", "Why?", "Ice."]]
    workbook(tmp_path / "more.xlsx", open_qa=rows, bcq=[HEADER, ["c.mp4", "Is it dark?", "Yes"]], Notes=[["Ask Jo"]])
    items, notices = read(tmp_path)
    assert items == [("a.mp4", "No"), ("12", "00:03"), ("b.mp4", "Ice."), ("c.mp4", "Yes")]
    assert "Skipped the sheet 'Notes'" in notices
    last = read_annotations(tmp_path)[-1]
    assert (last.task, last.place) == ("bcq", "sheet 'bcq', row 2")


def test_no_file_that_may_hold_questions_is_left_out_in_silence(tmp_path):
    (tmp_path / "a.csv").write_text("video_id,task,question,answer\na.mp4,bcq,Does it stop?,No\n")
    workbook(tmp_path / "a.xlsx", One=[HEADER, ["a.mp4", "Does it stop?", "No"]])
    for name in ("old.xls", "more.parquet", "a.parquet", "README.md", "~$a.xlsx"):
        (tmp_path / name).write_text("x")
    items, notices = read(tmp_path)
    assert items == [("a.mp4", "No")]
    assert [line.split()[1].strip(":.").rpartition("/")[2] for line in notices.splitlines()] == [
        *("a.xlsx", "more.parquet", "old.xls")
    ]
    (tmp_path / "b.xlsx").write_text("not a workbook")
    with pytest.raises(RorError, match=r"b\.xlsx is damaged"):
        read_annotations(tmp_path)


def test_a_workbook_is_repaired_as_a_workbook(tmp_path):
    path = workbook(tmp_path / "q.xlsx", open_qa=[HEADER, ["a.mp4", "Why?", "It brakes at 00:21:80."]])
    write_repaired(path, tmp_path / "fixed", read_annotations(path), {}, Columns())
    assert read(tmp_path / "fixed" / "q.xlsx")[0] == [("a.mp4", "It brakes at 00:21.80.")]


@pytest.mark.parametrize(
    ("header", "rows", "videos"),
    [
        ("prefix,video", ["video/roads/,r1.mp4", "./video/yards,r1.mp4"], ["video/roads/r1.mp4", "video/yards/r1.mp4"]),
        ("prefix,video,suffix", ["videos,17,.mp4", "videos,18.mp4,.mp4"], ["videos/17.mp4", "videos/18.mp4"]),
        ("Folder,file", ["north gate,a.mp4", "north,north/a.mp4"], ["north gate/a.mp4", "north/a.mp4"]),
        (
            "video_dir,video",
            ["/home/jo/roads,a.mp4", "/home/jo/yards/,a.mp4"],
            ["roads/a.mp4", "yards/a.mp4"],
        ),
        ("prefix,video", ["Answer in a word:,a.mp4", ",b.mp4"], ["a.mp4", "b.mp4"]),
    ],
)
def test_a_videos_folder_and_suffix_may_have_columns_of_their_own(tmp_path, header, rows, videos):
    (tmp_path / "q.csv").write_text("\n".join([f"{header},question,answer", *(f"{row},Why?,Ice." for row in rows)]))
    assert [video for video, _ in read(tmp_path / "q.csv")[0]] == videos


def said(*results, **fields):
    return {"result": [{"from_name": name, "value": value} for name, value in results], **fields}


def chose(answer, **fields):
    return said(("verdict", {"choices": [answer]}), **fields)


def task(video, *annotations, **data):
    shown = {"video": video, "question": "Does it stop?"} | data
    return {"id": len(video), "data": shown, "annotations": annotations, "predictions": [chose("No")]}


def test_label_studios_tasks_give_what_people_settled_on(tmp_path):
    texts = [("question", {"text": ["Why?", "Is it dark?"]}), ("answer", {"text": ["Ice.", "No"]})]
    tasks = [
        task("/data/upload/3/8a1b2c3d-gate%201.mp4", chose("No", was_cancelled=True), chose("Yes")),
        task("/data/local-files/?d=north/b.mp4", chose("Yes"), chose("Yes"), chose("No")),
        task("s3://clips/c.mp4", chose("Yes", ground_truth=True), chose("No"), chose("No"), answer="No"),
        task("skipped.mp4", said(was_cancelled=True)),
        task("d.mp4", said(*texts)),
        task("e.mp4", chose("A bus"), question="What stops?", options=[{"value": "A van"}, {"value": "A bus"}]),
        task("f.mp4", said(("span", {"start": 3, "end": 5, "labels": ["Stop"]})), question="When does it stop?"),
    ]
    (path := tmp_path / "export.json").write_text(json.dumps(tasks))
    items, notices = read(path)
    assert items[:-1] == [
        *(("gate 1.mp4", "Yes"), ("north/b.mp4", "Yes"), ("c.mp4", "Yes")),
        *(("d.mp4", "Ice."), ("d.mp4", "No"), ("e.mp4", "B")),
    ]
    assert read_annotations(path)[-1].task == "temporal_localization"
    assert "differ on 1 questions (item 2)" in notices
    assert "left out: item 4" in notices
    assert len(read_questions(path)) == 8

    path.write_text(json.dumps(tasks[0]))
    assert read(path)[0] == [("gate 1.mp4", "Yes")]


def test_label_studios_flat_exports_give_one_item_for_each_task(tmp_path):
    rows = ["1,7,jo,/data/upload/3/8a1b2c3d-a.mp4,Why?,Ice.", "1,8,al,/data/upload/3/8a1b2c3d-a.mp4,Why?,Ice."]
    rows += ['2,9,jo,b.mp4,Why?,"[""Fog."", ""Speed.""]"', "3,,,c.mp4,Why?,"]
    (tmp_path / "export.csv").write_text("\n".join(["id,annotation_id,annotator,video,question,answer", *rows]))
    assert read(tmp_path / "export.csv")[0] == [("a.mp4", "Ice."), ("b.mp4", "Fog.\nSpeed.")]


def test_the_real_cases(shared):
    cases = shared / "cases" / "recordings"
    assert read(cases / "10_prefix" / "q.tsv")[0] == [("video/roads/r1.mp4", "B"), ("video/yards/r1.mp4", "A")]
    assert read(cases / "11_label_studio.json")[0] == [
        ("gate1.mp4", "Yes"),
        ("gate2.mp4", "A van reverses into a post."),
    ]
