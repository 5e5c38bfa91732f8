import pytest
from hypothesis import given
from hypothesis import strategies as st

from ror_assets.incidents.captions.voting import vote
from ror_assets.incidents.records import Report
from ror_assets.incidents.vocabulary import LABELS, SEVERITIES
from ror_assets_tests.incidents.made import CRASH, HAZARD, QUIET, like

COUNT = st.none() | st.integers(0, 3)
TEXT = st.sampled_from(["", "A car.", "A red car.", "A bus."])
ANY_REPORT = st.builds(
    Report,
    st.just("a"),
    st.none() | st.integers(0, 500),
    st.integers(-1, 1),
    st.sampled_from([*SEVERITIES, "bad"]),
    st.sampled_from([0, 1, None]),
    st.sampled_from([*LABELS, "fog"]),
    *[COUNT] * 4,
    *[TEXT] * 2,
)


@given(st.lists(ANY_REPORT, min_size=1, max_size=6))
def test_any_candidates_give_one_consistent_report_in_any_order(reports):
    won = vote(reports)
    assert won == vote(reports[::-1]) == vote([won])
    assert won.label in LABELS
    assert won.severity in SEVERITIES
    assert won.onset_frame >= 1
    assert (won.detection == 1) == (won.severity != "0. No Crash")
    if won.detection == 1:
        assert won.ego_involved == (won.severity[0] in "1235")
    if won.label.startswith("ego-car hit"):
        assert (won.detection, won.ego_involved) == (1, 1)
    if won.severity[0] == "3":
        assert won.pedestrians + won.cyclists >= 1
    if won.detection == -1:
        assert (won.label, won.ego_involved, won.vehicles) == ("unknown", 0, 0)


@pytest.mark.parametrize(
    ("reports", "winner"),
    [
        ([QUIET, HAZARD], HAZARD),
        ([QUIET, HAZARD, CRASH], CRASH),
        ([QUIET, QUIET, CRASH], QUIET),
        ([HAZARD, HAZARD, CRASH, QUIET, QUIET], HAZARD),
    ],
)
def test_most_votes_win_and_a_tie_goes_to_the_graver(reports, winner):
    assert vote(reports) == winner


def test_severities_do_not_split_the_vote_on_who_crashed():
    others = like(CRASH, severity=4, ego_involved=0, label="car flipped over")
    won = vote([others, others, CRASH, like(CRASH, severity=2), like(CRASH, severity=5)])
    assert (won.ego_involved, won.severity[0], won.label) == (1, "5", "ego-car hits a vehicle")


def test_the_onset_ignores_a_wild_value_and_the_outvoted():
    reports = [like(HAZARD, onset_frame=frame) for frame in (100, 104, 900)]
    assert vote([*reports, QUIET, QUIET]).onset_frame == 104


def test_an_off_list_label_has_no_vote():
    assert vote([like(HAZARD, label="fog"), like(HAZARD, label="fog"), HAZARD]).label == "animal on the road"
    assert vote([like(HAZARD, label="fog")]).label == "unknown"


def test_the_caption_is_the_most_central_of_those_who_agree():
    reasons = ["A deer runs across.", "A deer runs across the road.", "Something is on the road."]
    won = vote([*(like(HAZARD, reason=reason) for reason in reasons), CRASH, CRASH])
    assert won.reason == "A deer runs across the road."
