import pytest

from ror_assets.errors import RorError
from ror_assets.project.settings.answering import GroundingSettings
from ror_assets.reasoning.judge.grounding import add_place_names, anchor_to_windows
from ror_assets.reasoning.judge.windows import read_windows
from ror_assets.reasoning.records import Verdict
from ror_assets_tests.scripted import make_clip

ON = GroundingSettings(place_names=True, event_windows=True)
OFF = GroundingSettings(place_names=False, event_windows=False)
CLIPS = {video_id: make_clip(video_id) for video_id in ("day/a.mp4", "day/b.mp4", "night/b.mp4")}


def verdict(task, answer, policy="calibrated", video_id="a.mp4", saw_video=True):
    return Verdict(policy, "holdout", answer, video_id, task, "recite", answer, "recite", "agreed", saw_video)


def located(start, end, **fields):
    return verdict("temporal_localization", f'{{"start": "{start}", "end": "{end}"}}', **fields)


def test_a_place_name_is_added_once_to_its_videos_scene_descriptions():
    untouched = [
        verdict("open_qa", "A wet road."),
        verdict("scene_description", "A wet road.", video_id="b.mp4"),
        verdict("scene_description", "This is MILL RD / high st."),
    ]
    verdicts, places = [verdict("scene_description", "A wet road"), *untouched], {"a.mp4": "Mill Rd/High St"}
    edited = add_place_names(verdicts, places, ON)
    assert edited[0].answer == "A wet road. The on-screen text identifies the location as Mill Rd/High St."
    assert (edited[0].edits, edited[1:]) == (("place_name",), untouched)
    assert add_place_names(edited, places, ON) == edited
    assert add_place_names(verdicts, places, OFF) == verdicts


def test_each_policy_anchors_untimed_answers_to_its_own_localisation():
    untouched = [
        located("00:02.50", "01:04"),
        verdict("open_qa", "It skids at 00:03."),
        verdict("scene_description", "A road."),
        verdict("open_qa", "It skids.", policy="routing"),
    ]
    verdicts = [verdict("open_qa", "It skids."), *untouched]
    edited = anchor_to_windows(verdicts, None, ON)
    assert edited[0].answer == "It skids. The event occurs between 00:02.50 and 01:04.00."
    assert edited[1:] == untouched
    assert anchor_to_windows(verdicts, None, OFF) == verdicts
    assert anchor_to_windows(verdicts, {"a.mp4": (3, 3)}, ON)[0].answer == "It skids. The event occurs at 00:03.00."


@pytest.mark.parametrize(
    "intervals", [[located("00:01", "00:02"), located("00:05", "00:06")], [located("00:00", "00:10", saw_video=False)]]
)
def test_an_ambiguous_or_unseen_localisation_anchors_nothing(intervals):
    verdicts = [verdict("open_qa", "It skids."), *intervals]
    assert anchor_to_windows(verdicts, None, ON) == verdicts


@pytest.mark.parametrize(
    "text",
    [
        "video_id,start,end\nday/a.mp4,2.5,4\n",
        "\ufeffEvents\n\nVideo ID;Start;End;Note\nA;2,5;4 s;skid\n;;\nday/b.mp4;;;quiet\n",
        "end\tstart\tvideo_id\n00:00:04\t00:02.50\ta.mp4\n",
        "video_id,start,end\nday\\a.mp4,0:02.5,0:04\nday/a,2.5,4\nelsewhere.mp4,1,2\n",
    ],
)
def test_windows_are_read_as_people_save_them(text, tmp_path):
    (tmp_path / "windows.csv").write_text(text)
    assert read_windows(tmp_path / "windows.csv", CLIPS) == {"day/a.mp4": (2.5, 4)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,soon,4", "line 2: 'soon' to '4' is not two times"),
        ("a,-1,4", "is not two times"),
        ("a,2,", "is not two times"),
        ("a,5,4", "ends before it starts"),
        ("a,75,120", "past the video's end at 10.00 s"),
        ("a,1,2\na,3,4", "line 3: a already has another window"),
        ("b.mp4,1,2", "could be day/b.mp4 or night/b.mp4"),
        ("c.mp4,1,2", "'c.mp4' is none of the project's readable videos"),
    ],
)
def test_a_doubtful_window_is_refused_with_its_place(rows, message, tmp_path):
    (tmp_path / "windows.csv").write_text(f"video_id,start,end\n{rows}\n")
    with pytest.raises(RorError, match=message):
        read_windows(tmp_path / "windows.csv", CLIPS)
