"""Rolling copies of the log, which alone holds people's verdicts and what `ror watch` found."""

import csv
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import atomic_file
from ror_assets.incidents.log.store import IncidentLog, LogInUse

_NEWEST_KEPT, _DAYS_KEPT = 3, 7
_BETWEEN_LIVE_BACKUPS = timedelta(hours=1)
_STAMP = "%Y%m%dT%H%M%S.%fZ"


@dataclass(frozen=True)
class Backup:
    path: Path
    made_at: datetime
    changes: int
    """The number of the latest change by a person that it holds."""
    live_events: int


def backups(log: IncidentLog) -> list[Backup]:
    """Newest first."""
    found = []
    for path in sorted(log.backups.glob("log-*.sqlite"), reverse=True):
        with suppress(ValueError):
            _, stamp, changes, live = path.stem.split("-")
            found.append(Backup(path, datetime.strptime(stamp, _STAMP).replace(tzinfo=UTC), int(changes), int(live)))
    return found


def back_up(log: IncidentLog) -> None:
    """Copy the log if a person has changed it since the last copy, and hourly while live events come in."""
    with log.open() as transaction:
        changes = transaction.changes()
        (live,) = transaction.database.execute("SELECT count(*) FROM recordings WHERE live").fetchone()
    now, newest = datetime.now(UTC), next(iter(backups(log)), None)
    if newest is None:
        is_due = bool(changes or live)
    else:
        is_stale = live != newest.live_events and now - newest.made_at >= _BETWEEN_LIVE_BACKUPS
        is_due = changes != newest.changes or is_stale
    if is_due:
        log.copy_to(log.backups / f"log-{now:{_STAMP}}-{changes}-{live}.sqlite")
        _thin_out(backups(log))


def _thin_out(copies: list[Backup]) -> None:
    last_of_each_day = {one.made_at.date(): one for one in reversed(copies)}
    kept = [*copies[:_NEWEST_KEPT], *list(last_of_each_day.values())[-_DAYS_KEPT:]]
    for copy in (one for one in copies if one not in kept):
        copy.path.unlink(missing_ok=True)


def start_log(log: IncidentLog) -> None:
    """Make the log if there is none. Refuses if there was one that held what cannot be made again."""
    if not log.exists():
        if backups(log):
            raise log.missing()
        if _shows_verdicts(sheet := log.root / "events.csv"):
            raise RorError(
                f"{log.path} is missing or empty, and {sheet} is the last copy of people's verdicts. Put your own copy "
                f"of {log.folder} back. To start an empty log, move events.csv away."
            )
        log.create()
    if log.state()[0] == 0 and any(one.changes for one in backups(log)):
        raise log.missing()


def _shows_verdicts(sheet: Path) -> bool:
    with suppress(OSError, csv.Error), sheet.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return any(row.get("changed_by") for row in csv.DictReader(file))
    return False


def restore(log: IncidentLog, backup: Path | None = None) -> tuple[Path, Path | None]:
    """Put a backup, by default the newest, in the log's place. Gives it, and where the log that was there is kept."""
    if backup is None:
        copies = [*(one.path for one in backups(log)), *log.backups.glob("before-*.sqlite")]
        if not copies:
            raise RorError(f"{log.backups} holds no backup. Name a copy of your own: `ror restore FILE`.")
        if _changes_in(log) > _changes_in_copy(backup := copies[0]):
            raise RorError(f"{log.path} is sound, and newer than its backups. To go back anyway, name the backup.")
    _changes_in_copy(backup)
    aside = None
    with atomic_file(log.path) as draft:
        shutil.copyfile(backup, draft)
        if log.path.is_file() and log.path.stat().st_size:
            aside = log.backups / f"replaced-{datetime.now(UTC):{_STAMP}}.sqlite"
            with atomic_file(aside) as kept:
                shutil.copyfile(log.path, kept)
        # SQLite would play the old file's journal into the new one.
        log.path.with_name(f"{log.path.name}-journal").unlink(missing_ok=True)
    with log.open(write=True) as transaction:
        transaction.outdate_outputs()
    return backup, aside


def _changes_in(log: IncidentLog) -> int:
    try:
        return log.state()[0]
    except LogInUse:
        raise
    except RorError:
        return 0


def _changes_in_copy(path: Path) -> int:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
            return database.execute("SELECT coalesce(max(number), 0) FROM history").fetchone()[0]
    except sqlite3.Error as error:
        raise RorError(f"{path} is no sound copy of an incident log: {error}. Name another backup.") from error
