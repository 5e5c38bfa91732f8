from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date

import pytest

from ror_assets.incidents.log import edits
from ror_assets.incidents.log.query import Filters, counts, find
from ror_assets.incidents.log.ranking import urgency
from ror_assets.perception.records import Condition, Party
from ror_assets_tests.incidents.log.logged import clip, entries, event, hazard, history, run


@pytest.fixture
def entry(log, video):
    return run(log, [video], [event(video)], evidence=False)[0]


def change(log, entry, values=None, status=None, who="Ana"):
    return edits.edit(log, entry.event_id, entry.revision, who, values, status)


def test_the_history_says_who_changed_what_and_undo_walks_back(log, entry):
    latest = change(log, change(log, entry, {"text": "Mine."}), status="signed off", who="Ben")
    assert [(one.who, one.action, one.after) for one in history(log, entry)] == [
        ("Ana", "corrected", {"text": "Mine."}),
        ("Ben", "signed off", {"status": "signed off"}),
    ]
    for _ in range(2):
        latest = edits.undo(log, entry.event_id, latest.revision, "Ana", overrule=True)
    assert (latest.status, latest.details, len(history(log, entry))) == ("new", entry.details, 4)
    with pytest.raises(edits.BadEdit, match="no change to undo"):
        edits.undo(log, entry.event_id, latest.revision, "Ana")


def test_of_many_edits_to_one_revision_exactly_one_is_taken(log, entry):
    def attempt(number):
        with suppress(edits.StaleEdit):
            return change(log, entry, {"text": str(number)})

    with ThreadPoolExecutor(6) as pool:
        (taken,) = filter(None, pool.map(attempt, range(6)))
    assert entries(log) == [taken]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"contact": 3.5}, "in that order"),
        ({"end": 9}, "ends at 4.00 s"),
        ({"start": float("nan")}, "The start must be a number of seconds."),
        ({"x": None}, "both x and y"),
        ({"ego": True}, "fixed camera"),
        ({"camera_id": " "}, "cannot be empty"),
        ({"situation": "flood"}, "No rule knows"),
        ({"occurred_at": "noon"}, "Write the date and time in full"),
        ({"regions": [{"left": 0, "top": 0, "right": 2, "bottom": 1}]}, "^A region's right edge must lie in"),
        ({"regions": [{"left": 1, "top": 0, "right": 0, "bottom": 1}]}, "^A region's left must be less"),
        ({"text": "x" * 4001}, "over the limit"),
        ({"parties": [{"kind": "tram"}]}, "The kind must be 'car'"),
        ({"confidence": 1}, "confidence"),
    ],
)
def test_a_bad_edit_says_why_and_changes_nothing(log, entry, values, message):
    with pytest.raises(edits.BadEdit, match=message):
        change(log, entry, values)
    assert (entries(log), history(log, entry)) == ([entry], [])


def test_a_signed_off_event_is_locked_until_it_is_reopened(log, entry):
    signed = change(log, entry, status="signed off")
    for values in ({"text": "Later."}, {"note": "Later."}):
        with pytest.raises(edits.BadEdit, match="Reopen"):
            change(log, signed, values)
    assert change(log, change(log, signed, status="confirmed"), {"text": "Later."}).details.text == "Later."


@pytest.mark.parametrize(
    ("theirs", "mine"), [("dismissed", "confirmed"), ("confirmed", "dismissed"), ("signed off", "confirmed")]
)
def test_a_colleagues_decision_is_overturned_only_on_purpose(log, entry, theirs, mine):
    decided = change(log, entry, status=theirs)
    with pytest.raises(edits.Overrules, match=f"Ana {theirs} this event"):
        change(log, decided, status=mine, who="Ben")
    with pytest.raises(edits.Overrules, match=f"Ana {theirs} this event"):
        edits.undo(log, entry.event_id, decided.revision, "Ben")
    assert edits.edit(log, entry.event_id, decided.revision, "Ben", status=mine, overrule=True).status == mine


def test_the_challenges_fields_follow_the_situation(log, entry):
    entry = change(log, entry, {"collision_type": "side"})
    near = change(log, entry, {"situation": "near miss"})
    details = near.details
    assert (details.kind, details.severity, details.collision_type) == ("hazard", "0. No Crash", None)
    own = change(log, near, {"situation": "vehicle crashes alone", "label": "dooring"})
    assert (own.details.kind, own.details.title) == ("accident", "Dooring")
    plain = change(log, own, {"label": ""}).details
    assert (plain.label, plain.title) == ("car hits barrier", "One vehicle crashes")


def test_an_added_event_has_its_recordings_light_and_hour_and_a_typed_time_is_on_the_cameras_clock(log, tmp_path):
    video = clip(tmp_path / "north" / "2026-03-14_2330.mp4")
    night = {video.video_id: [Condition("light", "night", 0, 4, 0.9)]}
    run(log, [video], [], conditions=night, time_zone="America/Los_Angeles")
    added = edits.add(log, video.digest, "Ana", {"contact": 1.5})
    searches = [{"search": words} for words in ("night", "Night-time", "nighttime", "crash at night time")]
    with log.open() as transaction:
        for filters in (*searches, {"light": "night"}, {"first_hour": 22, "last_hour": 5}, {"first_hour": 23}):
            assert find(transaction, Filters(**filters)) == [added]
        for filters in ({"search": "daytime"}, {"light": "unknown"}, {"first_hour": 0, "last_hour": 22}):
            assert find(transaction, Filters(**filters)) == []
    winter = change(log, added, {"occurred_at": "2026-01-10T19:30:00"})
    assert winter.details.occurred_at.isoformat() == "2026-01-10T19:30:00-08:00"


def test_an_event_with_no_known_time_is_on_no_day_and_in_no_hour(log, entry):
    with log.open() as transaction:
        assert find(transaction, Filters(undated=True)) == [entry]
        assert find(transaction, Filters(until=date(2999, 1, 1))) == find(transaction, Filters(first_hour=0)) == []


def test_a_missed_event_is_confirmed_lasts_and_can_be_taken_back(log, video):
    run(log, [video], [])
    added = edits.add(log, video.digest, "Ana", {"contact": 1.5})
    assert (added.status, added.said, added.details.camera_id) == ("confirmed", None, "north")
    assert run(log, [video], []) == [added]
    edits.undo(log, added.event_id, added.revision, "Ana")
    assert entries(log) == []


@pytest.fixture
def day(log, tmp_path):
    north = clip(tmp_path / "north" / "2026-03-14_0800.mp4", seconds=20)
    south = clip(tmp_path / "south" / "2026-03-15_0800.mp4", seed=1)
    cyclist = event(north, 10, 0.91, parties=(Party("cyclist"), Party("lorry")), text="Ça dérape, İzmir.")
    run(log, [north, south], [event(north, 2, 0.6), event(north, 6, 0.95), cyclist, hazard(south)], evidence=False)


@pytest.mark.parametrize(
    ("filters", "contacts"),
    [
        ({}, [10, 6, 2, 2]),
        ({"search": "crashes"}, [10, 6, 2]),
        ({"search": "truck crash"}, [10]),
        ({"search": "derape"}, [10]),
        ({"search": "de\u0301rape İzmir TRUCKS"}, [10]),
        ({"search": 'whi" NEAR( *'}, []),
        ({"search": '"whi*'}, [6, 2]),
        ({"party": "cyclist"}, [10]),
        ({"kind": "hazard", "camera_id": "south", "since": date(2026, 3, 15)}, [2]),
        ({"until": date(2026, 3, 13)}, []),
    ],
)
def test_the_likeliest_and_gravest_come_first_under_each_filter(log, day, filters, contacts):
    with log.open() as transaction:
        assert [entry.details.contact for entry in find(transaction, Filters(**filters))] == contacts


def test_the_next_page_skips_nothing_after_verdicts_on_the_first(log, day):
    new, everything = Filters(status="new"), entries(log)
    for entry in everything[:2]:
        change(log, entry, status="dismissed")
    with log.open() as transaction:
        assert find(transaction, new, 2, (urgency(everything[1]), everything[1].event_id)) == everything[2:]
        assert counts(transaction, Filters())["day"] == {"2026-03-14": 3, "2026-03-15": 1}


def test_a_persian_name_may_hold_its_joiner(log, entry):
    name = "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627"
    assert change(log, entry, status="confirmed", who=name).changed_by == name
