import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.events.scores import score_event_file

LABELS = """video,crash,ego,seconds,contact_seconds,x,y,parties
whole/a.mp4,1,0,10,3.0,0.5,0.5,car truck
whole/b.mp4,1,0,10,3.0,0.5,0.5,car
whole/c.mp4,1,0,10,3.0,0.5,0.5,motorcycle
calm/d.mp4,0,,1800,,,,
calm/e.mp4,0,,1800,,,,
"""
EVENTS = """video,kind,confidence,contact_seconds,x,y,ego,parties,status
a,accident,0.9,3.8,0.55,0.5,0,car lorry,new
a,accident,0.6,9.0,0.1,0.1,0,car,new
b,accident,0.8,4.5,0.9,0.5,0,car bus,new
c,hazard,0.9,3.0,0.5,0.5,0,car,new
d,accident,0.7,100,0.5,0.5,0,car,new
e,accident,0.7,100,0.5,0.5,0,car,dismissed
"""


@pytest.fixture
def score(tmp_path):
    def score(labels=LABELS, events=EVENTS):
        (tmp_path / "labels.csv").write_text(labels)
        (tmp_path / "events.csv").write_text(events)
        return score_event_file(tmp_path / "labels.csv", tmp_path / "events.csv")

    return score


def test_each_measure_as_counted_by_eye(score):
    scores = score()
    shares = {name: (value["count"], value["of"]) for name, value in scores.items() if isinstance(value, dict)}
    assert shares == {
        "found": (2, 3),
        "found_within_1_s": (1, 3),
        "in_place": (1, 2),
        "parties_named": (1, 2),
        "reports_with_wrong_party": (1, 2),
        "ego_right": (2, 2),
        "type_given": (0, 0),
        "type_right": (0, 0),
        "calm_clips_flagged": (1, 2),
    }
    assert (scores["false_alarms_per_hour"], scores["extra_accidents"], scores["auc"]) == (1, 1, 4.5 / 6)


def test_labels_as_a_spreadsheet_saves_them_score_alike(score):
    saved = "Crashes\n\n" + LABELS.replace(",", ";").replace(".5", ",5").replace(".0", ",0").upper() + ";;;;;;;\n"
    assert score(saved) == score()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a.mp4,1", "a.mp4,maybe", "line 2: `crash`"),
        ("0.5,0.5,car\n", "320,0.5,car\n", "line 3: `x` is '320'"),
        ("10,3.0", "10,0:03", "number of seconds"),
        (".mp4", "x.mp4", "name no video alike"),
    ],
)
def test_a_wrong_label_is_named(score, old, new, message):
    with pytest.raises(RorError, match=message):
        score(LABELS.replace(old, new))


FOUND = """video,kind,contact_seconds,x,y,collision_type
00011,accident,1.4,0.3,0.4,side
00013,accident,2,0.9,0.9,rear-end
00014,accident,2,0.5,0.5,
"""


@pytest.mark.parametrize("zeros", ["000", ""])
def test_nexars_labels_are_read_also_after_a_spreadsheet_dropped_their_zeros(score, zeros):
    scores = score(f"id,time_of_event,time_of_alert,target\n{zeros}11,1.000,0.300,1\n{zeros}12,NaN,,0\n", FOUND)
    assert (scores["found_within_1_s"], scores["calm_clips_flagged"]) == ({"count": 1, "of": 1}, {"count": 0, "of": 1})


def test_accidents_labels_score_the_time_the_place_and_the_type(score):
    labels = """path,type,rollover,accident_time,accident_frame,center_x,center_y,x1,y1,duration
real_videos/00011.mp4,t-bone,0,1.0,15,0.29,0.38,0.2,0.3,3.0
real_videos/00013.mp4,head-on,0,5.0,75,0.29,0.38,0.2,0.3,9.0
real_videos/00014.mp4,single,0,2.0,30,0.5,0.5,0.2,0.3,3.0
"""
    scores = score(labels, FOUND)
    shares = [tuple(scores[name].values()) for name in ("found_within_1_s", "in_place", "type_given", "type_right")]
    assert shares == [(2, 3), (2, 3), (2, 3), (1, 2)]
    with pytest.raises(RorError, match="line 2: `center_x` is '140'"):
        score(labels.replace("0.29", "140"), FOUND)
    with pytest.raises(RorError, match=r"`collision_type` is 'bump'\. It must be one of side, rear-end"):
        score("video,crash,collision_type\n11,1,bump\n", FOUND)


def test_a_miss_and_a_false_alarm_do_not_undo_the_hit_between_them(score):
    scores = score(
        "video,crash,contact_seconds\na,1,10\na,1,40\n", "video,kind,contact_seconds\na,accident,39.8\na,accident,70\n"
    )
    assert (scores["found_within_1_s"]["count"], scores["extra_accidents"]) == (1, 1)


def test_a_share_is_printed_on_one_line(ror, tmp_path):
    (tmp_path / "labels.csv").write_text("video,crash\na.mp4,1\nb.mp4,1\nc.mp4,1\n")
    (tmp_path / "events.csv").write_text(EVENTS)
    printed = ror("score", tmp_path / "labels.csv", tmp_path / "events.csv").out
    assert {"found 2 of 3 (67%)", "in_place -"} <= {" ".join(line.split()) for line in printed.splitlines()}
