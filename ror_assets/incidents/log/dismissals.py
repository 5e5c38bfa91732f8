"""What people's verdicts teach each camera."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.store import IncidentLog, Transaction
from ror_assets.perception.dismissals import Dismissal

_SAME_CRASH_SECONDS = 10


@dataclass(frozen=True)
class Dismissed:
    camera_id: str
    alarms: tuple[Dismissal, ...]


def dismissals_in(log: IncidentLog) -> list[Dismissed]:
    """The false alarms of each fixed camera. One that would hide an event that people have confirmed is left out."""
    if not log.exists():
        return []
    false: dict[str, list[Dismissal]] = defaultdict(list)
    true: dict[str, list[Dismissal]] = defaultdict(list)
    with log.open() as transaction:
        for entry in sorted(transaction.entries("listed AND status != 'new'"), key=lambda entry: entry.event_id):
            if (alarm := _alarm(entry)) and not (entry.status == "dismissed" and _is_a_repeat(transaction, entry)):
                camera_id = transaction.recording(entry.video_digest).camera_id
                (false if entry.status == "dismissed" else true)[camera_id].append(alarm)
    return [Dismissed(camera_id, _undisputed(false[camera_id], true[camera_id])) for camera_id in sorted(false)]


def by_camera(rows: Sequence[Dismissed]) -> dict[str, tuple[Dismissal, ...]]:
    return {row.camera_id: row.alarms for row in rows}


def _alarm(entry: Entry) -> Dismissal | None:
    """As the person was shown it."""
    said = entry.said
    if said is None or said.x is None or said.y is None or not entry.view:
        return None
    return Dismissal(said.situation, said.x, said.y, entry.confidence, entry.view)


def _is_a_repeat(transaction: Transaction, entry: Entry) -> bool:
    """People also dismiss a second event for one crash, which says nothing against its place."""
    details, kept = entry.details, "listed AND kind = ? AND status IN ('confirmed', 'signed off')"
    beside = transaction.entries(f"{kept} AND digest = ?", [details.kind, entry.video_digest])
    if any(abs(other.details.contact - details.contact) <= _SAME_CRASH_SECONDS for other in beside):
        return True
    if details.occurred_at is None:
        return False
    moment = details.occurred_at.timestamp()
    near = [details.kind, details.camera_id, moment - _SAME_CRASH_SECONDS, moment + _SAME_CRASH_SECONDS]
    return bool(transaction.entries(f"{kept} AND camera_id = ? AND moment BETWEEN ? AND ?", near))


def _undisputed(false: Sequence[Dismissal], true: Sequence[Dismissal]) -> tuple[Dismissal, ...]:
    return tuple(one for one in false if not any(map(one.covers, true)))
