"""Knows an event that the log has already, from other footage or from the same under another name."""

from collections.abc import Sequence
from pathlib import Path

from ror_assets.incidents.log.footage import relative_path, source_of
from ror_assets.incidents.log.matching import is_elsewhere
from ror_assets.incidents.log.records import Details, Entry
from ror_assets.incidents.log.store import IncidentLog, Transaction

ARRIVAL = "file's arrival"
"""The source of a time that no name gave. It is too rough to know an event by."""

# Times in names are cut to a second, and a second look may move the contact.
_SAME_MOMENT_SECONDS = 2


def twins_of(transaction: Transaction, details: Details) -> list[Entry]:
    """What the log has of this kind of event at this camera, moment and place, from whatever footage."""
    if details.occurred_at is None:
        return []
    moment = details.occurred_at.timestamp()
    return _alike(
        transaction, details, "moment BETWEEN ? AND ?", moment - _SAME_MOMENT_SECONDS, moment + _SAME_MOMENT_SECONDS
    )


def twins_by_marks(transaction: Transaction, details: Details, marks: Sequence[str]) -> list[Entry]:
    """Those that `ror watch` found in the same pictures."""
    where = "digest IN (SELECT digest FROM recordings WHERE live AND instr(recording, ?))"
    return [entry for mark in marks for entry in _alike(transaction, details, where, f'"{mark}"')]


def twins_in_file(
    log: IncidentLog, transaction: Transaction, details: Details, path: Path, second: float
) -> list[Entry]:
    """Those that a run found at this second of the file."""
    where = "digest IN (SELECT digest FROM recordings WHERE json_extract(recording, '$.relative_path') = ?)"
    found = _alike(transaction, details, where, relative_path(log, path))
    near = (one for one in found if abs((one.said or one.details).contact - second) <= _SAME_MOMENT_SECONDS)
    return [one for one in near if source_of(log, transaction.recording(one.video_digest))]


def cameras_dated_by_arrival(transaction: Transaction) -> set[str]:
    query = """SELECT DISTINCT json_extract(recording, '$.camera_id') FROM recordings
        WHERE live AND json_extract(recording, '$.time_source') = ?"""
    return {camera_id for (camera_id,) in transaction.database.execute(query, [ARRIVAL])}


def _alike(transaction: Transaction, details: Details, where: str, *values: object) -> list[Entry]:
    def is_alike(said: Details) -> bool:
        is_same_kind = said.kind == details.kind == "accident" or said.situation == details.situation
        return is_same_kind and not is_elsewhere(said, details)

    entries = transaction.entries(f"listed AND camera_id = ? AND {where}", [details.camera_id, *values])
    return [entry for entry in entries if is_alike(entry.said or entry.details)]
