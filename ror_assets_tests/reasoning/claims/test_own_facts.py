import pytest

from ror_assets.errors import RorError
from ror_assets.project.settings.facts import FactSettings
from ror_assets.reasoning.claims.own_facts import FactFile, all_told_facts
from ror_assets.reasoning.claims.sheet import fact_sheet


def read(tmp_path, content, ids=("north/007.mp4", "south/8.mp4")):
    (tmp_path / "facts.csv").write_text(content)
    return all_told_facts(FactFile(tmp_path / "facts.csv").about(ids), {})


def test_prose_keeps_its_order_and_rows_with_times_follow_by_time(tmp_path):
    facts = read(
        tmp_path,
        "video_id,text,start,end,confidence\n"
        "north/007.mp4,The van brakes.,4,5.5,0.8\n"
        "north/007.mp4,Two lanes run north. A van stops (00:08).,,,\n"
        "north/007.mp4,Speed is 52 km/h.,00:01.50,,\n",
    )
    assert fact_sheet(facts, FactSettings()).splitlines()[1:] == [
        "Two lanes run north.",
        "A van stops (<8.0 seconds>).",
        "At <1.5 seconds> speed is 52 km/h.",
        "From <4.0 seconds> to <5.5 seconds> the van brakes. (80%)",
    ]


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_facts(tmp_path):
    clean = read(tmp_path, "video_id,text,start,end,confidence\nnorth/007.mp4,A van brakes.,4.5,6,0.8\n")
    assert (
        read(tmp_path, "Our notes\n\nVideo;Caption;Start;End;Confidence\n7;A van brakes.;4,5;6 s;80%\n;;;;\n") == clean
    )


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("8,A van.,5,4,", "line 2: '5 to 4' ends before it starts"),
        ("8,A van.,soon,,", "line 2: 'soon' is no time"),
        ("8,A van.,,,80", "line 2: the confidence is '80'"),
        (",A van.,,,", "line 2: the fact has no video_id"),
        ("8,,,,", "holds no facts"),
        ("1,A van.,,,", "'1' could be"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, says):
    with pytest.raises(RorError, match=says):
        read(tmp_path, f"video_id,text,start,end,confidence\n{row}\n", ("a/1.mp4", "b/1.mp4", "8.mp4"))
