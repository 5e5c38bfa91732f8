import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ror_assets.dataset.sheets import read_sheet, write_export, write_sheet
from ror_assets.errors import RorError
from ror_assets_tests.dataset.building import seeded

COLUMNS = ["video_id", "text"]


def read(tmp_path, content):
    path = tmp_path / "sheet.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(path, COLUMNS)


@pytest.mark.parametrize(
    "content",
    [
        'video_id,text\n007,"a, b;\nc"\n1e5,NA',
        '\ufeffvideo_id,text\r\n007,"a, b;\r\nc"\r\n1e5,NA\r\n',
        'video_id,text\r007,"a, b;\rc"\r1e5,NA\r',
        'sep=;\nVideo ID;TEXT\n007;"a, b;\nc"\n1e5;NA\n',
        'videoId\ttext\n007\t"a, b;\nc"\n1e5\tNA\n',
        'My "videos, June,,\n,,\n\nvideo_id,text,\n,,\n007,"a, b;\nc",\n\n1e5,NA,\n,,\n',
        ',text, video_id\n0, "a, b;\nc", 007\n1, NA , 1e5\n',
        'video_id,text\n007,"a, b;\nc"\nvideo_id,text\n1e5,NA\n',
        'video_id,text\n007,"a, b;\nc"\n\ufeffvideo_id,text\n1e5,NA\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, content):
    assert [row.cells for row in read(tmp_path, content)] == [
        {"video_id": "007", "text": "a, b;\nc"},
        {"video_id": "1e5", "text": "NA"},
    ]


def test_a_row_knows_its_line(tmp_path):
    assert [row.line for row in read(tmp_path, 'Title\nvideo_id,text\na,"x\ny\u2028z"\n\nb,z\n')] == [3, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "is empty"),
        ("Title\nvideo_id;words\na;b", "line 2: the header has no column text"),
        ("video_id,text,Text\na,b,c", "line 1: two columns are named text"),
        ("video_id,text\na,one, two", "line 2: the row has 3 cells"),
        ("video_id,text\na,one\ntwo\n", "line 3: 'two' is not a row"),
        ('video_id,text\na,b\nc,"open\nd,e\n', "line 3: a cell opens with a double quote"),
        ("video_id,text\na,café".encode("cp1252"), "line 2: the text is not UTF-8"),
        ("video_id,text".encode("utf-16"), "not UTF-8"),
        ("video_id,text".encode("utf-16-le"), "not UTF-8"),
        pytest.param("video_id,text\na," + "x" * 1_000_001, "line 2: a cell is over the limit", id="long"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(RorError, match=message):
        read(tmp_path, content)


@seeded
@given(st.lists(st.text(st.sampled_from('a=,;"\r\n \t大'))))
def test_a_sheet_for_programs_is_exact(tmp_path, texts):
    rows = [["-a", text] for text in texts]
    write_sheet(tmp_path / "out.csv", COLUMNS, rows)
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [COLUMNS, *rows]


def test_a_sheet_for_people_holds_no_formula(tmp_path):
    write_export(tmp_path / "out.csv", ["=h"], [["=1+1"], [" @x"], ["-a.mp4"], [-1], ["a=b"]])
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == "\ufeff'=h\n'=1+1\n' @x\n'-a.mp4\n-1\na=b\n"
