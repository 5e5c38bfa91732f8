"""Filters, search and counts."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from ror_assets.incidents.log.records import Entry, Light, Status
from ror_assets.incidents.log.store import Transaction
from ror_assets.incidents.log.words import full_text
from ror_assets.perception.records import PartyKind

_COUNTED = ("status", "kind", "situation", "label", "light", "camera_id", "day")
_CHARTED = ("situation", "camera_id", "day", "hour", "light")

Hour = Annotated[int, Field(ge=0, le=23)]


@dataclass(frozen=True)
class Filters:
    """Days and hours are on each camera's clock. An event whose time is not known has neither."""

    search: str = ""
    status: Status | Literal["not dismissed"] | None = None
    kind: Literal["accident", "hazard"] | None = None
    situation: str | None = None
    party: PartyKind | None = None
    camera_id: str | None = None
    since: date | None = None
    until: date | None = None
    """With `since`, the first and the last day."""
    light: Light | Literal["unknown"] | None = None
    first_hour: Hour | None = None
    last_hour: Hour | None = None
    """With `first_hour`, the hours of the day. From 22 to 5 runs through midnight, and ends at 05:59."""
    undated: bool = False


def find(
    transaction: Transaction, filters: Filters, limit: int = -1, after: tuple[float, str] | None = None
) -> list[Entry]:
    """The most urgent first. `after` is the urgency and id of the last one seen.

    An offset would skip events, as those above it leave the filter while people work through them.
    """
    where, values = _where(transaction, filters)
    if after:
        where += " AND (urgency, -number) < (?, (SELECT -number FROM events WHERE event_id = ?))"
    return transaction.entries(where, [*values, *(after or ()), limit], "LIMIT ?")


def matching(transaction: Transaction, filters: Filters, news: int) -> set[str]:
    """The ids of the events that pass the filters, among those written since `news`."""
    where, values = _where(transaction, filters)
    rows = transaction.database.execute(f"SELECT event_id FROM events WHERE news > ? AND {where}", [news, *values])
    return {event_id for (event_id,) in rows}


def camera_ids(transaction: Transaction) -> list[str]:
    """Also those with no event."""
    rows = transaction.database.execute("SELECT camera_id FROM events WHERE listed UNION SELECT camera_id FROM cameras")
    return sorted({name for (name,) in rows} | {one.camera_id for one in transaction.recordings() if one.listed})


def counts(transaction: Transaction, filters: Filters) -> dict[str, dict[str, int]]:
    """How many events there are of each status, kind, situation and so on. What is not known counts under ""."""
    return {column: count_by(transaction, filters, column) for column in _COUNTED}


def count_by(transaction: Transaction, filters: Filters, column: str) -> dict[str, int]:
    where, values = _where(transaction, filters)
    order = "1" if column == "day" else "2 DESC, 1"
    query = f"SELECT {column}, count(*) FROM events WHERE {where} GROUP BY 1 ORDER BY {order}"
    return dict(transaction.database.execute(query, values).fetchall())


def breakdown(transaction: Transaction, filters: Filters) -> dict[str, dict[str, dict[str, int]]]:
    """Accidents and hazards by situation, camera, day, hour and light."""
    charts: dict[str, dict[str, dict[str, int]]] = {column: {} for column in _CHARTED}
    where, values = _where(transaction, filters)
    for column, chart in charts.items():
        query = f"SELECT coalesce({column}, '') || '', kind, count(*) FROM events WHERE {where} GROUP BY 1, 2"
        for value, kind, number in transaction.database.execute(query, values):
            chart.setdefault(value, {"accident": 0, "hazard": 0})[kind] = number
    return charts


def by_status(transaction: Transaction, filters: Filters) -> dict[str, int]:
    """What each choice of status would show."""
    return count_by(transaction, replace(filters, status=None), "status")


def _where(transaction: Transaction, filters: Filters) -> tuple[str, list[object]]:
    cameras = transaction.database.execute("SELECT DISTINCT camera_id FROM events") if filters.search else ()
    first, last = filters.first_hour, filters.last_hour
    hours = None if first is None and last is None else (first or 0, 23 if last is None else last)
    words = full_text(filters.search, [name for (name,) in cameras])
    tests = {
        "status != ?": "dismissed" if filters.status == "not dismissed" else None,
        "status = ?": None if filters.status == "not dismissed" else filters.status,
        "kind = ?": filters.kind,
        "situation = ?": filters.situation or None,
        "instr(parties, ?)": filters.party and f" {filters.party} ",
        "camera_id = ?": filters.camera_id or None,
        "light = ?": "" if filters.light == "unknown" else filters.light,
        "day = ?": "" if filters.undated else None,
        "day >= ?": filters.since and filters.since.isoformat(),
        "day != '' AND day <= ?": filters.until and filters.until.isoformat(),
        f"(hour + 24 - {hours[0] if hours else 0:d}) % 24 <= ?": hours and (hours[1] - hours[0]) % 24,
        "number IN (SELECT rowid FROM words WHERE words MATCH ?)": words or None,
    }
    used: dict[str, object] = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join(["listed", *used]), list(used.values())
