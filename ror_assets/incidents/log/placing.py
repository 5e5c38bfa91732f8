"""An event's camera and time. They follow its recording and the settings, unless a person has corrected them."""

from dataclasses import replace
from datetime import datetime, timedelta

from ror_assets.incidents.log.records import Details, Entry, Recording
from ror_assets.incidents.log.store import IncidentLog, Transaction
from ror_assets.incidents.recordings.origins import Cameras, on_clock, start_of
from ror_assets.incidents.recordings.times import is_numbered, time_in_path

_ROUNDING = timedelta(seconds=1)


def time_of(recording: Recording, seconds: float) -> datetime | None:
    """To the nearest second, on the camera's clock, which may be put forward or back during the recording."""
    if recording.started_at is None:
        return None
    return in_zone((recording.started_at + timedelta(seconds=seconds + 0.5)).replace(microsecond=0), recording)


def in_zone(moment: datetime, recording: Recording) -> datetime:
    return on_clock(moment, recording.zone)


def read_again(recording: Recording, cameras: Cameras) -> Recording:
    """One whose file has gone, as today's settings read its path."""
    path = recording.video.path
    # A camera's folder may have moved with the project since.
    camera_id = recording.camera_id if recording.camera_id in cameras.folders else cameras.id_of(path)
    if recording.stated_at is None and (named := time_in_path(path, cameras.incidents.log.day_first)):
        recording = replace(recording, stated_at=named, started_at=None, time_source="file name")
    return _zoned(replace(recording, camera_id=camera_id), cameras.zone_of(camera_id))


def follow_zones(log: IncidentLog, cameras: Cameras) -> None:
    """Put what is logged on each camera's present clock. No run reads the recordings of live events again."""

    def outdated(transaction: Transaction) -> list[Recording]:
        return [one for one in transaction.recordings("live") if one.zone != cameras.zone_of(one.camera_id)]

    with log.open() as transaction:
        if not outdated(transaction):
            return
    with log.open(write=True) as transaction:
        for old in outdated(transaction):
            transaction.update_recording(new := _zoned(old, cameras.zone_of(old.camera_id)))
            place_events(transaction, old, new)


def _zoned(recording: Recording, zone: str | None) -> Recording:
    if recording.stated_at is None or (zone == recording.zone and recording.started_at):
        return replace(recording, zone=zone)
    return replace(recording, zone=zone, started_at=start_of(recording.video, recording.stated_at, zone))


def place_events(transaction: Transaction, old: Recording, new: Recording) -> None:
    """Those of a recording that was `old` until now."""
    for entry in transaction.entries("digest = ?", [new.video.digest]):
        put_if_changed(transaction, entry, _placed(entry, old, new))


def put_if_changed(transaction: Transaction, old: Entry, new: Entry) -> None:
    # One instant is equal in all zones.
    if new != old or str(new.details.occurred_at) != str(old.details.occurred_at):
        # Someone who is looking at the old values must not confirm the new ones unseen.
        visible = (new.details, new.listed) != (old.details, old.listed)
        transaction.put(replace(new, revision=old.revision + visible))


def _placed(entry: Entry, old: Recording, new: Recording) -> Entry:
    details, said = entry.details, entry.said
    if said is None:
        camera_id, moment = old.camera_id, time_of(old, details.contact)
    else:
        # A corrected contact takes the time with it.
        moved = timedelta(seconds=int(details.contact) - int(said.contact))
        camera_id, moment = said.camera_id, said.occurred_at and said.occurred_at + moved
    own: dict[str, object] = {"camera_id": details.camera_id} if details.camera_id != camera_id else {}
    if not _agree(details.occurred_at, moment, timedelta(0) if said else _ROUNDING):
        own["occurred_at"] = details.occurred_at and in_zone(details.occurred_at, new)
    said, latest = (one and _following(one, new) for one in (said, entry.latest))
    details = _following(details, new)
    if said:
        details = details.model_copy(update={"occurred_at": said.occurred_at and said.occurred_at + moved})
    return replace(entry, details=details.model_copy(update=own), said=said, latest=latest)


def _following(details: Details, recording: Recording) -> Details:
    """A time that was known is not given up for none, unless it was a file's number; nor is it rounded anew."""
    was, moment = details.occurred_at and in_zone(details.occurred_at, recording), time_of(recording, details.contact)
    if _agree(was, moment, _ROUNDING) or (moment is None and not is_numbered(recording.video.path)):
        moment = was and (was.astimezone(moment.tzinfo) if moment and moment.tzinfo else was)
    return details.model_copy(update={"camera_id": recording.camera_id, "occurred_at": moment})


def _agree(a: datetime | None, b: datetime | None, within: timedelta) -> bool:
    if a is None or b is None:
        return a is b
    return (a.tzinfo is None) == (b.tzinfo is None) and abs(a - b) <= within
