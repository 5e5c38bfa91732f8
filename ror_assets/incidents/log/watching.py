"""What the log knows of live cameras: how far each has been watched, and the time in which it was not."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime

from pydantic import TypeAdapter

from ror_assets.incidents.log.store import Transaction
from ror_assets.incidents.recordings.origins import on_clock

NOT_RUNNING = "ror watch was not running"
SILENT_SECONDS = 20
"""`ror watch` reports on each camera every few seconds. After so long without a report, it has stopped."""


@dataclass(frozen=True)
class Heard:
    """The latest report on a camera. Times are Unix time."""

    camera_id: str
    source: str
    """Without its password."""
    zone: str | None
    reported_at: float
    """0 after an orderly stop."""
    heard_at: float | None = None
    """When its latest frame came."""
    watched_to: float | None = None
    """The camera's time of the latest frame that was watched."""
    problem: str | None = None
    """Why it is not being watched now."""
    warning: str | None = None
    """How it is watched less well than it should be."""

    @property
    def is_running(self) -> bool:
        return time.time() - self.reported_at < SILENT_SECONDS


@dataclass(frozen=True)
class Bookmark:
    """How far a file in a recorder's folder has been watched."""

    state: str
    """Its size and time when it was last read to its very end."""
    opening: str = ""
    """A hash of its first frame, which stays while it grows and not when it is overwritten."""
    started: float = 0
    """Unix time."""
    settled: float = 0
    """Every event before this second of it is in the log."""
    is_done: bool = False
    """In this state it need not be read again, even to lead into the next file."""
    missed_at: float | None = None
    """Since when the file has not been in its folder."""


@dataclass(frozen=True)
class Gap:
    camera_id: str
    start: datetime
    end: datetime | None
    """None while it lasts."""
    reason: str


_HEARD, _BOOKMARK = TypeAdapter(Heard), TypeAdapter(Bookmark)


def heard(transaction: Transaction) -> dict[str, Heard]:
    rows = transaction.database.execute("SELECT camera_id, heard FROM cameras ORDER BY camera_id")
    return {camera_id: _HEARD.validate_json(text) for camera_id, text in rows}


def report_on(transaction: Transaction, camera: Heard) -> None:
    values = [camera.camera_id, _HEARD.dump_json(camera).decode()]
    transaction.database.execute("INSERT OR REPLACE INTO cameras VALUES (?, ?)", values)


def bookmarks(transaction: Transaction, camera_id: str) -> dict[str, Bookmark]:
    rows = transaction.database.execute("SELECT name, bookmark FROM bookmarks WHERE camera_id = ?", [camera_id])
    return {name: _BOOKMARK.validate_json(text) for name, text in rows}


def move_bookmarks(transaction: Transaction, camera_id: str, moved: Mapping[str, Bookmark | None]) -> None:
    """None forgets a file that has gone."""
    for name, bookmark in moved.items():
        transaction.database.execute("DELETE FROM bookmarks WHERE camera_id = ? AND name = ?", [camera_id, name])
        if bookmark:
            values = [camera_id, name, _BOOKMARK.dump_json(bookmark).decode()]
            transaction.database.execute("INSERT INTO bookmarks VALUES (?, ?, ?)", values)


def add_gap(transaction: Transaction, camera_id: str, start: float, end: float, reason: str) -> None:
    transaction.database.execute("INSERT OR REPLACE INTO gaps VALUES (?, ?, ?, ?)", [camera_id, start, end, reason])


def gaps(transaction: Transaction, camera_id: str | None = None) -> list[Gap]:
    """Newest first, on each camera's clock. A camera that is not being watched now has one that lasts."""
    cameras = {name: one for name, one in heard(transaction).items() if camera_id in (None, name)}
    query = "SELECT camera_id, start, end, reason FROM gaps WHERE camera_id = coalesce(?, camera_id)"
    rows = transaction.database.execute(query, [camera_id]).fetchall()
    for name, one in cameras.items():
        if one.watched_to is not None and (reason := one.problem if one.is_running else NOT_RUNNING):
            rows.append((name, one.watched_to, None, reason))
    return [
        Gap(name, shown(start, cameras[name].zone), None if end is None else shown(end, cameras[name].zone), reason)
        for name, start, end, reason in sorted(rows, key=lambda row: -row[1])
    ]


def gaps_within(transaction: Transaction, camera_id: str | None, since: date | None, until: date | None) -> list[Gap]:
    """Those that touch these days."""
    return [
        gap
        for gap in gaps(transaction, camera_id)
        if gap.start.date() <= (until or date.max) and (gap.end is None or gap.end.date() >= (since or date.min))
    ]


def shown(unix_time: float, zone: str | None) -> datetime:
    return on_clock(datetime.fromtimestamp(int(unix_time), UTC), zone)
