import shutil
import sqlite3
from contextlib import closing

import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.log import edits, store
from ror_assets.incidents.log.backups import back_up, backups, restore
from ror_assets.incidents.pages.outputs import write_outputs
from ror_assets_tests.incidents.log.logged import entries, event, run


@pytest.fixture
def signed(log, video):
    (entry,) = run(log, [video], [event(video)])
    entry = edits.edit(log, entry.event_id, entry.revision, "Ana", status="signed off")
    back_up(log)
    return entry


def blank(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("VACUUM")


@pytest.mark.parametrize(
    "lose",
    [lambda path: path.unlink(), lambda path: path.write_bytes(b""), lambda path: path.write_bytes(b"x" * 999), blank],
)
def test_a_lost_log_is_refused_until_it_is_restored(log, video, signed, lose):
    lose(log.path)
    with pytest.raises(RorError, match="ror restore"):
        run(log, [video], [event(video)])
    restore(log)
    assert run(log, [video], [event(video)]) == [signed]


def test_with_the_whole_folder_gone_the_verdicts_in_the_sheet_are_not_overwritten(log, video, signed):
    write_outputs(log)
    shutil.rmtree(log.folder)
    with pytest.raises(RorError, match="last copy of people's verdicts"):
        run(log, [video], [event(video)])


def test_a_log_that_held_nothing_of_peoples_is_made_again(log, video):
    run(log, [video], [event(video)])
    back_up(log)
    log.path.unlink()
    assert len(run(log, [video], [event(video)])) == 1


def test_backups_roll_and_an_older_one_is_restored_only_by_name(log, signed):
    entry = signed
    for number in range(5):
        entry = edits.edit(log, entry.event_id, entry.revision, "Ana", {"note": str(number)}, "confirmed")
        back_up(log)
        back_up(log)
    assert [one.changes for one in backups(log)][:3] == [6, 5, 4]
    assert len(backups(log)) <= 4
    edits.edit(log, entry.event_id, entry.revision, "Ana", {"note": "newest"})
    with pytest.raises(RorError, match="newer than its backups"):
        restore(log)
    _, aside = restore(log, backups(log)[1].path)
    assert entries(log)[0].details.note == "3"
    restore(log, aside)
    assert entries(log)[0].details.note == "newest"


def test_a_file_that_is_no_log_is_not_restored(log, video, signed):
    with pytest.raises(RorError, match="no sound copy"):
        restore(log, video.path)
    assert entries(log) == [signed]


def test_a_lock_that_another_program_holds_is_named(log, video, signed, monkeypatch):
    monkeypatch.setattr(store, "_BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(log.path, isolation_level=None)) as browser:
        browser.execute("BEGIN")
        browser.execute("SELECT * FROM events").fetchall()
        with pytest.raises(store.LogInUse, match="Close the other program"):
            run(log, [video], [])
    assert entries(log) == [signed]
