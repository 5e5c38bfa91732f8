import csv
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ror_assets.incidents.log import edits
from ror_assets.incidents.log.query import Filters, find
from ror_assets.incidents.log.reporting import event_row
from ror_assets_tests.incidents.log.logged import clip, entries, event, history, run


@pytest.fixture
def old(log):
    log.folder.mkdir(parents=True)
    with closing(sqlite3.connect(log.path)) as database:
        database.executescript(Path(__file__).with_name("format_1.sql").read_text())
    return log


def test_every_column_is_as_it_was_but_the_day_of_an_event_with_no_time(old):
    with Path(__file__).with_name("format_1_events.csv").open(newline="") as file:
        before = {row["event_id"]: row | {"day": row["occurred_at"][:10]} for row in csv.DictReader(file)}
    after = {entry.event_id: vars(event_row(entry)) for entry in entries(old)}
    assert len(before) == 3
    for event_id, row in before.items():
        assert {name: "" if after[event_id][name] is None else str(after[event_id][name]) for name in row} == row
    with closing(sqlite3.connect(old.backups / "before-format-2.sqlite")) as copy:
        assert copy.execute("PRAGMA user_version").fetchone() == (1,)


def test_a_signed_off_event_is_found_keeps_its_history_and_outlasts_a_new_detector(old, tmp_path):
    with old.open() as transaction:
        (signed,) = find(transaction, Filters("night van"))
    assert (signed.status, signed.details.light) == ("signed off", "night")
    assert [(one.who, one.action) for one in history(old, signed)] == [("Ana", "confirmed"), ("Ben", "signed off")]
    video = clip(tmp_path / "clips" / "north" / "20260314_081500.mp4")
    found = run(old, [video], [event(video, 2.8, x=0.3, situation="vehicle crashes alone", text="A car spins.")])
    (entry,) = (one for one in found if one.details.camera_id == "north")
    assert (entry.event_id, entry.status, entry.details) == (signed.event_id, "signed off", signed.details)
    assert edits.undo(old, entry.event_id, entry.revision, "Ben").status == "confirmed"
